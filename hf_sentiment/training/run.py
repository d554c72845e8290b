"""A training run from start to end."""

import itertools
import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.state import AcceleratorState
from accelerate.utils import broadcast_object_list

from hf_sentiment._utils.fields import distribute
from hf_sentiment._utils.folders import claim, publish, work_folder
from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.classifier import Classifier, load
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError, first_line
from hf_sentiment.hub.card import write_card
from hf_sentiment.inference.pretrained import quiet_transformers
from hf_sentiment.inference.torch_backend import best_device, token_budget
from hf_sentiment.saved.layout import IDENTITY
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

_NO_MEMORY = re.compile("MemoryError|out of memory|can't allocate memory|not enough memory")
_NO_SPACE = re.compile("No space left|not enough space|quota exceeded|File too large")
_LONGEST_WAIT = timedelta(hours=24)  # the other processes wait while the first one prepares the data


def train(data: Any, **options: Any) -> Classifier:
    """Train on a file, a folder, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame, and save the model.

    The keywords are the options of `hf-sentiment train`, with `from_model` for `--from`.
    """
    reading, settings, sizes, to = distribute(options, ReadOptions, Settings, Sizes, Destination)
    on_cpu = to.device == "cpu" or best_device().type == "cpu"
    AcceleratorState._reset_state(reset_partial_state=True)  # or an earlier run's device and precision would stick
    processes = PartialState(cpu=on_cpu, timeout=_LONGEST_WAIT)
    with _remedies(), quiet_transformers(), ExitStack() as claims:
        run = _Run(to, claims)
        output, completed = _on_main_process(processes, partial(run.begin, data, reading, settings, sizes))
        if completed:
            prepared = Prepared.read(work_folder(output))
            ddp = DistributedDataParallelKwargs(broadcast_buffers=False)
            accelerator = Accelerator(cpu=on_cpu, mixed_precision=completed.precision, kwargs_handlers=[ddp])
            state = run.fit(accelerator, prepared, completed, work_folder(output))
            _on_main_process(processes, partial(run.end, prepared, state, completed, output))
    return load(output, device=str(processes.device))


@dataclass
class _Run:
    """The main process alone begins and ends a run. Every process fits."""

    to: Destination
    claims: ExitStack
    watch: Stopwatch = field(default_factory=Stopwatch)
    material: Material = field(init=False)

    def begin(self, data: Any, reading: ReadOptions, settings: Settings, sizes: Sizes) -> tuple[Path, Settings | None]:
        """The output folder, and the completed settings unless there is nothing left to do."""
        output = Path(self.to.output or _unused_name(settings)).expanduser().resolve()
        self.claims.enter_context(claim(output, self.to.overwrite or self.to.resume))
        try:
            completed, self.material = prepare(data, reading, settings, sizes, self.to, output, self.watch)
        except AlreadyFinished:
            logger.info("%s already holds the finished model of this run", output)
            return output, None
        return output, completed

    def fit(self, accelerator: Accelerator, prepared: Prepared, settings: Settings, work: Path) -> State:
        if settings.batch_size and settings.batch_size < accelerator.num_processes:
            raise UserError(f"--batch-size must be at least the number of processes, {accelerator.num_processes}.")
        model, states = prepared.model.to(accelerator.device), work / "encoder-states"
        inputs: TokenInputs | CachedStates = TokenInputs(prepared.tokens, accelerator.device)
        try:
            if settings.freeze_encoder:
                inputs = CachedStates(prepared.tokens, model, states)
                with self.watch("encoding"), accelerator.autocast():
                    _on_main_process(accelerator, partial(inputs.write, token_budget(model)))
            objective = Objective(model, settings, prepared.class_counts)
            loop = Loop(accelerator, objective, inputs, prepared.targets, prepared.validation_labels, settings)
            with self.watch("epochs"):
                return loop.run(work / "keep-checkpoint.pt", self.to.checkpoint_minutes * 60)
        finally:
            if accelerator.is_main_process:
                states.unlink(missing_ok=True)

    def end(self, prepared: Prepared, state: State, settings: Settings, output: Path) -> None:
        finished = work_folder(output) / "finished"
        write_card(finished, finish(finished, prepared, self.material, state, settings, self.watch), settings.license)
        shutil.copy(work_folder(output) / IDENTITY, finished)
        publish(finished, output)
        logger.info("Saved the model in %s", output)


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


def _unused_name(settings: Settings) -> Path:
    model = settings.model or ("continued" if settings.from_model else DEFAULT_MODEL)
    names = (Path(f"{model}-model" + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def _remedies() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        logger.warning("Interrupted. The same command with --resume goes on from the last checkpoint.")
        raise
    except UserError:
        raise
    except Exception as error:
        # torch and safetensors report both faults in exceptions of several kinds, which only their words tell apart.
        account = f"{error!r} {error.__context__!r}"
        if _NO_MEMORY.search(account):
            raise UserError(
                "Memory ran out, and no model was saved. Lower --max-tokens or --batch-size, add --freeze-encoder, "
                "or leave the GPU with --device cpu."
            ) from error
        if _NO_SPACE.search(account):
            raise UserError(
                f"Cannot write the run's files: {first_line(error)}. Any earlier model is untouched. "
                "Make room on the disk, and run the same command with --resume."
            ) from error
        raise
