"""Layers over a sequence. Each maps `(states, mask)` to `(states, mask)`, and states `width` wide come out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .configuration_sentiment import SentimentConfig
from .sequences import reverse, take_steps


def pad_with_zeros(states: Tensor, mask: Tensor, before: int, after: int) -> Tensor:
    return F.pad(states * mask[:, :, None], (0, 0, before, after))


def convolve(states: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """Convolve [batch, time, width] over time. As an image it is channels-last, which spares two transposing copies."""
    image = states.transpose(1, 2)[:, :, None]
    return F.conv2d(image, kernel[:, :, None], bias).permute(0, 2, 3, 1).flatten(1, 2)


def final_states(states: Tensor, mask: Tensor, directions: int) -> Tensor:
    """Each direction's state once it has read the whole review."""
    last = take_steps(states, mask.sum(1, keepdim=True) - 1)[:, 0]
    if directions == 1:
        return last
    half = states.shape[2] // 2
    return torch.cat([last[:, :half], states[:, 0, half:]], dim=1)


def run_lstm(lstm: nn.Module, states: Tensor) -> Tensor:
    """Outside a CPU's mixed precision, in which an LSTM fails unless the CPU has AVX-512."""
    with torch.autocast("cpu", enabled=False):
        return lstm(states.to(next(lstm.parameters()).dtype))[0]


class Convolution(nn.Module):
    """One convolution with no pooling: a feature vector for the phrase that starts at each word."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.width = config.phrase_filters
        self.convolution = nn.Conv1d(width, self.width, config.phrase_width)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        padded = pad_with_zeros(states, mask, 0, self.convolution.kernel_size[0] - 1)
        return convolve(padded, self.convolution.weight, self.convolution.bias).relu(), mask


class Recurrent(nn.Module):
    """Stacked LSTMs. The backward direction is a second one-way LSTM over reversed rows.

    That keeps padding out of both directions without packing, whose backward pass is ten times slower on a CPU.
    """

    def __init__(self, config: SentimentConfig, width: int, directions: int) -> None:
        super().__init__()
        self.width = config.lstm_size * directions
        self.sums_layers = config.lstm_merge == "sum"
        self.dropout = nn.Dropout(config.dropout)
        self.stack = nn.ModuleList(
            nn.ModuleList(nn.LSTM(size, config.lstm_size, batch_first=True) for _ in range(directions))
            for size in [width] + [self.width] * (config.lstm_layers - 1)
        )

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        outputs: list[Tensor] = []
        for directions in self.stack:
            forwards, *backwards = directions.children()
            inputs = self.dropout(outputs[-1]) if outputs else states
            behind = [reverse(run_lstm(lstm, reverse(inputs, mask)), mask) for lstm in backwards]
            outputs.append(torch.cat([run_lstm(forwards, inputs), *behind], dim=2))
        return torch.stack(outputs).sum(0) if self.sums_layers else outputs[-1], mask


class Attention(nn.Module):
    """Weights over the real steps that sum to one. `config.attention` picks how a step is scored:

    - context: `c . tanh(W h + b)`, with a learned `c`
    - tanh: `c . tanh(h)`
    - query: `h . q`, with `q` a small network over the final states
    """

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.by_query = config.attention == "query"
        if self.by_query:
            self.query = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width))
        else:
            projection = nn.Linear(width, width) if config.attention == "context" else nn.Identity()
            self.score = nn.Sequential(projection, nn.Tanh(), nn.Linear(width, 1, bias=False))

    def forward(self, states: Tensor, mask: Tensor, final: Tensor) -> Tensor:
        scores = states @ self.query(final)[:, :, None] if self.by_query else self.score(states)
        return scores.masked_fill(~mask[:, :, None], -torch.inf).softmax(1)  # [batch, time, 1]


class Reweighting(nn.Module):
    """Scales each BiLSTM state by its attention weight, and keeps the sequence for the convolutions."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.width = width
        self.attention = Attention(config, width)

    def attend(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.attention(states, mask, final_states(states, mask, directions=2))

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        # Times the length, the weights average one, so that a long review's states do not fade.
        return states * (self.attend(states, mask) * mask.sum(1)[:, None, None]), mask
