"""What a run learns from: the splits, any unlabelled text, and a target for each labelled row."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment.data.corpus import Corpus, read_corpus
from hf_sentiment.data.language import is_chinese, name_language
from hf_sentiment.data.options import UnlabelledOptions
from hf_sentiment.data.splits import label_ids, text_keys
from hf_sentiment.errors import UserError
from hf_sentiment.saved.record import DataFacts, Split
from hf_sentiment.text.scripts import learned_scripts
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.settings import Settings
from hf_sentiment.training.teaching import Teacher

logger = logging.getLogger(__name__)

OWN_LABEL_SHARE = 0.5  # of a labelled row's target; the teacher's scores are the rest
FOLDS = 4

_ROWS_FOR_SCRIPTS = 200_000


@dataclass(frozen=True)
class Rows:
    texts: pa.ChunkedArray
    targets: np.ndarray  # class ids, or a teacher's probabilities; -1 for an unlabelled text
    # Known once there is a tokenizer:
    tokens: Tokens = field(default_factory=lambda: Tokens.from_lists([]))
    originals: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # equal for near copies

    @classmethod
    def of(cls, table: pa.Table, labels: Sequence[str] | None = None) -> "Rows":
        return cls(table["text"], label_ids(table, labels) if labels else np.full(len(table), -1))

    def __len__(self) -> int:
        return len(self.targets)

    def __add__(self, other: "Rows") -> "Rows":
        texts = pa.chunked_array([*self.texts.chunks, *other.texts.chunks], pa.string())
        targets, tokens = np.concatenate([self.targets, other.targets]), Tokens.join([self.tokens, other.tokens])
        return Rows(texts, targets, tokens, np.append(self.originals, other.originals))

    def take(self, rows: np.ndarray) -> "Rows":
        taken = Rows(self.texts.take(rows), self.targets[rows])
        return replace(taken, tokens=self.tokens.take(rows), originals=self.originals[rows]) if self.tokens else taken

    def sample(self, count: int) -> "Rows":
        if len(self) <= count:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), count, replace=False)))

    @property
    def class_ids(self) -> np.ndarray:
        return self.targets if self.targets.ndim == 1 else self.targets.argmax(1)

    @cached_property
    def keys(self) -> np.ndarray:
        return text_keys(self.texts)


@dataclass(frozen=True)
class Dataset:
    labels: list[str]
    train: Rows
    validation: Rows | None  # without it, the training rows are cross-validated
    test: Rows | None
    unlabelled: Rows
    measure: str = "accuracy"

    @property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.train.class_ids, minlength=len(self.labels))

    @property
    def rows_to_learn(self) -> int:
        return len(self.train) + len(self.unlabelled)

    @cached_property
    def folds(self) -> list[tuple[Rows, Rows]]:
        """Pairs of rows to learn from and rows held out. Classes are spread evenly, and copies stay together."""
        if self.validation is not None:
            return [(self.train, self.validation)]
        _, first, text = np.unique(self.train.keys, return_index=True, return_inverse=True)
        rank = np.argsort(np.argsort(self.train.class_ids[first], kind="stable"))  # the keys are in random order
        fold = rank[text] % FOLDS
        return [
            (self.train.take(np.flatnonzero(fold != each)), self.train.take(np.flatnonzero(fold == each)))
            for each in np.unique(fold)
        ]

    def for_cross_validation(self) -> "Dataset":
        return replace(self, train=self.train + self.validation, validation=None) if self.validation else self

    def facts(self, corpus: Corpus, dataset_config: str | None, dropped: dict[str, int]) -> DataFacts:
        """For the record and the card."""
        splits = {"train": self.train, "validation": self.validation, "test": self.test}
        return {
            "dataset_id": corpus.dataset_id,
            "dataset_config": dataset_config,
            "given_splits": [name for name in splits if name in corpus.splits],
            "language": name_language(self.train.texts),
            "scripts": learned_scripts(self.train.sample(_ROWS_FOR_SCRIPTS).texts.to_pylist()),
            "labels": self.labels,
            "splits": {name: self._describe(rows) for name, rows in splits.items() if rows},
            "unlabelled_rows": len(self.unlabelled),
            "skipped": dict(corpus.skipped.counts) | dropped,
        }

    def _describe(self, rows: Rows) -> Split:
        counts = np.bincount(rows.class_ids, minlength=len(self.labels)).tolist()
        median = float(np.median(pc.utf8_length(rows.texts).to_numpy()))
        return {"rows": len(rows), "labels": dict(zip(self.labels, counts, strict=True)), "median_characters": median}


def read_unlabelled(settings: Settings) -> pa.Table:
    """By options of its own, since those of the labelled data could make it read wrongly."""
    if settings.unlabelled is None:
        return pa.table({"text": pa.array([], pa.string())})
    options = UnlabelledOptions(
        text_column=settings.unlabelled_column,
        encoding=settings.unlabelled_encoding,
        sheet=settings.unlabelled_sheet,
        dataset_config=settings.unlabelled_config,
    )
    splits = read_corpus(settings.unlabelled, options, labelled=False).splits
    return pa.concat_tables(
        [rows for name, rows in splits.items() if name not in ("validation", "test")] or splits.values()
    )


def gather(splits: dict[str, pa.Table], labels: list[str], pool: pa.Table) -> Dataset:
    held_out = {name: Rows.of(rows, labels) for name, rows in splits.items() if name != "train"}
    unlabelled = Rows.of(pool)
    if len(pool) and held_out:
        leaks = np.isin(unlabelled.keys, np.concatenate([rows.keys for rows in held_out.values()]))
        if leaks.any():
            logger.warning("Left out %s unlabelled texts that are also in validation or test.", f"{leaks.sum():,}")
        unlabelled = unlabelled.take(np.flatnonzero(~leaks))
    return Dataset(
        labels, Rows.of(splits["train"], labels), held_out.get("validation"), held_out.get("test"), unlabelled
    )


def only_chinese(dataset: Dataset) -> Dataset:
    train, unlabelled = (
        rows.take(np.flatnonzero(is_chinese(rows.texts))) if rows else rows
        for rows in (dataset.train, dataset.unlabelled)
    )
    kept = replace(dataset, train=train, unlabelled=unlabelled)
    if (lost := (kept.class_counts == 0) & (dataset.class_counts > 0)).any():
        raise UserError(
            f"--chinese-only leaves no training review labelled {dataset.labels[lost.argmax()]!r}. Leave it out."
        )
    return kept


def taught(dataset: Dataset, teacher: Teacher, has_labels: bool) -> Dataset:
    """The teacher's scores become the targets of the training rows, which the unlabelled ones join."""
    own, rows = dataset.train.targets, dataset.train + dataset.unlabelled
    targets = teacher.scores(rows.texts, dataset.labels)
    if has_labels:
        targets[: len(own)] *= 1 - OWN_LABEL_SHARE
        targets[np.arange(len(own)), own] += OWN_LABEL_SHARE
    changes: dict[str, Any] = {"train": Rows(rows.texts, targets), "unlabelled": dataset.unlabelled.take(own[:0])}
    return replace(dataset, measure="accuracy" if has_labels else "agreement with the teacher", **changes)
