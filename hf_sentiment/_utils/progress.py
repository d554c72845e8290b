"""Progress on stderr: a bar in a terminal or notebook, and a line now and then in a log file."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 60


class Progress:
    """A context in which to report work done. It logs nothing for a short job."""

    def __init__(self, title: str, total: int, done: int = 0, shown: bool = True) -> None:
        console = Console(stderr=True)
        drawn = shown and (console.is_terminal or console.is_jupyter)
        columns = TextColumn(title), BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
        self.bar = Bar(*columns, console=console, transient=True, disable=not drawn, redirect_stdout=False)
        self.task_id = self.bar.add_task(title, total=total, completed=done)
        self.title, self.total, self.logs = title, total, shown and not drawn
        self.done = self.done_at_start = done
        self.started = self.logged = time.monotonic()

    def __enter__(self) -> Self:
        self.bar.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.bar.__exit__(*exception)

    def advance(self, amount: int) -> None:
        self.update(self.done + amount, self.total)

    def update(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self.bar.update(self.task_id, completed=done, total=total)
        if self.logs and (now := time.monotonic()) - self.logged > _SECONDS_BETWEEN_LINES:
            self.logged = now
            left = timedelta(seconds=round((now - self.started) * (total - done) / max(done - self.done_at_start, 1)))
            logger.info("%s: %.0f%%, %s left", self.title, 100 * done / total, left)


class Stopwatch:
    """Seconds spent in each named stage of a job."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0.0) + time.perf_counter() - started
