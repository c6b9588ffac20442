"""Looks for new problems, for the metrics to export."""

from collections.abc import Callable
from pathlib import Path

from logsim.detection.new_problems import Findings, find_problems
from logsim.state.database import querying
from logsim.state.ledger import Snapshot
from logsim.state.stored import StoredSource
from logsim.web.watcher import Watcher


class ProblemWatcher(Watcher[Findings]):
    subject = "new problems"

    def __init__(self, folder: Path, snapshot: Callable[[], Snapshot]) -> None:
        super().__init__(Findings())
        self._folder, self._snapshot = folder, snapshot

    def _find(self, now: float) -> Findings:
        snapshot = self._snapshot()
        texts = {template.id: template.text for template in snapshot.first_seen}
        exported = ((key, texts[key.template_id], at) for key, at in snapshot.series_first_seen.items())
        with querying(self._folder) as connection:
            return find_problems(StoredSource(connection), exported, now, snapshot.baseline is not None)
