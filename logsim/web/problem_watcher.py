"""Looks for new problems, for the metrics to export."""

from collections.abc import Callable
from pathlib import Path

from logsim.detection.new_problems import Findings, find_problems
from logsim.state.database import querying
from logsim.state.ledger import Snapshot
from logsim.state.stored import StoredSource
from logsim.web.watcher import Watcher


class ProblemWatcher(Watcher):
    """Other threads may read `findings`."""

    subject = "new problems"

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
