"""Which row names the columns: the one that is most unlike the rows below it."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from hf_sentiment.data.cells import name_key
from hf_sentiment.data.content import Content, judge
from hf_sentiment.data.labels import is_missing
from hf_sentiment.data.names import is_usual_name, label_rank, text_rank
from hf_sentiment.data.options import ReadOptions

Head = Sequence[Sequence[str]]  # the first rows, as text

ROLE_VOTES = 3  # for a cell that names the text or the label column
_MAX_TITLE_ROWS = 30
_LONE_TITLE_ROWS = 5
_COMPARED_ROWS = 100
_NUMBERED_QUESTION = re.compile(r"Q?\d+[、.]\s*[您请請]")


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def contents_of(rows: Head) -> list[Content]:
    return [Content(cells) for cells in zip_longest(*rows, fillvalue="")]


def find_header(head: Head, options: ReadOptions) -> tuple[int | None, float]:
    """The position of the header, if there is one, and the votes for it."""
    best, most, data_seen = None, 0.0, False
    for position, row in enumerate(head[:_MAX_TITLE_ROWS]):
        roles = {_role(cell, options) for cell in row} - {None}
        if len(roles) == 2:
            return position, 2 * ROLE_VOTES
        if not filled(row) or (data_seen and not roles):
            continue
        below = [other for other in head[position + 1 : position + _COMPARED_ROWS] if filled(other)]
        if roles or 10 * below.count(row) < len(below):  # joined files repeat their header
            below = [other for other in below if other != row]
        contents = contents_of([[""] * len(row), *below])
        if filled(row) == 1:  # a title or a short review, unless it names the text and no better header follows
            votes = 0.5 * (roles == {"text_column"} and position < _LONE_TITLE_ROWS)
        elif list(row) in (numbers := [str(at) for at in range(len(row))], ["", *numbers[:-1]]):
            votes = any(content.is_prose for content in contents)  # pandas numbers nameless columns
        else:
            votes = sum(_votes(cell, content, options) for cell, content in zip(row, contents, strict=False))
        if votes > most or votes == most >= 1:
            best, most = position, votes
        data_seen = data_seen or is_data(row, contents)
    return best, most


def is_data(row: Sequence[str], contents: Sequence[Content]) -> bool:
    """Whether a row fills the columns that others fill, with cells like theirs."""
    most = max((content.filled for content in contents), default=0)
    usual = [(cell, content) for cell, content in zip(row, contents, strict=False) if content.filled > 0.9 * most]
    if len(usual) < sum(content.filled > 0.9 * most for content in contents):
        return False
    fitting = all(cell.strip() and content.admits(cell) for cell, content in usual)
    return fitting and any(content.is_typed or judge(cell)[1] >= 3 for cell, content in usual)


def continues_header(row: Sequence[str], contents: Sequence[Content]) -> bool:
    """Whether a row just under the header describes the columns further, as in the exports of survey tools."""
    if len(row) < 2 or len(row) != len(contents):
        return False
    typed = [(cell.strip(), content) for cell, content in zip(row, contents, strict=True) if content.is_typed]
    lacks_id = any(not cell and content.kind == "code" and content.filled for cell, content in typed)
    fits = {content.admits(cell) for cell, content in typed if cell}
    return (lacks_id and fits == {False}) or all(cell.startswith('{"ImportId"') for cell in row)


def _role(cell: str, options: ReadOptions) -> str | None:
    for role, rank in (("text_column", text_rank), ("label_column", label_rank)):
        wanted = str(getattr(options, role) or "")
        if rank(cell) in (0, 1) or (wanted and not wanted.isdigit() and name_key(cell[:500]) == name_key(wanted)):
            return role
    return None


def _votes(cell: str, column: Content, options: ReadOptions) -> int:
    """For a cell being the name of `column`, or if negative, for its being one of the values."""
    if is_missing(cell):
        return 0
    _, words = judge(cell)
    if column.is_typed and column.admits(cell):
        # An id is a code, and so is a name such as `Q1`.
        return -2 * ROLE_VOTES if column.is_classes else 0 if cell[0].isalpha() and len(cell) < 4 else -1
    if _role(cell, options):
        return ROLE_VOTES
    if _NUMBERED_QUESTION.match(cell):
        return 1
    if words >= 4 and column.is_prose and not is_usual_name(cell):
        return 0 if cell.rstrip().endswith(("?", "？", ":", "：")) else -1
    stands_out = column.is_typed and any(map(str.isalpha, cell))
    return stands_out + (words < 5 and is_usual_name(cell))
