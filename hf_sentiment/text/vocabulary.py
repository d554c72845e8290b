"""The tokenizer of the word-vector models, learned from the training texts."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable

import rjieba
from tokenizers import Tokenizer, models, processors
from tokenizers.normalizers import Normalizer

from hf_sentiment.text.encoding import END, SPECIAL_TOKENS, UNKNOWN, WORD_EDGE
from hf_sentiment.text.lexicon import CHINESE_RUN
from hf_sentiment.text.normalising import word_normaliser

SENTENCE_MARKS = ".!?;。\n"
CLAUSE_MARKS = ",:、"

MAX_WORDS = 100_000
MIN_TEXTS = 2  # a word of one text alone stays out: it teaches the unknown token, and may be private
MIN_TEXTS_CHINESE_WORD = 5  # a rarer word is better read as its characters
MAX_CHINESE_WORD = 4  # longer ones are names, or numbers spelled out
MAX_SPACED_WORD = 32

_SPACED_WORD = re.compile(f"{WORD_EDGE}[^{WORD_EDGE}]+{WORD_EDGE}")


def _count_pieces(texts: Iterable[str], normaliser: Normalizer, chinese_words: bool) -> dict[str, int]:
    """The number of texts that hold each piece worth keeping, commonest first."""
    pieces: Counter[str] = Counter()
    words: Counter[str] = Counter()
    for text in dict.fromkeys(map(normaliser.normalize_str, texts)):
        rest = _SPACED_WORD.sub(WORD_EDGE, text)
        pieces.update({*_SPACED_WORD.findall(text), *rest})
        if chinese_words and (runs := CHINESE_RUN.findall(rest)):
            words.update(set(rjieba.cut(" ".join(runs))))
    del pieces[WORD_EDGE]
    kept = {piece: n for piece, n in pieces.items() if n >= MIN_TEXTS and len(piece) <= MAX_SPACED_WORD}
    kept |= {word: n for word, n in words.items() if n >= MIN_TEXTS_CHINESE_WORD and 1 < len(word) <= MAX_CHINESE_WORD}
    marks = {mark: kept.get(mark, 1) for mark in SENTENCE_MARKS + CLAUSE_MARKS}
    # Shorter first, so that a word never gets in without its characters.
    return marks | dict(sorted(kept.items(), key=lambda item: (-item[1], len(item[0]), item[0]))[:MAX_WORDS])


def new_tokenizer(clean: bool = False) -> Tokenizer:
    """A tokenizer that knows no words yet. It ends every text with [END], so that even "" has a token."""
    tokenizer = Tokenizer(models.Unigram([(token, 0.0) for token in SPECIAL_TOKENS], SPECIAL_TOKENS.index(UNKNOWN)))
    tokenizer.normalizer = word_normaliser(clean)
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS))
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"$A {END}", special_tokens=[(END, SPECIAL_TOKENS.index(END))]
    )
    return tokenizer


def learn_words(tokenizer: Tokenizer, texts: Iterable[str], chinese_words: bool = True) -> Tokenizer:
    """A copy of `tokenizer` with the words of `texts` added. The words that it had keep their ids.

    A unigram model over words and their log frequencies cuts Chinese as jieba does, with no jieba at run time.
    """
    counts = _count_pieces(texts, tokenizer.normalizer, chinese_words)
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
