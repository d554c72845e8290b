"""Hidden states and attention weights, put back at the positions of the input's tokens."""

from typing import Any

import torch
from torch import Tensor

from .sequences import spread


class Trace:
    """Gathers them during one forward pass. A token that the model skips gets zeros.

    `places` [batch, steps] holds the position in the input of each step that the model reads.
    """

    def __init__(self, places: Tensor, length: int, wants_states: bool, wants_attentions: bool) -> None:
        self.places: Tensor | None = places
        self.batch, self.length = len(places), length
        self.wanted = {"output_hidden_states": wants_states, "output_attentions": wants_attentions}
        self.hidden_states: list[Tensor] = []
        self.attentions: list[Tensor] = []

    def outputs(self) -> dict[str, tuple[Tensor, ...]]:
        found = {"hidden_states": self.hidden_states, "attentions": self.attentions}
        return {name: tuple(tensors) for name, tensors in found.items() if self.wanted[f"output_{name}"]}

    def add_windows(self, output: Any, review: Tensor, source: Tensor, mask: Tensor, lengths: Tensor) -> None:
        """A transformer's own, from windows that each hold the steps `source` of one `review`."""
        assert self.places is not None
        places = self.places[review[:, None], source]
        self.hidden_states += [self._put(states, review, places, mask) for states in output.hidden_states or ()]
        for weights in output.attentions or ():  # [windows, heads, queries, keys]
            by_query = self._put_keys(weights, places).transpose(1, 2)
            self.attentions.append(self._put(by_query, review, places, mask).transpose(1, 2))
        self.places = spread(places[mask][:, None], lengths)[0][:, :, 0]

    def add_states(self, states: Tensor, mask: Tensor) -> None:
        if self.places is not None:
            states = self._put(states, torch.arange(self.batch, device=states.device), self.places, mask > 0)
        self.hidden_states.append(states)

    def add_attention(self, layer: Any, states: Tensor, mask: Tensor) -> None:
        """Of a layer that is about to read these states, if it attends."""
        if self.wanted["output_attentions"] and hasattr(layer, "attend"):
            weights = layer.attend(states, mask)
            if self.places is not None:
                weights = self._put_keys(weights.transpose(1, 2)[:, None], self.places)
            self.attentions.append(weights)

    def leave_tokens(self) -> None:
        """From here on a step is a sentence or a pair of them, and stays as it is."""
        self.places = None

    def _put_keys(self, weights: Tensor, places: Tensor) -> Tensor:
        zeros = weights.new_zeros(*weights.shape[:3], self.length)
        return zeros.scatter_add(3, places[:, None, None].expand_as(weights), weights)

    def _put(self, values: Tensor, review: Tensor, places: Tensor, mask: Tensor) -> Tensor:
        """[rows, steps, ...] -> [batch, length, ...]. [CLS] and [SEP] get their mean over a review's windows."""
        index, real = (review[:, None] * self.length + places)[mask], values[mask]
        sums = real.new_zeros(self.batch * self.length, *real.shape[1:]).index_add(0, index, real)
        counts = index.bincount(minlength=len(sums)).clamp(min=1).view(-1, *[1] * (real.ndim - 1))
        return (sums / counts).unflatten(0, (self.batch, self.length))
