"""Fitting the linear model over token n-grams. It is every run's baseline, and a word-vector model's shortcut."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse

from hf_sentiment.evaluation.linear import LinearModel, fit_nbsvm
from hf_sentiment.models import SentimentConfig, SentimentForSequenceClassification
from hf_sentiment.models.ngrams import NgramShortcut, ngram_keys
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.calibration import cross_entropy, fit_scales

COSTS = (0.003, 0.03, 0.3)
MAX_WEIGHTS = 1_500_000  # n-grams times classes, which bounds the model's file
MAX_TOKENS = 12_000_000  # of training text, which bounds the memory of the fit
SLOTS_PER_NGRAM = 4  # one n-gram in nine then loses its slot to a stronger one


@dataclass(frozen=True)
class NgramModel:
    order: int
    keys: np.ndarray  # sorted
    linear: LinearModel

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self.linear.logits(_presence(_distinct_ngrams(tokens, self.order), self.keys))


def fit_ngram_model(
    train: Tokens, labels: np.ndarray, validation: Tokens, answers: np.ndarray, config: SentimentConfig, balance: bool
) -> NgramModel:
    """NBSVM over the n-grams of two or more texts, at the cost that does best on validation."""
    shuffled = np.random.default_rng(0).permutation(len(train))
    rows = np.sort(shuffled[train.lengths[shuffled].cumsum() <= MAX_TOKENS])
    ngrams = _distinct_ngrams(train.take(rows), config.ngram_order)
    keys, counts = np.unique(ngrams.ids, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), MAX_WEIGHTS // config.num_labels)]
    keys = keys[np.sort(commonest)]

    present = _presence(ngrams, keys)
    held_out = _presence(_distinct_ngrams(validation, config.ngram_order), keys)

    def validation_loss(linear: LinearModel) -> float:
        logits = linear.logits(held_out)
        return cross_entropy(logits * fit_scales([logits], answers)[0], answers)

    fits = (fit_nbsvm(present, labels[rows], config.num_labels, cost, balance) for cost in COSTS)
    return NgramModel(config.ngram_order, keys, min(fits, key=validation_loss))


def install_shortcut(model: SentimentForSequenceClassification, ngrams: NgramModel, scale: float) -> None:
    """Add `scale` times the n-gram weights to the model, beside any shortcut that it has."""
    keys, weights = ngrams.keys, ngrams.linear.weights * np.float32(scale)
    if model.shortcut is not None:
        used = model.shortcut.keys > 0
        keys, merged = np.unique(np.concatenate([keys, model.shortcut.keys[used].numpy()]), return_inverse=True)
        both = np.concatenate([weights, model.shortcut.weight.data[used].numpy()])
        weights = np.zeros((len(keys), weights.shape[1]), np.float32)
        np.add.at(weights, merged, both)

    slots = model.config.ngram_slots = SLOTS_PER_NGRAM * len(keys) + 1
    by_strength = np.argsort(-np.ptp(weights, axis=1), kind="stable")
    taken, first = np.unique(keys[by_strength] % slots, return_index=True)
    model.shortcut = NgramShortcut(slots, ngrams.order, weights.shape[1])
    model.shortcut.keys[taken] = torch.from_numpy(keys[by_strength[first]])
    model.shortcut.weight.data[taken] = torch.from_numpy(weights[by_strength[first]])


def _distinct_ngrams(tokens: Tokens, order: int) -> Tokens:
    def hash_ngrams(ids: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = ngram_keys(torch.from_numpy(ids), torch.from_numpy(mask), order).numpy()
        return keys, keys > 0

    return tokens.transform(hash_ngrams)


def _presence(ngrams: Tokens, keys: np.ndarray) -> sparse.csr_array:
    """[texts, keys], 1 where the text holds the n-gram."""
    found = pc.index_in(ngrams.ids, pa.array(keys)).fill_null(-1).to_numpy()
    known = found >= 0
    row_ends = np.append(0, known.cumsum())[np.append(0, ngrams.lengths.cumsum())].astype(np.int32)
    return sparse.csr_array((np.ones(known.sum(), np.float32), found[known], row_ends), (len(ngrams), len(keys)))
