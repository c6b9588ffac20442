"""All the sinks of a state. The daemon's ledger and a state of files both fill them through this."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from logsim.kernel.mining import Template
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import Mined, Partition
from logsim.state.counters import CounterSink
from logsim.state.counts import CountSink
from logsim.state.sink import Confirmed, Sink
from logsim.state.store import Store

MAX_EVICTIONS = 10_000  # between two checkpoints

RowsBySink = dict[str, Any]


class Sinks:
    def __init__(self, pipeline: Pipeline, store: Store, counts: CountSink, counters: CounterSink, *own: Sink) -> None:
        """`own` are those that the caller needs besides."""
        self._miner, self._store, self._counters = pipeline.miner, store, counters
        self._sinks: list[Sink] = [counts, *own, counters]  # the counters come last, since the others add to them

    def add(self, mined: Mined) -> None:
        for sink in self._sinks:
            sink.add(mined)

    def is_crowded(self, most_rows: int) -> bool:
        """Whether to take the rows now. Until then they grow, and keep alive templates that the index has let go."""
        rows = sum(sink.size for sink in self._sinks)
        return rows > most_rows or self._miner.index.evictions.total() > MAX_EVICTIONS

    def take(self) -> defaultdict[Partition, RowsBySink]:
        rows: defaultdict[Partition, RowsBySink] = defaultdict(dict)
        for sink in self._sinks:
            for partition, taken in sink.take().items():
                rows[partition][sink.name] = taken
        return rows

    def write_templates(self) -> list[Template]:
        """Writes and returns those that have changed. Each transaction starts with it, since the rows name them."""
        changed, evictions = self._miner.take_changes(), self._miner.index.evictions
        self._counters.local.update({("evictions", reason): amount for reason, amount in evictions.items()})
        evictions.clear()
        self._store.write_templates(changed)
        return changed

    def apply(self, checkpoints: Iterable[tuple[Partition, float, RowsBySink]], now: float) -> None:
        """Each is what `take` gave for a partition, with its time."""
        confirmed = defaultdict(list)
        for partition, time, rows in checkpoints:
            for name, own in rows.items():
                confirmed[name].append(Confirmed(partition, time, own))
        for sink in self._sinks:
            sink.apply(confirmed[sink.name], now)
