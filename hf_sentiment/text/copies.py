"""Finding copies and near copies of a text.

A word or an n-gram is saved with a model only if several texts hold it. Were copies counted, one review that was
posted twice could be pieced together from the model's n-grams.
"""

from collections.abc import Iterable

import numpy as np

from hf_sentiment._utils.compiling import compiled
from hf_sentiment.text.symbols import WORD_EDGE
from hf_sentiment.text.tokens import Tokens

# A text is a copy when this share of its trigrams, within these bounds, occurs in one earlier text and nowhere else.
_SHARE, _FEWEST, _MOST = 0.1, 6, 20

_COMMON = -1
_EDGE = ord(WORD_EDGE)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_originals(normalised: Iterable[Tokens]) -> np.ndarray:
    """For runs of normalised texts: the index of the text that each is a copy of, or else its own."""
    trigrams = Tokens.join([Tokens(*_hash_trigrams(part.ids, part.lengths)) for part in normalised])
    return _originals(trigrams.ids, trigrams.lengths) if len(trigrams) else np.empty(0, np.int64)


def count_once(keys: Tokens, originals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys of some texts, and how many of the texts hold each, a text's copies counting with it."""
    is_copied = np.repeat(np.bincount(originals)[originals] > 1, keys.lengths)
    holders = np.repeat(originals.astype(np.int32), keys.lengths)[is_copied].astype(np.int64)
    pairs = np.unique(holders << 32 | keys.ids[is_copied])
    return np.unique(np.concatenate([keys.ids[~is_copied], pairs.astype(np.int32)]), return_counts=True)


@compiled
def _hash_trigrams(codes: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of words and other characters, with the text's two ends as units too."""
    hashes, counts = np.empty(len(codes), np.uint64), np.empty_like(lengths)
    units = np.zeros(lengths.max() + 2, np.uint64)
    size = end = 0
    for text, length in enumerate(lengths):
        end, count, in_word, unit = end + length, 0, False, np.uint64(0)
        for code in codes[end - length : end]:
            unit = (unit + np.uint64(code)) * _MIXER
            in_word ^= code == _EDGE
            if not in_word:
                count += 1
                units[count], unit = unit ^ (unit >> np.uint64(29)), np.uint64(0)
        units[count + 1] = 0
        for place in range(count):
            hashes[size + place] = ((units[place] * _MIXER + units[place + 1]) * _MIXER + units[place + 2]) * _MIXER
        size, counts[text] = size + count, count
    return hashes[:size].copy(), counts


@compiled
def _originals(hashes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    room = len(hashes) * 5 // 4 + 1
    checks, owners = np.zeros(room, np.uint32), np.zeros(room, np.int32)  # an open hash table; owners count from 1
    shared, slots = np.zeros(len(lengths) + 1, np.int32), np.empty(lengths.max(), np.int64)
    originals, end = np.empty(len(lengths), np.int64), 0
    for text, length in enumerate(lengths):
        closest, most = 0, 0
        for place in range(length):
            slots[place] = _slot(checks, hashes[end + place])
            owner = owners[slots[place]]
            if owner > 0:
                shared[owner] += 1
                if shared[owner] > most:
                    closest, most = owner, shared[owner]
        is_copy = most >= max(1, min(length, _MOST, max(_FEWEST, int(_SHARE * length))))
        originals[text], end = closest - 1 if is_copy else text, end + length
        for place in range(length):
            owner = owners[slots[place]]
            if owner == 0:  # a copy's edits count as its original's, so that copies of it are found too
                owners[slots[place]] = closest if is_copy else text + 1
            elif 0 < owner <= text:
                shared[owner] = 0
                owners[slots[place]] = owner if is_copy else _COMMON
    return originals


@compiled
def _slot(checks: np.ndarray, hashed: np.uint64) -> np.int64:
    slot, check = np.int64(hashed >> np.uint64(24)) % len(checks), np.uint32(hashed) | np.uint32(1)
    while checks[slot] != 0 and checks[slot] != check:
        slot = (slot + 1) % len(checks)
    checks[slot] = check
    return slot
