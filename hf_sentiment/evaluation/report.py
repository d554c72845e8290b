"""A model's figures on some labelled reviews, for programs and for people."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from hf_sentiment._utils.terminal import format_table
from hf_sentiment.evaluation.scores import calibration_error, recall_noise

_WIDEST_MATRIX = 12
_MIN_SCORES = (0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass
class Report:
    """Figures are shares from 0 to 1. The rows of `confusion` are true labels, in the order of `classes`."""

    split: str
    rows: int
    accuracy: float
    accuracy_interval: list[float]  # 95%
    macro_precision: float
    macro_recall: float
    macro_f1: float
    classes: dict[str, dict[str, float]]
    confusion: list[list[int]]
    calibration_error: float
    measure: str = "accuracy"  # or "agreement with the teacher", where the labels are a teacher's
    seen_in_training: int | None = None
    accuracy_unseen: float | None = None  # without those texts
    accuracy_among_present: float | None = None  # where the data lacks some of the model's labels, with those ruled out
    unreadable: int = 0
    coverage: list[dict[str, float]] = field(default_factory=list)  # by `min_score`: the share `kept`, and `accuracy`
    by: str | None = None
    groups: dict[str, "Report"] = field(default_factory=dict)

    @classmethod
    def compute(
        cls,
        probabilities: np.ndarray,
        answers: np.ndarray,
        labels: list[str],
        split: str,
        seen: np.ndarray | None = None,
        **details: Any,
    ) -> "Report":
        from hf_sentiment.evaluation.metric import ClassificationMetric  # importing `evaluate` takes seconds

        predictions = probabilities.argmax(1)
        figures = ClassificationMetric().compute(predictions=predictions, references=answers, labels=labels)
        scores, right, present = probabilities.max(1), predictions == answers, np.unique(answers)
        if seen is not None:
            details["seen_in_training"] = int(seen.sum())
            details["accuracy_unseen"] = float(right[~seen].mean()) if 0 < seen.sum() < len(seen) else None
        if 1 < len(present) < len(labels):
            details["accuracy_among_present"] = float((present[probabilities[:, present].argmax(1)] == answers).mean())
        coverage = [
            {"min_score": least, "kept": float(kept.mean()), "accuracy": float(right[kept].mean())}
            for least in _MIN_SCORES
            if (kept := scores >= least).any()
        ]
        return cls(
            split=split, calibration_error=calibration_error(scores, right), coverage=coverage, **figures, **details
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def interval_text(self) -> str:
        return "{:.1%} to {:.1%}".format(*self.accuracy_interval)

    @property
    def warning(self) -> str | None:
        """What must be said before the accuracy, which a lopsided sample makes look good."""
        counts = {label: row["rows"] for label, row in self.classes.items() if row["rows"]}
        commonest = max(counts, key=counts.__getitem__)
        if len(counts) < 2 or self.accuracy_interval[0] > (share := counts[commonest] / self.rows):
            return None
        recalls = np.array([self.classes[label]["recall"] for label in counts])
        chance, noise = 1 / len(counts), recall_noise(np.array(list(counts.values())))
        always = f"always answering {commonest!r}, which scores {share:.1%}"
        if recalls.mean() - chance > 1.96 * noise:
            return (
                f"In accuracy the model does no better than {always}. It does find rarer labels: judge it by macro-F1."
            )
        if self.accuracy > share:
            return f"On so few reviews, the model does no better than {always}, within noise."
        return f"The model does no better than {always}."

    def __str__(self) -> str:
        where = "" if self.split == "all" else f"{self.split} "
        headline = f"{self.measure.capitalize()} {self.accuracy:.1%} (95% interval {self.interval_text})"
        macro = {"precision": self.macro_precision, "recall": self.macro_recall, "f1": self.macro_f1, "rows": self.rows}
        per_class = [
            [name, *(f"{row[score]:.1%}" for score in ("precision", "recall", "f1")), f"{row['rows']:,}"]
            for name, row in [*self.classes.items(), ("macro average", macro)]
        ]
        parts = [
            *filter(None, [self.warning]),
            f"{headline} on {self.rows:,} {where}reviews. Calibration error {self.calibration_error:.3f}.",
            format_table(["label", "precision", "recall", "F1", "reviews"], per_class),
        ]
        if len(self.classes) <= _WIDEST_MATRIX:
            counts = [[name, *(f"{n:,}" for n in row)] for name, row in zip(self.classes, self.confusion, strict=True)]
            parts.append(format_table(["true \\ predicted", *self.classes], counts))
        if self.groups:
            rows = [
                [name, f"{group.rows:,}", f"{group.accuracy:.1%}", group.interval_text, f"{group.macro_f1:.1%}"]
                for name, group in self.groups.items()
            ]
            parts.append(format_table([str(self.by), "reviews", self.measure, "95% interval", "macro-F1"], rows))
        if self.coverage:
            rows = [[f"{row['min_score']:g}", f"{row['kept']:.1%}", f"{row['accuracy']:.1%}"] for row in self.coverage]
            parts.append(format_table(["--min-score", "reviews kept", f"their {self.measure}"], rows))
        return "\n\n".join([*parts, *self._notes()])

    def _notes(self) -> Iterator[str]:
        if self.accuracy_among_present is not None:
            yield f"Choosing only among the data's labels, its {self.measure} is {self.accuracy_among_present:.1%}."
        if self.unreadable:
            yield f"The model cannot read {self.unreadable:,} of these texts. They count here; `predict` blanks them."
        if self.seen_in_training:
            unseen = self.accuracy_unseen
            others = "" if unseen is None else f" On the others its {self.measure} is {unseen:.1%}."
            yield f"The model was trained on {self.seen_in_training:,} of these texts, which flatters it.{others}"
