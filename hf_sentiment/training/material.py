"""What a run learns from: the splits, any unlabelled text, and a target for each training row."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment._utils.fields import flag
from hf_sentiment.data.corpus import count_labels, read_corpus
from hf_sentiment.data.language import is_chinese
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.splits import split_corpus, text_keys
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.evaluating import label_ids
from hf_sentiment.saved.layout import SEEN_TEXTS
from hf_sentiment.training.settings import Settings
from hf_sentiment.training.teaching import Teacher

logger = logging.getLogger(__name__)

OWN_LABEL_SHARE = 0.5  # of a labelled row's target; the teacher's scores are the rest

_UNLABELLED_OPTIONS = {
    "text_column": "unlabelled_column",
    "encoding": "unlabelled_encoding",
    "sheet": "unlabelled_sheet",
}


@dataclass(frozen=True)
class Material:
    labels: list[str]
    splits: dict[str, pa.Table]
    texts: pa.ChunkedArray  # of the train split, and then the unlabelled ones
    targets: np.ndarray  # for the first of those: class ids, or with a teacher, probabilities for them all
    measure: str
    inherited: np.ndarray  # keys of the texts that the model of --from, or the teacher, learned from
    facts: dict[str, Any]  # for the record and the card

    @property
    def class_ids(self) -> np.ndarray:
        return self.targets if self.targets.ndim == 1 else self.targets.argmax(1)

    @property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.class_ids, minlength=len(self.labels))


def gather(
    data: Any, options: ReadOptions, settings: Settings, work: Path, device: str, on_read: Callable[[dict], None]
) -> Material:
    """Read and split the data. `on_read` gets its digests before the teacher is asked anything."""
    teacher = Teacher(str(settings.teacher), options, work, device) if settings.teacher else None
    corpus, labelled = teacher.read(data) if teacher else (read_corpus(data, options), True)
    pool = _read_unlabelled(settings, options)
    on_read({"the data": digest(*corpus.splits.values()), "the unlabelled texts": digest(pool)})
    if teacher and not labelled:
        corpus = teacher.label(corpus)

    splits = split_corpus(corpus, settings.shares, settings.seed_of_split)
    skipped = dict(corpus.skipped.counts)
    if settings.chinese_only:
        splits["train"], skipped["not Chinese"] = _only_chinese(splits["train"], corpus.labels)
    if len(pool):
        held_out = np.concatenate([text_keys(rows["text"]) for name, rows in splits.items() if name != "train"])
        leaks = np.isin(text_keys(pool["text"]), held_out)
        if leaks.any():
            logger.warning("Left out %s unlabelled texts that stand in validation or test.", f"{leaks.sum():,}")
        pool = pool.filter(~leaks)

    texts = pa.chunked_array([*splits["train"]["text"].chunks, *pool["text"].chunks])
    targets = label_ids(splits["train"], corpus.labels)
    if teacher:
        own, targets = targets, teacher.scores(texts, corpus.labels)
        if labelled:
            targets[: len(own)] *= 1 - OWN_LABEL_SHARE
            targets[np.arange(len(own)), own] += OWN_LABEL_SHARE
    facts = {
        "dataset_id": corpus.dataset_id,
        "language": corpus.language,
        "labels": corpus.labels,
        "splits": {name: _describe(rows, corpus.labels) for name, rows in splits.items()},
        "unlabelled_rows": len(pool),
        "skipped": skipped,
    }
    measure = "accuracy" if labelled else "agreement with the teacher"
    return Material(corpus.labels, splits, texts, targets, measure, _inherited(settings), facts)


def _inherited(settings: Settings) -> np.ndarray:
    files = [Path(source, SEEN_TEXTS).expanduser() for source in (settings.from_model, settings.teacher) if source]
    return np.concatenate([np.empty(0, np.uint64), *(np.load(file) for file in files if file.exists())])


def _read_unlabelled(settings: Settings, options: ReadOptions) -> pa.Table:
    """By options of its own, since those of the labelled file could make this one read wrongly."""
    if settings.unlabelled is None:
        return pa.table({"text": pa.array([], pa.string())})
    own = {option: getattr(settings, name) for option, name in _UNLABELLED_OPTIONS.items()}
    try:
        reading = ReadOptions(dataset_config=options.dataset_config, **own)
        corpus = read_corpus(settings.unlabelled, reading, labelled=False)
    except UserError as error:
        message = str(error)
        for option, name in _UNLABELLED_OPTIONS.items():
            message = message.replace(flag(option), flag(name))
        raise UserError(message) from error
    pool = corpus.splits.get("train") or pa.concat_tables(corpus.splits.values())
    logger.info("Read %s unlabelled reviews from the column %r", f"{len(pool):,}", corpus.tables[0].text_column)
    return pool


def _only_chinese(rows: pa.Table, labels: list[str]) -> tuple[pa.Table, int]:
    kept = rows.filter(is_chinese(rows["text"]))
    if lost := [label for label in labels if label not in count_labels(kept)]:
        raise UserError(f"--chinese-only leaves no training review labelled {lost[0]!r}. Leave it out.")
    logger.warning("Dropped %s training reviews that are not Chinese.", f"{len(rows) - len(kept):,}")
    return kept, len(rows) - len(kept)


def _describe(rows: pa.Table, labels: list[str]) -> dict[str, Any]:
    counts = count_labels(rows)
    median = float(np.median(pc.utf8_length(rows["text"]).to_numpy()))
    return {"rows": len(rows), "labels": {label: counts[label] for label in labels}, "median_characters": median}


def digest(*tables: pa.Table) -> str:
    hashed = sha256()
    for table in tables:
        for column in table.columns:
            for start in range(0, len(column), 10_000):
                hashed.update("\0".join(column.slice(start, 10_000).to_pylist()).encode() + b"\1")
    return hashed.hexdigest()
