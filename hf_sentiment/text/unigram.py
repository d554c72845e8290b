"""The tokenizer's unigram model, compiled: the likeliest cut of a normalised text into the vocabulary's pieces."""

from collections.abc import Sequence

import numpy as np

from hf_sentiment._utils.compiling import compiled
from hf_sentiment.text.symbols import END_ID, UNKNOWN_ID
from hf_sentiment.text.tokens import Tokens, code_points

_UNKNOWN_PENALTY = 10.0  # the tokenizers library's
_NONE = -1

# A trie in an open hash table. A node is the slot of the edge that leads to it, and slot 0 is the root.
_NODE = np.dtype([("parent", "i4"), ("code", "u4"), ("token", "i4"), ("has_children", "?")], align=True)


class Unigram:
    def __init__(self, pieces: Sequence[str], scores: Sequence[float]) -> None:
        spelled = code_points(pieces)
        self.scores = np.array(scores)
        self.unknown_score = self.scores.min() - _UNKNOWN_PENALTY
        self.trie = np.zeros(1 << (len(spelled.ids) * 5 // 4).bit_length(), _NODE)
        self.trie["token"] = _NONE
        _fill_trie(self.trie, spelled.ids, spelled.lengths)

    def __call__(self, normalised: Tokens) -> Tokens:
        """Each text's ids, with [END] behind them."""
        return Tokens(*_viterbi(normalised.ids, normalised.lengths, self.trie, self.scores, self.unknown_score))


@compiled
def _slot(trie: np.ndarray, parent: int, code: int) -> int:
    """Where this edge lies, or else the empty slot where it would."""
    slot = ((parent * 0x2545F491 + code * 0x9E3779B1) >> 11) & (len(trie) - 1)
    while slot == 0 or (trie[slot].code != 0 and (trie[slot].parent != parent or trie[slot].code != code)):
        slot = (slot + 1) & (len(trie) - 1)
    return slot


@compiled
def _fill_trie(trie: np.ndarray, codes: np.ndarray, lengths: np.ndarray) -> None:
    end = 0
    for token, length in enumerate(lengths):
        node, end = 0, end + length
        for code in codes[end - length : end]:
            child = _slot(trie, node, code + 1)  # so that 0 is left to mean an empty slot
            trie[child].parent, trie[child].code, trie[node].has_children = node, code + 1, True
            node = child
        trie[node].token = token


@compiled
def _viterbi(
    codes: np.ndarray, lengths: np.ndarray, trie: np.ndarray, scores: np.ndarray, unknown_score: float
) -> tuple[np.ndarray, np.ndarray]:
    ids, counts = np.empty(len(codes) + len(lengths), np.int32), np.empty_like(lengths)
    # For each place: the best score of the text before it, and the start and id of that cut's last piece.
    room = lengths.max() + 1
    best, starts, last_ids = np.empty(room), np.empty(room, np.int32), np.empty(room, np.int32)
    size = offset = 0
    for text, length in enumerate(lengths):
        best[0], best[1 : length + 1] = 0.0, -1e300
        for start in range(length):
            node = 0
            for stop in range(start + 1, length + 1):
                node = _slot(trie, node, codes[offset + stop - 1] + 1)
                token = trie[node].token
                if token != _NONE or stop == start + 1:
                    score = best[start] + (unknown_score if token == _NONE else scores[token])
                    if score > best[stop]:
                        best[stop], starts[stop], last_ids[stop] = score, start, token
                if not trie[node].has_children:
                    break

        first, place, following = size, length, END_ID
        while place > 0:
            token = last_ids[place]
            if token != _NONE or following != _NONE:  # a run of unknown characters is one token
                ids[size] = UNKNOWN_ID if token == _NONE else token
                size += 1
            place, following = starts[place], token
        for step in range((size - first) // 2):
            ids[first + step], ids[size - 1 - step] = ids[size - 1 - step], ids[first + step]
        ids[size] = END_ID
        size, offset, counts[text] = size + 1, offset + length, size + 1 - first
    return ids[:size], counts
