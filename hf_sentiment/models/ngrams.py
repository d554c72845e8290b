"""The n-gram shortcut: a linear model over the n-grams that a review contains."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .configuration_sentiment import SentimentConfig
from .sequences import pack

HASH_MODULUS = 2**31 - 1
HASH_MULTIPLIER = 1_103_515_245


def ngram_keys(input_ids: Tensor, mask: Tensor, spellings: Tensor, order: int) -> Tensor:
    """A hash of each distinct n-gram of each row, and 0 in the other places.

    `spellings` [vocabulary, width] holds each token's units, numbered from 1: a Chinese word's characters,
    whose n-grams do not depend on how the text was cut, or else the token itself.
    """
    spelled = (F.embedding(input_ids, spellings) * mask[:, :, None]).flatten(1).long()
    units, real = pack(spelled, spelled > 0)
    units = units * real
    keys = [units]
    for _ in range(order - 1):
        units = F.pad(units, (0, 1))[:, 1:]
        keys.append((keys[-1] * HASH_MULTIPLIER + units) % HASH_MODULUS * (units > 0))
    ordered = torch.cat(keys, dim=1).sort(dim=1).values
    return ordered * (ordered != F.pad(ordered, (1, 0))[:, :-1])


class NgramShortcut(nn.Module):
    """A hash table of weights. Each slot names its n-gram's key, so that unseen n-grams add nothing."""

    keys: Tensor
    spellings: Tensor

    def __init__(self, config: SentimentConfig) -> None:
        super().__init__()
        self.order = config.ngram_order
        self.weight = nn.Parameter(torch.zeros(config.ngram_slots, config.num_labels))
        self.register_buffer("keys", torch.zeros(config.ngram_slots, dtype=torch.int32))
        self.register_buffer("spellings", torch.zeros(config.vocab_size, config.spelling_width, dtype=torch.int32))

    def reset_parameters(self) -> None:
        nn.init.constant_(self.weight, 0.0)

    def forward(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        keys = ngram_keys(input_ids, mask, self.spellings, self.order)
        slots = keys % self.keys.shape[0]
        known = ((self.keys[slots] == keys) & (keys > 0)).to(self.weight.dtype)
        return (known[:, None] @ F.embedding(slots, self.weight))[:, 0] / (known.sum(1, keepdim=True) + 1).sqrt()
