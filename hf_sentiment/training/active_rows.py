"""Training only the rows of an embedding table that a step uses. The table is most of a model's weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_DECAY = 0.999  # Adam's, for the mean square of a gradient


class ActiveRows(nn.Module):
    """Stands in for an `nn.Embedding`, with the rows of the data's tokens alone.

    Adam's momentum would spread a row's move over the next steps, in which its word may not occur. Here the whole
    move is made at once, with one mean square for each row, which decays over the steps that pass it by.
    """

    def __init__(self, embedding: nn.Embedding, used: np.ndarray) -> None:
        super().__init__()
        device, rows = embedding.weight.device, np.flatnonzero(used)
        self.used = torch.from_numpy(rows).to(device)
        self.table = embedding.weight.data[self.used]
        self.squares, self.last_steps = torch.zeros(2, len(rows), device=device)
        self.row_of = torch.from_numpy(used.cumsum() - 1).to(device)
        self.slot_of = torch.zeros_like(self.row_of)

    def activate(self, ids: np.ndarray) -> None:
        """Before a step that reads these tokens."""
        present = np.zeros(len(self.slot_of), bool)
        present[ids] = True
        tokens = torch.from_numpy(np.flatnonzero(present)).to(self.table.device)
        self.slot_of[tokens] = torch.arange(len(tokens), device=tokens.device)
        self.rows = self.row_of[tokens]
        self.active = self.table.index_select(0, self.rows).requires_grad_()

    def forward(self, input_ids: Tensor) -> Tensor:
        places, table = (self.slot_of, self.active) if self.training else (self.row_of, self.table)
        # `index_select` goes backward several times faster than `embedding` on a CPU.
        return table.index_select(0, places[input_ids].flatten()).view(*input_ids.shape, -1)

    def update(self, gradient: Tensor, rate: float, step: int) -> None:
        """`step` counts from 1."""
        decayed = self.squares[self.rows] * _DECAY ** (step - self.last_steps[self.rows])
        self.squares[self.rows] = squares = decayed + (1 - _DECAY) * gradient.square().mean(1)
        self.last_steps[self.rows] = step
        self.table.index_add_(
            0, self.rows, gradient * (-rate / ((squares / (1 - _DECAY**step)).sqrt() + 1e-8))[:, None]
        )


@contextmanager
def active_rows(model: Any, token_ids: list[np.ndarray]) -> Iterator[ActiveRows]:
    """For as long as the model reads only these tokens."""
    embedding = model.get_input_embeddings()
    used = np.zeros(len(embedding.weight), bool)
    for ids in token_ids:
        used[ids] = True
    model.set_input_embeddings(stand_in := ActiveRows(embedding, used))
    try:
        yield stand_in
    finally:
        embedding.weight.data[stand_in.used] = stand_in.table
        model.set_input_embeddings(embedding)
