"""The one training loop, for every architecture, device and number of processes."""

import logging
import math
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment._utils.progress import Progress
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.calibration import calibrated_loss, cross_entropy
from hf_sentiment.evaluation.scores import confusion_matrix, macro_f1
from hf_sentiment.inference.torch_backend import token_budget
from hf_sentiment.text.tokens import batches_within
from hf_sentiment.training.batching import endless_batches, epoch_batches
from hf_sentiment.training.inputs import CachedStates, TokenInputs
from hf_sentiment.training.objective import Objective
from hf_sentiment.training.settings import Settings

logger = logging.getLogger(__name__)

WARM_UP_SHARE = 0.1
MAX_GRADIENT_NORM = 1.0

# Self-training: the model learns to give a noised, unlabelled review the answer that it gives the clean one.
UNLABELLED_BATCH = 64
GUESS_RAMP = (0.1, 0.35)  # the share of training over which its guesses come to count as much as the labels
GUESS_SHARPNESS = 2.0


@dataclass
class State:
    """With the weights and the optimiser, all that a resumed run needs: every random draw follows from the step."""

    step: int = 0
    epoch_loss: float = 0.0
    epoch_seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    best_logits: torch.Tensor | None = None


class Loop:
    """`inputs` holds a row for each target, then any unlabelled rows, and then the validation split."""

    def __init__(
        self,
        accelerator: Accelerator,
        objective: Objective,
        inputs: TokenInputs | CachedStates,
        targets: np.ndarray,
        validation_labels: np.ndarray,
        settings: Settings,
    ) -> None:
        assert settings.epochs and settings.batch_size, "the recipe fills these in"
        self.accelerator, self.inputs, self.settings = accelerator, inputs, settings
        self.targets, self.validation_labels = torch.from_numpy(targets), validation_labels
        self.first_validation = len(inputs.lengths) - len(validation_labels)
        self.unlabelled = np.arange(len(targets), self.first_validation)
        self.plain = settings.recipe == "plain"
        self.budget = token_budget(objective.model)
        # Every process needs at least one row of every batch.
        self.steps_per_epoch = min(
            math.ceil(len(targets) / settings.batch_size), len(targets) // accelerator.num_processes
        )
        self.total_steps = settings.epochs * self.steps_per_epoch
        self.state = State()

        self.weights = {name: weight for name, weight in objective.named_parameters() if weight.requires_grad}
        groups: dict[tuple[Any, Any], list[torch.Tensor]] = {}
        for name, weight in self.weights.items():
            rate = settings.encoder_learning_rate if ".transformer." in name else settings.learning_rate
            groups.setdefault((rate, settings.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
        optimiser = torch.optim.AdamW(
            [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
            fused=True,
        )
        self.objective, self.optimiser = accelerator.prepare(objective, optimiser)

    def run(self, checkpoint: Path, checkpoint_seconds: float) -> State:
        """Train from the checkpoint, if there is one, and leave the model with its best epoch's weights."""
        if checkpoint.exists():
            self._restore(checkpoint)
        state, saved_at = self.state, time.monotonic()
        pool = endless_batches(self.inputs.lengths[self.unlabelled], UNLABELLED_BATCH, self.settings.seed)
        pool = islice(pool, state.step, None)
        with Progress("Training", self.total_steps, state.step, self.accelerator.is_main_process) as progress:
            while state.step < self.total_steps and self._stale_epochs() < self.settings.patience:
                epoch, done = divmod(state.step, self.steps_per_epoch)
                lengths = self.inputs.lengths[: len(self.targets)]
                self.objective.train()
                for rows in epoch_batches(lengths, self.steps_per_epoch, self.settings.seed, epoch)[done:]:
                    self._step(rows, self.unlabelled[next(pool)])
                    progress.advance(1)
                    epoch_over = state.step % self.steps_per_epoch == 0
                    if epoch_over:
                        self._validate()
                    if epoch_over or time.monotonic() - saved_at > checkpoint_seconds:
                        self._save(checkpoint)
                        saved_at = time.monotonic()
        self._set_weights(state.best_weights)
        return state

    def _stale_epochs(self) -> float:
        """Since the best one. They do not count until self-training is at full strength."""
        ramp = GUESS_RAMP[1] * self.total_steps / self.steps_per_epoch if len(self.unlabelled) else 0
        return len(self.state.history) - max(self.state.best_epoch, ramp)

    def _step(self, rows: np.ndarray, unlabelled: np.ndarray) -> None:
        accelerator, state, started = self.accelerator, self.state, time.perf_counter()
        rank, processes = accelerator.process_index, accelerator.num_processes
        torch.manual_seed(hash((self.settings.seed, state.step, rank)))
        share = (state.step + 0.5) / self.total_steps
        if trust := float(np.interp(share, GUESS_RAMP, (0, min(1, len(self.unlabelled) / len(self.targets))))):
            for part in self._own_parts(unlabelled):
                batch = self.inputs.batch(part)
                with accelerator.no_sync(self.objective):
                    loss = self.objective(*batch, self._guess(*batch), share)
                    accelerator.backward(loss * (trust * processes / len(unlabelled)))
        parts, total = self._own_parts(rows), torch.zeros((), device=accelerator.device)
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self.objective):
                loss = self.objective(*self.inputs.batch(part), self.targets[part].to(accelerator.device), share)
                accelerator.backward(loss * (processes / len(rows)))
            total += loss.detach()
        state.epoch_loss += self._finite(accelerator.reduce(total, "sum")).item()

        if not self.plain:
            accelerator.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM)
        schedule = 1.0 if self.plain else min(share / WARM_UP_SHARE, (1 - share) / (1 - WARM_UP_SHARE))
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * schedule
        self.optimiser.step()
        self.optimiser.zero_grad()
        state.step += 1
        state.epoch_seconds += time.perf_counter() - started

    def _own_parts(self, rows: np.ndarray) -> list[np.ndarray]:
        """This process's rows. Long ones go a few at a time, which bounds memory and leaves the gradient the same."""
        own = rows[self.accelerator.process_index :: self.accelerator.num_processes]
        return [own[part] for part in batches_within(self.inputs.lengths[own], self.budget)]

    @torch.no_grad()
    def _guess(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        logits = self.objective.eval()(inputs, mask)
        self.objective.train()
        return (logits.float() * GUESS_SHARPNESS).softmax(1)

    @torch.no_grad()
    def _validation_logits(self) -> torch.Tensor:
        """Each process fills in its own rows, so that the sum holds every row once."""
        accelerator, first = self.accelerator, self.first_validation
        classes = accelerator.unwrap_model(self.objective).model.config.num_labels
        logits = torch.zeros(len(self.validation_labels), classes, device=accelerator.device)
        self.objective.eval()
        batches = batches_within(self.inputs.lengths[first:], self.budget)
        for rows in batches[accelerator.process_index :: accelerator.num_processes]:
            logits[rows] = self.objective(*self.inputs.batch(rows + first)).float()
        return self._finite(accelerator.reduce(logits, "sum")).cpu()

    def _validate(self) -> None:
        state, labels = self.state, self.validation_labels
        logits = self._validation_logits()
        # Judged after calibration, an epoch is not held back for a confidence that calibration will remove.
        loss = cross_entropy if self.plain else calibrated_loss
        confusion = confusion_matrix(labels, logits.numpy().argmax(1), logits.shape[1])
        row = {
            "epoch": len(state.history) + 1,
            "train_loss": state.epoch_loss / len(self.targets),
            "validation_loss": loss(logits.numpy(), labels),
            "validation_accuracy": float(confusion.trace() / confusion.sum()),
            "validation_macro_f1": macro_f1(confusion),
            "seconds": state.epoch_seconds,
        }
        if all(row["validation_loss"] < earlier["validation_loss"] for earlier in state.history):
            state.best_epoch, state.best_logits = len(state.history) + 1, logits
            state.best_weights = {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}
        state.history.append(row)
        state.epoch_loss = state.epoch_seconds = 0.0
        if self.accelerator.is_main_process:
            logger.info(
                "Epoch {epoch}/{0}: loss {train_loss:.3f}, validation loss {validation_loss:.3f}, "
                "accuracy {validation_accuracy:.1%}, {seconds:.0f} s".format(self.settings.epochs, **row)
            )

    def _finite(self, values: torch.Tensor) -> torch.Tensor:
        if not values.isfinite().all():
            raise UserError(
                f"The loss diverged at step {self.state.step + 1}, and no model was saved. Start again with a lower "
                "--learning-rate or --encoder-learning-rate, or with --precision no."
            )
        return values

    def _set_weights(self, weights: dict[str, torch.Tensor]) -> None:
        for name, weight in self.weights.items():
            weight.data.copy_(weights[name])

    def _save(self, checkpoint: Path) -> None:
        if not self.accelerator.is_main_process:
            return
        scaler = self.accelerator.scaler
        content = {
            "state": vars(self.state),
            "weights": {name: weight.detach() for name, weight in self.weights.items()},
            "optimiser": self.optimiser.state_dict(),
            "scaler": scaler and scaler.state_dict(),
        }
        with atomic_file(checkpoint) as file:
            torch.save(content, file)

    def _restore(self, checkpoint: Path) -> None:
        content = torch.load(checkpoint, map_location="cpu", weights_only=True)
        self.state = State(**content["state"])
        self._set_weights(content["weights"])
        self.optimiser.load_state_dict(content["optimiser"])
        if content["scaler"] and self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(content["scaler"])
        logger.info("Resuming at step %d of %d", self.state.step + 1, self.total_steps)
