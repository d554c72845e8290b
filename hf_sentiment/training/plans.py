"""Three ways to use the labelled rows: hold some out, cross-validate, or take them as corrections."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.evaluation.calibration import EVIDENCE, calibrated_loss
from hf_sentiment.inference.torch_backend import own_logits, own_shortcut_logits
from hf_sentiment.saved.record import Epoch
from hf_sentiment.training.checkpoints import State
from hf_sentiment.training.corrections import with_rehearsal
from hf_sentiment.training.dataset import Rows
from hf_sentiment.training.frozen import CachedStates
from hf_sentiment.training.initialization import Model, relabelled
from hf_sentiment.training.inputs import Examples
from hf_sentiment.training.job import Job
from hf_sentiment.training.monitoring import Monitor
from hf_sentiment.training.objective import Objective
from hf_sentiment.training.processes import on_main_process
from hf_sentiment.training.trainer import Schedule, Trainer

logger = logging.getLogger(__name__)

# Of the way from the starting point's weights to the trained ones. Half way often beats both ends.
DISTANCES = (0.0, 0.5, 1.0)


@dataclass(frozen=True)
class Fitted:
    """The logits are for the held-out rows of each fold in turn."""

    model: Model
    history: list[Epoch]
    best_epoch: int
    logits: np.ndarray
    starting_logits: np.ndarray | None = None


@dataclass(frozen=True)
class Plans:
    job: Job
    accelerator: Accelerator
    work: Path
    checkpoint_seconds: float
    watch: Stopwatch
    monitor: Monitor

    def holdout(self) -> Fitted:
        """Validation picks the epoch."""
        ((train, validation),) = self.job.dataset.folds
        model = self._start(train)
        starting = own_logits(model, validation.tokens) if self.job.starts_trained else None
        state = self._fit(model, train, validation, "Training", picks_epoch=True)
        assert state.best_logits is not None
        return Fitted(model, state.history, state.best_epoch, state.best_logits.numpy(), starting)

    def folds(self) -> Fitted:
        """Every row is held out once, to see how far training should go. Then the model learns from them all."""
        dataset, histories = self.job.dataset, []
        logits: dict[float, list[np.ndarray]] = {distance: [] for distance in DISTANCES}
        for number, (train, held_out) in enumerate(dataset.folds, 1):
            start = _weights(model := self._start(train))
            histories.append(self._fit(model, train, held_out, f"Fold {number} of {len(dataset.folds)}").history)
            end = _weights(model)
            for distance in DISTANCES:
                logits[distance].append(own_logits(_move(model, start, end, distance), held_out.tokens))
        joined = {distance: np.concatenate(parts) for distance, parts in logits.items()}
        answers = np.concatenate([held_out.class_ids for _, held_out in dataset.folds])
        distance = min(
            DISTANCES, key=lambda each: calibrated_loss(joined[each], answers) + each * EVIDENCE / len(answers)
        )

        start = _weights(model := self._start(dataset.train))
        if distance:
            self._fit(model, dataset.train, None, "Training on every row")
            _move(model, start, _weights(model), distance)
        history: Any = [
            {key: float(np.mean([row[key] for row in rows])) for key in rows[0]} | {"epoch": rows[0]["epoch"]}
            for rows in zip(*histories, strict=True)
        ]
        return Fitted(model, history, len(history) if distance else 0, joined[distance], joined[0.0])

    def corrections(self) -> Fitted:
        """The model learns the rows, and rehearses its own answers on other texts so as to keep them."""
        model, rows = self.job.model.to(self.accelerator.device).eval(), self.job.dataset.train
        starting = own_logits(model, rows.tokens)
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0  # under its noise, the model could not give its own answers without changing
        state = self._fit(model, with_rehearsal(model, rows, self.job.tokenizer), rows, "Learning the corrections")
        return Fitted(model, state.history, state.best_epoch, own_logits(model, rows.tokens), starting)

    def _start(self, train: Rows) -> Model:
        job = self.job
        model = job.model.to(self.accelerator.device).eval()
        if not job.starts_trained:
            return model
        return relabelled(model, job.relation(model, train), job.dataset.labels)

    def _fit(self, model: Model, train: Rows, validation: Rows | None, title: str, picks_epoch: bool = False) -> State:
        job, settings = self.job, self.job.settings
        checkpoint = self.work / f"keep-{title.lower().replace(' ', '-')}.pt"
        schedule = Schedule(title, checkpoint, self.checkpoint_seconds, self.monitor, picks_epoch, job.starts_trained)
        splits = train, validation, job.dataset.unlabelled if settings.self_training else None
        try:
            examples = [self._examples(model, rows) if rows else None for rows in splits]
            objective = Objective(model, settings, job.dataset.class_counts)
            with self.watch("epochs"):
                return Trainer(self.accelerator, objective, settings, schedule, *examples).fit()  # type: ignore[arg-type]
        finally:
            for states in self.work.glob("*.states") if self.accelerator.is_main_process else ():
                states.unlink()

    def _examples(self, model: Model, rows: Rows) -> Examples:
        offsets = own_shortcut_logits(model, rows.tokens) if model.shortcut is not None else None
        if not self.job.settings.freeze_encoder:
            return Examples(rows.tokens, rows.targets, offsets, model.device)
        cached = CachedStates(rows.tokens, rows.targets, model, self.job.cache, self.job.settings.precision)
        with self.watch("encoding"):
            on_main_process(self.accelerator, cached.write)
        return cached


def _weights(model: Model) -> dict[str, torch.Tensor]:
    return {name: weight.detach().clone() for name, weight in model.named_parameters() if "shortcut" not in name}


def _move(model: Model, start: dict[str, torch.Tensor], end: dict[str, torch.Tensor], distance: float) -> Model:
    for name in start:
        torch.lerp(start[name], end[name], distance, out=model.get_parameter(name).data)
    return model
