"""Looks for new problems now and then, in a thread of its own, for the metrics to export."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from logsim.detection.new_problems import Findings, find_problems
from logsim.state.database import querying
from logsim.state.ledger import Snapshot
from logsim.state.stored import StoredSource

log = logging.getLogger("logsim")

INTERVAL = 10  # seconds between two looks, at least
BUSY_SHARE = 0.05  # of a core, at most


class ProblemWatcher:
    """Other threads may read `findings`."""

    def __init__(self, folder: Path, snapshot: Callable[[], Snapshot]) -> None:
        self._generation = 0
        self._latest = 0, Findings()  # with the generation in which the look began
        self._folder, self._snapshot = folder, snapshot

    @property
    def findings(self) -> Findings:
        generation, findings = self._latest
        return findings if generation == self._generation else Findings()

    def invalidate(self) -> None:
        """Withdraws the findings, and those of a look that is under way. Their texts may show a new secret."""
        self._generation += 1

    def look(self, now: float) -> None:
        generation, snapshot = self._generation, self._snapshot()
        texts = {template.id: template.text for template in snapshot.first_seen}
        exported = ((key, texts[key.template_id], at) for key, at in snapshot.series_first_seen.items())
        with querying(self._folder) as connection:
            findings = find_problems(StoredSource(connection), exported, now, snapshot.baseline is not None)
        self._latest = generation, findings

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._keep_looking, args=[done], name="new-problems", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _keep_looking(self, done: threading.Event) -> None:
        spent = 0.0
        while not done.wait(max(INTERVAL, spent / BUSY_SHARE)):
            began = time.thread_time()
            try:
                self.look(time.time())
            except Exception as error:  # counting goes on, and the next look may succeed
                log.error("cannot look for new problems, so their alerts may be late (%s)", type(error).__name__)
            spent = time.thread_time() - began
