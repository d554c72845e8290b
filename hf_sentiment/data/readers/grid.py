"""Rows of cells, from delimited text or a sheet, as a table: each row is fitted under the header."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from operator import length_hint
from statistics import multimode
from typing import Any

from hf_sentiment.data.cells import column_texts, distinct_names, free_name
from hf_sentiment.data.content import Content, judge
from hf_sentiment.data.limits import MAX_COLUMNS
from hf_sentiment.data.names import text_rank
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.header import contents_of, continues_header, filled, find_header, is_data
from hf_sentiment.data.refusals import too_large
from hf_sentiment.data.table import CHUNK_CHARACTERS, CHUNK_ROWS, SAMPLE_ROWS, UNREAD_COLUMN, Chunk, Table, batched

Row = tuple[int, list[Any]]  # line number, cells


def grid_table(
    name: str, format: str, rows: Callable[[], Iterator[Row]], options: ReadOptions, separator: str = ""
) -> tuple[Table, int | None]:
    """The table, and the line of its header. `separator` rejoins a review that held it without quotes."""
    first = next(batched(rows(), lambda row: sum(map(length_hint, row[1]), len(row[1])), SAMPLE_ROWS), [])
    head = [column_texts(cells) for _, cells in first]
    if any(len(row) > MAX_COLUMNS for row in head):
        raise too_large(name, "columns", MAX_COLUMNS, "Keep only the columns that you need.")
    header, _ = find_header(head, options)
    start = 0 if header is None else header + 1
    header_cells = None if header is None else head[header]
    body = [row for row in head[start:] if filled(row) and row != header_cells]
    subheader = None
    if header_cells is None:
        width = min(multimode(map(len, body)), default=0)
        names = ["text"] if width == 1 else distinct_names([""] * width)
    else:
        names = distinct_names(header_cells)
        if len(body) > 3 and continues_header(head[start], contents_of(body[1:100])):
            subheader, body = first[start][0], body[1:]
    padded = _aligned(body, names, separator)
    contents = contents_of([[""] * len(names), *padded])
    above = [at for at in range(header or 0) if is_data(head[at], contents)]
    if len(names) == 1 and start > 1 and not filled(head[start - 2]):
        above = []  # in a lone column, only the gap below it tells a title from a review
    fitter = _Fitter(names, contents, header_cells, subheader, separator)

    def chunks() -> Iterator[Chunk]:
        data = chain(((first[at][0], list(first[at][1])) for at in above), islice(rows(), start, None))
        top = first[0][0] if first else 1
        numbers = chain((top + at for at in above), count(top + start))
        while chunk := fitter.next_chunk(data):
            yield replace(chunk, rows=list(islice(numbers, len(chunk))))

    sample = {name: [row[at] for row in padded] for at, name in enumerate(names)}
    titles = sum(filled(row) > 0 for row in head[: header or 0]) - len(above)
    table = Table(name, format, sample, chunks, has_header=header is not None, title_rows=titles)
    return table, None if header is None else first[header][0]


def _aligned(body: list[list[str]], names: list[str], separator: str) -> list[list[str]]:
    """The rows from which to judge the columns, each as wide as `names`."""
    width, named = len(names), [at for at, name in enumerate(names) if text_rank(name) == 0]
    fitting = [row for row in body if not filled(row[width:])]
    if 2 * len(fitting) < len(body) and len(named) == 1 and len(set(map(len, body))) > 1:
        fitting = [rejoined(row, named[0], width, separator) for row in body]  # no review was quoted
    whole = [row for row in fitting if len(row) >= width]
    return [[*row, *[""] * width][:width] for row in (whole if 2 * len(whole) > len(fitting) else fitting or body)]


def rejoined(cells: list[str], review: int, width: int, separator: str) -> list[str]:
    end = review + max(len(cells) - width, 0) + 1
    return [*cells[:review], separator.join(cells[review:end]), *cells[end:]]


@dataclass(frozen=True)
class _Fitter:
    """Brings rows to the width of the header, and marks those whose cells may have slipped."""

    names: list[str]
    contents: list[Content]
    header: list[str] | None
    subheader: int | None  # its line
    separator: str

    def next_chunk(self, rows: Iterator[Row]) -> Chunk:
        width, header, size = len(self.names), self.header, 0
        lines: list[int] = []
        flat: list[Any] = []  # a list kept for each row would keep the garbage collector busy
        faults, surplus = {}, {}
        for line, cells in islice(rows, CHUNK_ROWS):
            size += sum(map(length_hint, cells), width)
            if cells == header or line == self.subheader:
                faults[len(lines)] = "repeated header"
            elif len(cells) < width:
                if not all(map(Content.admits, self.contents, cells)):
                    faults[len(lines)] = "fewer fields than the header"
                cells.extend([""] * (width - len(cells)))
            elif len(cells) > width:
                if filled(cells[width:]) and not self._rejoin(cells):
                    faults[len(lines)] = "more fields than the header"
                    surplus[len(lines)] = self.separator.join(cells[width:])
                del cells[width:]
            flat += cells
            lines.append(line)
            if size >= CHUNK_CHARACTERS:
                break
        chunk = Chunk({name: flat[at::width] for at, name in enumerate(self.names)}, lines, faults)
        if surplus:
            chunk.columns[free_name(UNREAD_COLUMN, self.names)] = [surplus.get(at) for at in range(len(lines))]
        return chunk

    def _rejoin(self, cells: list[str]) -> bool:
        """Mend in place a row whose surplus can only be the review's."""
        free = [at for at, content in enumerate(self.contents) if content.filled and not content.is_typed]
        prose = [at for at in free if self.contents[at].is_prose] or free
        if len(prose) != 1 or prose[0] != free[-1]:
            return False
        mended = rejoined(cells, prose[0], len(self.names), self.separator)
        # A bare number at either end could be half of a rating such as 1,5.
        ends = cells[prose[0]], cells[prose[0] - len(self.names)]
        if any(end[:1].isdigit() and judge(end)[0] != "words" for end in ends):
            return False
        if fits := all(map(Content.admits, self.contents, mended)):
            cells[:] = mended
        return fits
