"""Those who follow a run: Accelerate's trackers, and the caller's `on_epoch`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from accelerate import Accelerator
from accelerate.tracking import get_available_trackers

from hf_sentiment.errors import UserError
from hf_sentiment.training.settings import Settings


@dataclass(frozen=True)
class Monitor:
    """`stage` is "Training", or names a fold."""

    accelerator: Accelerator
    on_epoch: Callable[[dict[str, Any]], object] | None

    def step(self, stage: str, step: int, loss: float) -> None:
        self.accelerator.log({f"{stage}/step_loss": loss}, step)

    def epoch(self, stage: str, step: int, figures: Mapping[str, Any]) -> None:
        self.accelerator.log({f"{stage}/{name}": value for name, value in figures.items()}, step)
        if self.on_epoch and self.accelerator.is_main_process:
            self.on_epoch({**figures, "stage": stage})


def chosen_trackers(report_to: str | None) -> list[str]:
    """Accelerate would pass over one that is not installed."""
    names = [name.strip() for name in report_to.split(",")] if report_to and report_to != "none" else []
    installed = [str(tracker) for tracker in get_available_trackers()] if names else []
    for name in names:
        if name not in installed:
            raise UserError(
                f"--report-to {name} names no tracker that is installed and that Accelerate knows, such as "
                f"tensorboard or wandb. Installed: {', '.join(installed) or 'none'}."
            )
    return names


@contextmanager
def tracking(accelerator: Accelerator, name: str, settings: Settings) -> Iterator[None]:
    chosen = {key: value for key, value in settings.published().items() if isinstance(value, str | int | float)}
    accelerator.init_trackers(name, chosen)
    try:
        yield
    finally:
        for tracker in accelerator.trackers:  # `end_training` would also end the group of processes
            tracker.finish()
