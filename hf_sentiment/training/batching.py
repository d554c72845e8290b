"""Training batches: random from epoch to epoch, yet of similar length, so that little is padding."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

_LENGTH_JITTER = 0.1


def epoch_batches(lengths: np.ndarray, count: int, seed: int, epoch: int) -> list[np.ndarray]:
    """Deal every row into `count` batches. They depend on the seed and the epoch alone, so a run can resume."""
    random = np.random.default_rng([seed, epoch])
    order = np.argsort(lengths * random.lognormal(0, _LENGTH_JITTER, len(lengths)))
    batches = np.array_split(order, count)
    return [batches[index] for index in random.permutation(count)]


def endless_batches(lengths: np.ndarray, size: int, seed: int) -> Iterator[np.ndarray]:
    """Batches of at most `size` rows, from one pass over the rows after another."""
    count = max(1, math.ceil(len(lengths) / size))
    for epoch in itertools.count():
        yield from epoch_batches(lengths, count, seed, epoch)
