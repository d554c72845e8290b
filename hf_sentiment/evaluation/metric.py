"""Our metrics as an `evaluate` module. Being local, it needs no download from the Hub."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

from hf_sentiment.evaluation import scores

_SCORE_NAMES = ("precision", "recall", "f1")


class ClassificationMetric(evaluate.Metric):
    """Accuracy with its 95% interval; precision, recall and F1 per class and macro; the confusion matrix."""

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": datasets.Value("int64"), "references": datasets.Value("int64")})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def _compute(self, predictions: Sequence[int], references: Sequence[int], labels: Sequence[str]) -> dict[str, Any]:
        confusion = scores.confusion_matrix(np.array(references[:]), np.array(predictions[:]), len(labels))
        right, rows = int(confusion.trace()), int(confusion.sum())
        per_class = zip(labels, scores.class_scores(confusion).tolist(), confusion.sum(1).tolist(), strict=True)
        return {
            "rows": rows,
            "accuracy": right / rows,
            "accuracy_interval": list(scores.wilson_interval(right, rows)),
            **{
                f"macro_{name}": x
                for name, x in zip(_SCORE_NAMES, scores.macro_scores(confusion).tolist(), strict=True)
            },
            "classes": {label: dict(zip(_SCORE_NAMES, row, strict=True), rows=n) for label, row, n in per_class},
            "confusion": confusion.tolist(),
        }
