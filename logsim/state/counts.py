"""The sink for templates' counts, over their lifetime and in the history."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from logsim.kernel.counting import Tally
from logsim.kernel.mining import Template
from logsim.mining.pipeline import Pipeline
from logsim.mining.shaping import MORE
from logsim.mining.slicing import Mined, Partition
from logsim.state.counters import CounterKey
from logsim.state.labels import OTHER, label_text
from logsim.state.sink import Confirmed
from logsim.state.store import Store
from logsim.state.totals import CountsKey, MinuteCount

# As it is stored while pending: a series' key, and of its events in one minute: the last and the first time, how many,
# an example's offset, and their bytes.
CountRow = tuple[str, str, str, str, float, float, int, int, int]
SeriesCounts = dict[CountsKey, list[MinuteCount]]


def current_id(template: Template | None) -> str:
    return OTHER if not template or (current := template.current).removed else current.id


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
        tally.add(mined.templates, mined.batch, mined.records.offsets or None)
        self.size += len(tally)

    def take(self) -> dict[Partition, list[CountRow]]:
        names = cache(self._names)
        rows = {
            partition: [
                (current_id(c.template), *names(c.label), c.last, c.first, c.events, c.example, c.bytes)
                for c in tally.take()
            ]
            for partition, tally in self._tallies.items()
        }
        self._tallies.clear()
        self.size = 0
        return rows

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        self._write(self._by_series(confirmed), now, now, {}, is_news=False)

    def _names(self, label: int) -> tuple[str, str, str]:
        return *self._labels.names(label), label_text(self._labels.values(label).items())

    def _by_series(self, confirmed: Iterable[Confirmed]) -> SeriesCounts:
        """While the rows were pending, their template may have been superseded, or evicted, which makes it OTHER."""
        taken: dict[tuple[str, str, str, str], list[MinuteCount]] = defaultdict(list)
        events_in_all = bytes_in_all = 0
        for (topic, number), _, rows in confirmed:
            for template_id, service, level, labels, last, first, events, offset, size in rows:
                count = MinuteCount(last, first, events, topic and f"{topic} {number} {offset}", size)
                taken[template_id, service, level, labels].append(count)
                events_in_all, bytes_in_all = events_in_all + events, bytes_in_all + size
        self._counters.update({("events", ""): events_in_all, ("event_bytes", ""): bytes_in_all})
        by_series: SeriesCounts = defaultdict(list)
        for (template_id, service, level, labels), counts in taken.items():
            template = self._miner.get(template_id)
            by_series[CountsKey(current_id(template), service, level, labels)] += counts
            if template and template.current.text.endswith(MORE):
                self._counters["altered", "tail_masked"] += sum(count.events for count in counts)
        return by_series

    def _write(
        self, counts: SeriesCounts, read_at: float, now: float, known_since: Mapping[CountsKey, float], is_news: bool
    ) -> list[tuple[int, MinuteCount]]:
        """Returns the counts that it has added to the history, each with its series' number."""
        kept = {key: own for key, own in counts.items() if key.template_id != OTHER}
        numbers = self._store.totals.add(kept, read_at, known_since, is_news)
        if not self.has_history:
            return []
        numbered = [(number, count) for number, own in zip(numbers, kept.values(), strict=True) for count in own]
        self._store.history.add([(number, count.last, count.events) for number, count in numbered], now)
        return numbered
