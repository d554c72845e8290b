"""Faster ways to a word-vector model's logits on a CPU, derived from its weights on each call."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from hf_sentiment.models.ngrams import NgramShortcut, extend_keys
from hf_sentiment.text.lexicon import spell
from hf_sentiment.text.tokens import Tokens, batches_within

_TOKENS_IN_CACHE = 8192
_NGRAM_TOKENS_IN_CACHE = 30_000


def convolution_features(vectors: Any, pooling: Any, tokens: Tokens) -> torch.Tensor:
    """What a `ConvolutionPooling` of one bin makes of the texts' word vectors.

    A convolution of word vectors is a sum of table rows: one for each word of the window, at its place.
    The table is made for the words that occur, with a row for each tap: one place of one convolution.
    """
    convolutions = list(pooling.convolutions)
    places = np.array([place for each in convolutions for place in range(each.kernel_size[0])], np.int32)
    taps, first_taps = len(places), np.flatnonzero(places == 0).astype(np.int32)
    present = np.bincount(tokens.ids) > 0
    words = np.flatnonzero(present)
    kernels = torch.cat([each.weight.permute(2, 0, 1) for each in convolutions]).flatten(0, 1)
    table = F.linear(vectors(torch.from_numpy(np.append(words, 0))), kernels).view(-1, convolutions[0].out_channels)
    padding = len(words) * taps
    table.numpy()[padding:] = np.where(places == 0, -np.inf, 0)[:, None]  # a window that starts there never wins

    first_rows = Tokens((present.cumsum(dtype=np.int32)[tokens.ids] - 1) * taps, tokens.lengths)
    peaks = np.empty((len(tokens), pooling.width), np.float32)
    for rows in batches_within(tokens.lengths, _TOKENS_IN_CACHE):
        ids = first_rows.padded(rows, padding, extra=pooling.reach)[0].astype(np.int32)
        steps = np.arange(ids.shape[1] - pooling.reach)
        lookups = ids.take(steps[:, None] + places, axis=1) + np.arange(taps, dtype=np.int32)  # [batch, time, taps]
        windows = np.arange(0, lookups.size, taps, dtype=np.int32)[:, None] + first_taps
        sums = F.embedding_bag(torch.from_numpy(lookups.ravel()), table, torch.from_numpy(windows.ravel()), mode="sum")
        peaks[rows] = sums.view(len(rows), len(steps), -1).amax(1).numpy()
    return (torch.from_numpy(peaks) + torch.cat([each.bias for each in convolutions])).relu_()


def shortcut_logits(shortcut: NgramShortcut, tokens: Tokens) -> np.ndarray:
    """Over texts laid end to end. That needs no padding, and NumPy sorts ten times faster than torch."""
    return np.concatenate([_shortcut_logits(shortcut, part) for part in tokens.parts(_NGRAM_TOKENS_IN_CACHE)])


def _shortcut_logits(shortcut: NgramShortcut, tokens: Tokens) -> np.ndarray:
    table, weights = shortcut.keys.numpy(), shortcut.weight.detach().numpy()
    spelled = spell(tokens, shortcut.spellings.numpy())
    units, rows = spelled.ids.astype(np.int64) + 1, np.repeat(np.arange(len(tokens)), spelled.lengths)

    found, keys = [], units
    for n in range(min(shortcut.order, len(units))):
        keys = extend_keys(keys[:-1], units[n:]) if n else keys
        slots = keys - keys // len(table) * len(table)  # NumPy divides by a constant far faster than it takes `%`
        known = (table.take(slots) == keys) & (keys > 0) & (rows[: len(keys)] == rows[n:])
        places = np.flatnonzero(known)
        found.append(rows.take(places) << 32 | slots.take(places))
    pairs = np.sort(np.concatenate([[-1], *found]))
    pairs = pairs[1:][pairs[1:] > pairs[:-1]]  # an n-gram counts once in a text
    rows, matched = pairs >> 32, weights.take(pairs & 0xFFFFFFFF, axis=0)
    sums = np.stack([np.bincount(rows, column, len(tokens)) for column in matched.T], axis=1)
    return (sums / np.sqrt(np.bincount(rows, minlength=len(tokens)) + 1)[:, None]).astype(np.float32)
