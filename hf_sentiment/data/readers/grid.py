"""Rows of cells, from delimited text or a sheet, as a table: find the header, and fit each row under it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hf_sentiment.data.cells import column_texts, distinct_names, free_name
from hf_sentiment.data.columns import Request
from hf_sentiment.data.labels import is_usual_label
from hf_sentiment.data.table import SAMPLE_ROWS, UNREAD_COLUMN, Chunk, Table, batched

Row = tuple[int, list[Any]]  # line number, cells
Head = Sequence[Sequence[str]]  # the first rows, as text

_MAX_TITLE_ROWS = 30
_TOO_WIDE = "more fields than the header"


def head_of(rows: Iterable[Row]) -> list[list[str]]:
    return [column_texts(cells) for _, cells in islice(rows, SAMPLE_ROWS)]


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def named_header(head: Head, request: Request) -> int | None:
    """The position of the row that names the text or the label column."""
    roles = [request.named_roles(row) for row in head[:_MAX_TITLE_ROWS]]
    if 2 in roles:
        return roles.index(2)
    # One name is weak evidence, since a review can read "comment": only narrower rows may stand above it.
    widths = [filled(row) for row in head[:_MAX_TITLE_ROWS]]
    found = [at for at, count in enumerate(roles) if count and widths[at] > max(widths[:at], default=0)]
    return found[-1] if found else None


def _unnamed_header(head: Head) -> int | None:
    """The position of the first row of several cells, unless one of them is like data."""
    position = next((at for at, row in enumerate(head[:_MAX_TITLE_ROWS]) if filled(row) > 1), None)
    if position is None or 2 * sum(filled(row) > 1 for row in head) < sum(map(any, head)):
        return None
    below = {cell for row in head[position + 1 :] for cell in row}
    cells = [cell for cell in head[position] if cell.strip()]
    like_data = any(cell in below or is_usual_label(cell) or not any(map(str.isalpha, cell)) for cell in cells)
    return None if like_data or not below else position


def grid_table(
    name: str, format: str, rows: Callable[[], Iterator[Row]], request: Request, separator: str = ""
) -> Table:
    """`separator` is what divided the cells, and rejoins a review that held it without quotes."""
    head = head_of(rows())
    header = named_header(head, request)
    if header is None:
        header = _unnamed_header(head)
    if header is None:
        widths = [len(row) for row in head if filled(row)]
        width = max(sorted(set(widths)), key=widths.count, default=0)
        start, names = 0, ["text"] if width == 1 else distinct_names([""] * width)
    else:
        start, names = header + 1, distinct_names(head[header])

    body = [row for row in head[start:] if filled(row)]
    fitting = [row for row in body if not filled(row[len(names) :])] or body
    sample = {name: [row[at] if at < len(row) else "" for row in fitting] for at, name in enumerate(names)}
    text, label = request.choose_columns(name, sample, has_header=header is not None)
    fitter = _Fitter(names, names.index(text), separator, {cell for cell in sample[names[-1]] if len(cell) < 30})
    return Table(
        name,
        format,
        names,
        text,
        label,
        chunks=lambda: map(fitter.chunk, batched(islice(rows(), start, None))),
        title_rows=sum(filled(row) > 0 for row in head[: header or 0]),
    )


@dataclass(frozen=True)
class _Fitter:
    """Brings rows to the width of the header."""

    names: list[str]
    text: int
    separator: str
    last_values: set[str]  # of the last column, in rows that fit

    def chunk(self, rows: list[Row]) -> Chunk:
        lines, grid = zip(*rows, strict=True)
        width = len(self.names)
        surplus = {at: rest for at, cells in enumerate(grid) if len(cells) != width and (rest := self._fit(cells))}
        chunk = Chunk(dict(zip(self.names, zip(*grid, strict=True), strict=True)), lines)
        if surplus:
            chunk.columns[free_name(UNREAD_COLUMN, self.names)] = [surplus.get(at) for at in range(len(grid))]
            chunk.faults = dict.fromkeys(surplus, _TOO_WIDE)
        return chunk

    def _fit(self, cells: list[str]) -> str:
        """Pad or shorten `cells` in place, and return what has no column."""
        width = len(self.names)
        cells.extend([""] * (width - len(cells)))
        if filled(cells[width:]) and self._review_overflowed(cells):
            review = slice(self.text, self.text + len(cells) - width + 1)
            cells[review] = [self.separator.join(cells[review])]
        surplus = cells[width:]
        del cells[width:]
        return self.separator.join(surplus) if filled(surplus) else ""

    def _review_overflowed(self, cells: list[str]) -> bool:
        """Whether the surplus can only be the review's: it comes last, or only a label follows it."""
        following = len(self.names) - self.text - 1
        return following == 0 or (following == 1 and (cells[-1] in self.last_values or is_usual_label(cells[-1])))
