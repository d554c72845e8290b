"""The keys of the n-grams of tokenised texts, as `models/ngrams.py` defines them."""

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment._utils.compiling import compiled
from hf_sentiment.text.symbols import CHINESE_RUN
from hf_sentiment.text.tokens import Tokens

_MODULUS = np.uint64(2**31 - 1)
_MULTIPLIER = np.uint64(1_103_515_245)


def spell_tokens(tokenizer: Tokenizer) -> np.ndarray:
    """Each token's units, as 1 + their ids and padded with 0: a Chinese word's characters, or else the token."""
    ids = tokenizer.get_vocab()
    words = {index: token for token, index in ids.items() if CHINESE_RUN.fullmatch(token) and ids.keys() >= set(token)}
    spellings = np.zeros((max(ids.values()) + 1, max(map(len, words.values()), default=1)), np.int32)
    spellings[:, 0] = np.arange(len(spellings)) + 1
    for index, word in words.items():
        spellings[index, : len(word)] = [ids[character] + 1 for character in word]
    return spellings


def ngram_keys(tokens: Tokens, spellings: np.ndarray, order: int) -> Tokens:
    """The key of each distinct n-gram of each text."""
    return Tokens(*_distinct_keys(tokens.ids, tokens.lengths, spellings, order))


@compiled
def _distinct_keys(
    ids: np.ndarray, lengths: np.ndarray, spellings: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray]:
    most_per_token = spellings.shape[1] * order
    keys, counts = np.empty(len(ids) * most_per_token, np.int32), np.empty_like(lengths)
    units = np.empty(lengths.max() * spellings.shape[1], np.uint64)
    seen = np.empty(8 * lengths.max() * most_per_token + 1, np.int32)  # an open hash set of one text's keys
    size = end = 0
    for text, length in enumerate(lengths):
        first, end, unit_count = size, end + length, 0
        for token in ids[end - length : end]:
            for place in range(spellings.shape[1]):
                units[unit_count] = spellings[token, place]
                unit_count += spellings[token, place] > 0
        slots = 1
        while slots < 4 * unit_count * order:
            slots *= 2
        seen[:slots] = 0
        for start in range(unit_count):
            running = np.uint64(0)
            for place in range(start, min(start + order, unit_count)):
                running = (running * _MULTIPLIER + units[place]) % _MODULUS
                key = np.int64(running)
                slot = (key * 0x9E3779B1 >> 20) & (slots - 1)
                while seen[slot] != 0 and seen[slot] != key:
                    slot = (slot + 1) & (slots - 1)
                keys[size] = key
                size += seen[slot] != key
                seen[slot] = key
        counts[text] = size - first
    return keys[:size], counts
