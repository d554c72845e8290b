"""A training run from start to end."""

import itertools
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState

from hf_sentiment._utils.fields import distribute, takes_options
from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.classifier import Classifier, load
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError, first_line, is_out_of_memory
from hf_sentiment.inference.pretrained import quiet_transformers
from hf_sentiment.inference.torch_backend import choose_device
from hf_sentiment.saved.layout import IDENTITY
from hf_sentiment.saved.output import claim, publish, work_folder
from hf_sentiment.training.job import Job, prepare
from hf_sentiment.training.monitoring import Monitor, chosen_trackers, tracking
from hf_sentiment.training.plans import Fitted, Plans
from hf_sentiment.training.processes import on_main_process
from hf_sentiment.training.recipe import DEFAULT_MODEL, may_be_transformer
from hf_sentiment.training.saving import save
from hf_sentiment.training.settings import NOTHING, Destination, Settings, Sizes, TrainOptions

logger = logging.getLogger(__name__)

_NO_SPACE = re.compile("No space left|not enough space|quota exceeded|File too large")
_LONGEST_WAIT = timedelta(hours=24)  # the other processes wait while the first one prepares the data


@takes_options(TrainOptions)
def train(data: Any, **options: Any) -> Classifier:
    """Train on a file, a folder, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame, and save the model.

    The keywords are the options of `hf-sentiment train`, with `from_model` for `--from`.

    >>> classifier = hf_sentiment.train("reviews.xlsx", output="my-model", labels={0: "negative", 1: "positive"})
    """
    reading, settings, sizes, to = distribute(options, ReadOptions, Settings, Sizes, Destination)
    on_cpu = choose_device(to.device, may_be_transformer(settings)).type == "cpu"
    AcceleratorState._reset_state(reset_partial_state=True)  # or an earlier run's device and precision would stick
    processes, watch = PartialState(cpu=on_cpu, timeout=_LONGEST_WAIT), Stopwatch()
    trackers = chosen_trackers(to.report_to)

    with _remedies(), quiet_transformers(), ExitStack() as claims:
        output = on_main_process(processes, lambda: _claim_output(settings, to, claims))
        job = on_main_process(processes, lambda: prepare(data, reading, settings, sizes, to, output, watch))
        if job is None:
            logger.info("%s already holds the finished model of this run", output)
        else:
            accelerator = _accelerator(job, on_cpu, trackers, output.parent / "runs")
            monitor = Monitor(accelerator, to.on_epoch)
            plans = Plans(job, accelerator, work_folder(output), to.checkpoint_minutes * 60, watch, monitor)
            with tracking(accelerator, output.name, job.settings):
                fitted = getattr(plans, job.plan)()
            on_main_process(processes, lambda: _finish(job, fitted, output, watch))
    return load(output, device="cpu" if on_cpu else str(processes.device))


def _claim_output(settings: Settings, to: Destination, claims: ExitStack) -> Path:
    model = settings.model or (DEFAULT_MODEL if settings.from_model in (None, NOTHING) else "continued")
    names = (Path(f"{model}-model" + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    output = Path(to.output or next(name for name in names if not name.exists())).expanduser().resolve()
    claims.enter_context(claim(output, to.overwrite or to.resume))
    return output


def _accelerator(job: Job, on_cpu: bool, trackers: list[str], logs: Path) -> Accelerator:
    accelerator = Accelerator(
        cpu=on_cpu,
        mixed_precision=job.settings.precision,
        log_with=trackers or None,
        project_dir=logs,
    )
    if job.settings.batch_size and job.settings.batch_size < accelerator.num_processes:
        raise UserError(f"--batch-size must be at least the number of processes, {accelerator.num_processes}.")
    return accelerator


def _finish(job: Job, fitted: Fitted, output: Path, watch: Stopwatch) -> None:
    finished = work_folder(output) / "finished"
    save(finished, job, fitted, watch)
    shutil.copy(work_folder(output) / IDENTITY, finished)
    publish(finished, output)
    logger.info("Saved the model in %s", output)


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
        if is_out_of_memory(error):
            raise UserError(
                "Memory ran out, and no model was saved. Lower --max-tokens or --batch-size, add --freeze-encoder, "
                "or leave the GPU with --device cpu."
            ) from error
        if _NO_SPACE.search(f"{error!r} {error.__context__!r}"):  # torch and safetensors raise several kinds
            raise UserError(
                f"Cannot write the run's files: {first_line(error)}. Any earlier model is untouched. "
                "Make room on the disk, and run the same command with --resume."
            ) from error
        raise
