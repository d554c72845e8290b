"""The results of a comparison: a row for each model, a winner, and which gaps are within noise."""

from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from hf_sentiment._utils.terminal import format_table
from hf_sentiment.evaluation.scores import confusion_matrix, macro_f1

_RESAMPLES = 300


@dataclass(frozen=True)
class Run:
    """One model under one seed, on one fold."""

    reports: dict[str, dict[str, Any]]  # by split
    predictions: list[int]  # on the scored split
    training_seconds: float
    reviews_per_second: float
    megabytes: float
    history: list[dict[str, float]] = field(default_factory=list)
    network: dict[str, Any] | None = None  # the report on the scored split without any n-gram shortcut
    started_from: str = "nothing"


@dataclass(frozen=True)
class Result:
    """Means over a model's seeds and folds."""

    model: str
    seeds: int
    validation: float  # the criterion there
    accuracy: float
    macro_f1: float
    spread: float | None  # the criterion's standard deviation, where there are several runs
    training_seconds: float
    reviews_per_second: float
    megabytes: float
    against_winner: str
    macro_precision: float
    macro_recall: float
    network_alone: float | None  # the criterion without any n-gram shortcut
    started_from: str


@dataclass(frozen=True)
class Comparison:
    split: str  # the scored one: test, or validation where the test split is left alone
    criterion: str  # accuracy, or macro_f1 on imbalanced data
    winner: str
    standings: list[Result]
    folds: int = 1

    @classmethod
    def rank(
        cls, runs: dict[str, list[Run]], answers: np.ndarray, split: str, criterion: str, folds: int = 1
    ) -> "Comparison":
        """A model's runs go fold by fold for one seed after another, and `answers` holds each fold's in turn."""

        def figures(name: str, figure: str = criterion, on: str = split) -> np.ndarray:
            return np.array([run.reports[on][figure] for run in runs[name]]).reshape(-1, folds)  # [seeds, folds]

        order = sorted(runs, key=lambda name: -figures(name, on="validation").mean())
        resampled = {name: _resample(runs[name], answers, criterion) for name in order}

        def verdict(name: str) -> str:
            own, best = figures(name).mean(1), figures(order[0]).mean(1)
            # Noise comes from the sample of reviews, which the two models share, and from the seeds.
            variance = (resampled[name] - resampled[order[0]]).var()
            variance += sum(seeds.var(ddof=1) / len(seeds) for seeds in (own, best) if len(seeds) > 1)
            gap = own.mean() - best.mean()
            return "within noise" if abs(gap) <= 1.96 * variance**0.5 else "better" if gap > 0 else "worse"

        def result(name: str) -> Result:
            own = runs[name]
            alone = [run.network[criterion] for run in own if run.network]
            return Result(
                model=name,
                seeds=len(own) // folds,
                validation=float(figures(name, on="validation").mean()),
                accuracy=float(figures(name, "accuracy").mean()),
                macro_f1=float(figures(name, "macro_f1").mean()),
                spread=float(figures(name).std(ddof=1)) if len(own) > 1 else None,
                training_seconds=fmean(run.training_seconds for run in own),
                reviews_per_second=fmean(run.reviews_per_second for run in own),
                megabytes=fmean(run.megabytes for run in own),
                against_winner="winner" if name == order[0] else verdict(name),
                macro_precision=float(figures(name, "macro_precision").mean()),
                macro_recall=float(figures(name, "macro_recall").mean()),
                network_alone=fmean(alone) if len(alone) == len(own) else None,
                started_from=" or ".join(dict.fromkeys(run.started_from for run in own)),
            )

        return cls(split, criterion, order[0], [result(name) for name in order], folds)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        def shares(*values: float | None) -> list[str]:
            return ["-" if value is None else f"{value:.1%}" for value in values]

        quality = [
            [
                row.model,
                *shares(row.validation, row.accuracy, row.macro_precision, row.macro_recall, row.macro_f1),
                "-" if row.spread is None else f"±{100 * row.spread:.1f}",
                *shares(row.network_alone),
                row.against_winner,
            ]
            for row in self.standings
        ]
        costs = [
            [
                row.model,
                f"{row.training_seconds:,.0f} s",
                f"{row.reviews_per_second:,.0f}",
                f"{row.megabytes:.1f}",
                row.started_from,
            ]
            for row in self.standings
        ]
        header = ["model", "validation", "accuracy", "precision", "recall", "macro-F1", "spread", "network", "verdict"]
        criterion = self.criterion.replace("_f1", "-F1")
        scored = f"the {self.split} split" if self.folds == 1 else f"{self.folds} held-out folds"
        return (
            f"{format_table(header, quality)}\n\n"
            f"{format_table(['model', 'training', 'reviews/s', 'MB', 'started from'], costs)}\n\n"
            f"{self.winner} has the best validation {criterion}. The other scores are on {scored}.\n"
            f"'network' is the {criterion} of the network alone, without its n-gram shortcut.\n"
            f"The verdict sets each model's {criterion} against the winner's, at 95% confidence."
        )


def _resample(runs: list[Run], answers: np.ndarray, criterion: str) -> np.ndarray:
    """The criterion's mean over the seeds, on bootstrap samples of the reviews that are the same for every model."""
    random, classes = np.random.default_rng(0), len(runs[0].reports["validation"]["classes"])
    predictions = np.concatenate([run.predictions for run in runs]).reshape(-1, len(answers))

    def score(rows: np.ndarray) -> float:
        if criterion == "accuracy":
            return (predictions[:, rows] == answers[rows]).mean()
        return float(np.mean([macro_f1(confusion_matrix(answers[rows], own[rows], classes)) for own in predictions]))

    return np.array([score(random.integers(len(answers), size=len(answers))) for _ in range(_RESAMPLES)])
