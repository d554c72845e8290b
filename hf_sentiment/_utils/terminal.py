"""Plain-text tables that line up with Chinese in them."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def one_line(text: str) -> str:
    """Without line breaks, and without the control codes that a terminal would obey."""
    return _CONTROL_CODES.sub(" ", text)


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    lines = [[one_line(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def format_row(row: list[str]) -> str:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        return "  ".join([row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))])

    return "\n".join(map(format_row, lines))
