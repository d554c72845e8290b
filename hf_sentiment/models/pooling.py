"""Poolings. Each maps `(states, mask)` to one vector a review, `width` wide, and reads only real steps."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .configuration_sentiment import SentimentConfig
from .layers import Attention, convolve, final_states, pad_with_zeros
from .sequences import positions, take_steps


def barrier(mask: Tensor, like: Tensor) -> Tensor:
    """Added to [batch, time, width], it keeps the steps outside the mask from winning a maximum."""
    return torch.where(mask, 0.0, -torch.inf).to(like.dtype)[:, :, None]


class MaxPooling(nn.Module):
    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return (states + barrier(mask, states)).amax(1)


class ConvolutionPooling(nn.Module):
    """Parallel convolutions of several widths, ReLU, and the maximum over time, or over each of its equal bins."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.bins = config.pooling_bins
        self.reach = max(config.kernel_sizes) - 1
        self.width = len(config.kernel_sizes) * config.filters * self.bins
        self.convolutions = nn.ModuleList(nn.Conv1d(width, config.filters, size) for size in config.kernel_sizes)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        padded = pad_with_zeros(states, mask, 0, self.reach)
        # Step t lies in bin b when [t, t + 1) meets [b, b + 1) * length / bins, so no bin is ever empty.
        steps, length = positions(mask) * self.bins, mask.sum(1, keepdim=True)
        bins = [
            barrier((steps + self.bins > b * length) & (steps < (b + 1) * length), states) for b in range(self.bins)
        ]
        peaks = [self._peak(convolution, padded, limits) for limits in bins for convolution in self.convolutions]
        return torch.cat(peaks, dim=1).relu()

    @staticmethod
    def _peak(convolution: nn.Conv1d, padded: Tensor, limits: Tensor) -> Tensor:
        with torch.no_grad():
            responses = convolve(convolution, padded)[:, : limits.shape[1]] + limits  # [batch, time, filters]
        if not torch.is_grad_enabled():
            return responses.amax(1)
        # Only each filter's best window gets a gradient. Recomputing that one frees the backward pass from the length.
        image = responses[:, None].permute(0, 3, 1, 2)
        best = F.max_pool2d(image, image.shape[2:], return_indices=True)[1].flatten(2)  # a vectorised argmax
        kernel = convolution.weight.transpose(1, 2).contiguous()  # [filters, size, width]
        windows = take_steps(padded, (best + positions(kernel)).flatten(1)).view(-1, *kernel.shape)
        return (windows * kernel).sum((2, 3)) + convolution.bias


class FinalPooling(nn.Module):
    """The final state of each direction of an LSTM, side by side or summed."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.directions = 2 if "bilstm" in config.design.layers else 1
        self.sums = self.directions == 2 and config.lstm_merge == "sum"
        self.width = width // 2 if self.sums else width

    def merge(self, states: Tensor) -> Tensor:
        return states[..., : self.width] + states[..., self.width :] if self.sums else states

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.merge(final_states(states, mask, self.directions))


class AttentionPooling(FinalPooling):
    """The attention-weighted sum of an LSTM's states."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__(config, width)
        self.attention = Attention(config, self.width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        final, states = super().forward(states, mask), self.merge(states)
        return (self.attention(states, mask, final) * states).sum(1)


class FirstTokenPooling(nn.Module):
    """A transformer's state at [CLS], averaged over the review's windows."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.width = width
        self.window = config.window_tokens

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        real = mask[:, :: self.window, None]
        return (states[:, :: self.window] * real).sum(1) / real.sum(1)
