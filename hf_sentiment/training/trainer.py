"""The one training loop, for every architecture, device and number of processes."""

import logging
import math
import time
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch.nn.parallel import DistributedDataParallel

from hf_sentiment._utils.progress import Progress
from hf_sentiment.errors import UserError
from hf_sentiment.evaluation.calibration import calibrated_loss, cross_entropy
from hf_sentiment.evaluation.scores import confusion_matrix, macro_f1
from hf_sentiment.inference.torch_backend import token_budget
from hf_sentiment.text.tokens import batches_within
from hf_sentiment.training.active_rows import ActiveRows, active_rows
from hf_sentiment.training.batching import endless_batches, epoch_batches
from hf_sentiment.training.checkpoints import State, restore_checkpoint, save_checkpoint
from hf_sentiment.training.forecast import Forecast
from hf_sentiment.training.inputs import Examples
from hf_sentiment.training.monitoring import Monitor
from hf_sentiment.training.objective import Objective
from hf_sentiment.training.optimiser import Optimiser
from hf_sentiment.training.processes import summed
from hf_sentiment.training.settings import Settings

logger = logging.getLogger(__name__)

# Self-training: the model learns to give a noised, unlabelled review the answer that it gives the clean one.
UNLABELLED_BATCH = 64
GUESS_RAMP = (0.1, 0.35)  # the share of training over which its guesses come to count as much as the labels
GUESS_SHARPNESS = 2.0

_PADDING = np.array([0])  # batches are padded with this id, whatever it stands for


@dataclass(frozen=True)
class Schedule:
    """How one fit goes about it."""

    title: str
    checkpoint: Path
    checkpoint_seconds: float
    monitor: Monitor
    picks_epoch: bool = True  # by validation loss, stopping early; or else it keeps the last
    starts_trained: bool = False  # so that the untouched model is a candidate


class Trainer:
    def __init__(
        self,
        accelerator: Accelerator,
        objective: Objective,
        settings: Settings,
        schedule: Schedule,
        train: Examples,
        validation: Examples | None,
        unlabelled: Examples | None,
    ) -> None:
        assert settings.epochs and settings.batch_size, "the recipe fills these in"
        self.accelerator, self.objective, self.settings, self.schedule = accelerator, objective, settings, schedule
        self.train, self.validation, self.unlabelled = train, validation, unlabelled
        self.model, self.plain, self.budget = objective.model, settings.recipe == "plain", token_budget(objective.model)
        # Every process needs at least one row of every batch.
        self.steps_per_epoch = min(math.ceil(len(train) / settings.batch_size), len(train) // accelerator.num_processes)
        self.total_steps = settings.epochs * self.steps_per_epoch
        self.state = State()
        self.rows: ActiveRows | None = None

    def fit(self) -> State:
        """Train from the checkpoint, if there is one, and leave the model with the chosen epoch's weights."""
        is_transformer = self.model.config.encoder_config is not None
        with ExitStack() as stack:
            if self.model.get_input_embeddings().weight.requires_grad and (is_transformer or not self.plain):
                parts = filter(None, (self.train, self.validation, self.unlabelled))
                ids = [_PADDING, *(part.tokens.ids for part in parts)]
                self.rows = stack.enter_context(active_rows(self.model, ids))
            self.optimiser = Optimiser(self.accelerator, self.objective, self.settings, self.rows)
            self.objective = self.accelerator.prepare(self.objective)
            if isinstance(self.objective, DistributedDataParallel):
                # No buffer changes, and the processes make unequal numbers of passes, so a broadcast would hang.
                self.objective.broadcast_buffers = False
            if self.schedule.checkpoint.exists():
                self._restore()
            elif self.schedule.starts_trained and self.schedule.picks_epoch:
                self._validate(epoch=0)
            self._run_epochs()
            if self.state.best_weights:
                self.optimiser.load_weights(self.state.best_weights)
        self.model.eval().zero_grad()
        return self.state

    def _run_epochs(self) -> None:
        state, seed, saved_at = self.state, self.settings.seed, time.monotonic()
        if self.unlabelled:
            self.pool = islice(endless_batches(self.unlabelled.lengths, UNLABELLED_BATCH, seed), state.step, None)
        forecast = self._forecast()
        with Progress(self.schedule.title, self.total_steps, state.step, self.accelerator.is_main_process) as progress:
            while state.step < self.total_steps and not self._is_stale():
                epoch, done = divmod(state.step, self.steps_per_epoch)
                self.objective.train()
                for rows in epoch_batches(self.train.lengths, self.steps_per_epoch, seed, epoch)[done:]:
                    self._step(rows)
                    progress.advance(1)
                    forecast.advance(int(self.train.lengths[rows].sum()))
                    if epoch_over := state.step % self.steps_per_epoch == 0:
                        self._end_epoch(epoch + 1)
                    overdue = time.monotonic() - saved_at > self.schedule.checkpoint_seconds
                    if overdue or (epoch_over and self.schedule.picks_epoch) or state.step == self.total_steps:
                        self._save()
                        saved_at = time.monotonic()

    def _forecast(self) -> Forecast:
        # A token that is only scored costs a third of one that is learned from.
        tokens = self.train.lengths.sum() + (self.validation.lengths.sum() / 3 if self.validation else 0)
        epochs = (self.total_steps - self.state.step) / self.steps_per_epoch
        encodes = not self.settings.freeze_encoder
        return Forecast(self.schedule.title, tokens * epochs, self.model.config, encodes=encodes, learns=True)

    def _is_stale(self) -> bool:
        """Epochs since the best one do not count until self-training is at full strength."""
        ramp = GUESS_RAMP[1] * self.total_steps / self.steps_per_epoch if self.unlabelled else 0
        stale_epochs = len(self.state.history) - max(self.state.best_epoch, ramp)
        return self.schedule.picks_epoch and stale_epochs >= self.settings.patience

    def _step(self, rows: np.ndarray) -> None:
        accelerator, state, started = self.accelerator, self.state, time.perf_counter()
        self._seed(hash((self.settings.seed, state.step, accelerator.process_index)))
        share, processes = (state.step + 0.5) / self.total_steps, accelerator.num_processes
        guessed = next(self.pool) if self.unlabelled else rows[:0]
        if self.rows:
            pool_ids = [self.unlabelled.tokens.take(guessed).ids] if self.unlabelled else []
            self.rows.activate(np.concatenate([_PADDING, self.train.tokens.take(rows).ids, *pool_ids]))

        if self.unlabelled and share > GUESS_RAMP[0]:
            trust = float(np.interp(share, GUESS_RAMP, (0, min(1, len(self.unlabelled) / len(self.train)))))
            for part in self._own_parts(self.unlabelled, guessed):
                batch = self.unlabelled.batch(part)
                with accelerator.no_sync(self.objective):
                    loss = self.objective(*batch, self._guess(batch), share)
                    accelerator.backward(loss * (trust * processes / len(guessed)))
        parts, total = self._own_parts(self.train, rows), torch.zeros((), device=accelerator.device)
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self.objective):
                loss = self.objective(*self.train.batch(part), self.train.targets_of(part), share)
                accelerator.backward(loss * (processes / len(rows)))
            total += loss.detach()
        state.epoch_loss += (step_loss := self._finite(summed(accelerator, total)).item())

        state.step += 1
        self.schedule.monitor.step(self.schedule.title, state.step, step_loss / len(rows))
        self.optimiser.update(state.step, share)
        state.epoch_seconds += time.perf_counter() - started

    def _seed(self, seed: int) -> None:
        # `manual_seed` looks for every kind of accelerator, which takes a tenth of a small model's step.
        (torch.default_generator if self.accelerator.device.type == "cpu" else torch).manual_seed(seed)

    def _own_parts(self, examples: Examples, rows: np.ndarray) -> list[np.ndarray]:
        """This process's rows. Long ones go a few at a time, which bounds memory and leaves the gradient the same."""
        own = rows[self.accelerator.process_index :: self.accelerator.num_processes]
        return [own[part] for part in batches_within(examples.lengths[own], self.budget)]

    @torch.no_grad()
    def _guess(self, batch: tuple[torch.Tensor | None, ...]) -> torch.Tensor:
        logits = self.objective.eval()(*batch)
        self.objective.train()
        return (logits.float() * GUESS_SHARPNESS).softmax(1)

    @torch.no_grad()
    def _validate(self, epoch: int) -> dict[str, float]:
        """Each process fills in its own rows, so that the sum holds every row once."""
        accelerator, state, examples = self.accelerator, self.state, self.validation
        assert examples is not None
        logits = torch.zeros(len(examples), self.model.config.num_labels, device=accelerator.device)
        self.objective.eval()
        batches = batches_within(examples.lengths, self.budget)
        for rows in batches[accelerator.process_index :: accelerator.num_processes]:
            logits[rows] = self.objective(*examples.batch(rows)).float()
        logits, answers = self._finite(summed(accelerator, logits)).cpu(), examples.class_ids
        # Judged after calibration, an epoch is not held back for a confidence that calibration will remove.
        loss = (cross_entropy if self.plain else calibrated_loss)(logits.numpy(), answers)
        if not self.schedule.picks_epoch:
            state.best_epoch, state.best_logits = epoch, logits
        elif loss < state.best_loss:
            state.best_epoch, state.best_logits, state.best_loss = epoch, logits, loss
            state.best_weights = self.optimiser.copy_weights()
        confusion = confusion_matrix(answers, logits.numpy().argmax(1), logits.shape[1])
        accuracy = float(confusion.trace() / confusion.sum())
        return {"validation_loss": loss, "validation_accuracy": accuracy, "validation_macro_f1": macro_f1(confusion)}

    def _end_epoch(self, epoch: int) -> None:
        state = self.state
        row = {"epoch": epoch, "train_loss": state.epoch_loss / len(self.train), "seconds": state.epoch_seconds}
        state.epoch_loss = state.epoch_seconds = 0.0
        if self.validation is None:
            return
        state.history.append(row := row | self._validate(epoch))  # type: ignore[arg-type]
        self.schedule.monitor.epoch(self.schedule.title, state.step, row)
        if self.accelerator.is_main_process and self.schedule.picks_epoch:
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

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            save_checkpoint(self.schedule.checkpoint, self.state, self.optimiser)

    def _restore(self) -> None:
        self.state = restore_checkpoint(self.schedule.checkpoint, self.optimiser)
        if self.state.step < self.total_steps and not self._is_stale():
            logger.info("Resuming at step %d of %d", self.state.step + 1, self.total_steps)
