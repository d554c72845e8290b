"""A model's figures on some labelled reviews, for programs and for people."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from hf_sentiment._utils.terminal import format_table
from hf_sentiment.evaluation.scores import calibration_error

_WIDEST_MATRIX = 12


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
    by: str | None = None
    groups: dict[str, "Report"] = field(default_factory=dict)

    @classmethod
    def compute(
        cls, probabilities: np.ndarray, answers: np.ndarray, labels: list[str], split: str, **details: Any
    ) -> "Report":
        from hf_sentiment.evaluation.metric import ClassificationMetric  # importing `evaluate` takes seconds

        predictions = probabilities.argmax(1)
        figures = ClassificationMetric().compute(predictions=predictions, references=answers, labels=labels)
        error = calibration_error(probabilities.max(1), predictions == answers)
        return cls(split=split, calibration_error=error, **figures, **details)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def interval_text(self) -> str:
        return "{:.1%} to {:.1%}".format(*self.accuracy_interval)

    def __str__(self) -> str:
        where = "" if self.split == "all" else f"{self.split} "
        headline = f"{self.measure.capitalize()} {self.accuracy:.1%} (95% interval {self.interval_text})"
        macro = {"precision": self.macro_precision, "recall": self.macro_recall, "f1": self.macro_f1, "rows": self.rows}
        per_class = [
            [name, *(f"{row[score]:.1%}" for score in ("precision", "recall", "f1")), f"{row['rows']:,}"]
            for name, row in [*self.classes.items(), ("macro average", macro)]
        ]
        parts = [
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
        if self.seen_in_training:
            parts.append(f"The model was trained on {self.seen_in_training:,} of these texts, which flatters it.")
        return "\n\n".join(parts)
