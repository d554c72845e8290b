"""What a model's logits mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Prediction(NamedTuple):
    """The likeliest label, its probability, and that of every label.

    >>> label, score, scores = hf_sentiment.load().predict("Never again.")
    """

    label: str
    score: float
    scores: dict[str, float]


def softmax(logits: np.ndarray) -> np.ndarray:
    """SciPy has one too, but importing it would double the time to a first answer."""
    odds = np.exp(logits.astype(np.float64) - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


@dataclass(frozen=True)
class Task:
    """One label for each text."""

    labels: list[str]

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Task":
        names = {int(index): str(name) for index, name in config["id2label"].items()}
        return cls([names[index] for index in range(len(names))])

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def predictions(self, probabilities: np.ndarray) -> Sequence[Prediction]:
        labels = self.labels
        rows = zip(*probabilities.T.tolist(), strict=True)  # a list for each row would set off the garbage collector
        return [
            Prediction(labels[best], row[best], dict(zip(labels, row, strict=False)))
            for best, row in zip(probabilities.argmax(1).tolist(), rows, strict=True)
        ]
