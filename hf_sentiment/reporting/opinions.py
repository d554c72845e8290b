"""The topics of some reviews, and whether each mention is a complaint or a praise."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from hf_sentiment.reporting.clauses import fold, fold_lines, split_clauses
from hf_sentiment.reporting.discovery import Mentions, discover, proper_names
from hf_sentiment.reporting.grammar import Vocabulary, is_chinese_word
from hf_sentiment.reporting.own_topics import find_mentions
from hf_sentiment.reporting.remarks import as_sentence, common_remarks, telling
from hf_sentiment.reporting.results import LeadingTopic, Quote, Row, Side, Topic

SIGNS: dict[Side, int] = {"negative": -1, "positive": 1}

_SENTENCE_END = re.compile(r"[。！？!?\n]+|\.+(?!\d)")
_REVIEWS_AT_ONCE = 5_000
_LEADING, _QUOTES, _REMARKS = 20, 3, 5
_READ_FOR_REMARKS = 600  # clauses of each side of a topic
_CONTEXT_WEIGHT, _NEXT_CLAUSE_WEIGHT = 0.5, 0.15
# How likely a clause must be to hold an opinion. A model with no neutral label leans on plain facts too.
_THRESHOLD_WITH_NEUTRAL, _THRESHOLD_WITHOUT = 0.3, 0.5
_CONTEXT_BYTES, _CLAUSE_BYTES = 60, 240  # in UTF-8 a Chinese character weighs about as much as it says


@dataclass(frozen=True)
class Clauses:
    texts: pa.ChunkedArray
    review: np.ndarray  # that each belongs to
    mentions: Mentions


def read_clauses(
    reviews: pa.ChunkedArray,
    topics: dict[str, list[str]] | None,
    on_progress: Callable[[float], object] = lambda _: None,
) -> Clauses:
    """Cut the reviews up and find the mentions of `topics`, or of the things that they turn out to be about."""
    vocabulary, texts, ids, folded = Vocabulary(), [], [], []
    counts: list[int] = []
    for start in range(0, len(reviews), _REVIEWS_AT_ONCE):
        on_progress(start / len(reviews))
        parts = list(map(split_clauses, reviews[start : start + _REVIEWS_AT_ONCE].to_pylist()))
        clauses = [clause for part in parts for clause in part]
        counts += map(len, parts)
        texts.append(_strings(clauses))
        if topics is None:
            ids.append(vocabulary.encode(clauses))
        else:
            folded.append(_strings(fold_lines(clauses).split("\n")[:-1]))
    if topics is None:
        sample = reviews[:: len(reviews) // _REVIEWS_AT_ONCE + 1].to_pylist()
        mentions = discover(np.concatenate(ids), vocabulary, proper_names(sample))
    else:
        mentions = find_mentions(pa.chunked_array(folded), topics)
    return Clauses(pa.chunked_array(texts), np.repeat(np.arange(len(reviews), dtype=np.int32), counts), mentions)


def _strings(texts: list[str]) -> pa.Array:
    return pa.array(texts, pa.large_string())


def judge_mentions(
    clauses: Clauses, score: Callable[[pa.ChunkedArray], np.ndarray], signs: np.ndarray, review_leans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each mention its side, as -1, 0 or 1, and its own clause's lean: the chance of positive less negative."""
    at, review = clauses.mentions.clause, clauses.review
    has_topic = np.zeros(len(review) + 1, bool)
    has_topic[at] = True
    # In "we had the soup, cold and salty" the verdict comes in the next clause, which names nothing else.
    runs_on = (np.append(review, -1)[at + 1] == review[at]) & ~has_topic[at + 1]
    needed = np.union1d(at, at[runs_on] + 1)
    leans, opinions = np.zeros((2, len(review) + 1), np.float32)
    if len(needed):
        scores = score(clauses.texts.take(needed))
        leans[needed], opinions[needed] = scores @ signs, scores @ np.abs(signs)
    following = np.where(runs_on, leans[at + 1], 0)
    # The review may tip an opinion to one side, but cannot make a complaint of a plain fact.
    side = leans[at] / opinions[at].clip(min=1e-6) + _CONTEXT_WEIGHT * (following + review_leans[review[at]]) / 2
    strength, threshold = (
        (opinions[at], _THRESHOLD_WITH_NEUTRAL) if 0 in signs else (abs(leans[at]), _THRESHOLD_WITHOUT)
    )
    has_side = strength + _NEXT_CLAUSE_WEIGHT * abs(following) >= threshold
    return (np.sign(side) * has_side).astype(np.int8), leans[at]


@dataclass(frozen=True)
class Opinions:
    reviews: pa.ChunkedArray
    row_of: Callable[[int], Row]
    lean_of: Callable[[list[str]], np.ndarray]
    clauses: Clauses
    sides: np.ndarray  # of each mention
    leans: np.ndarray

    @cached_property
    def _by_topic(self) -> list[np.ndarray]:
        topic, count = self.clauses.mentions.topic, len(self.clauses.mentions.names)
        return np.split(np.argsort(topic, kind="stable"), np.bincount(topic, minlength=count).cumsum())[:count]

    def mentions(self, topic: int, side: Side | None = None) -> np.ndarray:
        found = self._by_topic[topic]
        return found if side is None else found[self.sides[found] == SIGNS[side]]

    def reviews_of(self, mentions: np.ndarray) -> np.ndarray:
        return self.clauses.review[self.clauses.mentions.clause[mentions]]

    @cached_property
    def topics(self) -> list[Topic]:
        found = []
        for topic, words in enumerate(self.clauses.mentions.words):
            counts = (len(np.unique(self.reviews_of(self.mentions(topic, side)))) for side in (None, *SIGNS))
            found.append(Topic(self._name(topic), words, *counts))
        return found

    def leading(self, side: Side, fewest: int) -> list[LeadingTopic]:
        """By the number of reviews on this side, times their share of all that mention the topic.

        By number alone, whatever every review mentions would lead both lists.
        """
        counts = [getattr(topic, side) for topic in self.topics]
        mentions = np.array([topic.mentions for topic in self.topics])
        weights = np.square(counts) / (mentions + 2) * self.clauses.mentions.weights
        order = sorted((at for at, count in enumerate(counts) if count >= fewest), key=lambda at: -weights[at])
        found, quoted = [], set[Row]()
        for at in order[:_LEADING]:
            topic = self.topics[at]
            said = self._said(at, side)
            quotes = self.quotes(self.mentions(at, side), said, avoiding=quoted)
            quoted.update(quote.row for quote in quotes)
            found.append(LeadingTopic(**vars(topic), reviews=counts[at], said=said, quotes=quotes))
        return found

    def quotes(self, mentions: np.ndarray, said: Sequence[str] = (), avoiding: set[Row] | None = None) -> list[Quote]:
        """Clauses that are plainly on their side and long enough to tell something, each with another remark."""
        mentions = _spread(mentions)
        texts = self._texts(mentions)
        sizes = np.array([len(text.encode()) for text in texts])
        merit = self.leans[mentions] * self.sides[mentions] - 0.2 * np.abs(np.log(sizes / 42))
        quotes: dict[str, Quote] = {}
        unsaid, order = list(said), np.argsort(-merit, kind="stable")[:60].tolist()
        while order and len(quotes) < _QUOTES:
            remark = unsaid.pop(0) if unsaid else ""
            order.remove(at := next((at for at in order if remark in fold(texts[at])), order[0]))
            review = int(self.reviews_of(mentions[at]))
            used = {quote.row for quote in quotes.values()}.union(avoiding or () if len(order) > _QUOTES else ())
            if (row := self.row_of(review)) not in used:
                quotes.setdefault(fold(texts[at]), _quote(row, self.reviews[review].as_py(), texts[at]))
        return list(quotes.values())

    def _said(self, topic: int, side: Side) -> list[str]:
        name, words = self.topics[topic].topic, self.topics[topic].words
        remarks = {each: common_remarks(self._texts(_spread(self.mentions(topic, each))), words) for each in SIGNS}
        said = telling(remarks.pop(side), *remarks.values())[: 2 * _REMARKS]
        # "A friendly waiter spilled the soup" is a complaint, but not of friendliness.
        leans = self.lean_of([as_sentence(name, remark) for remark in said]) if said else np.empty(0)
        return [remark for remark, lean in zip(said, leans, strict=True) if lean * SIGNS[side] > -0.5][:_REMARKS]

    def _texts(self, mentions: np.ndarray) -> list[str]:
        return [self.clauses.texts[at].as_py() for at in self.clauses.mentions.clause[mentions].tolist()]

    def _name(self, topic: int) -> str:
        """In the reviews' own script, which may be Traditional."""
        name = self.clauses.mentions.names[topic]
        spellings = [
            text[start : start + len(name)]
            for text in (self._texts(self.mentions(topic)[:9]) if is_chinese_word(name) else [])
            if (start := fold(text).find(name)) >= 0 and fold(text[start : start + len(name)]) == name
        ]
        return max(spellings, key=spellings.count, default=name)


def _spread(mentions: np.ndarray) -> np.ndarray:
    return mentions[:: len(mentions) // _READ_FOR_REMARKS + 1]


def _quote(row: Row, review: str, clause: str) -> Quote:
    before, _, after = review.partition(clause)
    before = _SENTENCE_END.split(before)[-1].lstrip()
    after = after[: end.end()].rstrip() if (end := _SENTENCE_END.search(after)) else after
    if len(clause.encode()) > _CLAUSE_BYTES:
        return Quote(row, "…" * bool(before.strip()), _clip(clause, _CLAUSE_BYTES), "")
    return Quote(row, _clip(before[::-1], _CONTEXT_BYTES)[::-1], clause, _clip(after, _CONTEXT_BYTES))


def _clip(text: str, size: int) -> str:
    """The start of a text, ending between words."""
    kept = text[:size].encode()[:size].decode(errors="ignore")
    if kept == text:
        return text
    return (kept.rpartition(" ")[0] if kept[-1].isascii() and " " in kept else kept) + "…"
