"""Work that one process does for them all, and sums over them."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list

from hf_sentiment.errors import UserError

Result = TypeVar("Result")


def on_main_process(processes: Any, job: Callable[[], Result]) -> Result:
    """Run a job once, and give every process its result, or stop them all with its refusal."""
    outcome: list[Any] = [None]
    if processes.is_main_process:
        try:
            outcome = [job()]
        except UserError as error:
            outcome = [error]
    broadcast_object_list(outcome)
    if isinstance(outcome[0], UserError):
        raise outcome[0]
    return outcome[0]


def summed(accelerator: Accelerator, values: torch.Tensor) -> torch.Tensor:
    return accelerator.reduce(values, "sum") if accelerator.num_processes > 1 else values
