"""Scoring a model on labelled data: the report, its breakdown, and the list of mistakes."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hf_sentiment.data.annotate import check_output, write_table
from hf_sentiment.data.corpus import read_corpus
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.splits import label_ids, text_keys
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.breakdown import length_groups, surest_mistakes, value_groups
from hf_sentiment.evaluation.report import Report
from hf_sentiment.inference.backend import Backend
from hf_sentiment.inference.readability import Readability, refuse_unreadable
from hf_sentiment.inference.scoring import score_with_bar
from hf_sentiment.inference.verdicts import Verdicts


def evaluate(
    backend: Backend,
    can_read: Readability,
    seen_texts: np.ndarray | None,
    data: Any,
    options: ReadOptions,
    *,
    split: str | None,
    by: str | None,
    mistakes: str | Path | None,
    overwrite: bool,
) -> Report:
    if mistakes:
        check_output(mistakes, overwrite=overwrite, source=data if isinstance(data, str | Path) else None)
    corpus = read_corpus(data, options, keep_columns=[by] if by and by != "length" else [])
    splits, labels = corpus.splits, backend.labels
    split = split or ("all" if "all" in splits else "test")
    if split not in splits:
        found = "It has no splits: leave out --split." if "all" in splits else f"Give --split {' or '.join(splits)}."
        raise UserError(f"The data has no {split} split. {found}")
    rows = splits[split]
    texts, answers = rows["text"].to_pylist(), label_ids(rows, labels)
    groups = length_groups(rows["text"]) if by == "length" else value_groups(rows[corpus.kept[by]], by) if by else {}
    refuse_unreadable(readable := can_read(texts), "the data")

    probabilities = score_with_bar(backend, texts, "Scoring")
    seen = None if seen_texts is None else np.isin(text_keys(rows["text"]), seen_texts)
    report = Report.compute(probabilities, answers, labels, split, seen, by=by, unreadable=int((~readable).sum()))
    report.groups = {
        name: Report.compute(probabilities[own], answers[own], labels, split) for name, own in groups.items()
    }
    if mistakes:
        wrong, verdicts = surest_mistakes(probabilities, answers), Verdicts(backend.task)
        table = rows.take(wrong)
        for name, values in verdicts.columns(probabilities[wrong], readable[wrong]).items():
            table = table.append_column(name, pa.array(values, verdicts.types[name]))
        write_table(table, mistakes, overwrite=overwrite)
    return report
