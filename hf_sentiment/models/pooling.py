"""Poolings. Each maps `(states, mask)` to one vector a review, `width` wide, and reads only real steps."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .configuration_sentiment import SentimentConfig
from .layers import Attention, convolve, final_states, pad_with_zeros
from .sequences import positions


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
    def _peak(convolution: Any, padded: Tensor, limits: Tensor) -> Tensor:
        if torch.is_grad_enabled() and padded.device.type == "cpu" and padded.dtype == torch.float32:
            return SparsePeak.apply(padded, convolution.weight, limits) + convolution.bias
        return (convolve(padded, convolution.weight, convolution.bias)[:, : limits.shape[1]] + limits).amax(1)


class SparsePeak(torch.autograd.Function):
    """A convolution's maximum over time. Only each filter's best window has a gradient, so going back through
    those alone costs the same at any length, and trains four times faster on a CPU."""

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu", cast_inputs=torch.float32)
    def forward(context: Any, padded: Tensor, kernel: Tensor, limits: Tensor) -> Tensor:
        image = (convolve(padded, kernel)[:, : limits.shape[1]] + limits)[:, None].permute(0, 3, 1, 2)
        peaks, best = F.max_pool2d(image, image.shape[2:], return_indices=True)  # vectorised, unlike `max`
        context.save_for_backward(padded, kernel, best.flatten(1))
        return peaks.flatten(1)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        padded, kernel, best = context.saved_tensors
        (batch, time, width), (filters, _, size) = padded.shape, kernel.shape
        # A tap is one place of one filter. [taps, batch]: the word that it met in each review, and the gradient there.
        words = ((best.T + torch.arange(batch) * time)[:, None] + torch.arange(size)[:, None]).flatten(0, 1)
        shares = gradient.T.repeat_interleave(size, dim=0)
        by_tap = F.embedding_bag(words, padded.flatten(0, 1), mode="sum", per_sample_weights=shares)

        links = torch.stack([words, torch.arange(len(words))[:, None].expand_as(words)]).flatten(1)
        spread = torch.sparse_coo_tensor(links, shares.flatten(), (batch * time, len(words)), check_invariants=False)
        by_word = spread @ kernel.transpose(1, 2).reshape(-1, width)
        by_kernel = torch.empty_like(kernel).copy_(by_tap.view(filters, size, width).transpose(1, 2))
        return by_word.view_as(padded), by_kernel, None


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
