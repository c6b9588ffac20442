"""The sink that knows how far in time each partition has been read, and so up to when the history is complete."""

from collections.abc import Mapping, Sequence
from statistics import median_high

from logsim.kernel.reading import EventBatch
from logsim.mining.slicing import Mined, Partition
from logsim.state.history import History
from logsim.state.sink import Confirmed

LAST_EVENTS = 15  # a partition's last events; their median passes over a few with wrong clocks


class ProgressSink:
    name = "progress"
    size = 0

    def __init__(self, history: History) -> None:
        self._history = history
        self._last_batches: dict[Partition, EventBatch] = {}
        self._times: dict[Partition, float] = {}

    def add(self, mined: Mined) -> None:
        if mined.templates:
            self._last_batches[mined.records.partition] = mined.batch

    def take(self) -> dict[Partition, float]:
        batches, self._last_batches = self._last_batches, {}
        lasts = {p: batch.part(max(len(batch) - LAST_EVENTS, 0), len(batch)).times() for p, batch in batches.items()}
        return {partition: median_high(time or 0 for time in times) for partition, times in lasts.items()}

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        for partition, _, time in confirmed:
            self._times[partition] = max(time, self._times.get(partition, time))

    def follow(self, is_behind: Mapping[Partition, bool], now: float) -> None:
        """Takes the partitions that are being read. One that has caught up has nothing older left to give."""
        # One host whose clock is a little fast must not make all others look silent.
        known, newest = self._times, min(self._history.newest_event, now)
        self._times = {p: known[p] if behind else newest for p, behind in is_behind.items() if not behind or p in known}
        if is_behind and len(self._times) == len(is_behind):
            self._history.cover(min(newest, *self._times.values()))
