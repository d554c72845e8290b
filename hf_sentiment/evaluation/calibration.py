"""Calibration on the validation split: a scale for each source of logits, and a bias for each class."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hf_sentiment.evaluation.scores import confusion_matrix, macro_f1

EVIDENCE = 4.0  # in nats over all held-out rows: what a change to a trained model must gain, not to be luck

_PULL_TOGETHER = 8.0  # keeps a small validation split from betting everything on one source
_DRIFT = 0.2  # how far a weight is expected to move when a trained model meets new data
_BIAS_STEPS = np.linspace(-4, 4, 81)


def cross_entropy(logits: np.ndarray, labels: np.ndarray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean())


def fit_scales(sources: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """The weights that make `sum(weight * logits)` best calibrated. For one source, that is 1 / temperature."""
    # In units of each source's spread, so that equal weights mean an equal say.
    spreads = np.array([_spread(logits) for logits in sources])
    stacked = np.stack(sources, axis=2) / spreads
    rows, classes, _ = stacked.shape
    # Platt's soft targets: a split with no mistakes must not promise certainty.
    targets = np.full((rows, classes), 1 / (rows + classes))
    targets[np.arange(rows), labels] += rows / (rows + classes)

    def loss(log_weights: np.ndarray) -> float:
        fit = -(targets * log_softmax(stacked @ np.exp(log_weights), axis=1)).sum()
        return (fit + _PULL_TOGETHER * log_weights.var()) / rows

    return np.exp(minimize(loss, np.zeros(len(sources)), bounds=[(-3, 4)] * len(sources)).x) / spreads


def refine_scales(sources: Sequence[np.ndarray], labels: np.ndarray) -> np.ndarray:
    """As `fit_scales`, where the first source is calibrated already. A few rows then leave it as it is."""
    units = np.array([1.0, *(_spread(logits) for logits in sources[1:])])
    stacked, prior = np.stack(sources, axis=2) / units, np.eye(len(sources))[0]

    def loss(weights: np.ndarray) -> float:
        return cross_entropy(stacked @ weights, labels) * len(labels) + np.square((weights - prior) / _DRIFT).sum() / 2

    others = len(sources) - 1
    alone, mixed = (minimize(loss, prior, bounds=[(0.05, None)] + [(0, most)] * others) for most in (0, None))
    return (mixed if alone.fun - mixed.fun > EVIDENCE else alone).x / units


def _spread(logits: np.ndarray) -> float:
    return float((logits - logits.mean(1, keepdims=True)).std()) + 1e-6


def calibrated_loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return cross_entropy(logits * fit_scales([logits], labels)[0], labels)


def calibrate(logits: np.ndarray, labels: np.ndarray, balance: bool) -> tuple[float, np.ndarray]:
    """The scale and the class bias with which `logits * scale + bias` is a model's final answer."""
    scale = float(fit_scales([logits], labels)[0])
    return scale, fit_class_bias(logits * scale, labels) if balance else np.zeros(logits.shape[1])


def fit_class_bias(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The bias for each class that gives the best macro-F1, found one class at a time from the rarest."""
    classes = logits.shape[1]
    bias = np.zeros(classes)
    present, counts = np.unique(labels, return_counts=True)  # the split says nothing of a class that it lacks
    for label in present[np.argsort(counts)][:-1]:
        others = logits + bias
        others[:, label] = -np.inf
        rival, lead = others.argmax(1), logits[:, label] - others.max(1)
        scores = [
            macro_f1(confusion_matrix(labels, np.where(lead + b > 0, label, rival), classes)) for b in _BIAS_STEPS
        ]
        # The middle of a plateau holds on new data, where a lone peak is luck. Ties go to the smallest shift.
        smoothed = np.convolve(np.pad(scores, 3, mode="edge"), np.ones(7) / 7, mode="valid")
        bias[label] = _BIAS_STEPS[np.argmax(smoothed - 1e-6 * abs(_BIAS_STEPS))]
    return bias
