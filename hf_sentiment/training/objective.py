"""The training loss, with its regularisers."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hf_sentiment.inference.onednn import onednn_products
from hf_sentiment.models import SentimentForSequenceClassification
from hf_sentiment.training.settings import Settings

# The share of training over which the nudge grows. At full size from the start, an LSTM may never begin to learn.
NUDGE_RAMP = (0.1, 0.3)


class Objective(nn.Module):
    """Of the network. A new n-gram shortcut is fitted apart, so that neither leans on the other."""

    class_weights: Tensor

    def __init__(self, model: SentimentForSequenceClassification, settings: Settings, class_counts: np.ndarray) -> None:
        super().__init__()
        self.model = model
        self.takes_states = settings.freeze_encoder
        self.token_dropout = settings.token_dropout
        self.nudge = (settings.adversarial or 0) * model.get_input_embeddings().weight.data.norm(dim=1).mean().item()
        weights = class_counts.clip(min=1) ** (-0.5 if settings.balance else 0.0)
        weights /= np.average(weights, weights=class_counts)
        self.register_buffer("class_weights", torch.tensor(weights, dtype=torch.float32))

        model.encoder.requires_grad_(not (settings.freeze_encoder or settings.freeze_vectors))
        if model.shortcut is not None:
            model.shortcut.requires_grad_(False)

    def forward(
        self, inputs: Tensor, mask: Tensor, offsets: Tensor | None, targets: Tensor | None = None, share_done: float = 1
    ) -> Tensor:
        """The summed loss against class ids or a teacher's probabilities. Without targets, the logits."""
        with onednn_products(self.model):
            states, mask = (inputs, mask) if self.takes_states else self.model.encoder(inputs, mask)

        def logits(states: Tensor) -> Tensor:
            own = self.model.classify(states, mask)
            return own if offsets is None else own + offsets

        if targets is None:
            return logits(states)

        def loss(states: Tensor) -> Tensor:
            return F.cross_entropy(logits(states), targets, self.class_weights, reduction="sum")

        if self.token_dropout:
            states = states * (torch.rand(*mask.shape, 1, device=states.device) >= self.token_dropout)
        if nudge := self.nudge * float(np.interp(share_done, NUDGE_RAMP, (0, 1))):
            # The fast gradient method: the move of a review's vectors, of length one, that most raises its loss.
            probe = states.detach().requires_grad_()
            (gradient,) = torch.autograd.grad(loss(probe), probe)
            states = states.add(F.normalize(gradient.flatten(1), eps=1e-20).view_as(gradient), alpha=nudge)
        return loss(states)
