"""What clauses say of a thing: 吵, 坏了, "cramped", "didn't work"."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from hf_sentiment.reporting.clauses import fold_lines
from hf_sentiment.reporting.grammar import CANDIDATE, LISTED, Kind, Vocabulary, is_chinese_word, kind_of
from hf_sentiment.reporting.own_topics import pattern_of

_ENOUGH_TO_RECUR = 12  # remarks, among which one that is made only once is noise
_REACH = 5  # words after the thing
_LINK = Kind.COPULA | Kind.DEGREE | Kind.NEGATION | Kind.ATTRIBUTE
_ABSENT = {"no", "没有", "没", "无"}
_NOT_ALONE = {"不", "不是", "不太", "不够", "不算", "不怎么", "并不"}  # these deny a quality, and all read as 不
# They say which side a mention is on, which the reader knows already.
_BLAND = {"good", "great", "nice", "bad", "ok", "okay", "fine", "best", "better", "好", "不错", "满意", "喜欢", "还好"}

_kind = lru_cache(maxsize=50_000)(kind_of)


def common_remarks(clauses: Sequence[str], words: Sequence[str]) -> Counter[str]:
    """How often each remark is made in `clauses` of the thing that `words` name."""
    thing = re.compile(pattern_of(sorted(words, key=len, reverse=True)), re.ASCII)
    halves = []
    for clause in fold_lines(clauses).split("\n"):
        if match := thing.search(clause):
            halves += [clause[: match.start()], clause[match.end() :]]
    vocabulary, remarks = Vocabulary(), Counter[str]()
    cut = [half.split() for half in " ".join(vocabulary.words[at] for at in vocabulary.encode(halves)).split("\n")]
    for before, after in zip(cut[::2], cut[1::2], strict=False):
        if remark := _remark_before(before) or _remark_after(after[:_REACH]):
            remarks[remark] += 1
    return remarks


def telling(remarks: Counter[str], of_other_side: Counter[str]) -> list[str]:
    """The commonest, less those that are more at home on the other side and only strayed here."""
    own = [remark for remark, count in remarks.most_common() if count >= of_other_side[remark]]
    if remarks.total() >= _ENOUGH_TO_RECUR:
        own = [remark for remark in own if remarks[remark] > 1]
    return sorted(own, key=lambda remark: remarks[remark] * (0.2 if remark in _BLAND else 1), reverse=True)


def as_sentence(thing: str, remark: str) -> str:
    if is_chinese_word(remark):
        return remark + thing if remark == "没有" else thing + remark
    return f"no {thing}" if remark == "none" else f"the {thing} is {remark}"


def _remark_before(words: list[str]) -> str | None:
    """As in "no legroom", "a filthy bath" and 很旧的地毯."""
    if words and words[-1] in _ABSENT:
        return "none" if words[-1] == "no" else "没有"
    if words and is_chinese_word(words[-1]):
        words = words[:-1] if words[-1] == "的" else []
    if words and _kind(words[-1]) & Kind.QUALITY:
        return _denied(words[-4:-1], words[-1])
    return None


def _remark_after(words: list[str]) -> str | None:
    for at, (previous, word) in enumerate(pairwise(["", *words])):
        kind, denied = _kind(word), previous and _kind(previous) & Kind.NEGATION
        # A Chinese adjective further off, with no 很 or 不 to show it a predicate, is often no adjective at all.
        is_predicate = not is_chinese_word(word) or (_kind(previous) & _LINK if previous else word in LISTED)
        if kind & Kind.QUALITY and is_predicate:
            return _denied(words[:at], word + "了" * (word in "坏破断裂堵" and words[at + 1 : at + 2] == ["了"]))
        if denied and word == "work":
            return "not working"
        if denied and kind & CANDIDATE and previous != "不是":
            return f"{previous}{word}" if is_chinese_word(word) else f"{previous} {word}"
        if kind & (Kind.THING | Kind.NOUN | Kind.SUBJECT) and not kind & Kind.NEGATION:
            break  # what follows is said of something else
    return None


def _denied(before: list[str], quality: str) -> str:
    negation = next((word for word in before if _kind(word) & Kind.NEGATION), None)
    if negation is None:
        return quality
    if is_chinese_word(quality):
        return ("不" if negation in _NOT_ALONE else negation) + quality
    return f"not {quality}"
