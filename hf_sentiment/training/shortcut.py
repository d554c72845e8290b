"""Fitting the linear model over n-grams. It is every run's baseline, and a word-vector model's shortcut."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from hf_sentiment.evaluation.calibration import calibrated_loss
from hf_sentiment.models import SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.models.ngrams import NgramShortcut, ngram_keys
from hf_sentiment.text.tokens import Tokens, index_in
from hf_sentiment.training.linear import LinearModel, fit_nbsvm

COSTS = (0.3, 1.0, 3.0)
MAX_WEIGHTS = 1_500_000  # n-grams times classes, which bounds the model's file
MAX_TOKENS = 7_000_000  # of training text, which bounds the memory of the fit
SLOTS_PER_NGRAM = 4  # one n-gram in nine then loses its slot to a stronger one


@dataclass(frozen=True)
class Ngrams:
    """Turns tokens into the features that `NgramShortcut` weighs."""

    spellings: np.ndarray
    order: int

    def keys(self, tokens: Tokens) -> Tokens:
        def hash_ngrams(ids: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            keys = ngram_keys(
                torch.from_numpy(ids), torch.from_numpy(mask), torch.from_numpy(self.spellings), self.order
            )
            return keys.numpy(), keys.numpy() > 0

        return tokens.transform(hash_ngrams)


@dataclass(frozen=True)
class NgramModel:
    ngrams: Ngrams
    keys: np.ndarray
    linear: LinearModel

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self.linear.logits(_features(self.ngrams.keys(tokens), self.keys))


def fit_ngram_model(
    ngrams: Ngrams,
    train: Tokens,
    labels: np.ndarray,
    validation: Tokens,
    answers: np.ndarray,
    classes: int,
    balance: bool,
) -> NgramModel:
    """NBSVM over the n-grams of two or more texts, at the cost that does best on validation."""
    shuffled = np.random.default_rng(0).permutation(len(train))
    rows = np.sort(shuffled[train.lengths[shuffled].cumsum() <= MAX_TOKENS])
    found = ngrams.keys(train.take(rows))
    keys, counts = np.unique(found.ids, return_counts=True)
    keys = keys[np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), MAX_WEIGHTS // classes)]]

    features, held_out = _features(found, keys), _features(ngrams.keys(validation), keys)
    fits = (fit_nbsvm(features, labels[rows], classes, cost, balance) for cost in COSTS)
    return NgramModel(ngrams, keys, min(fits, key=lambda fit: calibrated_loss(fit.logits(held_out), answers)))


def install_shortcut(model: SentimentForSequenceClassification, fitted: NgramModel, scale: float) -> None:
    """Add `scale` times the n-gram weights to the model, on top of any shortcut that it has."""
    keys, weights = fitted.keys, fitted.linear.weights * np.float32(scale)
    if model.shortcut is not None:
        used = model.shortcut.keys > 0
        keys, merged = np.unique(np.concatenate([keys, model.shortcut.keys[used].numpy()]), return_inverse=True)
        both = np.concatenate([weights, model.shortcut.weight.data[used].numpy()])
        weights = np.zeros((len(keys), weights.shape[1]), np.float32)
        np.add.at(weights, merged, both)

    config: SentimentConfig = model.config
    config.ngram_slots, config.spelling_width = SLOTS_PER_NGRAM * len(keys) + 1, fitted.ngrams.spellings.shape[1]
    by_strength = np.argsort(-np.ptp(weights, axis=1), kind="stable")
    slots, first = np.unique(keys[by_strength] % config.ngram_slots, return_index=True)
    model.shortcut = NgramShortcut(config)
    model.shortcut.spellings[:] = torch.from_numpy(fitted.ngrams.spellings)
    model.shortcut.keys[slots] = torch.from_numpy(keys[by_strength[first]])
    model.shortcut.weight.data[slots] = torch.from_numpy(weights[by_strength[first]])


def _features(found: Tokens, keys: np.ndarray) -> sparse.csr_array:
    """[texts, keys]: where a text holds an n-gram, a value that shrinks with the root of how many it holds."""
    columns = index_in(found.ids, keys)
    known = columns >= 0
    row_ends = np.append(0, known.cumsum(dtype=np.int32))[np.append(0, found.lengths.cumsum())].astype(np.int32)
    counts = np.diff(row_ends)
    values = np.repeat((counts + 1).astype(np.float32) ** -0.5, counts)
    return sparse.csr_array((values, columns[known], row_ends), (len(found), len(keys)))
