"""From gradients to new weights: AdamW for the layers, and a step of their own for the active rows of the table."""

from typing import Any

import torch
from accelerate import Accelerator

from hf_sentiment.training.active_rows import ActiveRows
from hf_sentiment.training.objective import Objective
from hf_sentiment.training.processes import summed
from hf_sentiment.training.settings import Settings

WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0


class Optimiser:
    def __init__(
        self, accelerator: Accelerator, objective: Objective, settings: Settings, rows: ActiveRows | None
    ) -> None:
        self.accelerator, self.rows, self.plain = accelerator, rows, settings.recipe == "plain"
        named = {name: weight for name, weight in objective.named_parameters() if weight.requires_grad}
        groups: dict[tuple[float | None, float | None], list[torch.Tensor]] = {}
        for name, weight in named.items():
            rate = settings.encoder_learning_rate if ".transformer." in name else settings.learning_rate
            groups.setdefault((rate, settings.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
        adam = torch.optim.AdamW(
            [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
            fused=True,
        )
        self.adam, self.parameters = accelerator.prepare(adam), list(named.values())
        self.weights: dict[str, torch.Tensor] = {**named, **({"rows": rows.table} if rows else {})}
        self.row_moments = {"squares": rows.squares, "last_steps": rows.last_steps} if rows else {}
        is_transformer = objective.model.config.encoder_config is not None
        self.table_rate = settings.encoder_learning_rate if is_transformer else settings.learning_rate or 0

    def update(self, step: int, share_done: float) -> None:
        """`step` counts from 1."""
        accelerator = self.accelerator
        rate_share = 1.0 if self.plain else min(share_done / WARM_UP_SHARE, (1 - share_done) / (1 - WARM_UP_SHARE))
        if self.rows and self.rows.active.grad is not None:
            gradient = summed(accelerator, self.rows.active.grad)
            if accelerator.scaler:
                gradient = (gradient / accelerator.scaler.get_scale()).nan_to_num(0, 0, 0)
            self.rows.update(gradient, self.table_rate * rate_share, step)
        if not self.plain:
            accelerator.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM)
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * rate_share
        self.adam.step()
        for weight in self.parameters:
            weight.grad = None

    def copy_weights(self) -> dict[str, torch.Tensor]:
        return {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}

    def load_weights(self, values: dict[str, torch.Tensor]) -> None:
        _assign(self.weights, values)

    def state_dict(self) -> dict[str, Any]:
        """With the weights that it trains."""
        scaler = self.accelerator.scaler
        return {
            "weights": {name: weight.detach() for name, weight in (self.weights | self.row_moments).items()},
            "optimiser": self.adam.state_dict(),
            "scaler": scaler and scaler.state_dict(),
        }

    def load_state_dict(self, content: dict[str, Any]) -> None:
        _assign(self.weights | self.row_moments, content["weights"])
        self.adam.load_state_dict(content["optimiser"])
        if content["scaler"] and self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(content["scaler"])


def _assign(tensors: dict[str, torch.Tensor], values: dict[str, torch.Tensor]) -> None:
    for name, tensor in tensors.items():
        tensor.data.copy_(values[name])
