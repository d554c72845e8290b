"""How the data's labels relate to those of a trained model, worked out from its answers on the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize, minimize_scalar

from hf_sentiment.data.labels import label_key
from hf_sentiment.evaluation.calibration import cross_entropy
from hf_sentiment.saved.task import softmax

# How far a hundred labels are expected to move a weight and a bias. The prior keeps a few labels from doing harm.
_WEIGHT_SPREAD, _BIAS_SPREAD = 0.12, 0.2
_LEAST_SCALE = 0.25
_RELATED = 0.13  # of the labels' entropy, which the model must explain: it does 9% for spam, and 18% for irony
_BENEFIT_OF_DOUBT = 8.0  # in nats, since wrongly giving up a trained model costs far more than wrongly keeping it


@dataclass(frozen=True)
class Relation:
    """`logits @ weights + bias` are logits for the data's labels."""

    weights: np.ndarray  # [the model's labels, the data's]
    bias: np.ndarray

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return logits @ self.weights + self.bias


def namesakes(known: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """The index in `known` of each label, or -1."""
    indices = {label_key(label): index for index, label in enumerate(known)}
    return np.array([indices.get(label_key(label), -1) for label in labels])


def are_related(logits: np.ndarray, answers: np.ndarray, known: Sequence[str], labels: Sequence[str]) -> bool:
    """Not so a sentiment model and labels for spam."""
    if (namesakes(known, labels) >= 0).all():
        return True
    entropy = -np.log(np.bincount(answers)[answers] / len(answers)).sum()
    loss = cross_entropy(fit_relation(logits, answers, known, labels, slack=20)(logits), answers) * len(answers)
    by_chance = (len(known) - 1) * (len(labels) - 1) / 2
    return bool(entropy - loss - by_chance + _BENEFIT_OF_DOUBT > _RELATED * entropy)


def fit_relation(
    logits: np.ndarray, answers: np.ndarray, known: Sequence[str], labels: Sequence[str], slack: float = 1
) -> Relation:
    """A logistic regression on the logits. It starts with each label as its namesake, or else its nearest."""
    classes, centring = len(labels), np.eye(len(known)) - 1 / len(known)
    logits, wanted = logits @ centring, np.eye(classes)[answers]
    means, named = wanted.T @ softmax(logits) / wanted.sum(0).clip(min=1)[:, None], namesakes(known, labels)
    # 0 and 1 are names too, but in another file they may mean the opposite, or stars.
    is_number = np.array([label_key(label).lstrip("-").isdigit() for label in labels])
    nearest = np.where((named >= 0) & ~is_number, named, (means - means.mean(0)).argmax(1))
    if is_number.all() and (named >= 0).all() and classes == len(known):
        _, nearest = linear_sum_assignment(means, maximize=True)  # one to one, or 4 stars might start as a copy of 5
    inputs = np.column_stack([logits, np.ones(len(logits))])
    prior = np.vstack([np.eye(len(known))[:, nearest], np.zeros(classes)])
    # On hard data the model is only too sure of itself, and the other moves must shrink with its logits.
    shrinking = minimize_scalar(lambda x: cross_entropy(inputs @ prior * x, answers), bounds=(_LEAST_SCALE, 1)).x
    prior *= shrinking
    spreads = np.append(np.full(len(known), _WEIGHT_SPREAD), _BIAS_SPREAD)[:, None] * slack * shrinking

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        moves = flat.reshape(prior.shape)
        related = inputs @ (prior + moves * spreads)
        gradient = inputs.T @ (softmax(related) - wanted) * spreads + moves
        return cross_entropy(related, answers) * len(answers) + (flat @ flat) / 2, gradient.ravel()

    moves = minimize(loss_and_gradient, np.zeros(prior.size), jac=True, method="L-BFGS-B").x
    fitted = prior + moves.reshape(prior.shape) * spreads
    return Relation((centring @ fitted[:-1]).astype(np.float32), fitted[-1].astype(np.float32))
