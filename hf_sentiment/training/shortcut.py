"""Fitting the linear model over n-grams. It is every run's baseline, and a word-vector model's shortcut."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse

from hf_sentiment.evaluation.calibration import calibrated_loss
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.models.ngrams import NgramShortcut
from hf_sentiment.text.copies import count_once
from hf_sentiment.text.ngram_hashing import ngram_keys
from hf_sentiment.text.tokens import Tokens
from hf_sentiment.training.dataset import Rows
from hf_sentiment.training.linear import LinearModel, fit_nbsvm

COSTS, USUAL_COST = (0.3, 1.0, 3.0), 1.0
MAX_WEIGHTS = 1_500_000  # n-grams times classes, which bounds the model's file
MAX_TOKENS = 7_000_000  # of training text, which bounds the memory of the fit
SLOTS_PER_NGRAM = 4  # one n-gram in nine then loses its slot to a stronger one

_MOST_ROWS_TO_TRY_COSTS = 100_000
_TOKENS_AT_ONCE = 500_000


@dataclass(frozen=True)
class NgramModel:
    spellings: np.ndarray
    order: int
    keys: np.ndarray
    counts: np.ndarray  # of the texts that hold each
    linear: LinearModel

    def logits(self, tokens: Tokens) -> np.ndarray:
        return self.linear.logits(_features(_ngrams(tokens, self.spellings, self.order), self.keys))


def fit_ngram_model(
    spellings: np.ndarray, order: int, classes: int, balance: bool, train: Rows, validation: Rows | None
) -> NgramModel:
    """NBSVM at the cost that does best on validation, over the n-grams of two or more texts that are no copies."""
    shuffled = np.random.default_rng(0).permutation(len(train))
    rows = np.sort(shuffled[train.tokens.lengths[shuffled].cumsum() <= MAX_TOKENS])
    found = _ngrams(train.tokens.take(rows), spellings, order)
    keys, counts = count_once(found, train.originals[rows])
    commonest = np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), MAX_WEIGHTS // classes)]
    keys, counts = keys[commonest], counts[commonest]
    features, labels = _features(found, keys), train.class_ids[rows]
    del found

    if validation is None or len(rows) > _MOST_ROWS_TO_TRY_COSTS:
        return NgramModel(spellings, order, keys, counts, fit_nbsvm(features, labels, classes, USUAL_COST, balance))
    held_out = _features(_ngrams(validation.tokens, spellings, order), keys)
    fits = (fit_nbsvm(features, labels, classes, cost, balance) for cost in COSTS)
    best = min(fits, key=lambda fit: calibrated_loss(fit.logits(held_out), validation.class_ids))
    return NgramModel(spellings, order, keys, counts, best)


def install_shortcut(model: SentimentForSequenceClassification, fitted: NgramModel, scale: float) -> None:
    """Add `scale` times the n-gram weights to the model, on top of any shortcut that it has."""
    keys, counts, weights = fitted.keys, fitted.counts, fitted.linear.weights * np.float32(scale)
    slots = SLOTS_PER_NGRAM * len(keys) + 1
    if model.shortcut is not None:
        if not scale:
            return
        used = model.shortcut.keys > 0
        keys, merged = np.unique(np.concatenate([keys, model.shortcut.keys[used].numpy()]), return_inverse=True)
        counts = np.bincount(merged, np.append(counts, np.ones(int(used.sum()))))
        both = np.concatenate([weights, model.shortcut.weight.data[used].numpy()])
        weights = np.stack([np.bincount(merged, column, len(keys)) for column in both.T], axis=1).astype(np.float32)
        # A multiple of the old size, so that the old n-grams cannot meet each other in a slot.
        slots = model.config.ngram_slots * (
            1 + math.ceil(SLOTS_PER_NGRAM * (len(keys) - int(used.sum())) / model.config.ngram_slots)
        )
    fill_shortcut(model, keys, counts, weights, fitted.spellings, slots)


def fill_shortcut(
    model: SentimentForSequenceClassification,
    keys: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    spellings: np.ndarray,
    slots: int,
) -> None:
    """Of the n-grams that fall in one slot, the one stays whose loss would move the most scores the furthest."""
    model.config.ngram_slots, model.config.spelling_width = slots, spellings.shape[1]
    by_strength = np.argsort(-np.ptp(weights, axis=1) * np.sqrt(counts), kind="stable")
    places, first = np.unique(keys[by_strength] % slots, return_index=True)
    model.shortcut = NgramShortcut(model.config)
    model.shortcut.spellings[:] = torch.from_numpy(spellings)
    model.shortcut.keys[places] = torch.from_numpy(keys[by_strength[first]])
    model.shortcut.weight.data[places] = torch.from_numpy(weights[by_strength[first]])


def _ngrams(tokens: Tokens, spellings: np.ndarray, order: int) -> Tokens:
    return Tokens.join([ngram_keys(part, spellings, order) for part in tokens.parts(_TOKENS_AT_ONCE)])


def _features(found: Tokens, keys: np.ndarray) -> sparse.csr_array:
    """[texts, keys]: where a text holds an n-gram, a value that shrinks with the root of how many it holds."""
    columns = pc.index_in(found.ids, pa.array(keys)).fill_null(-1).to_numpy()  # faster than a binary search
    known = columns >= 0
    row_ends = np.append(0, known.cumsum(dtype=np.int32))[np.append(0, found.lengths.cumsum())].astype(np.int32)
    counts = np.diff(row_ends)
    values = np.repeat((counts + 1).astype(np.float32) ** -0.5, counts)
    return sparse.csr_array((values, columns[known], row_ends), (len(found), len(keys)))
