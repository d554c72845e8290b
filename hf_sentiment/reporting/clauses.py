"""Reviews cut into clauses, so that "great view but a filthy bath" can count once each way."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import opencc

HAN = "\u3400-\u9fff"

_IS = r"(?:is|was|are|were)(?:n't)?\b"
# "The food was good and the bill was steep" has two clauses, and "the food and the wine were good" has one.
_SECOND_SUBJECT = re.compile(rf"(\b{_IS}[^,.;!?\n]{{1,40}}?) and (?=(?:[\w']+ ){{1,3}}?{_IS})")
_BOUNDARY = re.compile(
    r"[，。！？；：!?;~～…\r\n\t|()（）]+|[.,:](?:(?!\d)|(?<!\d.))|<br ?/?>| [-–—]+ |--+|—+"
    r"| (?i:but|however|although|though|whereas|while|yet|except|despite)\b"
    r"|但是|(?<!不)但|不过|可是|然而|只是|而且"
    # A space is a comma to many who write Chinese, but in a segmented corpus it only parts two short words.
    rf"| (?<=[{HAN}]{{3}} ) *(?=[{HAN}]{{3}})"
)
_SPACE_IN_CHINESE = re.compile(rf" (?<=[{HAN}] ) *(?=[{HAN}])")


def split_clauses(review: str) -> list[str]:
    """Each clause as the review spells it."""
    if " and " in review:
        review = _SECOND_SUBJECT.sub("\\1\n", review)
    return [clause for part in _BOUNDARY.split(review) if (clause := part.strip())]


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills itself, since a file has few distinct characters."""

    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKC", chr(code)).replace("’", "'")
        self[code] = (_to_simplified().convert(plain) if re.match(f"[{HAN}]", plain) else plain).lower()
        return self[code]


@cache
def _to_simplified() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


_FOLDING = _Folding()


def fold(text: str) -> str:
    """In lower case, ordinary width and Simplified characters."""
    return text.translate(_FOLDING)


def fold_lines(clauses: Sequence[str]) -> str:
    """The clauses folded, each ended by a newline."""
    return _SPACE_IN_CHINESE.sub("", fold("\n".join([*clauses, ""])))
