"""Templates' events in the last hour, by the minute."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from operator import add

from logsim.history.source import MINUTE, LabelPairs, Selection, Source

ACTIVITY_MINUTES = 60


@dataclass(frozen=True)
class Timeline:
    """The last hour. Its last minute holds `end`, and is still filling."""

    start: float
    end: float
    step: int = MINUTE


class LastHour:
    def __init__(self, history: Source, now: float) -> None:
        self._history = history
        start = (int(now // MINUTE) - ACTIVITY_MINUTES + 1) * MINUTE
        self._edges = range(start, start + (ACTIVITY_MINUTES + 1) * MINUTE, MINUTE)
        self.timeline = Timeline(start, now)

    def activity(self, ids: Collection[str], labels: LabelPairs = ()) -> dict[str, list[int]]:
        activity = {key: [0] * ACTIVITY_MINUTES for key in ids}
        for row in self._history.counts(self._edges, Selection(template_ids=frozenset(ids), labels=labels)):
            activity[row.series.template_id] = list(map(add, activity[row.series.template_id], row.events))
        return activity

    def totals(self, labels: LabelPairs = ()) -> Counter[str]:
        totals: Counter[str] = Counter()
        for row in self._history.counts([self._edges[0], self._edges[-1]], Selection(labels=labels)):
            totals[row.series.template_id] += row.events[0]
        return totals
