"""Typed cells as text, and names as people mean them."""

import datetime
import json
import math
import unicodedata
from collections.abc import Container, Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import pyarrow as pa

# A list can mix types, as a column of a sheet does. An Arrow array keeps the exact type of its file.
Column: TypeAlias = Sequence[Any] | pa.Array


def cell_text(value: Any) -> str:
    """A cell as a person would type it. A missing one is empty."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return "" if math.isnan(value) else str(value)
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=cell_text)
        case bytes():
            return value.decode("utf-8", "backslashreplace")
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value)


def without_surrogates(text: str) -> str:
    """Crawlers cut emoji in half, and no Unicode file can hold the half."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_sheet_number(value: Any) -> bool:
    """Whether a spreadsheet, which keeps 15 digits, can hold a value as a number."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= 15


def python_values(column: Column) -> Sequence[Any]:
    if isinstance(column, pa.Array):
        return column.to_pylist()
    return column.tolist() if hasattr(column, "tolist") else column


def column_texts(column: Column) -> list[str]:
    values = python_values(column)
    return list(values if set(map(type, values)) == {str} else map(cell_text, values))


def name_key(name: str) -> str:
    """Equal for names that differ only in case, width, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold())) or name.strip()


def find_name(wanted: str | int, names: Sequence[str]) -> str | None:
    """The column or sheet that a user means: by exact name, by loose name, or by number from 1."""
    wanted = str(wanted)
    if wanted in names:
        return wanted
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    return next((name for name in names if name_key(name) == name_key(wanted)), numbered.get(wanted))


def free_name(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name_2`, `name_3`, ... that is not taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def distinct_names(header: Iterable[str]) -> list[str]:
    """A name of its own for each column, where a header has gaps or repeats."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[free_name(name if name.strip() else f"column_{number}", names)] = None
    return list(names)
