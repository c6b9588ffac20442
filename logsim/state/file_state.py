"""A state in memory, which files fill through the daemon's sinks. With no offsets to commit, nothing is pending."""

import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from logsim.kernel.counting import Tally, events_in
from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import Mined, Partition, PartitionBatch
from logsim.state.counters import CounterKey, CounterSink
from logsim.state.counts import CountRow, CountSink
from logsim.state.labels import label_pairs
from logsim.state.migrations import migrate
from logsim.state.sink import Sink
from logsim.state.sinks import Sinks
from logsim.state.source import COLUMNS, DAY, MINUTE, Counting, Coverage, LabelPairs, Selection, Series, SeriesColumn
from logsim.state.store import Store
from logsim.state.stored import StoredSource
from logsim.state.strays import without_strays

if TYPE_CHECKING:
    from logsim.state.sample_rows import SampleRows

SPARE_ROWS = 10_000  # gathered between two checkpoints, beyond one for each template
NO_TIME = 0  # where a history counts the events that have no time
NEVER = 1e12  # without a history they are first seen then, and last seen as long before 1970, so any time wins


class _FileCountSink(CountSink):
    """An event with no time of its own counts at that of the event above it."""

    def __init__(
        self, pipeline: Pipeline, store: Store, counters: Counter[CounterKey], has_history: bool, labels: LabelPairs
    ) -> None:
        super().__init__(pipeline, store, counters, partial(Tally, has_history))
        self.has_history, self.time = has_history, math.nan
        self.stand_ins: dict[str, str] = {}  # by topic, the service of the events that name none
        self._is_wanted = cache(lambda text: Selection(labels=labels).holds_labels(label_pairs(text)))

    def add(self, mined: Mined) -> None:
        tally = self._tallies[mined.records.partition]
        tally.time = self.time
        super().add(mined)
        self.time = tally.time

    def take(self) -> dict[Partition, list[CountRow]]:
        kept: list[CountRow] = []
        for (topic, _), rows in super().take().items():
            for template_id, service, level, labels, last, first, events, size in rows:
                if self.has_history and not first >= MINUTE:
                    first = last = NO_TIME
                elif math.isnan(first):
                    first, last = NEVER, -NEVER
                if self._is_wanted(labels):
                    service = service or self.stand_ins.get(topic, "")
                    kept.append((template_id, service, level, labels, last, first, events, size))
        return {("", 0): kept}


class FileState:
    """It keeps the events that have these `labels`, and prunes nothing. Several may follow one pipeline in turn."""

    def __init__(self, pipeline: Pipeline, has_history: bool, labels: LabelPairs = ()) -> None:
        self.connection = sqlite3.connect(":memory:")
        self.connection.execute("PRAGMA journal_mode = OFF")
        migrate(self.connection)
        self._miner, self._store = pipeline.miner, Store(self.connection)
        counters = CounterSink(self._store)
        self.totals = counters.totals
        self._counts = _FileCountSink(pipeline, self._store, counters.local, has_history, labels)
        self._sinks = Sinks(pipeline, self._store, self._counts, counters, *self._sample(pipeline, has_history))
        self._labels, self._named = labels, frozenset[str]()
        self._records = PartitionBatch(("", 0), [], [], [], 0, 0)
        self._known_at_end: list[Template] = []
        self._store.write_pins(self._miner.rules.pins.by_id.values())
        self._store.write_templates([*self._miner.index, *(pin for pin in self._miner.pinned.values() if pin.hits)])

    def _sample(self, pipeline: Pipeline, has_history: bool) -> Iterator[Sink]:
        if has_history:
            from logsim.state.sample import SampleSink  # NumPy is slow to import, and `mine` keeps no history

            yield SampleSink(pipeline, self._store)

    def source(self) -> "FileSource":
        return FileSource(self.connection, self._labels, self._named)

    @property
    def evicted_events(self) -> int:
        """Those whose templates have left the index."""
        (kept,) = self.connection.execute("SELECT coalesce(sum(events), 0) FROM counts").fetchone()
        return self.totals["events", ""] - int(kept)

    def begin_file(self, topic: str) -> None:
        """Until `finish`, the events that name no service are kept apart by `topic`."""
        self._records.partition, self._counts.time = (topic, 0), math.nan
        self._counts.stand_ins[topic] = topic and f"\x01{topic}"  # which no event's own service can be

    def add(self, batch: EventBatch, templates: list[Template]) -> None:
        self._sinks.add(Mined(self._records, batch, templates))
        if self._sinks.is_crowded(self._miner.index.capacity + SPARE_ROWS):
            self._checkpoint()

    def finish(self, named: Collection[str]) -> None:
        """Of the events that name no service, those of the `named` topics take their topic as one."""
        so_far = self._counts.stand_ins
        self._store.totals.rename_services(
            {name: topic if topic in named else "" for topic, name in so_far.items() if name}
        )
        self._counts.stand_ins = {topic: topic for topic in named}
        self._named = frozenset(named)
        self._checkpoint()
        self._known_at_end = list(self._miner.index)

    def follow_successors(self) -> None:
        """Takes in the widening that later states' events have caused. What those have evicted stays here."""
        superseded = [each for each in self._known_at_end if each.successor and not each.current.removed]
        self._store.write_templates([*superseded, *{each.current for each in superseded}])

    def _checkpoint(self) -> None:
        with self._store.transaction():
            rows = self._sinks.take()
            self._sinks.write_templates()
            self._sinks.apply(((partition, 0, rows[partition]) for partition in rows), now=0)


class FileSource(StoredSource):
    """Files are complete from their first event to their last, but for strays."""

    def __init__(self, connection: sqlite3.Connection, labels: LabelPairs = (), named: Collection[str] = ()) -> None:
        """The sample has every event as it was read. It is shown with the state's `labels`, and its files' names."""
        super().__init__(connection)
        self._labels, self._named = Selection(labels=labels), named

    def _selected(self, rows: "SampleRows", selection: Selection) -> "SampleRows":
        rows = rows.with_topics_as_services(self._named) if self._named else rows
        return super()._selected(super()._selected(rows, self._labels), selection)

    @cached_property
    def _coverage(self) -> Coverage | None:
        run = self._connection.execute
        minutes = run("SELECT start, cells FROM history WHERE step = ? AND start != ?", [MINUTE, NO_TIME])
        if not (starts := without_strays({start: events_in(cells) for start, cells in minutes})):
            return None
        (start,) = run(
            "SELECT min(first_seen) FROM counts WHERE CAST(first_seen / 60 AS INTEGER) * 60 = ?", starts[:1]
        ).fetchone()
        (end,) = run(
            "SELECT max(last_seen) FROM counts WHERE CAST(last_seen / 60 AS INTEGER) * 60 = ?", starts[-1:]
        ).fetchone()
        # A series that also has a stray does not tell the second.
        return Coverage(start or starts[0], end or starts[-1] + MINUTE - 1, start or starts[0])

    def counts(
        self,
        edges: Sequence[int] | None,
        selection: Selection,
        by: Collection[SeriesColumn] = COLUMNS,
        counting: Counting = "complete",
    ) -> dict[Series, list[int]]:
        """A stray that is under a day too late counts in the last minute, since it may be a crash's last words."""
        if edges and (coverage := self._coverage):
            latest = int(coverage.end // MINUTE) * MINUTE + DAY
            edges = [max(edge, latest) if edge > coverage.end else edge for edge in edges]
        return super().counts(edges, selection, by, "latest" if counting == "complete" else counting)
