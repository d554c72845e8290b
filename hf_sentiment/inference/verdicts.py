"""A model's answers as the columns of a table, blank where it has none to give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hf_sentiment.errors import UserError
from hf_sentiment.inference.readability import UNREADABLE
from hf_sentiment.saved.task import Task

LABEL_COLUMN, SCORE_COLUMN = "predicted_label", "predicted_score"


@dataclass
class Verdicts:
    task: Task
    min_score: float = 0.0
    blanks: Counter[str] = field(default_factory=Counter)  # by reason, over all calls

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise UserError(f"--min-score is a probability from 0 to 1, not {self.min_score}.")

    @property
    def types(self) -> dict[str, str]:
        """Each column's Arrow type."""
        return {LABEL_COLUMN: "string", SCORE_COLUMN: "float64"}

    def columns(self, probabilities: np.ndarray, readable: np.ndarray) -> dict[str, Sequence[Any]]:
        scores = probabilities.max(1)
        given = readable & (scores >= self.min_score)
        self.blanks += Counter(
            {UNREADABLE: int((~readable).sum()), f"scored under {self.min_score:g}": int((readable & ~given).sum())}
        )
        labels = np.array([*self.task.labels, None], object)[np.where(given, probabilities.argmax(1), -1)]
        return {LABEL_COLUMN: labels.tolist(), SCORE_COLUMN: np.where(given, scores.round(6), np.array(None)).tolist()}
