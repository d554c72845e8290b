"""Delimited lines to cells, where a stray quote costs no row."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence

from hf_sentiment.data.content import judge
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.data.readers.grid import Row

# Far enough past the limit on a text to read an over-long one as one row, yet a bound on an unclosed quote.
_MAX_CELL_CHARACTERS = 100 * MAX_TEXT_CHARACTERS


def split_rows(lines: Iterator[str], separator: str, *, padded: bool = False) -> Iterator[Row]:
    """Rows by the rules of CSV. A line that breaks them is split as typed, and reading goes on at the next line.

    `padded` says that a space follows each separator.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=padded):
                if len(taken) > 1 and _are_rows(taken, separator, len(cells)):
                    raise csv.Error
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield number, _split_as_typed(taken[0], separator)
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()


def _split_as_typed(line: str, separator: str) -> list[str]:
    """Only a cell that is quoted at both ends, with no quote between, loses its quotes."""
    cells = line.rstrip("\r\n").split(separator)
    return [cell[1:-1] if cell.count('"') == 2 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _are_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether two stray quotes have enclosed whole rows: each line is full, with a label or a number in one place."""
    if width < 2 or any(line.count(separator) != width - 1 or '""' in line for line in lines):
        return False
    columns = list(zip(*(line.rstrip("\r\n").split(separator) for line in lines), strict=True))
    counting = tuple(map(str, range(1, len(lines) + 1)))
    if separator != "\t" and width == 2 and columns[0][-1] != "1" and columns[0][1:] in (counting[1:], counting[:-1]):
        return False  # a review that lists its points as `1,clean` and `2,cheap`
    return any(all(cell.strip() and judge(cell)[0] != "words" for cell in column) for column in columns)
