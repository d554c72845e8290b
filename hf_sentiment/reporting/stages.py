"""Scoring many texts in steps, with word of the progress."""

import time
from collections.abc import Callable
from itertools import accumulate

import numpy as np
import pyarrow as pa

from hf_sentiment.reporting.polarity import Scorer

_FIRST_STEP, _LARGEST_STEP = 64, 32_768
_SECONDS_A_STEP = 0.5


class Stages:
    """One figure of progress for a job whose stages take the given shares of it."""

    def __init__(self, on_progress: Callable[[int, int], object] | None, **weights: int) -> None:
        self.on_progress, self.weights = on_progress, weights
        self.starts = dict(zip(weights, accumulate(weights.values(), initial=0), strict=False))

    def __getitem__(self, stage: str) -> Callable[[float], None]:
        """To be called with the fraction of that stage that is done."""

        def advance(fraction: float) -> None:
            if self.on_progress:
                self.on_progress(self.starts[stage] + int(fraction * self.weights[stage]), sum(self.weights.values()))

        return advance


def score_in_steps(score: Scorer, texts: pa.ChunkedArray, on_progress: Callable[[float], object]) -> np.ndarray:
    """Steps grow while they are quick, since one model scores a thousand times faster than another."""
    parts, done, step = [], 0, _FIRST_STEP
    while done < len(texts):
        on_progress(done / len(texts))
        started = time.perf_counter()
        parts.append(score(texts[done : done + step].to_pylist()).astype(np.float32))
        done += step
        if time.perf_counter() - started < _SECONDS_A_STEP:
            step = min(2 * step, _LARGEST_STEP)
    return np.concatenate(parts)
