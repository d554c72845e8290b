"""Many texts' token ids in one flat array, and batches cut from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from tokenizers import Tokenizer

_CHARACTERS_AT_ONCE = 500_000  # an Encoding takes some 100 bytes a token, and its ids only 4
_CHARACTERS_FOR_A_ROW = 64  # even an empty text has features and scores


@dataclass(frozen=True)
class Tokens:
    ids: np.ndarray
    lengths: np.ndarray

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> "Tokens":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int32, lengths.sum()), lengths)

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> "Tokens":
        if len(parts) < 2:
            return parts[0] if parts else cls.from_lists([])
        return cls(np.concatenate([part.ids for part in parts]), np.concatenate([part.lengths for part in parts]))

    @classmethod
    def encode(cls, tokenizer: Tokenizer, texts: Sequence[str]) -> "Tokens":
        chunks = map(list, text_parts(texts, _CHARACTERS_AT_ONCE))
        encoded = (tokenizer.encode_batch_fast(chunk) for chunk in chunks)
        return cls.join([cls.from_lists([row.ids for row in rows]) for rows in encoded])

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[list[int]]:
        return (self.ids[start : start + n].tolist() for start, n in zip(self.starts, self.lengths, strict=True))

    @cached_property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    def take(self, rows: np.ndarray) -> "Tokens":
        lengths = self.lengths[rows]
        places = np.repeat(self.starts[rows] - (lengths.cumsum() - lengths), lengths)
        places += np.arange(len(places))
        return Tokens(self.ids.take(places), lengths)

    def parts(self, size: int) -> Iterator["Tokens"]:
        """Runs of consecutive texts, each of about `size` tokens."""
        firsts = [0, *(np.flatnonzero(np.diff(self.starts // size)) + 1), len(self)]
        bounds = np.append(self.starts, len(self.ids))
        return (Tokens(self.ids[bounds[a] : bounds[b]], self.lengths[a:b]) for a, b in pairwise(firsts))

    def padded(self, rows: np.ndarray, pad_id: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """`input_ids` and `attention_mask` for these rows."""
        lengths = self.lengths[rows]
        steps = np.arange(lengths.max())
        mask = steps < lengths[:, None]
        ids = self.ids.take(self.starts[rows, None] + steps, mode="clip")
        return np.where(mask, ids, pad_id).astype(np.int64), mask.astype(np.int64)

    def in_batches(self, function: Callable[[np.ndarray], np.ndarray], budget: int) -> np.ndarray:
        """A result for each text, from a function of the rows of one batch."""
        batches = batches_within(self.lengths, budget)
        return np.concatenate([function(rows) for rows in batches])[np.argsort(np.concatenate(batches))]

    def transform(self, function: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]) -> "Tokens":
        """Apply a function from padded ids and their mask to new ids and a boolean mask of those to keep."""
        batches = batches_within(self.lengths, 100_000)
        results = (function(*self.padded(rows)) for rows in batches)
        by_length = Tokens.join([Tokens(ids[kept].astype(np.int32), kept.sum(1)) for ids, kept in results])
        return by_length.take(np.argsort(np.concatenate(batches)))


def code_points(texts: Sequence[str]) -> Tokens:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return Tokens(codes, np.fromiter(map(len, texts), np.int64, len(texts)))


def text_sizes(texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int64, len(texts)) + _CHARACTERS_FOR_A_ROW


def text_parts(texts: Sequence[str], characters: int) -> list[Sequence[str]]:
    """Runs of consecutive texts, each of about that many characters, so that long texts cannot exhaust memory."""
    if len(texts) < 2:
        return [texts] if len(texts) else []
    ends = text_sizes(texts).cumsum()
    firsts = [0, *(np.flatnonzero(np.diff(ends // characters)) + 1).tolist(), len(texts)]
    return [texts[first:stop] for first, stop in pairwise(firsts)]


def batches_within(lengths: np.ndarray, budget: int) -> list[np.ndarray]:
    """Group rows of similar length, longest first, into batches of at most `budget` tokens with their padding.

    A row over the budget goes alone, so that it inflates nobody's batch.
    """
    order = np.argsort(-lengths, kind="stable")
    batches, start = [], 0
    while start < len(order):
        size = max(1, budget // max(1, int(lengths[order[start]])))
        batches.append(order[start : start + size])
        start += size
    return batches
