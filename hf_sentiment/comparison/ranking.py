"""The results of a comparison: a row for each model, a winner, and which gaps are within noise."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from hf_sentiment._utils.terminal import format_table
from hf_sentiment.evaluation.scores import confusion_matrix, macro_f1

_RESAMPLES = 300


@dataclass(frozen=True)
class Run:
    """One model under one seed."""

    reports: dict[str, dict[str, Any]]  # by split
    predictions: list[int]  # on the scored split
    training_seconds: float
    reviews_per_second: float
    megabytes: float
    history: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Standing:
    """Means over a model's seeds. `spread` is the criterion's standard deviation, where there are several."""

    model: str
    seeds: int
    validation: float
    accuracy: float
    macro_f1: float
    spread: float | None
    training_seconds: float
    reviews_per_second: float
    megabytes: float
    against_winner: str


@dataclass(frozen=True)
class Comparison:
    split: str  # the scored one: test, or validation where the test split is left alone
    criterion: str  # accuracy, or macro_f1 on imbalanced data
    winner: str
    standings: list[Standing]

    @classmethod
    def rank(cls, runs: dict[str, list[Run]], answers: np.ndarray, split: str, criterion: str) -> "Comparison":
        def figures(name: str, on: str, figure: str) -> np.ndarray:
            return np.array([run.reports[on][figure] for run in runs[name]])

        order = sorted(runs, key=lambda name: -figures(name, "validation", criterion).mean())
        resampled = {name: _resample(runs[name], answers, criterion) for name in order}

        def verdict(name: str) -> str:
            own, best = figures(name, split, criterion), figures(order[0], split, criterion)
            # Noise comes from the sample of reviews, which the two models share, and from the seeds.
            variance = (resampled[name] - resampled[order[0]]).var()
            variance += sum(seeds.var(ddof=1) / len(seeds) for seeds in (own, best) if len(seeds) > 1)
            gap = own.mean() - best.mean()
            return "within noise" if abs(gap) <= 1.96 * variance**0.5 else "better" if gap > 0 else "worse"

        standings = [
            Standing(
                model=name,
                seeds=len(runs[name]),
                validation=float(figures(name, "validation", criterion).mean()),
                accuracy=float(figures(name, split, "accuracy").mean()),
                macro_f1=float(figures(name, split, "macro_f1").mean()),
                spread=float(figures(name, split, criterion).std(ddof=1)) if len(runs[name]) > 1 else None,
                training_seconds=float(np.mean([run.training_seconds for run in runs[name]])),
                reviews_per_second=float(np.mean([run.reviews_per_second for run in runs[name]])),
                megabytes=float(np.mean([run.megabytes for run in runs[name]])),
                against_winner="winner" if name == order[0] else verdict(name),
            )
            for name in order
        ]
        return cls(split, criterion, order[0], standings)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        header = ["model", "validation", "accuracy", "macro-F1", "spread", "training", "reviews/s", "MB", "verdict"]
        rows = [
            [
                row.model,
                *(f"{share:.1%}" for share in (row.validation, row.accuracy, row.macro_f1)),
                "-" if row.spread is None else f"±{100 * row.spread:.1f}",
                f"{row.training_seconds:,.0f} s",
                f"{row.reviews_per_second:,.0f}",
                f"{row.megabytes:.1f}",
                row.against_winner,
            ]
            for row in self.standings
        ]
        criterion = self.criterion.replace("_f1", "-F1")
        return (
            f"{format_table(header, rows)}\n\n"
            f"{self.winner} has the best validation {criterion}. Accuracy and macro-F1 are on the {self.split} split.\n"
            f"The verdict sets each model's {criterion} there against the winner's, at 95% confidence."
        )


def _resample(runs: list[Run], answers: np.ndarray, criterion: str) -> np.ndarray:
    """The criterion's mean over the runs, on bootstrap samples of the reviews that are the same for every model."""
    random, classes = np.random.default_rng(0), len(runs[0].reports["validation"]["classes"])
    predictions = np.array([run.predictions for run in runs])

    def score(rows: np.ndarray) -> float:
        if criterion == "accuracy":
            return (predictions[:, rows] == answers[rows]).mean()
        return float(np.mean([macro_f1(confusion_matrix(answers[rows], own[rows], classes)) for own in predictions]))

    return np.array([score(random.integers(len(answers), size=len(answers))) for _ in range(_RESAMPLES)])
