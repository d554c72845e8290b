"""What every reader gives: rows in chunks, which can be read more than once and need not fit in memory."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from hf_sentiment.data.cells import Column, column_texts
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.wording import counted, listing, printable

logger = logging.getLogger(__name__)

CHUNK_ROWS = 20_000
CHUNK_CHARACTERS = 4_000_000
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
    rows: Sequence[int] | None = None  # as a spreadsheet numbers them, where a cell can span lines
    sheet: str | None = None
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
        if all(map(str.strip, texts)) and max(map(len, texts), default=0) <= MAX_TEXT_CHARACTERS:
            return texts, dict(self.faults)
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
    sample: dict[str, list[str]]  # the first cells of each column
    chunks: Callable[[], Iterator[Chunk]]
    text_column: str = ""  # until `choose_columns`
    label_column: str | None = None
    label: str | None = None  # of every row, where the name of the file or folder gives it
    path: Path | None = None
    encoding: str | None = None
    has_header: bool = True
    title_rows: int = 0  # above the header
    sheets: Mapping[str, int | None] = field(default_factory=dict)  # those read, with the row of each one's header
    all_sheets: Sequence[str] = ()  # but the empty ones
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of `ClassLabel` columns

    @property
    def columns(self) -> list[str]:
        return list(self.sample)

    @property
    def sampled_rows(self) -> int:
        return max(map(len, self.sample.values()), default=0)

    def place(self, chunk: Chunk, number: int | str, among_files: bool = False) -> int | str:
        """A row's number, after its file and its sheet where there are several."""
        parts = [Path(self.name).name] * among_files + [str(chunk.sheet)] * (len(self.sheets) > 1)
        return ":".join([*parts, str(number)]) if parts else number


def sample_of(chunks: Iterable[Chunk]) -> dict[str, list[str]]:
    first = next(iter(chunks), Chunk({}, ()))
    return {name: column_texts(column[:SAMPLE_ROWS]) for name, column in first.columns.items()}


def batched(items: Iterable[Item], size: Callable[[Item], int], most: int | None = None) -> Iterator[list[Item]]:
    """Lists that are bounded both by the number of items and by the sum of their sizes."""
    batch: list[Item] = []
    total, most = 0, most or CHUNK_ROWS
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= CHUNK_CHARACTERS or len(batch) == most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def announce(source: str, tables: Sequence[Table], rows: int, options: ReadOptions) -> None:
    """Say in one line what was read, and warn of sheets that were not."""
    parts = []
    if sheets := list(dict.fromkeys(sheet for table in tables for sheet in table.sheets)):
        parts.append(f"sheet{'s' * (len(sheets) > 1)} {listing(sheets)}")
    parts.append(f"text in {listing(dict.fromkeys(table.text_column for table in tables))}")
    if labels := dict.fromkeys(table.label_column for table in tables if table.label_column):
        parts.append(f"labels in {listing(labels)}")
    if titles := sum(table.title_rows for table in tables):
        parts.append(f"{counted(titles, 'title row')} above the header")
    logger.info("Read %s from %s: %s.", counted(rows, "row"), printable(source, 200), ", ".join(parts))
    for table in tables:
        if options.sheet is None and (others := [sheet for sheet in table.all_sheets if sheet not in table.sheets]):
            logger.warning("Did not read %s in %s. See %s.", listing(others), table.name, options.flag("sheet"))
