"""Rows of cells, from delimited text or a sheet, as a table: each row is fitted under the header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from operator import length_hint
from typing import Any

from hf_sentiment.data.cells import column_texts, distinct_names, free_name
from hf_sentiment.data.content import Content, judge
from hf_sentiment.data.limits import MAX_COLUMNS
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.header import contents_of, filled, find_header, is_data
from hf_sentiment.data.refusals import too_large
from hf_sentiment.data.table import SAMPLE_ROWS, UNREAD_COLUMN, Chunk, Table, batched

Row = tuple[int, list[Any]]  # line number, cells


def grid_table(
    name: str, format: str, rows: Callable[[], Iterator[Row]], options: ReadOptions, separator: str = ""
) -> tuple[Table, int | None]:
    """The table, and the line of its header. `separator` rejoins a review that held it without quotes."""
    first = next(_batches(islice(rows(), SAMPLE_ROWS), 0), [])
    head = [column_texts(cells) for _, cells in first]
    if any(len(row) > MAX_COLUMNS for row in head):
        raise too_large(name, "columns", MAX_COLUMNS, "Keep only the columns that you need.")
    header, _ = find_header(head, options)
    start = 0 if header is None else header + 1
    header_cells = None if header is None else head[header]
    body = [row for row in head[start:] if filled(row) and row != header_cells]
    if header_cells is None:
        widths = list(map(len, body))
        width = max(sorted(set(widths)), key=widths.count, default=0)
        names = ["text"] if width == 1 else distinct_names([""] * width)
    else:
        names = distinct_names(header_cells)
    whole = [row[: len(names)] for row in body if len(row) >= len(names) and not filled(row[len(names) :])]
    padded = [[*row, *[""] * len(names)][: len(names)] for row in (whole if 4 * len(whole) > len(body) else body)]
    contents = contents_of([[""] * len(names), *padded])
    above = [at for at in range(header or 0) if is_data(head[at], contents)]
    if len(names) == 1 and start > 1 and not filled(head[start - 2]):
        above = []  # in a lone column, only the gap below it tells a title from a review
    fitter = _Fitter(names, contents, header_cells, separator)

    def chunks() -> Iterator[Chunk]:
        data = chain(((first[at][0], list(first[at][1])) for at in above), islice(rows(), start, None))
        top = first[0][0] if first else 1
        numbers = chain((top + at for at in above), count(top + start))
        return (fitter.chunk(batch, list(islice(numbers, len(batch)))) for batch in _batches(data, len(names)))

    sample = {name: [row[at] for row in padded] for at, name in enumerate(names)}
    titles = sum(filled(row) > 0 for row in head[: header or 0]) - len(above)
    table = Table(name, format, sample, chunks, has_header=header is not None, title_rows=titles)
    return table, None if header is None else first[header][0]


def _batches(rows: Iterable[Row], width: int) -> Iterator[list[Row]]:
    return batched(rows, lambda row: sum(map(length_hint, row[1]), width or len(row[1])))


@dataclass(frozen=True)
class _Fitter:
    """Brings rows to the width of the header, and marks those whose cells may have slipped."""

    names: list[str]
    contents: list[Content]
    header: list[str] | None
    separator: str

    def chunk(self, rows: list[Row], numbers: list[int]) -> Chunk:
        lines, grid = zip(*rows, strict=True)
        width, header = len(self.names), self.header
        faults, surplus = {}, {}
        for at, cells in [(at, cells) for at, cells in enumerate(grid) if len(cells) != width or cells == header]:
            if cells == header:
                faults[at] = "repeated header"
            elif len(cells) < width:
                if not all(map(Content.admits, self.contents, cells)):
                    faults[at] = "fewer fields than the header"
                cells.extend([""] * (width - len(cells)))
            else:
                if filled(cells[width:]) and not self._rejoin(cells):
                    faults[at], surplus[at] = "more fields than the header", self.separator.join(cells[width:])
                del cells[width:]
        chunk = Chunk(dict(zip(self.names, zip(*grid, strict=True), strict=True)), lines, faults, numbers)
        if surplus:
            chunk.columns[free_name(UNREAD_COLUMN, self.names)] = [surplus.get(at) for at in range(len(grid))]
        return chunk

    def _rejoin(self, cells: list[str]) -> bool:
        """Mend in place a row whose surplus can only be the review's."""
        free = [at for at, content in enumerate(self.contents) if content.filled and not content.is_typed]
        prose = [at for at in free if self.contents[at].is_prose] or free
        if len(prose) != 1 or prose[0] != free[-1]:
            return False
        review = slice(prose[0], prose[0] + len(cells) - len(self.names) + 1)
        mended = [*cells[: review.start], self.separator.join(cells[review]), *cells[review.stop :]]
        # A bare number at either end could be half of a rating such as 1,5.
        ends = cells[review.start], cells[review.stop - 1]
        if any(end[:1].isdigit() and judge(end)[0] != "words" for end in ends):
            return False
        if fits := all(map(Content.admits, self.contents, mended)):
            cells[:] = mended
        return fits
