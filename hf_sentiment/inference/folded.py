"""Faster ways to a word-vector model's logits on a CPU, derived from its weights on each call."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from hf_sentiment.models.ngrams import NgramShortcut, extend_keys
from hf_sentiment.text.tokens import Tokens, batches_within

_TOKENS_IN_CACHE = 8192


def textcnn_logits(model: Any, tokens: Tokens) -> np.ndarray:
    """A convolution of word vectors is a sum of table rows: one for each word of the window, at its place."""
    present = np.bincount(tokens.ids) > 0
    vectors = model.encoder.vectors.weight.index_select(0, torch.from_numpy(np.flatnonzero(present)))
    padding = len(vectors)
    renumbered = Tokens((present.cumsum(dtype=np.int32) - 1)[tokens.ids], tokens.lengths)
    vectors = F.pad(vectors, (0, 0, 0, 1))

    tables = []
    for convolution in model.pooling.convolutions:
        table = vectors @ convolution.weight.permute(2, 1, 0)  # [place, word, filter]
        table[0] += convolution.bias
        table[0, padding] = -torch.inf  # a window that starts in the padding never wins
        tables.append(table)

    reach = model.pooling.reach
    places = torch.arange(reach + 1) * len(vectors)
    peaks = torch.empty(len(tokens), model.pooling.width)
    for rows in batches_within(tokens.lengths, _TOKENS_IN_CACHE):
        ids = F.pad(torch.from_numpy(renumbered.padded(rows, padding)[0]), (0, reach), value=padding)
        windows = (ids.unfold(1, reach + 1, 1) + places).flatten(0, 1)
        responses = (F.embedding_bag(windows[:, : len(table)], table.flatten(0, 1), mode="sum") for table in tables)
        peaks[rows] = torch.cat([each.view(len(rows), -1, each.shape[1]).amax(1) for each in responses], dim=1)
    return model.classifier(model.head(peaks.relu_())).numpy()


def shortcut_logits(shortcut: NgramShortcut, tokens: Tokens) -> np.ndarray:
    """Over texts laid end to end. That needs no padding, and NumPy sorts ten times faster than torch."""
    parts = np.array_split(np.arange(len(tokens)), min(len(tokens), len(tokens.ids) // 50_000 + 1))
    return np.concatenate([_shortcut_logits(shortcut, tokens.take(rows)) for rows in parts])


def _shortcut_logits(shortcut: NgramShortcut, tokens: Tokens) -> np.ndarray:
    table, weights = shortcut.keys.numpy(), shortcut.weight.detach().numpy()
    spelled = shortcut.spellings.numpy().take(tokens.ids, axis=0)
    places = np.flatnonzero(spelled)
    units = spelled.take(places).astype(np.int64)
    rows = np.repeat(np.arange(len(tokens)), tokens.lengths).take(places // spelled.shape[1])

    found, keys = [], units
    for n in range(min(shortcut.order, len(units))):
        keys = extend_keys(keys[:-1], units[n:]) if n else keys
        slots = keys - keys // len(table) * len(table)  # NumPy divides by a constant far faster than it takes `%`
        known = (table.take(slots) == keys) & (keys > 0) & (rows[: len(keys)] == rows[n:])
        found.append((rows[n:] << 32 | slots)[known])
    pairs = np.sort(np.concatenate(found))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    rows, matched = pairs >> 32, weights.take(pairs & 0xFFFFFFFF, axis=0)
    sums = np.stack([np.bincount(rows, column, len(tokens)) for column in matched.T], axis=1)
    return (sums / np.sqrt(np.bincount(rows, minlength=len(tokens)) + 1)[:, None]).astype(np.float32)
