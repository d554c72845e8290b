"""The data, the models and the clock that the sections share."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hf_sentiment
from hf_sentiment.data.corpus import read_corpus

Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Bench:
    corpora: Path
    models: Path
    repeats: int

    def rows(self, corpus: str, split: str = "test", count: int | None = None) -> tuple[list[str], list[str]]:
        """Texts and labels in a random order, as a user's file has them."""
        table = read_corpus(self.corpora / corpus).splits[split]
        chosen = table.take(random.Random(0).sample(range(len(table)), count or len(table)))
        return chosen["text"].to_pylist(), chosen["label"].to_pylist()

    def model(self, corpus: str, architecture: str, data: Any = None, **options: Any) -> hf_sentiment.Classifier:
        """Trained on first use, and kept where `compare --output MODELS/CORPUS` would keep it."""
        folder = self.models / corpus / f"{architecture}-seed-0"
        if not folder.exists():
            data = self.corpora / corpus if data is None else data
            hf_sentiment.train(data, model=architecture, output=folder, resume=True, **options)
        return hf_sentiment.load(folder)

    def seconds(self, job: Callable[..., object], *arguments: Any, **options: Any) -> float:
        return statistics.median(timed(job, *arguments, **options) for _ in range(self.repeats))


def timed(job: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - started


def race(count: int, ours: float, peer: float) -> list[str]:
    """Reviews a second of each side, and their ratio."""
    return [f"{count / ours:,.1f}", f"{count / peer:,.1f}", f"{peer / ours:.2f}x"]
