"""Progress on stderr: a bar in a terminal or notebook, and a line now and then in a log file."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 60


@contextmanager
def progress(title: str, total: int, done: int = 0, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount of work done."""
    console = Console(stderr=True)
    drawn = shown and (console.is_terminal or console.is_jupyter)
    columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
    bar = Progress(*columns, console=console, transient=True, disable=not drawn, redirect_stdout=False)
    task_id = bar.add_task(title, total=total, completed=done)
    started = reported = time.monotonic()

    def advance(amount: int) -> None:
        nonlocal reported
        bar.advance(task_id, amount)
        if shown and not drawn and (now := time.monotonic()) - reported > _SECONDS_BETWEEN_LINES:
            task, reported = bar.tasks[0], now
            left = timedelta(seconds=round((now - started) * (total - task.completed) / (task.completed - done)))
            logger.info("%s: %.0f%%, %s left", title, task.percentage, left)

    with bar:
        yield advance


class Stopwatch:
    """Seconds spent in each named stage of a job."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + time.perf_counter() - started
