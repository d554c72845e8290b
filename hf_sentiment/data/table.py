"""What every reader gives: rows in chunks, which can be read more than once and need not fit in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from hf_sentiment.data.cells import Column, column_texts
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS

CHUNK_ROWS = 20_000
SAMPLE_ROWS = 1_000  # from which the layout and the columns are worked out
UNREAD_COLUMN = "unread"  # holds what could not be parsed, so that a copy of the table loses nothing

EMPTY_TEXT = "empty text"
LONG_TEXT = f"text over {MAX_TEXT_CHARACTERS:,} characters"

Item = TypeVar("Item")


@dataclass
class Chunk:
    columns: dict[str, Column]
    places: Sequence[int | str]  # where a user finds each row: its line number, or the name of its own file
    faults: dict[int, str] = field(default_factory=dict)  # position in the chunk -> why the row is unusable
    json_objects: Sequence[str] | None = None  # each row as its JSON file spelled it
    added: Sequence[str] = ()  # the columns that were not in the file

    def __len__(self) -> int:
        return len(self.places)

    def column(self, name: str) -> Column:
        # JSON records need not share their keys, so a chunk can lack a column.
        return self.columns[name] if name in self.columns else [None] * len(self)

    def reviews(self, name: str) -> tuple[list[str], dict[int, str]]:
        """The texts of a column, and by position the reason why a row cannot be used."""
        texts = column_texts(self.column(name))
        faults = {
            position: LONG_TEXT if len(text) > MAX_TEXT_CHARACTERS else EMPTY_TEXT
            for position, text in enumerate(texts)
            if not text or len(text) > MAX_TEXT_CHARACTERS or text.isspace()
        }
        return texts, faults | self.faults

    def empty_rows(self, positions: Iterable[int]) -> set[int]:
        """Those of `positions` whose row holds nothing at all."""
        empty = set(positions)
        for column in self.columns.values():
            if empty:
                texts = column_texts(column)
                empty = {position for position in empty if not texts[position].strip()}
        return empty


@dataclass
class Table:
    name: str  # for messages
    format: str
    columns: list[str]
    text_column: str
    label_column: str | None
    chunks: Callable[[], Iterator[Chunk]]
    encoding: str | None = None
    title_rows: int = 0  # above the header
    class_names: Sequence[str] | None = None  # of a `ClassLabel` column, whose cells are indices
    label: str | None = None  # of every row, where the name of the file or folder gives it


def batched(items: Iterable[Item]) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, CHUNK_ROWS)):
        yield batch
