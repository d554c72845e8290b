"""Layers that turn a review's words into a sequence of sentence or sentence-pair vectors.

The mask that they are given holds each word's sentence number, from 1, and 0 on padding.
All the sentences of a batch are read at once, as one batch of their own.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .configuration_sentiment import SentimentConfig
from .layers import convolve, pad_with_zeros
from .pooling import ConvolutionPooling
from .sequences import positions, prefix_mask, spread

POSITION_SCALE = 0.1  # word vectors start at a standard deviation of 0.25, which full-size sinusoids would swamp


def number_sentences(ends: Tensor, mask: Tensor, longest: int) -> Tensor:
    """Number the sentences of each row. One opens after a run of `ends`, or when the last has `longest` words."""
    steps = positions(mask).expand_as(mask)
    opens = (F.pad(ends.long(), (1, 0))[:, :-1] > ends.long()) | (steps == 0)
    number = opens.long().cumsum(1)
    # Column 0 collects the words that open nothing, and is never read.
    first_steps = torch.zeros_like(F.pad(number, (1, 0))).scatter(1, number * opens, steps)
    return ((steps - first_steps.gather(1, number)) % longest == 0).long().cumsum(1) * mask


def split_sentences(states: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
    """[batch, time, width] -> [sentences, words, width] and its mask."""
    real = (numbers > 0).flatten().nonzero()[:, 0]
    closes = (numbers != F.pad(numbers, (0, 1))[:, 1:]).flatten()[real]
    stops = closes.nonzero()[:, 0] + 1
    return spread(states.flatten(0, 1).index_select(0, real), stops - F.pad(stops, (1, 0))[:-1])


def sinusoids(sentences: Tensor) -> Tensor:
    """[words, width]: sines in the even columns, cosines in the odd ones."""
    column = torch.arange(sentences.shape[2], device=sentences.device)
    angles = positions(sentences)[:, None] / 10_000.0 ** (column // 2 * 2 / sentences.shape[2])
    return torch.where(column % 2 == 0, angles.sin(), angles.cos()).to(sentences.dtype)


def distances(left: Tensor, right: Tensor) -> Tensor:
    """Euclidean distances between columns: [pairs, i, width], [pairs, j, width] -> [pairs, i, j]."""
    norms = left.square().sum(2)[:, :, None] + right.square().sum(2)[:, None]
    # Between equal columns only rounding error is left, which the root would magnify: the margin cancels it.
    # The floor keeps the gradient finite there.
    return (norms * (1 - 1e-5) - 2 * left @ right.transpose(1, 2)).clamp(min=1e-12).sqrt()


def adjacent_pairs(counts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """From each review's number of sentences: every pair's first and second sentence, and each review's pairs."""
    pair_counts = (counts - 1).clamp(min=1)
    review, nth = prefix_mask(pair_counts).nonzero().unbind(1)
    first = (counts.cumsum(0) - counts)[review] + nth
    return first, first + (counts[review] > 1), pair_counts  # a lone sentence pairs with itself


def nearness(left: Tensor, left_mask: Tensor, right: Tensor, right_mask: Tensor) -> Tensor:
    """ACNN's attention matrix: [pairs, i, j]."""
    match = (left_mask[:, :, None] & right_mask[:, None]) / (1 + distances(left, right))
    return match / match.sum((1, 2), keepdim=True)  # so that a pair's size does not grow with its length


def compare_pairs(left: Tensor, left_mask: Tensor, right: Tensor, right_mask: Tensor) -> Tensor:
    """Both sentences' columns, each summed by its nearness to those of the other: [pairs, 2 * width]."""
    match = nearness(left, left_mask, right, right_mask)
    return torch.cat([match.sum(2)[:, None] @ left, match.sum(1)[:, None] @ right], dim=2)[:, 0]


class SentenceConvolutions(nn.Module):
    """A TextCNN over each sentence."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.pooling = ConvolutionPooling(config, width)
        self.width = self.pooling.width

    def forward(self, states: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        return spread(self.pooling(*split_sentences(states, numbers)), numbers.amax(1))


class SentencePairs(nn.Module):
    """ACNN: in each pair of adjacent sentences, a phrase weighs more the nearer it is to the other's phrases."""

    def __init__(self, config: SentimentConfig, width: int, positioned: bool) -> None:
        super().__init__()
        self.positioned = positioned
        self.reach = config.phrase_width - 1
        self.width = 2 * config.phrase_filters
        self.convolution = nn.Conv1d(width, config.phrase_filters, config.phrase_width)

    def columns(self, sentences: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each phrase, and their mask. A wide convolution gives n + k - 1 of them."""
        if self.positioned:
            sentences = sentences + POSITION_SCALE * sinusoids(sentences)
        padded = pad_with_zeros(sentences, words, self.reach, self.reach)
        columns = convolve(padded, self.convolution.weight, self.convolution.bias).relu()
        return columns, prefix_mask(words.sum(1) + self.reach)

    def pairs(self, states: Tensor, numbers: Tensor) -> tuple[tuple[Tensor, Tensor, Tensor, Tensor], Tensor]:
        """Each side's columns and their mask, and each review's number of pairs."""
        columns, real = self.columns(*split_sentences(states, numbers))
        first, second, pair_counts = adjacent_pairs(numbers.amax(1))
        left, right = columns.index_select(0, first), columns.index_select(0, second)
        return (left, real[first], right, real[second]), pair_counts

    def attend(self, states: Tensor, numbers: Tensor) -> Tensor:
        """[batch, pairs, i, j]"""
        sides, pair_counts = self.pairs(states, numbers)
        match = nearness(*sides)
        by_review, real = spread(match.flatten(1), pair_counts)
        return (by_review * real[:, :, None]).unflatten(2, match.shape[1:])

    def forward(self, states: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        sides, pair_counts = self.pairs(states, numbers)
        return spread(compare_pairs(*sides), pair_counts)
