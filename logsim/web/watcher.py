"""Looks at the state now and then, in a thread of its own, for the metrics to export what it finds."""

import logging
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

log = logging.getLogger("logsim")

INTERVAL = 10  # seconds between two looks, at least
BUSY_SHARE = 0.05  # of a core, at most
STOP_TIMEOUT = 2  # seconds; a look may be waiting for a peer

Found = TypeVar("Found")


class Watcher(ABC, Generic[Found]):
    """Other threads may read `findings`."""

    subject: str  # what it looks for

    def __init__(self, nothing: Found) -> None:
        self._nothing, self._generation = nothing, 0
        self._latest = 0, nothing  # with the generation in which the look began

    @abstractmethod
    def _find(self, now: float) -> Found: ...

    @property
    def findings(self) -> Found:
        generation, findings = self._latest
        return findings if generation == self._generation else self._nothing

    def invalidate(self) -> None:
        """Withdraws the findings, and those of a look that is under way. They may show a new secret."""
        self._generation += 1

    def look(self, now: float) -> None:
        generation = self._generation
        self._latest = generation, self._find(now)

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._keep_looking, args=[done], name=self.subject, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join(STOP_TIMEOUT)

    def busy_time(self) -> float:
        """The processor time that the pauses between looks make up for."""
        return time.thread_time()

    def pause_after(self, spent: float) -> float:
        return max(INTERVAL, spent / BUSY_SHARE)

    def _keep_looking(self, done: threading.Event) -> None:
        spent = 0.0
        while not done.wait(self.pause_after(spent)):
            began = self.busy_time()
            try:
                self.look(time.time())
            except Exception as error:  # counting goes on, and the next look may succeed
                frames = "".join(traceback.format_tb(error.__traceback__))  # its message may hold log text
                cause = type(error).__name__
                log.error("cannot look for %s, so their alerts may be late (%s)\n%s", self.subject, cause, frames)
            spent = self.busy_time() - began
