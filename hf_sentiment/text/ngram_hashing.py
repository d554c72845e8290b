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
    keys = keys_with_repeats(tokens, spellings, order)
    return Tokens(*_distinct(keys.ids, keys.lengths))


def keys_with_repeats(tokens: Tokens, spellings: np.ndarray, order: int) -> Tokens:
    return Tokens(*_keys(tokens.ids, tokens.lengths, spellings, order))


@compiled
def _keys(ids: np.ndarray, lengths: np.ndarray, spellings: np.ndarray, order: int) -> tuple[np.ndarray, np.ndarray]:
    keys, counts = np.empty(len(ids) * spellings.shape[1] * order, np.int32), np.empty_like(lengths)
    units = np.empty(lengths.max() * spellings.shape[1], np.uint32)
    size = end = 0
    for text, length in enumerate(lengths):
        end, count = end + length, 0
        for token in ids[end - length : end]:
            for place in range(spellings.shape[1]):
                units[np.uint64(count)] = unit = spellings[np.uint32(token), place]
                count += unit > 0
        own, made = keys[size:], count
        for start in range(count):
            own[start] = units[start]
        for reach in range(1, min(order, count)):  # each key is that of the n-gram one shorter, with one more unit
            shorter, longer, added = own[made - (count - reach + 1) :], own[made:], units[reach:]
            for start in range(count - reach):
                longer[start] = (np.uint64(shorter[start]) * _MULTIPLIER + added[start]) % _MODULUS
            made += count - reach
        size, counts[text] = size + made, made
    return keys[:size], counts


@compiled
def _distinct(keys: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place."""
    seen, counts = np.empty(8 * lengths.max() + 1, np.int32), np.empty_like(lengths)  # an open hash set for one text
    size = end = 0
    for text, length in enumerate(lengths):
        first, end, slots = size, end + length, 1
        while slots < 4 * length:
            slots *= 2
        seen[:slots] = 0
        for key in keys[end - length : end]:
            slot = (key * 0x9E3779B1 >> 20) & (slots - 1)
            while seen[slot] != 0 and seen[slot] != key:
                slot = (slot + 1) & (slots - 1)
            keys[size] = key
            size += seen[slot] != key
            seen[slot] = key
        counts[text] = size - first
    return keys[:size], counts
