"""Looks at the state now and then, in a thread of its own, for the metrics to export what it finds."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("logsim")

INTERVAL = 10  # seconds between two looks, at least
BUSY_SHARE = 0.05  # of a core, at most


def pause_after(busy_time: float) -> float:
    return max(INTERVAL, busy_time / BUSY_SHARE)


class Watcher(ABC):
    subject: str  # what it looks for

    @abstractmethod
    def look(self, now: float) -> None: ...

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._keep_looking, args=[done], name=self.subject, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def busy_time(self) -> float:
        """The processor time that the pauses between looks make up for."""
        return time.thread_time()

    def _keep_looking(self, done: threading.Event) -> None:
        spent = 0.0
        while not done.wait(pause_after(spent)):
            began = self.busy_time()
            try:
                self.look(time.time())
            except Exception as error:  # counting goes on, and the next look may succeed
                log.error("cannot look for %s, so their alerts may be late (%s)", self.subject, type(error).__name__)
            spent = self.busy_time() - began
