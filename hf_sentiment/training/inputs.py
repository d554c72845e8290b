"""What the training loop feeds the model."""

import numpy as np
import torch
from torch import Tensor

from hf_sentiment.text.tokens import Tokens


class Examples:
    """`offsets` are added to the network's logits: those of a shortcut that the model already has."""

    def __init__(self, tokens: Tokens, targets: np.ndarray, offsets: np.ndarray | None, device: torch.device) -> None:
        self.tokens, self.targets, self.offsets, self.device = tokens, targets, offsets, device
        self.lengths = tokens.lengths
        self.class_ids = targets if targets.ndim == 1 else targets.argmax(1)

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, rows: np.ndarray) -> tuple[Tensor, Tensor, Tensor | None]:
        """The inputs, their mask, and the offsets."""
        ids, mask = self.tokens.padded(rows)
        offsets = None if self.offsets is None else self._tensor(self.offsets[rows])
        return self._tensor(ids), self._tensor(mask > 0), offsets

    def targets_of(self, rows: np.ndarray) -> Tensor:
        return self._tensor(self.targets[rows])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)
