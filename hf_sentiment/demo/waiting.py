"""The queue of files. They are read one at a time, and only while a page still asks how its own is doing."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from hf_sentiment.demo.captions import say
from hf_sentiment.demo.quotas import QUEUE_LENGTH
from hf_sentiment.demo.views import render

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_NEWS = 0.25
_PATIENCE_SECONDS = 30  # a page that is silent for longer was closed


class _UnwantedError(Exception):
    pass


class Ticket:
    """One file's place in the queue, and what its page should show."""

    def __init__(self) -> None:
        self.preview: str | None = None
        self.progress: float | None = None  # until its turn
        self.result: str | None = None
        self.wanted_until = time.monotonic() + _PATIENCE_SECONDS

    @property
    def is_wanted(self) -> bool:
        return time.monotonic() < self.wanted_until

    def advance(self, done: int, total: int) -> None:
        if not self.is_wanted:
            raise _UnwantedError
        self.progress = done / total


class FileQueue:
    """Use it from the server's event loop alone, which is why it needs no lock."""

    def __init__(self) -> None:
        self.worker = ThreadPoolExecutor(1)
        self.tickets: dict[str, Ticket] = {}

    def join(self, work: Callable[[Ticket], str]) -> str | None:
        """The key of the new ticket, or None if the queue is full."""
        self.tickets = {key: ticket for key, ticket in self.tickets.items() if ticket.is_wanted}
        if len(self.tickets) >= QUEUE_LENGTH:
            return None
        key = secrets.token_urlsafe()
        self.tickets[key] = Ticket()
        self.worker.submit(_serve, self.tickets[key], work)
        return key

    async def news(self, key: str) -> Ticket | None:
        """The pause is taken here, since a browser slows the timers of a tab that is out of sight."""
        if ticket := self.tickets.get(key):
            ticket.wanted_until = time.monotonic() + _PATIENCE_SECONDS
            await asyncio.sleep(_SECONDS_BETWEEN_NEWS)
        return ticket

    def leave(self, key: str) -> None:
        with suppress(KeyError):
            self.tickets.pop(key).wanted_until = 0

    def close(self) -> None:
        """Or Python would finish the work before it exits."""
        for key in list(self.tickets):
            self.leave(key)


def _serve(ticket: Ticket, work: Callable[[Ticket], str]) -> None:
    try:
        ticket.advance(0, 1)
        ticket.result = work(ticket)
    except _UnwantedError:
        ticket.result = render("refusal", say("offline"))  # for a page that comes back after all
    except Exception:
        logger.exception("Could not report on an upload.")
        ticket.result = render("refusal", say("refused_failed"))
