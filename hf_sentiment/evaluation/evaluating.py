"""Scoring a model on labelled data: the report, its breakdown, and the list of mistakes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_sentiment._utils.progress import Progress
from hf_sentiment.data.annotate import check_output, write_table
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.labels import match_labels, natural_order
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.splits import text_keys
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.report import Report
from hf_sentiment.inference.files import PREDICTION_COLUMNS, prediction_columns
from hf_sentiment.saved.layout import SEEN_TEXTS

if TYPE_CHECKING:
    from hf_sentiment.classifier import Classifier

MAX_GROUPS = 200


def label_ids(rows: pa.Table, labels: Sequence[str]) -> np.ndarray:
    """Each row's label as its index in `labels`, matched by name."""
    encoded = rows["label"].combine_chunks().dictionary_encode()
    return np.array(match_labels(encoded.dictionary.to_pylist(), labels))[encoded.indices.to_numpy()]


def score_texts(classifier: "Classifier", texts: pa.ChunkedArray, title: str = "Scoring") -> np.ndarray:
    """`classifier.probabilities` with a progress bar, and with only a part of the texts as Python strings."""
    step = classifier.backend.texts_per_step
    order = np.argsort(pc.binary_length(texts).to_numpy(), kind="stable")  # so that each part pads little
    parts = [order[start : start + step] for start in range(0, len(order), step)]
    probabilities = np.empty((len(texts), len(classifier.labels)))
    with Progress(title, len(texts)) as progress:
        for index in np.random.default_rng(0).permutation(len(parts)):  # mixed, or the time left would be far off
            probabilities[parts[index]] = classifier.probabilities(texts.take(parts[index]).to_pylist())
            progress.advance(len(parts[index]))
    return probabilities


def evaluate(
    classifier: "Classifier",
    data: Any,
    options: ReadOptions,
    split: str | None,
    by: str | None,
    mistakes: str | Path | None,
    overwrite: bool,
) -> Report:
    if mistakes:
        check_output(mistakes, overwrite=overwrite, source=data if isinstance(data, str | Path) else None)
    splits = read_corpus(data, options, keep_columns=[by] if by and by != "length" else []).splits
    split = split or ("all" if "all" in splits else "test")
    if split not in splits:
        found = "It has no splits: leave out --split." if "all" in splits else f"Give --split {' or '.join(splits)}."
        raise UserError(f"The data has no {split} split. {found}")
    rows, labels = splits[split], classifier.labels
    answers = label_ids(rows, labels)
    groups = _groups(rows, by) if by else {}

    probabilities = score_texts(classifier, rows["text"])
    report = Report.compute(probabilities, answers, labels, split, by=by)
    report.groups = {
        name: Report.compute(probabilities[own], answers[own], labels, split) for name, own in groups.items()
    }
    if (seen := classifier.folder / SEEN_TEXTS).exists():
        report.seen_in_training = int(np.isin(text_keys(rows["text"]), np.load(seen)).sum())
    if mistakes:
        _write_mistakes(rows, probabilities, answers, labels, mistakes, overwrite)
    return report


def _groups(rows: pa.Table, by: str) -> dict[str, np.ndarray]:
    if by == "length":
        lengths = pc.utf8_length(rows["text"]).to_numpy()
        quartile = np.searchsorted(np.quantile(lengths, [0.25, 0.5, 0.75]), lengths)
        members = [quartile == index for index in np.unique(quartile)]
        return {f"{lengths[own].min():,} to {lengths[own].max():,} characters": own for own in members}
    values = natural_order(pc.unique(rows[by]).to_pylist())
    if len(values) > MAX_GROUPS:
        raise UserError(
            f"--by {by} makes {len(values):,} groups, over the limit of {MAX_GROUPS}. Use a coarser column."
        )
    return {value or "(empty)": pc.equal(rows[by], value).to_numpy() for value in values}


def _write_mistakes(
    rows: pa.Table, probabilities: np.ndarray, answers: np.ndarray, labels: list[str], path: str | Path, overwrite: bool
) -> None:
    """The most confident first: those are the likeliest to be wrongly labelled."""
    wrong = np.flatnonzero(probabilities.argmax(1) != answers)
    wrong = wrong[np.argsort(-probabilities[wrong].max(1), kind="stable")]
    table = rows.take(wrong)
    for name, values in prediction_columns(labels, probabilities[wrong]).items():
        table = table.append_column(name, pa.array(values, PREDICTION_COLUMNS[name]))
    write_table(table, path, overwrite=overwrite)
