"""Delimited lines to cells, where a stray quote costs no row."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence

from hf_sentiment.data.labels import is_usual_label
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
                if len(taken) > 1 and separator == "\t" and _are_rows(taken, len(cells)):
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


def _are_rows(lines: Sequence[str], width: int) -> bool:
    """Whether two stray quotes have enclosed whole rows. Only tabs can tell: reviews do hold lines like `1,clean`."""
    rows = [line.split("\t") for line in lines]
    return all(len(row) == width > 1 and any(map(is_usual_label, row)) for row in rows)
