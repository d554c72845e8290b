"""Poolings. Each maps `(states, mask)` to one vector a review, `width` wide, and reads only real steps."""

from functools import cache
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
        return torch.cat([self._peaks(padded, limits) for limits in bins], dim=1).relu()

    def _peaks(self, padded: Tensor, limits: Tensor) -> Tensor:
        convolutions: list[Any] = list(self.convolutions)
        if torch.is_grad_enabled() and padded.device.type == "cpu" and padded.dtype == torch.float32:
            peaks = SparsePeaks.apply(padded, limits, *(each.weight for each in convolutions))
            return peaks + torch.cat([each.bias for each in convolutions])
        windows = (convolve(padded, each.weight, each.bias)[:, : limits.shape[1]] for each in convolutions)
        return torch.cat([(each + limits).amax(1) for each in windows], dim=1)


class SparsePeaks(torch.autograd.Function):
    """Some convolutions' maxima over time. Only each filter's best window has a gradient, so going back through
    those alone costs the same at any length, and trains four times faster on a CPU."""

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu", cast_inputs=torch.float32)
    def forward(context: Any, padded: Tensor, limits: Tensor, *kernels: Tensor) -> Tensor:
        peaks, starts = [], []
        for kernel in kernels:
            windows = convolve(padded, kernel)
            windows += F.pad(limits, (0, 0, 0, windows.shape[1] - limits.shape[1]), value=-torch.inf)
            image = windows[:, None].permute(0, 3, 1, 2)
            peak, start = F.max_pool2d(image, image.shape[2:], return_indices=True)  # vectorised, unlike `max`
            peaks.append(peak.flatten(1))
            starts.append(start.flatten(1))
        context.save_for_backward(padded, torch.cat(starts, dim=1), *kernels)
        return torch.cat(peaks, dim=1)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        padded, starts, *kernels = context.saved_tensors
        batch, time, width = padded.shape
        # A tap is one place of one filter. [taps, batch]: the word that it met in each review, and the gradient there.
        filters, places = _taps(tuple((len(kernel), kernel.shape[2]) for kernel in kernels))
        words = (starts.T + torch.arange(batch) * time).index_select(0, filters) + places[:, None]
        shares = gradient.T.contiguous().index_select(0, filters)
        by_tap = F.embedding_bag(words, padded.flatten(0, 1), mode="sum", per_sample_weights=shares)

        live = shares.flatten().nonzero()[:, 0]  # ReLU and dropout silence most
        links = torch.stack([words.flatten().index_select(0, live), live // batch])
        spread = torch.sparse_coo_tensor(
            links, shares.flatten().index_select(0, live), (batch * time, len(words)), check_invariants=False
        )
        taps = torch.cat([kernel.transpose(1, 2).flatten(0, 1) for kernel in kernels])
        by_word = torch.empty_like(padded).flatten(0, 1).addmm_(spread, taps, beta=0)
        parts = zip(by_tap.split([len(kernel) * kernel.shape[2] for kernel in kernels]), kernels, strict=True)
        by_kernel = [torch.empty_like(k).copy_(part.view(len(k), -1, width).transpose(1, 2)) for part, k in parts]
        return by_word.view_as(padded), None, *by_kernel


@cache
def _taps(shapes: tuple[tuple[int, int], ...]) -> tuple[Tensor, Tensor]:
    """From each convolution's filters and size: the filter of each tap, and its place in that filter."""
    sizes = [size for filters, size in shapes for _ in range(filters)]
    filters, places = zip(*((index, place) for index, size in enumerate(sizes) for place in range(size)), strict=True)
    return torch.tensor(filters), torch.tensor(places)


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

    def attend(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.attention(self.merge(states), mask, super().forward(states, mask))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return (self.attend(states, mask) * self.merge(states)).sum(1)


class FirstTokenPooling(nn.Module):
    """A transformer's state at [CLS], averaged over the review's windows."""

    def __init__(self, config: SentimentConfig, width: int) -> None:
        super().__init__()
        self.width = width
        self.window = config.window_tokens

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        real = mask[:, :: self.window, None]
        return (states[:, :: self.window] * real).sum(1) / real.sum(1)
