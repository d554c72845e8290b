"""What a column holds, judged by its cells alone."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from hf_sentiment.data.labels import is_label_word, is_missing, is_usual_label, label_key

Kind = Literal["verdict", "small number", "code", "words"]  # a code is any other number, a date, an id or a link

_JUDGED_CHARACTERS = 300
_CODES = re.compile(
    r'(?as)^\[?\{["\'].*|^\[["\'].*|^[ -~]{0,20}\d:\d\d:\d\d[ -~]{0,15}$'  # JSON, or a time with its day and zone
    r"|https?://\S+|\S+@\S+\.\w+|(?u:\d+[年月日时時分秒])|[\w-]*\d[\w-]*"
)
_IDEOGRAPHS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_WORDS = re.compile(r"[^\W\d_]{1,12}")


@lru_cache(maxsize=20_000)
def _judge(cell: str) -> tuple[Kind, float]:
    """The kind of a cell, and its words. Three Chinese characters say about as much as two words."""
    if is_usual_label(cell):
        return "verdict" if is_label_word(cell) else "small number", 0
    rest, ideographs = _IDEOGRAPHS.subn(" ", _CODES.sub(" ", cell))
    words = len(_WORDS.findall(rest)) + ideographs / 1.5
    return "words" if words else "code", words


def judge(cell: str) -> tuple[Kind, float]:
    return _judge(cell.strip()[:_JUDGED_CHARACTERS])


class Content:
    def __init__(self, cells: Iterable[str]) -> None:
        counts = Counter(cell.strip()[:_JUDGED_CHARACTERS] for cell in cells)
        self.values = {value: count for value, count in counts.items() if not is_missing(value)}
        self.filled = sum(self.values.values())
        self.words = sum(_judge(value)[1] for value in self.values)  # a repeated value counts once
        self.is_prose = self.words >= 2.5 * len(self.values) > 0
        kinds: Counter[Kind] = Counter()
        for value, count in self.values.items():
            kinds[_judge(value)[0]] += count
        kinds["code"] += kinds["small number"]
        typed: tuple[Kind, ...] = ("verdict", "small number", "code")
        # Where most buyers leave the default "好评", the others' sentences still make a column of reviews.
        mostly = (kind for kind in typed if kinds[kind] > 0.7 * self.filled and self.words < 100)
        self.kind: Kind = next(mostly, "code" if kinds["code"] > 0.95 * self.filled else "words")
        distinct = len(set(map(label_key, self.values))) if len(self.values) < 200 else len(self.values)
        self.recurs = 0 < distinct <= min(self.filled / 2, 50)
        if self.kind == "small number":
            self.is_classes = distinct < self.filled or distinct <= 3  # 1, 2, 3, 4, ... are row numbers
        else:
            self.is_classes = self.kind == "verdict" or (self.recurs and distinct > 1 and self.words < 4 * distinct)

    @property
    def is_typed(self) -> bool:
        """Whether a cell can be seen not to belong here, as it cannot among names or sentences."""
        return self.kind != "words" or (self.recurs and not self.is_prose)

    def admits(self, cell: str) -> bool:
        if not self.is_typed or is_missing(cell) or cell.strip() in self.values:
            return True
        kind = judge(cell)[0]
        return self.kind != "words" and (kind == self.kind or (kind, self.kind) == ("small number", "code"))
