"""A word-vector model's weights, arranged for the compiled kernels. Nothing here needs torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hf_sentiment._utils.prefetching import aligned_zeros
from hf_sentiment.inference import kernels
from hf_sentiment.text.ngram_hashing import keys_with_repeats
from hf_sentiment.text.tokens import Tokens

Config = Mapping[str, Any]
Weights = Mapping[str, np.ndarray]


def as_read(config: Config, tokens: Tokens) -> Tokens:
    """Without the tokens that the model skips: stop words, and the middle of a text that is over its limit."""
    stop_ids, limit = list(config["stop_token_ids"]), config["max_tokens"] or len(tokens.ids)
    if not stop_ids and tokens.lengths.max(initial=0) <= limit:
        return tokens
    wanted = np.ones(max([tokens.ids.max(initial=0), *stop_ids]) + 1, bool)
    wanted[stop_ids] = False
    return Tokens(*kernels.select_tokens(tokens.ids, tokens.lengths, wanted, limit))


def shortcut_logits(config: Config, weights: Weights, tokens: Tokens) -> np.ndarray:
    if not config["ngram_slots"]:
        return np.zeros((len(tokens), len(config["id2label"])), np.float32)
    keys = keys_with_repeats(tokens, weights["shortcut.spellings"], config["ngram_order"])
    table = weights["shortcut.keys"], weights["shortcut.weight"]
    return kernels.weigh_ngrams(keys.ids, keys.lengths, *table)


class FoldedConvolutions:
    """What the `ConvolutionPooling` of that name makes of word vectors."""

    def __init__(self, config: Config, weights: Weights, name: str = "pooling") -> None:
        sizes, self.bins = config["kernel_sizes"], config["pooling_bins"]
        widest_first = np.argsort([-size for size in sizes], kind="stable")
        convolutions = [weights[f"{name}.convolutions.{index}.weight"] for index in widest_first]
        by_place = [
            np.concatenate([each[:, :, place] for each in convolutions if place < each.shape[2]])
            for place in range(max(sizes))
        ]
        self.kernels = np.ascontiguousarray(np.concatenate(by_place).T)
        self.columns = np.cumsum([0, *map(len, by_place)])
        self.model_order = np.argsort(widest_first)
        self.bias = np.stack([weights[f"{name}.convolutions.{index}.bias"] for index in range(len(sizes))])

        self.vectors, scopes = weights["encoder.vectors.weight"], config.get("scopes", ())
        self.words = np.int32(len(self.vectors))
        self.reaches = np.array([scope["reach"] for scope in scopes], np.int64)
        self.cues, self.stops = np.zeros((2, len(self.vectors)), np.uint8)
        for index, scope in enumerate(scopes):
            self.cues[list(scope["cues"])] |= 1 << index
            self.stops[list(scope["stops"])] |= 1 << index
        if scopes:  # a negated word has a row of its own
            reversal = np.eye(self.vectors.shape[1], dtype=np.float32) + weights["encoder.reversal.weight"].T
            self.vectors = np.concatenate([self.vectors, self.vectors @ reversal])
        # Each combination of scopes, the empty one too, is one more word.
        self.first_scope_row = len(self.vectors)
        members = np.arange(1 << len(scopes))[:, None] >> np.arange(len(scopes)) & 1
        scope_vectors = weights["encoder.scope_vectors.weight"] if scopes else self.vectors[:0]
        self.vectors = np.concatenate([self.vectors, members.astype(np.float32) @ scope_vectors])
        # A row costs neither time nor memory until its word occurs.
        self.table = aligned_zeros(len(self.vectors), self.columns[-1], np.int16)
        self.scales = np.zeros(len(self.vectors), np.float32)
        self._fold(np.arange(self.first_scope_row, len(self.vectors), dtype=np.int32))

    def __call__(self, tokens: Tokens) -> np.ndarray:
        marks = kernels.mark_scopes(tokens.ids, tokens.lengths, self.cues, self.stops, self.reaches)
        self._fold(rows := tokens.ids + (marks & 1) * self.words)
        peaks = kernels.peaks(
            rows, tokens.lengths, marks, self.table, self.scales, self.first_scope_row, self.columns, self.bins
        )
        features = peaks.reshape(len(tokens), self.bins, *self.bias.shape).take(self.model_order, axis=2)
        features += self.bias
        return np.maximum(features, 0, out=features).reshape(len(tokens), -1)

    def _fold(self, rows: np.ndarray) -> None:
        kernels.fold(rows, self.vectors, self.kernels, self.table, self.scales)


class TextCnn:
    def __init__(self, config: Config, weights: Weights) -> None:
        self.config, self.weights, self.convolutions = config, weights, FoldedConvolutions(config, weights)

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """The model's logits."""
        tokens = as_read(self.config, tokens)
        features = self.convolutions(tokens)
        if self.config["head_size"]:
            features = np.maximum(self._linear("head.1", features), 0)
        return self._linear("classifier", features) + shortcut_logits(self.config, self.weights, tokens)

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return kernels.linear(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
