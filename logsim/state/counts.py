"""The sink for templates' counts, over their lifetime and in the history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from logsim.kernel.counting import Tally
from logsim.kernel.mining import Template
from logsim.mining.pipeline import Pipeline
from logsim.mining.shaping import MORE
from logsim.mining.slicing import Mined, Partition
from logsim.state.counters import CounterKey
from logsim.state.history import HistoryRow
from logsim.state.labels import OTHER, label_text
from logsim.state.sink import Confirmed
from logsim.state.store import Store
from logsim.state.totals import CountsKey, SeriesCount

# As it is stored while pending: a series' key, and of its events in one minute: the last and the first time, how many,
# and their bytes.
CountRow = tuple[str, str, str, str, float, float, int, int]


def current_id(template: Template | None) -> str:
    return OTHER if not template or (current := template.current).removed else current.id


@dataclass
class Counts:
    """Confirmed rows, added up."""

    by_series: dict[CountsKey, SeriesCount] = field(default_factory=dict)
    rows: list[tuple[CountsKey, float, float, int]] = field(default_factory=list)  # the first and last time, and events


class CountSink:
    """`live_counts.py` adds what only the daemon needs, and `file_state.py` what only files do."""

    name = "counts"
    has_history = True

    def __init__(
        self, pipeline: Pipeline, store: Store, counters: Counter[CounterKey], new_tally: Callable[[], Tally]
    ) -> None:
        """It adds its totals to `counters`."""
        self.size = 0  # the rows that `take` would return
        self._miner, self._labels = pipeline.miner, pipeline.decoder.labels
        self._store, self._counters = store, counters
        self._tallies: dict[Partition, Tally] = defaultdict(new_tally)

    def add(self, mined: Mined) -> None:
        tally = self._tallies[mined.records.partition]
        self.size -= len(tally)
        tally.add(mined.templates, mined.batch)
        self.size += len(tally)

    def take(self) -> dict[Partition, list[CountRow]]:
        names = cache(self._names)
        rows = {
            partition: [
                (current_id(c.template), *names(c.label), c.last, c.first, c.events, c.bytes) for c in tally.take()
            ]
            for partition, tally in self._tallies.items()
        }
        self._tallies.clear()
        self.size = 0
        return rows

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        self._write(self._added_up(confirmed), now, now, {}, is_news=False)

    def _names(self, label: int) -> tuple[str, str, str]:
        return *self._labels.names(label), label_text(self._labels.values(label).items())

    def _added_up(self, confirmed: Iterable[Confirmed]) -> Counts:
        """While the rows were pending, their template may have been superseded, or evicted, which makes it OTHER."""
        counts, template_of = Counts(), self._miner.get
        by_series, with_tail_masked = counts.by_series, 0
        for _, _, rows in confirmed:
            for template_id, service, level, labels, last, first, events, size in rows:
                template = template_of(template_id)
                key = CountsKey(current_id(template), service, level, labels)
                if count := by_series.get(key):
                    count.events, count.bytes = count.events + events, count.bytes + size
                    count.first, count.last = min(count.first, first), max(count.last, last)
                else:
                    by_series[key] = SeriesCount(events, size, first, last)
                counts.rows.append((key, first, last, events))
                if template and template.current.text.endswith(MORE):
                    with_tail_masked += events
        self._counters["events", ""] += sum([count.events for count in by_series.values()])
        self._counters["event_bytes", ""] += sum([count.bytes for count in by_series.values()])
        self._counters["altered", "tail_masked"] += with_tail_masked
        return counts

    def _write(
        self, counts: Counts, read_at: float, now: float, known_since: Mapping[CountsKey, float], is_news: bool
    ) -> list[HistoryRow]:
        """Returns what it has added to the history."""
        kept = {key: count for key, count in counts.by_series.items() if key.template_id != OTHER}
        numbers = dict(zip(kept, self._store.totals.add(kept, read_at, known_since, is_news), strict=True))
        if not self.has_history:
            return []
        rows = [
            (number, first, last, events) for key, first, last, events in counts.rows if (number := numbers.get(key))
        ]
        self._store.history.add(rows, now)
        return rows
