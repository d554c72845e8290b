"""A pass over all rows before any is written, since a late row can bring a new column, a new type or a refusal."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from hf_sentiment.data.cells import Column, column_texts
from hf_sentiment.data.table import Chunk

_SAMPLED_TEXTS = 2_000
_LONG_INTEGER = "long integer"  # fits 64 bits, but not a float
# Each type, after the kinds of value that it holds exactly.
_ARROW_TYPES: list[tuple[set[Any], pa.DataType]] = [
    ({str}, pa.string()),
    ({bool}, pa.bool_()),
    ({int, _LONG_INTEGER}, pa.int64()),
    ({int, float}, pa.float64()),
    ({datetime.date}, pa.date32()),
    ({datetime.date, datetime.datetime}, pa.timestamp("us")),  # a sheet gives midnight as a date
    ({datetime.time}, pa.time64("us")),
    ({datetime.timedelta}, pa.duration("us")),
]


@dataclass
class Survey:
    rows: int = 0
    kinds: dict[str, set[Any]] = field(default_factory=dict)  # of the values in each column
    texts: list[str] = field(default_factory=list)  # usable ones, evenly spread

    @property
    def schema(self) -> pa.Schema:
        return pa.schema({name: _arrow_type(kinds) for name, kinds in self.kinds.items()})


def survey(chunks: Iterable[Chunk], text_column: str) -> Survey:
    found, seen, stride = Survey(), 0, 1
    for chunk in chunks:
        found.rows += len(chunk)
        for name, column in chunk.columns.items():
            found.kinds.setdefault(name, set()).update(_kinds(column))
        texts, faults = chunk.reviews(text_column)
        usable = [text for position, text in enumerate(texts) if position not in faults]
        found.texts += usable[-seen % stride :: stride]
        seen += len(usable)
        while len(found.texts) > _SAMPLED_TEXTS:
            # By threes: with an even stride, a file whose rows alternate would show only one kind.
            found.texts, stride = found.texts[::3], 3 * stride
    return found


def as_array(column: Column, arrow_type: pa.DataType) -> pa.Array:
    """A column in the type that the survey found for it."""
    if isinstance(column, pa.Array):
        return column
    values: Sequence[Any] = column
    if pa.types.is_string(arrow_type):
        values = [None if value is None else text for value, text in zip(column, column_texts(column), strict=True)]
    elif pa.types.is_timestamp(arrow_type):
        values = [value and datetime.datetime.fromisoformat(value.isoformat()) for value in column]
    return pa.array(values, arrow_type)


def _kinds(column: Column) -> set[Any]:
    if isinstance(column, pa.Array):
        return {column.type}
    kinds: set[Any] = set(map(type, column)) - {type(None)}
    if int in kinds and (largest := max(abs(value) for value in column if type(value) is int)) > 2**53:
        kinds.add(_LONG_INTEGER if largest < 2**63 else str)
    return kinds


def _arrow_type(kinds: set[Any]) -> pa.DataType:
    """The type that holds every value exactly, or else text."""
    own = [kind for kind in kinds if isinstance(kind, pa.DataType)]
    fitting = [arrow_type for held, arrow_type in _ARROW_TYPES if kinds <= held]
    return [*own, *fitting, pa.string()][0]
