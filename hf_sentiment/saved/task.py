"""What a model's logits mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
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
        """Built by `map`, with no Python code for each row, which would take a third of a short review's time."""
        rows = zip(*probabilities.T.tolist(), strict=True)  # a list for each row would set off the garbage collector
        labels = map(self.labels.__getitem__, probabilities.argmax(1).tolist())
        fields = zip(labels, probabilities.max(1).tolist(), map(dict, map(zip, repeat(self.labels), rows)), strict=True)
        return list(map(tuple.__new__, repeat(Prediction), fields))
