"""A training run from start to end."""

import errno
import itertools
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.state import AcceleratorState
from accelerate.utils import broadcast_object_list

from hf_sentiment.classifier import Classifier, load
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError, first_line
from hf_sentiment.folders import claim, publish, work_folder
from hf_sentiment.hub.card import write_card
from hf_sentiment.inference.torch_backend import best_device, token_budget
from hf_sentiment.layout import IDENTITY
from hf_sentiment.options import distribute
from hf_sentiment.pretrained import quiet_transformers
from hf_sentiment.progress import Stopwatch
from hf_sentiment.training.finishing import finish
from hf_sentiment.training.inputs import CachedStates, TokenInputs
from hf_sentiment.training.loop import Loop, State
from hf_sentiment.training.material import Material
from hf_sentiment.training.objective import Objective
from hf_sentiment.training.preparing import AlreadyFinished, Prepared, prepare
from hf_sentiment.training.recipe import DEFAULT_MODEL
from hf_sentiment.training.settings import Destination, Settings, Sizes

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_LONGEST_WAIT = timedelta(hours=24)  # the other processes wait while the first one prepares the data


def train(data: Any, **options: Any) -> Classifier:
    """Train on a file, a folder, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame, and save the model.

    The keywords are the options of `hf-sentiment train`, with `from_model` for `--from`.
    """
    reading, settings, sizes, to = distribute(options, ReadOptions, Settings, Sizes, Destination)
    on_cpu = to.device == "cpu" or best_device().type == "cpu"
    AcceleratorState._reset_state(reset_partial_state=True)  # or an earlier run's device and precision would stick
    processes = PartialState(cpu=on_cpu, timeout=_LONGEST_WAIT)
    watch = Stopwatch()
    material: Material

    def begin() -> tuple[Path, Settings | None]:
        nonlocal material
        output = Path(to.output or _unused_name(settings.model or DEFAULT_MODEL)).expanduser().resolve()
        stack.enter_context(claim(output, to.overwrite or to.resume))
        try:
            completed, material = prepare(data, reading, settings, sizes, to, output, watch)
        except AlreadyFinished:
            logger.info("%s already holds the finished model of this run", output)
            return output, None
        return output, completed

    def end(completed: Settings) -> None:
        finished = work / "finished"
        write_card(finished, finish(finished, prepared, material, state, completed, watch), completed.license)
        shutil.copy(work / IDENTITY, finished)
        publish(finished, output)
        logger.info("Saved the model in %s", output)

    with _remedies(), quiet_transformers(), ExitStack() as stack:
        output, completed = _on_main_process(processes, begin)
        if completed:
            work = work_folder(output)
            prepared = Prepared.read(work)
            ddp = DistributedDataParallelKwargs(broadcast_buffers=False)
            accelerator = Accelerator(cpu=on_cpu, mixed_precision=completed.precision, kwargs_handlers=[ddp])
            state = _fit(accelerator, prepared, completed, to, work, watch)
            _on_main_process(processes, partial(end, completed))
    return load(output, device=str(processes.device))


def _fit(
    accelerator: Accelerator, prepared: Prepared, settings: Settings, to: Destination, work: Path, watch: Stopwatch
) -> State:
    model = prepared.model.to(accelerator.device)
    inputs: TokenInputs | CachedStates = TokenInputs(prepared.tokens, accelerator.device)
    if settings.batch_size and settings.batch_size < accelerator.num_processes:
        raise UserError(f"--batch-size must be at least the number of processes, {accelerator.num_processes}.")
    states = work / "encoder-states"
    try:
        if settings.freeze_encoder:
            inputs = cache = CachedStates(prepared.tokens, model, states)
            with watch("encoding"), accelerator.autocast():
                _on_main_process(accelerator, lambda: cache.write(token_budget(model)))
        objective = Objective(model, settings, prepared.class_counts)
        loop = Loop(accelerator, objective, inputs, prepared.targets, prepared.validation_labels, settings)
        with watch("epochs"):
            return loop.run(work / "keep-checkpoint.pt", to.checkpoint_minutes * 60)
    finally:
        if accelerator.is_main_process:
            states.unlink(missing_ok=True)


def _on_main_process(processes: Any, job: Callable[[], Result]) -> Result:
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


def _unused_name(model: str) -> Path:
    names = (Path(f"{model}-model" + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def _remedies() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        logger.warning("Interrupted. The same command with --resume goes on from the last checkpoint.")
        raise
    except (torch.OutOfMemoryError, MemoryError) as error:
        raise UserError(
            "Memory ran out, and no model was saved. Lower --max-tokens or --batch-size, add --freeze-encoder, "
            "or leave the GPU with --device cpu."
        ) from error
    except Exception as error:
        # safetensors and torch.save report a full disk in exceptions of their own.
        causes = (error, error.__context__)
        if any(
            getattr(cause, "errno", 0) in (errno.ENOSPC, errno.EFBIG) or "os error" in str(cause) for cause in causes
        ):
            raise UserError(
                f"Cannot write the run's files: {first_line(error)}. Any earlier model is untouched. "
                "Make room on the disk, and run the same command with --resume."
            ) from error
        raise
