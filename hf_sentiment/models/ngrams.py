"""The n-gram shortcut: a linear model over the token n-grams that a review contains."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HASH_MODULUS = 2**31 - 1
HASH_MULTIPLIER = 1_103_515_245


def ngram_keys(input_ids: Tensor, mask: Tensor, order: int) -> Tensor:
    """[batch, order * time]: a hash of each distinct n-gram of each row, and 0 in the other places."""
    tokens = (input_ids + 1) * mask
    keys = [tokens]
    for _ in range(order - 1):
        tokens = F.pad(tokens, (0, 1))[:, 1:]
        keys.append((keys[-1] * HASH_MULTIPLIER + tokens) % HASH_MODULUS * (tokens > 0))
    ordered = torch.cat(keys, dim=1).sort(dim=1).values
    return ordered * (ordered != F.pad(ordered, (1, 0))[:, :-1])


class NgramShortcut(nn.Module):
    """A hash table of weights. Each slot names its n-gram's key, so that unseen n-grams add nothing."""

    keys: Tensor

    def __init__(self, slots: int, order: int, num_labels: int) -> None:
        super().__init__()
        self.order = order
        self.weight = nn.Parameter(torch.zeros(slots, num_labels))
        self.register_buffer("keys", torch.zeros(slots, dtype=torch.int32))

    def reset_parameters(self) -> None:
        nn.init.constant_(self.weight, 0.0)

    def forward(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        keys = ngram_keys(input_ids, mask, self.order)
        slots = keys % self.keys.shape[0]
        known = (self.keys[slots] == keys) & (keys > 0)
        return (known[:, None].to(self.weight.dtype) @ F.embedding(slots, self.weight))[:, 0]
