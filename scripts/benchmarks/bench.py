"""The data, the models and the clock that the sections share."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

import hf_sentiment

Rows = Iterator[list[str]]


@dataclass(frozen=True)
class Bench:
    corpora: Path
    unseen: Path
    models: Path
    repeats: int
    split: str
    builtin: str
    sets: list[str] | None
    load_seconds: float

    def chosen(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.sets is None or name in self.sets]

    def file(self, corpus: str, split: str | None = None) -> Path:
        parent = self.corpora if (self.corpora / corpus).is_dir() else self.unseen
        return parent / corpus / f"{split or self.split}.parquet"

    def rows(self, corpus: str, split: str | None = None, count: int | None = None) -> tuple[list[str], list[str]]:
        """Texts and labels in a random order, as a user's file has them."""
        table = pq.read_table(self.file(corpus, split))
        chosen = table.take(random.Random(0).sample(range(len(table)), len(table))[:count])
        return chosen["text"].to_pylist(), list(map(str, chosen["label"].to_pylist()))

    @property
    def start(self) -> dict[str, str]:
        """The options that make a `textcnn` start from the model that stands in for the built-in one, if any does."""
        return {} if self.builtin == "builtin" else {"from_model": self.builtin}

    def model(
        self, corpus: str, architecture: str, data: Any = None, name: str | None = None, **options: Any
    ) -> hf_sentiment.Classifier:
        """Trained on first use, and kept where `compare --output MODELS/CORPUS` would keep it."""
        folder = self.models / corpus / f"{name or architecture}-seed-0"
        if not folder.exists():
            data = self.corpora / corpus if data is None else data
            options = (self.start if architecture == "textcnn" else {}) | {"test": self.split == "test"} | options
            hf_sentiment.train(data, model=architecture, output=folder, resume=True, **options)
        return hf_sentiment.load(folder)

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A peer's file, made on first use."""
        if not (path := self.models / "peers" / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(partial := path.with_suffix(".partial"))
            partial.replace(path)
        return path

    def seconds(self, job: Callable[..., object], *arguments: Any, **options: Any) -> float:
        return statistics.median(timed(job, *arguments, **options) for _ in range(self.repeats))


def timed(job: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - started


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this thread, and the threads and processes that it starts. It needs Linux."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "hf_sentiment", *map(str, arguments)]


def run_command(*arguments: object) -> None:
    subprocess.run(command(*arguments), check=True, capture_output=True)


def race(count: int, ours: float, peer: float) -> list[str]:
    """Reviews a second of each side, and their ratio."""
    return [f"{count / ours:,.1f}", f"{count / peer:,.1f}", f"{peer / ours:.2f}x"]
