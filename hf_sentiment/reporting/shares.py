"""The share of each label among some reviews, with intervals."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hf_sentiment.reporting.clauses import fold
from hf_sentiment.reporting.results import Share, Slice

_Z = 1.959964  # for 95%


@dataclass(frozen=True)
class Grouping:
    names: list[str]
    codes: np.ndarray  # for each review an index into `names`, or -1

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Grouping":
        """Values that differ only in case, width, spacing or a full stop are one group, under the first spelling."""
        encoded = column.combine_chunks().dictionary_encode()
        spellings = [" ".join(value.split()) for value in encoded.dictionary.to_pylist()]
        keys = (fold(unicodedata.normalize("NFC", spelling)).rstrip(".。") for spelling in spellings)
        groups: dict[str, tuple[int, str]] = {}
        codes = [groups.setdefault(key, (len(groups), name))[0] for key, name in zip(keys, spellings, strict=True)]
        return cls([name for _, name in groups.values()], np.array(codes)[np.asarray(encoded.indices)])


def share(count: int, total: int) -> Share:
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Share(count, *(round(value, 4) for value in (count / total, max(0.0, centre - margin), centre + margin)))


def slices(grouping: Grouping, verdicts: np.ndarray, labels: Sequence[str], signs: np.ndarray | None) -> list[Slice]:
    placed = grouping.codes >= 0
    counts = np.zeros((len(grouping.names), len(labels)), np.int64)
    np.add.at(counts, (grouping.codes[placed], verdicts[placed]), 1)
    found = []
    for name, row in zip(grouping.names, counts, strict=True):
        total = int(row.sum())
        shares = {label: share(count, total) for label, count in zip(labels, row.tolist(), strict=True)}
        found.append(Slice(name, total, shares, None if signs is None else share(int(row[signs < 0].sum()), total)))
    return found


def ranked(groups: list[Slice]) -> list[Slice]:
    """By the share that is negative at the least, so that a shop with nine reviews does not come first by luck."""
    return sorted(groups, key=lambda group: (-group.negative.low if group.negative else 0, -group.reviews, group.name))
