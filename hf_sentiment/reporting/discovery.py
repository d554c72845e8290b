"""The things that reviews talk about, found with no list of them.

A thing is a word that people treat as one: they put "the" or an adjective before it, or go on to say what it is like
("... was cold", ……很差). The share of a word's uses that look so tells things from verbs and from jieba's mistakes.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hf_sentiment.reporting.grammar import (
    CANDIDATE,
    FAMILIES,
    LISTED,
    NOMINAL,
    Kind,
    Vocabulary,
    is_chinese_word,
    kind_of,
    singulars,
)

_MOST_TOPICS = 1_000
_USUAL_SHARE = 0.28  # of the uses of a thing's name that plainly treat it as one
_LEAST_WEIGHT = 0.15
_FEWEST_FOR_COMPOUND = 3
_MID_SENTENCE = re.compile(r"(?<=[a-z] )[A-Za-z]{2,}")


@dataclass(frozen=True)
class Mentions:
    """Which clause mentions which topic: one entry for each such pair, in the order of the clauses."""

    names: list[str]
    words: list[list[str]]  # by which each topic was recognised
    weights: list[float]  # from 0 to 1: how surely each is a thing that people judge
    clause: np.ndarray
    topic: np.ndarray

    @classmethod
    def collect(
        cls, names: list[str], words: list[list[str]], weights: list[float], clause: np.ndarray, topic: np.ndarray
    ) -> "Mentions":
        width = max(len(names), 1)
        return cls(names, words, weights, *np.divmod(np.unique(clause.astype(np.int64) * width + topic), width))


def proper_names(reviews: Iterable[str]) -> set[str]:
    """The English words that mostly have a capital in mid-sentence, in lower case."""
    counts = Counter(_MID_SENTENCE.findall("\n".join(reviews)))
    return {word.lower() for word, count in counts.items() if not word.islower() and count > counts[word.lower()]}


def discover(ids: np.ndarray, vocabulary: Vocabulary, names: set[str]) -> Mentions:
    """`ids` are the words of all clauses, and `names` the words that are no topics."""
    ids = _join_compounds(ids, vocabulary)
    kinds = vocabulary.kinds()
    places, treated = _uses(ids, kinds, np.array([is_chinese_word(word) for word in vocabulary.words]))
    used = ids[places]
    uses = np.bincount(used, minlength=len(kinds))
    evidence = np.bincount(used[treated], minlength=len(kinds))
    occurrences = np.bincount(ids, minlength=len(kinds))

    topics: list[list[int]] = []
    weights = []
    for members in sorted(_families(vocabulary, uses), key=lambda members: -uses[members].sum()):
        kind, weight = kinds[members[0]], evidence[members].sum() / occurrences[members].sum() / _USUAL_SHARE
        is_name = all(part in names for part in vocabulary.words[members[0]].split())
        is_listed = kind & (Kind.THING | Kind.ATTRIBUTE)
        if len(topics) < _MOST_TOPICS and (is_listed or kind & Kind.NOUN or (weight >= 1 and not is_name)):
            topics.append(members)
            weights.append(1.0 if is_listed else float(np.clip(weight, _LEAST_WEIGHT, 1)))

    topic_of = np.full(len(kinds), -1, np.int32)
    for topic, members in enumerate(topics):
        topic_of[members] = topic
    places = places[topic_of[used] >= 0]
    spellings = [[vocabulary.words[member] for member in members] for members in topics]
    titles = [_title(words, uses[members]) for words, members in zip(spellings, topics, strict=True)]
    clause = np.searchsorted(np.flatnonzero(ids == 0), places)
    return Mentions.collect(titles, spellings, weights, clause, topic_of[ids[places]])


def _title(words: list[str], uses: np.ndarray) -> str:
    """The commonest word, or the plain one that leads its line in the lists if that is common too."""
    plain = FAMILIES.get(words[0])
    return plain if plain in words and 3 * uses[words.index(plain)] > uses[0] else words[0]


def _uses(ids: np.ndarray, kinds: np.ndarray, chinese: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places where a word may name a thing, and whether it is plainly treated as one there."""
    kind = np.append(kinds[ids], np.full(2, Kind.END, np.uint16))  # the padding also stands before the first word
    places = np.flatnonzero(kind & np.uint16(CANDIDATE))
    neighbours = {step: kind[places + step] for step in range(-2, 3)}
    is_chinese = chinese[ids[places]]

    def at(step: int, wanted: Kind) -> np.ndarray:
        return neighbours[step] & np.uint16(wanted) > 0

    remark, link = Kind.DEGREE | Kind.QUALITY, Kind.COPULA | Kind.NEGATION | Kind.ATTRIBUTE
    ends_phrase = ~at(1, NOMINAL)
    in_chinese = at(1, remark) | (at(1, link) & at(2, remark)) | (at(-1, Kind.DETERMINER) & ends_phrase)
    introduced = at(-1, Kind.QUALITY) | (at(-1, Kind.DETERMINER) & ~at(-2, Kind.PREPOSITION))
    is_there = at(-2, Kind.EXISTENTIAL) & at(-1, Kind.COPULA) & ends_phrase  # "there were ants in the bed"
    in_english = (introduced & ends_phrase) | at(1, Kind.COPULA | Kind.ATTRIBUTE) | is_there

    is_verb = at(-1, Kind.SUBJECT) & ~is_chinese
    is_side_of_another = at(0, Kind.ATTRIBUTE) & at(-1, CANDIDATE)
    kept = ~(is_verb | is_side_of_another)
    return places[kept], np.where(is_chinese, in_chinese, in_english)[kept]


def _join_compounds(ids: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """With "leg room" and "seat pitch" as one word each: pairs that are listed, or that make most uses of a noun."""
    words, kinds = vocabulary.words, vocabulary.kinds()
    counts = np.bincount(ids, minlength=len(words))
    english = np.array([not is_chinese_word(word) for word in words])
    opens, closes = (english & (kinds & wanted > 0) for wanted in (NOMINAL, CANDIDATE))
    for pair in (word.split() for word in LISTED if " " in word):
        if all(part in vocabulary.ids for part in pair):
            opens[vocabulary.ids[pair[0]]] = True
            closes[[vocabulary.ids[word] for word in (pair[1], pair[1] + "s") if word in vocabulary.ids]] = True

    def with_plural(word: int) -> int:
        forms = {words[word], words[word] + "s", *singulars(words[word])}
        return sum(counts[vocabulary.ids[form]] for form in forms if form in vocabulary.ids)

    places = np.flatnonzero(opens[ids[:-1]] & closes[ids[1:]])
    size = len(words)
    pairs, pair_at, pair_counts = np.unique(
        ids[places].astype(np.int64) * size + ids[places + 1], return_inverse=True, return_counts=True
    )
    joined = np.zeros(len(pairs), np.int32)
    for index, (first, second) in enumerate(zip(*np.divmod(pairs, size), strict=True)):
        compound = f"{words[first]} {words[second]}"
        is_noun_pair = kinds[first] & NOMINAL and kinds[second] & Kind.OPEN
        is_usual = pair_counts[index] >= max(_FEWEST_FOR_COMPOUND, 0.5 * with_plural(second))
        is_also_one_word = is_noun_pair and compound.replace(" ", "") in vocabulary.ids
        if compound in LISTED or compound[:-1] in LISTED or is_also_one_word or (is_noun_pair and is_usual):
            joined[index] = vocabulary.add(compound)
    places, joined = places[joined[pair_at] > 0], joined[pair_at][joined[pair_at] > 0]
    apart = np.diff(places, prepend=-2) > 1  # of three nouns in a row, the first two are joined
    ids[places[apart]] = joined[apart]
    return np.delete(ids, places[apart] + 1)


def _families(vocabulary: Vocabulary, uses: np.ndarray) -> list[list[int]]:
    """The words that name one thing, the commonest first: plurals, open and closed spellings, and listed variants."""
    families = defaultdict(list)
    for index in np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)].tolist():
        word = vocabulary.words[index]
        known = (form for form in singulars(word) if form in vocabulary.ids or form in FAMILIES)
        if word not in FAMILIES:
            word = next((form for form in known if kind_of(form) & CANDIDATE), word)
        families[FAMILIES.get(word, word).replace(" ", "")].append(index)
    return [members for members in families.values() if uses[members].sum() > 1]
