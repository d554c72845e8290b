"""Operations on padded batches. A mask is [batch, time] and true on a prefix of each row.

Nothing here branches on a size or a value, because tracing for ONNX would freeze the branch.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def positions(batch: Tensor) -> Tensor:
    return torch.arange(batch.shape[1], device=batch.device)


def prefix_mask(lengths: Tensor) -> Tensor:
    return torch.arange(lengths.max(), device=lengths.device) < lengths[:, None]  # type: ignore[call-overload]


def take(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]` for a matrix of indices, with a much faster backward pass."""
    return rows.index_select(0, index.flatten()).view(index.shape[0], index.shape[1], rows.shape[1])


def take_steps(states: Tensor, steps: Tensor) -> Tensor:
    """The states at each row's own `steps`: [batch, time, width], [batch, n] -> [batch, n, width]."""
    row_starts = torch.arange(states.shape[0], device=states.device) * states.shape[1]
    return take(states.flatten(0, 1), steps + row_starts[:, None])


def spread(rows: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Cut [sum(sizes), width] into consecutive groups, and pad those into a batch with its mask."""
    mask = prefix_mask(sizes)
    index = (sizes.cumsum(0) - sizes)[:, None] + positions(mask)
    return take(rows, index * mask), mask


def reverse(states: Tensor, mask: Tensor) -> Tensor:
    """Reverse each row's real steps, and leave its padding behind them."""
    steps = positions(mask)
    return take_steps(states, torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps))


def is_among(input_ids: Tensor, wanted: tuple[int, ...], vocab_size: int) -> Tensor:
    index = torch.tensor(wanted, dtype=torch.long, device=input_ids.device)
    flags = torch.zeros(vocab_size, dtype=torch.bool, device=input_ids.device)
    return flags.scatter(0, index, torch.ones_like(index, dtype=torch.bool))[input_ids]


def within_scope(cues: Tensor, stops: Tensor, reach: int) -> Tensor:
    """The steps up to `reach` after a cue, or before one if that is negative, with no stop on the way."""
    if reach < 0:
        return within_scope(cues.flip(1), stops.flip(1), -reach).flip(1)
    stretch = stops.float().cumsum(1) + 1
    latest_cue = F.max_pool1d(F.pad(stretch * cues, (reach, 0))[:, None, :-1], reach, stride=1)[:, 0]
    return latest_cue == stretch


def pack(values: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
    """Move each row's kept values to its front, and give their mask."""
    packed, mask = spread(values[kept][:, None], kept.sum(1))
    return packed[:, :, 0], mask


def keep_ends(input_ids: Tensor, wanted: Tensor, limit: int | None) -> tuple[Tensor, Tensor]:
    """Pack the wanted tokens. Of more than `limit`, keep the start and the end."""
    if limit is None:
        return pack(input_ids, wanted)
    rank = wanted.long().cumsum(1)
    return pack(input_ids, wanted & ((rank <= limit // 2) | (rank > rank[:, -1:] - (limit - limit // 2))))
