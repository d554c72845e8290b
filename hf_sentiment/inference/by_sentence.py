"""A faster way to a sentence model's logits on a CPU. The model pads each sentence to the longest of a batch, which is
three times the usual length. Here its layers get sentences, and then pairs, sorted by their own length."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from hf_sentiment.inference.engine import FoldedConvolutions, Weights
from hf_sentiment.models.sentences import SentencePairs, adjacent_pairs, compare_pairs
from hf_sentiment.models.sequences import take
from hf_sentiment.text.tokens import Tokens, batches_within

_STEPS_IN_CACHE = 4096


def sentence_logits(model: Any, weights: Weights, tokens: Tokens) -> np.ndarray:
    (layer,), (sentences, counts) = model.layers, _split(model, tokens)
    if isinstance(layer, SentencePairs):
        first, second, counts = (each.numpy() for each in adjacent_pairs(torch.from_numpy(counts)))
        vectors = _pair_vectors(model, sentences, first, second)
    else:
        vectors = torch.from_numpy(FoldedConvolutions(vars(model.config), weights, "layers.0.pooling")(sentences))
    reviews, features = _numbered(counts), torch.empty(len(tokens), model.pooling.width)
    for rows in batches_within(counts, _STEPS_IN_CACHE // 4):
        features[rows] = model.pooling(*_gather(vectors, reviews, rows))
    return model.classifier(model.head(features)).numpy()


def _split(model: Any, tokens: Tokens) -> tuple[Tokens, np.ndarray]:
    """The sentences, and how many each review has."""

    def number(ids: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return model.encoder.number(torch.from_numpy(ids), torch.from_numpy(mask > 0)).numpy(), mask > 0

    numbers = tokens.transform(number).ids
    counts = numbers[tokens.lengths.cumsum() - 1].astype(np.int64)
    places = numbers - 1 + np.repeat(counts.cumsum() - counts, tokens.lengths)
    return Tokens(tokens.ids, np.bincount(places)), counts


def _pair_vectors(model: Any, sentences: Tokens, first: np.ndarray, second: np.ndarray) -> Tensor:
    layer = model.layers[0]
    phrases = _numbered(sentences.lengths + layer.reach)
    columns = torch.empty(len(phrases.ids), layer.width // 2)
    for rows in batches_within(sentences.lengths, _STEPS_IN_CACHE):
        found, real = layer.columns(*_gather(model.encoder.vectors.weight, sentences, rows))
        columns[phrases.take(rows).ids] = found[real]
    vectors = torch.empty(len(first), layer.width)
    for rows in batches_within(np.maximum(phrases.lengths[first], phrases.lengths[second]), _STEPS_IN_CACHE):
        vectors[rows] = compare_pairs(*_gather(columns, phrases, first[rows]), *_gather(columns, phrases, second[rows]))
    return vectors


def _numbered(lengths: np.ndarray) -> Tokens:
    return Tokens(np.arange(lengths.sum()), lengths)


def _gather(vectors: Tensor, indices: Tokens, rows: np.ndarray) -> tuple[Tensor, Tensor]:
    """A padded batch of vectors, and its mask."""
    index, mask = map(torch.from_numpy, indices.padded(rows))
    return take(vectors, index), mask > 0
