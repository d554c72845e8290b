"""Many texts' token ids in one flat array, and batches cut from it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from tokenizers import Tokenizer

_TEXTS_AT_ONCE = 2048  # an Encoding takes some 100 bytes a token, and its ids only 4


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
    def encode(cls, tokenizer: Tokenizer, texts: Sequence[str], special_tokens: bool = True) -> "Tokens":
        chunks = (list(texts[start : start + _TEXTS_AT_ONCE]) for start in range(0, len(texts), _TEXTS_AT_ONCE))
        encoded = (tokenizer.encode_batch_fast(chunk, add_special_tokens=special_tokens) for chunk in chunks)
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

    def expand(self, table: "Tokens") -> "Tokens":
        """With each id replaced by that row of `table`."""
        parts = table.take(self.ids)
        ends = np.append(parts.starts, len(parts.ids)).take(self.lengths.cumsum())
        return Tokens(parts.ids, np.diff(ends, prepend=0))

    def padded(self, rows: np.ndarray, pad_id: int = 0, extra: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """`input_ids` and `attention_mask` for these rows, with `extra` padding after the longest."""
        lengths = self.lengths[rows]
        steps = np.arange(lengths.max() + extra)
        mask = steps < lengths[:, None]
        ids = self.ids.take(self.starts[rows, None] + steps, mode="clip")
        return np.where(mask, ids, pad_id).astype(np.int64), mask.astype(np.int64)

    def transform(self, function: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]) -> "Tokens":
        """Apply a function from padded ids and their mask to new ids and a boolean mask of those to keep."""
        batches = batches_within(self.lengths, 100_000)
        results = (function(*self.padded(rows)) for rows in batches)
        by_length = Tokens.join([Tokens(ids[kept].astype(np.int32), kept.sum(1)) for ids, kept in results])
        return by_length.take(np.argsort(np.concatenate(batches)))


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


def index_in(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each value's index in `known`, or -1. Arrow's hash table is several times faster than a binary search."""
    import pyarrow as pa  # too slow an import for the answer to one text
    import pyarrow.compute as pc

    return pc.index_in(values, pa.array(known)).fill_null(-1).to_numpy()
