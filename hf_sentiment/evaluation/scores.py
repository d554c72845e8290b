"""Metric arithmetic on a confusion matrix. It is cheap enough for every epoch and for the search of a class bias."""

import numpy as np
from scipy.stats import binomtest


def confusion_matrix(labels: np.ndarray, predictions: np.ndarray, classes: int) -> np.ndarray:
    """Rows are true classes, and columns predicted ones."""
    return np.bincount(labels * classes + predictions, minlength=classes**2).reshape(classes, classes)


def class_scores(confusion: np.ndarray) -> np.ndarray:
    """[classes, 3]: precision, recall and F1, which are 0 where they are undefined."""
    right, predicted, actual = confusion.diagonal(), confusion.sum(0), confusion.sum(1)
    return np.stack([right / np.maximum(total, 0.5) for total in (predicted, actual, (predicted + actual) / 2)], axis=1)


def macro_scores(confusion: np.ndarray) -> np.ndarray:
    """Their means over the classes that occur, as a label or as a prediction."""
    return class_scores(confusion)[confusion.sum(0) + confusion.sum(1) > 0].mean(0)


def recall_noise(class_counts: np.ndarray) -> float:
    """The standard error of the mean recall of a model that guesses."""
    chance = 1 / len(class_counts)
    return float(np.sqrt((chance * (1 - chance) / class_counts).sum()) * chance)


def macro_f1(confusion: np.ndarray) -> float:
    return float(macro_scores(confusion)[2])


def wilson_interval(right: int, rows: int) -> tuple[float, float]:
    """The 95% interval of an accuracy. Unlike the normal one, it holds near 100% and on few rows."""
    low, high = binomtest(right, rows).proportion_ci(method="wilson")
    return float(low), float(high)


def calibration_error(confidence: np.ndarray, correct: np.ndarray, bins: int = 15) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, over equal bins of confidence."""
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), weights=correct - confidence)
    return float(abs(gaps).sum() / len(correct))
