"""The tokenizer of the word-vector models, learned from the training texts."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import rjieba
from tokenizers import Tokenizer, models, processors

from hf_sentiment.text.normalising import word_normaliser
from hf_sentiment.text.quick_normaliser import STAND_INS
from hf_sentiment.text.symbols import CHINESE_RUN, CLAUSE_MARKS, END, SENTENCE_MARKS, SPECIAL_TOKENS, UNKNOWN, WORD_EDGE

# A word of one text and its copies stays out: it teaches the unknown token, and may be private.
# But near copies that make up this much of the data are a form's wording, and no one person's review.
SHARE_OF_FORM, MIN_TEXTS_OF_FORM = 0.1, 3
MIN_TEXTS_CHINESE_WORD = 5  # a rarer word is better read as its characters
MAX_CHINESE_WORD = 4  # longer ones are names, or numbers spelled out
MAX_SPACED_WORD = 32
STEM_LETTERS = (4, 6, 8)  # an unknown or misspelt word is read as its longest stem
MIN_WORDS_OF_STEM = 6

_SPACED_WORD = re.compile(f"{WORD_EDGE}[^{WORD_EDGE}]+{WORD_EDGE}")


def _count_pieces(texts: Iterable[tuple[str, int]], chinese_words: bool, most: int) -> dict[str, int]:
    """The number of texts that hold each piece worth keeping, commonest first."""
    pieces: Counter[str] = Counter()
    first_holder: dict[str, int] = {}
    is_shared: set[str] = set()  # by texts that are no copies of each other
    distinct: set[int] = set()
    for text, original in texts:
        if hash(text) in distinct:
            continue
        distinct.add(hash(text))
        rest = _SPACED_WORD.sub(WORD_EDGE, text)
        found = {*_SPACED_WORD.findall(text), *rest}
        if chinese_words and (runs := CHINESE_RUN.findall(rest)):
            found.update(rjieba.cut(" ".join(runs)))
        pieces.update(found)
        is_shared.update([piece for piece in found - is_shared if first_holder.setdefault(piece, original) != original])
    for mark in (WORD_EDGE, " ", *STAND_INS.values()):
        del pieces[mark]

    def is_worth_keeping(piece: str, count: int) -> bool:
        if piece not in is_shared and count < max(MIN_TEXTS_OF_FORM, SHARE_OF_FORM * len(distinct)):
            return False
        if CHINESE_RUN.fullmatch(piece):
            return count >= MIN_TEXTS_CHINESE_WORD and len(piece) <= MAX_CHINESE_WORD
        return len(piece) <= MAX_SPACED_WORD

    kept = {piece: count for piece, count in pieces.items() if is_worth_keeping(piece, count)}
    # Shorter first, so that a word never gets in without its characters.
    kept = dict(sorted(kept.items(), key=lambda item: (-item[1], len(item[0]), item[0]))[:most])

    left_out = sorted(
        piece for piece in pieces.keys() - kept.keys() if _SPACED_WORD.fullmatch(piece) and piece[1:-1].isalpha()
    )
    stems = Counter(word[: letters + 1] for word in left_out for letters in STEM_LETTERS if len(word) > letters + 1)
    marks = {mark: kept.get(mark, 1) for mark in SENTENCE_MARKS + CLAUSE_MARKS}
    return marks | kept | {stem: n for stem, n in stems.items() if n >= MIN_WORDS_OF_STEM}


def new_tokenizer(clean: bool = False) -> Tokenizer:
    """A tokenizer that knows no words yet. It ends every text with [END], so that even "" has a token."""
    tokenizer = Tokenizer(models.Unigram([(token, 0.0) for token in SPECIAL_TOKENS], SPECIAL_TOKENS.index(UNKNOWN)))
    tokenizer.normalizer = word_normaliser(clean)
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS))
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"$A {END}", special_tokens=[(END, SPECIAL_TOKENS.index(END))]
    )
    return tokenizer


def with_current_rules(description: dict[str, Any], clean: bool) -> Tokenizer:
    """A saved tokenizer with today's normaliser, so that new words are kept as private as in a new model."""
    tokenizer = Tokenizer.from_str(json.dumps(description | {"padding": None, "truncation": None}))
    tokenizer.normalizer = word_normaliser(clean)
    return tokenizer


def learn_words(
    tokenizer: Tokenizer, normalised: Iterable[tuple[str, int]], chinese_words: bool, most: int
) -> Tokenizer:
    """A copy of `tokenizer` with the words of some texts added, each given with its original.

    The words that it had keep their ids.

    A unigram model over words and their log frequencies cuts Chinese as jieba does, with no jieba at run time.
    """
    counts = _count_pieces(normalised, chinese_words, most)
    total, known = sum(counts.values()), tokenizer.get_vocab()
    description = json.loads(tokenizer.to_str())
    # Binary fractions add up exactly, so a tie between two cuts falls the same way wherever it stands in a text.
    scores = {piece: round(math.log(n / total) * 256) / 256 for piece, n in counts.items() if piece not in known}
    description["model"]["vocab"] += scores.items()
    return Tokenizer.from_str(json.dumps(description))


def word_ids(tokenizer: Tokenizer, words: Iterable[str]) -> list[int | None]:
    """The id of each word that is one token of the vocabulary, however it is cased or written."""
    normalise = tokenizer.normalizer.normalize_str
    return [tokenizer.token_to_id(normalise(word)) for word in words]
