"""The Chinese words of a vocabulary: their spellings, and the tokenizer's cut into them for many texts at once."""

import json
import re

import numpy as np
from tokenizers import Tokenizer

from hf_sentiment.text.tokens import Tokens, index_in

CHINESE_RUN = re.compile("[\u3400-\u9fff]{2,}")

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def spell_tokens(tokenizer: Tokenizer) -> np.ndarray:
    """Each token's units, as 1 + their ids and padded with 0: a Chinese word's characters, or else the token."""
    ids = tokenizer.get_vocab()
    words = {index: token for token, index in ids.items() if CHINESE_RUN.fullmatch(token) and ids.keys() >= set(token)}
    spellings = np.zeros((max(ids.values()) + 1, max(map(len, words.values()), default=1)), np.int32)
    spellings[:, 0] = np.arange(len(spellings)) + 1
    for index, word in words.items():
        spellings[index, : len(word)] = [ids[character] + 1 for character in word]
    return spellings


def spell(tokens: Tokens, spellings: np.ndarray) -> Tokens:
    """With each Chinese word as its characters' ids."""
    if spellings.shape[1] == 1:
        return tokens
    units = spellings.take(tokens.ids, axis=0).ravel()
    places = np.flatnonzero(units > 0)
    bounds = np.searchsorted(places, np.append(tokens.starts, len(tokens.ids)) * spellings.shape[1])
    return Tokens(units.take(places) - 1, bounds[1:] - bounds[:-1])


class Lexicon:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.spellings = spell_tokens(tokenizer)
        scores = np.array([0, *(score for _, score in json.loads(tokenizer.to_str())["model"]["vocab"])])
        self.gains = scores[1:] - scores[self.spellings].sum(1)  # of a word over its characters, in log-probability
        sizes = (self.spellings > 0).sum(1)
        self.words = {size: np.flatnonzero(sizes == size) for size in range(sizes.max(), 1, -1)}

    def join_words(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest cut of spelled-out `ids`: each word's id at its last character, and the places that stay.

        This is Viterbi's algorithm, run side by side on all the stretches in which words overlap. Few are long.
        """
        found = self._words_ending_at(ids)
        joined = np.zeros(len(ids) + 1, bool)  # whether a word holds this character and the one before it
        for size, word in found.items():
            for back in range(size - 1):
                joined[: len(ids) - back] |= word[back:] > 0

        result, sizes, best = ids.copy(), np.ones(len(ids), np.int8), np.zeros(len(ids) + 1)
        places = np.flatnonzero(joined[1:] > joined[:-1]) + 1
        while len(places):
            gain = best[places]  # of the best cut of its stretch before each place
            for size in reversed(found):  # a tie goes to the longer word, as in the tokenizer
                word = found[size][places]
                rival = best[places - size + 1] + self.gains[word]
                wins = np.flatnonzero((word > 0) & (rival >= gain))
                gain[wins], result[places[wins]], sizes[places[wins]] = rival[wins], word[wins], size
            goes_on = np.flatnonzero(joined[places + 1])
            places = places[goes_on] + 1
            best[places] = gain[goes_on]

        stays = ~joined[1:]
        places = np.flatnonzero(stays & joined[:-1])
        while len(places):
            places = places - sizes[places]
            places = places[joined[places + 1]]
            stays[places] = True
        return result, stays

    def _words_ending_at(self, ids: np.ndarray) -> dict[int, np.ndarray]:
        """For each size from the longest, the id of the word of that size that ends at each place, or 0."""
        found = {}
        for size, words in self.words.items():
            letters = self.spellings[words, :size].T - 1
            windows = [ids[offset : len(ids) - size + 1 + offset] for offset in range(size)] if len(ids) >= size else []
            found[size] = np.zeros(len(ids), np.int32)
            if windows:
                found[size][size - 1 :] = np.append(words, 0)[index_in(_hash(windows), _hash(list(letters)))]
        return found


def _hash(columns: list[np.ndarray]) -> np.ndarray:
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys += column.view(np.uint32)
        keys *= _MULTIPLIER
    return keys
