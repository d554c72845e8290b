"""How far a fit has come, and the file from which it can go on."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import torch

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment.saved.record import Epoch
from hf_sentiment.training.optimiser import Optimiser


@dataclass
class State:
    """With the weights and the optimiser, all that a resumed run needs: every random draw follows from the step."""

    step: int = 0
    epoch_loss: float = 0.0
    epoch_seconds: float = 0.0
    history: list[Epoch] = field(default_factory=list)
    best_epoch: int = 0  # 0 is the model as it started
    best_loss: float = math.inf
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    best_logits: torch.Tensor | None = None


def save_checkpoint(path: Path, state: State, optimiser: Optimiser) -> None:
    with atomic_file(path) as file:
        torch.save({"state": vars(state), **optimiser.state_dict()}, file)


def restore_checkpoint(path: Path, optimiser: Optimiser) -> State:
    content = torch.load(path, map_location="cpu", weights_only=True)
    optimiser.load_state_dict(content)
    return State(**content["state"])
