"""The tokenizer's unigram model, compiled: the likeliest cut of a normalised text into the vocabulary's pieces.

The inner loops count with unsigned numbers, which numba need not check for Python's negative indices.
"""

from collections.abc import Sequence

import numpy as np

from hf_sentiment._utils.compiling import compiled
from hf_sentiment.text.symbols import END_ID, UNKNOWN_ID, WORD_EDGE
from hf_sentiment.text.tokens import Tokens, code_points

_UNKNOWN_PENALTY = 10.0  # the tokenizers library's
_NONE = -1
_EDGE = ord(WORD_EDGE)
_ONE, _EMPTY_HASH = np.uint64(1), np.uint64(0xCBF29CE484222325)

# Each prefix of each piece, in an open hash table. Among so few strings, a hash of 64 bits stands for the string.
_PREFIX = np.dtype([("hashed", "u8"), ("token", "i4"), ("goes_on", "?")], align=True)


class Unigram:
    def __init__(self, pieces: Sequence[str], scores: Sequence[float]) -> None:
        spelled = code_points(pieces)
        self.scores = np.array(scores)
        self.unknown_score = self.scores.min() - _UNKNOWN_PENALTY
        self.prefixes = np.zeros(1 << (len(spelled.ids) * 5 // 4).bit_length(), _PREFIX)
        self.prefixes["token"] = _NONE
        _fill(self.prefixes, spelled.ids, spelled.lengths)

    def __call__(self, normalised: Tokens) -> Tokens:
        """Each text's ids, with [END] behind them."""
        return Tokens(*_viterbi(normalised.ids, normalised.lengths, self.prefixes, self.scores, self.unknown_score))


@compiled
def _extend(hashed: np.uint64, code: np.uint32) -> np.uint64:
    mixed = (hashed ^ code) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


@compiled
def _slot(prefixes: np.ndarray, hashed: np.uint64) -> np.uint64:
    """Where this prefix lies, or else the empty slot where it would."""
    last = np.uint64(len(prefixes) - 1)
    slot = hashed & last
    while prefixes[slot].hashed != hashed and prefixes[slot].hashed != 0:
        slot = (slot + _ONE) & last
    return slot


@compiled
def _fill(prefixes: np.ndarray, codes: np.ndarray, lengths: np.ndarray) -> None:
    end = 0
    for token, length in enumerate(lengths):
        hashed, end = _EMPTY_HASH, end + length
        for place in range(end - length, end):
            hashed = _extend(hashed, codes[place])
            prefix = prefixes[_slot(prefixes, hashed)]
            prefix.hashed = hashed
            if place == end - 1:
                prefix.token = token
            else:
                prefix.goes_on = True


@compiled
def _viterbi(
    codes: np.ndarray, lengths: np.ndarray, prefixes: np.ndarray, scores: np.ndarray, unknown_score: float
) -> tuple[np.ndarray, np.ndarray]:
    ids, counts = np.empty(len(codes) + len(lengths), np.int32), np.empty_like(lengths)
    # For each place: the best score of the text before it, and the start and id of that cut's last piece.
    room = lengths.max() + 1
    best, starts, last_ids = np.empty(room), np.empty(room, np.uint32), np.empty(room, np.int32)
    size = offset = 0
    for text in range(len(lengths)):
        own, length, start = codes[offset : offset + lengths[text]], np.uint64(lengths[text]), np.uint64(0)
        for place in range(length):
            best[place + _ONE] = -1e300
        best[0] = 0.0
        while start < length:
            if own[start] == _EDGE:
                # A known word needs no search: any other cut leaves its closing edge unknown, at a worse score.
                hashed = _extend(_EMPTY_HASH, own[start])
                stop = start + _ONE
                while stop < length:
                    hashed, stop = _extend(hashed, own[stop]), stop + _ONE
                    if own[stop - _ONE] == _EDGE:
                        break
                token = prefixes[_slot(prefixes, hashed)].token
                if token != _NONE and own[stop - _ONE] == _EDGE:
                    best[stop], starts[stop], last_ids[stop] = best[start] + scores[token], start, token
                    start = stop
                    continue
            hashed = _EMPTY_HASH
            for place in range(start, length):
                hashed, stop = _extend(hashed, own[place]), place + _ONE
                prefix = prefixes[_slot(prefixes, hashed)]
                if prefix.token != _NONE or place == start:
                    score = best[start] + (unknown_score if prefix.token == _NONE else scores[prefix.token])
                    if score > best[stop]:
                        best[stop], starts[stop], last_ids[stop] = score, start, prefix.token
                if not prefix.goes_on:
                    break
            start += _ONE

        first, cut, following = size, length, END_ID
        while cut > 0:
            token = last_ids[cut]
            if token != _NONE or following != _NONE:  # a run of unknown characters is one token
                ids[size] = UNKNOWN_ID if token == _NONE else token
                size += 1
            cut, following = starts[cut], token
        for step in range((size - first) // 2):
            ids[first + step], ids[size - 1 - step] = ids[size - 1 - step], ids[first + step]
        ids[size] = END_ID
        size, offset, counts[text] = size + 1, offset + lengths[text], size + 1 - first
    return ids[:size], counts
