"""A teacher's scores: computed once, kept through an interruption, and matched to the data's labels by name."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment._utils.progress import Progress
from hf_sentiment.classifier import load
from hf_sentiment.data.corpus import Corpus, NoLabelsError, read_corpus
from hf_sentiment.data.labels import label_key, match_labels, natural_order, parse_renaming
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.splits import text_keys
from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError

_TEXTS_PER_SAVE = 1024


class Teacher:
    def __init__(self, source: str, options: ReadOptions, work: Path, device: str) -> None:
        self.classifier = load(source, device=device)
        self.options, self.cache = options, work / "keep-teacher"
        self.renaming = parse_renaming(options.labels)
        self.labels = [self.renaming.get(label_key(label), label) for label in self.classifier.labels]

    def read(self, data: Any) -> tuple[Corpus, bool]:
        """The corpus, and whether it has labels of its own.

        `--labels` renames the data's labels, and the teacher's too unless the data's then match them already.
        """
        unnamed = replace(self.options, labels=None)
        try:
            corpus = read_corpus(data, unnamed)
        except NoLabelsError:
            corpus = read_corpus(data, unnamed, labelled=False)
        except ReadError as error:  # a 0 among stars is queried until --labels names it
            if error.option != "labels" or not (queried := self.renaming.keys() & {"0", "-1"}):
                raise
            corpus = read_corpus(data, replace(self.options, labels={key: key for key in queried}))
        data_keys, teacher_keys = set(map(label_key, corpus.labels)), set(map(label_key, self.classifier.labels))
        if stray := sorted(self.renaming.keys() - data_keys - teacher_keys):
            raise UserError(
                f"--labels names {listing(stray)}, which neither the data nor the teacher has. "
                f"The teacher's labels are {listing(self.classifier.labels)}."
            )
        if own := {key: name for key, name in self.renaming.items() if key in data_keys}:
            corpus = read_corpus(data, replace(self.options, labels=own))
        if own == self.renaming and own and teacher_keys >= set(map(label_key, corpus.labels)):
            self.labels = self.classifier.labels
        match_labels(corpus.labels, self.labels)
        return corpus, bool(corpus.labels)

    def label(self, corpus: Corpus) -> Corpus:
        """An unlabelled corpus with the teacher's choices as its labels."""
        labels = natural_order(set(self.labels) - {""})
        splits = {
            name: rows.append_column("label", pa.array(labels).take(self.scores(rows["text"], labels).argmax(1)))
            for name, rows in corpus.splits.items()
        }
        return replace(corpus, splits=splits, labels=labels)

    def scores(self, texts: pa.ChunkedArray, labels: list[str]) -> np.ndarray:
        """[texts, labels]. Merged labels add up, and a label that the data lacks gives its share to the others."""
        merging = np.array([[label_key(own) == label_key(label) for label in labels] for own in self.labels])
        scores = self._own_scores(texts) @ merging + 1e-12
        return (scores / scores.sum(1, keepdims=True)).astype(np.float32)

    def _own_scores(self, texts: pa.ChunkedArray) -> np.ndarray:
        keys = text_keys(texts)
        distinct, first = np.unique(keys, return_index=True)
        missing = first[~np.isin(distinct, self._cached()[0])]
        with Progress("Asking the teacher", len(missing)) as progress:
            for start in range(0, len(missing), _TEXTS_PER_SAVE):
                rows = missing[start : start + _TEXTS_PER_SAVE]
                scores = self.classifier.probabilities(texts.take(rows), progress.advance)
                self.cache.mkdir(exist_ok=True)
                with atomic_file(self.cache / f"{keys[rows[0]]:x}.npz") as file:
                    np.savez(file, keys=keys[rows], scores=scores)
        cached_keys, cached_scores = self._cached()
        order = np.argsort(cached_keys)
        return cached_scores[order[np.searchsorted(cached_keys, keys, sorter=order)]]

    def _cached(self) -> tuple[np.ndarray, np.ndarray]:
        keys, scores = [np.empty(0, np.uint64)], [np.empty((0, len(self.labels)))]
        for path in self.cache.glob("*.npz"):
            with np.load(path) as part:
                keys.append(part["keys"])
                scores.append(part["scores"])
        return np.concatenate(keys), np.concatenate(scores)
