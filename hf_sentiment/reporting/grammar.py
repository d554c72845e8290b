"""Words and their classes, with no tagger for English and only jieba's dictionary for Chinese.

The lists in wordlists/ give the closed classes. Any other word gets a first guess here, and reporting/discovery.py
then sees whether the reviews use it as the name of a thing.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from enum import IntFlag, auto
from functools import lru_cache
from importlib.resources import files
from itertools import chain

import numpy as np
import rjieba

from hf_sentiment.reporting.clauses import HAN, fold_lines


class Kind(IntFlag):
    END = auto()  # of a clause
    DETERMINER = auto()
    COPULA = auto()  # or whatever else comes between a subject and what is said of it
    DEGREE = auto()
    NEGATION = auto()
    SUBJECT = auto()
    PREPOSITION = auto()
    EXISTENTIAL = auto()
    FUNCTION = auto()
    QUALITY = auto()
    VAGUE = auto()
    ATTRIBUTE = auto()
    THING = auto()  # listed as one
    NOUN = auto()  # according to jieba
    OPEN = auto()  # may be a noun


CANDIDATE = Kind.THING | Kind.ATTRIBUTE | Kind.NOUN | Kind.OPEN
NOMINAL = CANDIDATE | Kind.VAGUE

_TOKEN = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+(?:'[a-z]+)?|[\n、&/]")
_CHINESE = re.compile(f"[{HAN}]")
_ADJECTIVE = re.compile(r"\w{3,}(?:ful|less|ous|[^e]ive|[ai]ble)")
_NOT_A_NOUN = re.compile(r"\w{3,}(?:ly|[^e]ed|est)|.*[\d'].*|..?")
_CHINESE_ASIDE = re.compile(r".*[着了的得地到来去过是有们些个次天月年一这那我你他不没很太越].*")
_GLUED = re.compile(r"(.*?)(不太|不够|很|太|挺|超|真|较|不|极)(.+)")


def _read_lists() -> tuple[dict[str, Kind], dict[str, str]]:
    kinds: dict[str, Kind] = defaultdict(lambda: Kind(0))
    families: dict[str, str] = {}
    for name in ("english.toml", "chinese.toml"):
        lists = tomllib.loads((files(__package__) / "wordlists" / name).read_text(encoding="utf-8"))
        for line in lists.pop("things").splitlines():
            variants = [word.replace("_", " ") for word in line.split()]
            families |= dict.fromkeys(variants, variants[0])
        for kind, words in lists.items():
            for word in words.split():
                kinds[word.replace("_", " ")] |= Kind[kind.upper()]
    return dict(kinds) | dict.fromkeys(families, Kind.THING) | {"\n": Kind.END}, families


LISTED, FAMILIES = _read_lists()  # a word's classes; and for a listed thing, the first word of its line


def is_chinese_word(word: str) -> bool:
    return _CHINESE.match(word) is not None


def singulars(word: str) -> list[str]:
    """What an English word would be the plural or possessive of, the likeliest first."""
    if word.endswith("'s"):
        return [word[:-2]]
    if not word.endswith("s") or word.endswith(("ss", "us", "is")) or len(word) < 3:
        return []
    endings = {"s": "", "es": "", "ies": "y", "ves": "f"}
    return [word.removesuffix(plural) + single for plural, single in endings.items() if word.endswith(plural)]


def kind_of(word: str) -> Kind:
    if word in LISTED:
        return LISTED[word]
    if is_chinese_word(word):
        return _kind_of_chinese(word)
    for singular in singulars(word):
        if listed := LISTED.get(singular, Kind(0)) & NOMINAL:
            return listed
    stem = re.sub(r"(.)\1?(?:er|est)$", r"\1", word)
    positives = (word.removesuffix("r"), word.removesuffix("er"), stem, re.sub("i$", "y", stem))  # of a comparative
    if _ADJECTIVE.fullmatch(word) or any(LISTED.get(positive) == Kind.QUALITY for positive in positives):
        return Kind.QUALITY
    return Kind.FUNCTION if _NOT_A_NOUN.fullmatch(word) else Kind.OPEN


def _kind_of_chinese(word: str) -> Kind:
    tag = _tag(word)
    if tag[0] == "a" or tag == "z":
        return Kind.QUALITY
    if len(word) == 1 or _CHINESE_ASIDE.fullmatch(word):
        return Kind.FUNCTION
    if tag == "n":
        return Kind.NOUN
    if tag == "x" and not _tag(word[-1]).startswith("n"):  # a new noun ends in an old one, as 网速 does
        return Kind.FUNCTION
    # The dictionary has one tag a word: 包装 is a verb to it, and 毛巾 a person's name.
    return Kind.OPEN if tag[0] in "nvxj" else Kind.FUNCTION


@lru_cache(maxsize=100_000)
def _tag(word: str) -> str:
    """jieba's part of speech, or "x" for a word that it lacks."""
    tagged = rjieba.tag(word, False)
    return tagged[0][1] if len(tagged) == 1 else "x"


def _unglue(word: str) -> list[str]:
    """Part what jieba takes for one word: 床太硬, 价格便宜, 房间内, 酒店设施."""
    if word in LISTED or len(word) < 2:
        return [word]
    if (glued := _GLUED.fullmatch(word)) and kind_of(glued[3]) & Kind.QUALITY:
        return [part for part in glued.groups() if part]
    for cut in range(len(word) - 1, 0, -1):
        head, tail = word[:cut], word[cut:]
        head_kind, tail_kind = LISTED.get(head, Kind(0)), LISTED.get(tail, Kind(0))
        is_new = _tag(word) == "x"
        if (cut > 1 or is_new) and head_kind & NOMINAL and (tail_kind or tail in "内里上中"):
            return [head, tail]
        if cut > 1 and len(tail) > 1 and tail_kind & (NOMINAL | Kind.QUALITY):
            return [head, tail]
    return [word]


def cut(clauses: Sequence[str]) -> list[str]:
    """Rough tokens, with a newline after each clause. `Vocabulary` refines each distinct one, once."""
    text = fold_lines(clauses)
    if not _CHINESE.search(text):
        return _TOKEN.findall(text)
    # jieba gets the Chinese runs in one call, and would cut "don't" in three.
    runs = re.split(f"([{HAN}][{HAN}\n、]*)", text)
    return list(chain.from_iterable((rjieba.cut if at % 2 else _TOKEN.findall)(run) for at, run in enumerate(runs)))


class Vocabulary(dict[str, tuple[int, ...]]):
    """From a rough token to the ids of its words. It grows as it meets them, and id 0 ends a clause."""

    def __init__(self) -> None:
        self.words, self.ids = ["\n"], {"\n": 0}

    def __missing__(self, token: str) -> tuple[int, ...]:
        self[token] = tuple(map(self.add, _unglue(token) if is_chinese_word(token) else [token]))
        return self[token]

    def add(self, word: str) -> int:
        if word not in self.ids:
            self.ids[word] = len(self.words)
            self.words.append(word)
        return self.ids[word]

    def encode(self, clauses: Sequence[str]) -> np.ndarray:
        return np.fromiter(chain.from_iterable(map(self.__getitem__, cut(clauses))), np.int32)

    def kinds(self) -> np.ndarray:
        return np.array([kind_of(word) for word in self.words], np.uint16)
