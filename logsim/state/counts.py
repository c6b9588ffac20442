"""The sink for templates' counts: over their lifetime, by the minute, and as Prometheus series."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter

from logsim._tally import Tally
from logsim.mining._shape import Template
from logsim.mining.shaping import MORE
from logsim.pacing import Mined, Partition
from logsim.pipeline import Pipeline
from logsim.state.counters import CounterKey
from logsim.state.series import OTHER, SeriesKey, SeriesTable
from logsim.state.settings import MetricsSettings
from logsim.state.sink import Confirmed
from logsim.state.store import Store

Row = tuple[str, str, str, int, int | None]  # template id, service, level, events, an example's offset


def _id_of(template: Template) -> str:
    return OTHER if template.removed else template.id


class Counts:
    name = "counts"

    def __init__(
        self, pipeline: Pipeline, store: Store, settings: MetricsSettings, counters: Counter[CounterKey]
    ) -> None:
        """It adds its totals to `counters`."""
        self.series = SeriesTable(settings, store.series())
        self.size = 0  # the rows that `take` would return
        self._miner, self._labels = pipeline.miner, pipeline.decoder.labels
        self._store, self._counters = store, counters
        self._tallies: dict[Partition, Tally] = defaultdict(Tally)

    def add(self, mined: Mined) -> None:
        tally = self._tallies[mined.run.partition]
        self.size -= len(tally)
        tally.add(mined.templates, mined.batch, mined.run.offsets)
        self.size += len(tally)

    def take(self) -> dict[Partition, list[Row]]:
        names = cache(self._labels.names)
        rows = {
            partition: [(_id_of(c.template.current), *names(c.label), c.events, c.example) for c in tally.take()]
            for partition, tally in self._tallies.items()
        }
        self._tallies.clear()
        self.size = 0
        return rows

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        by_series: Counter[SeriesKey] = Counter()
        for time, together in groupby(sorted(confirmed, key=attrgetter("time")), attrgetter("time")):
            self._add_counts(list(together), time, by_series)
        changed, retired = self.series.update(by_series, now, self._is_live)
        self._store.write_series(changed)
        self._counters.update({("events", ""): by_series.total(), ("retired", ""): retired})

    def _add_counts(self, confirmed: list[Confirmed], time: float, by_series: Counter[SeriesKey]) -> None:
        events_by_key: dict[SeriesKey, int] = {}
        examples: dict[SeriesKey, str | None] = {}
        for (topic, number), _, rows in confirmed:
            for template_id, service, level, events, offset in rows:
                if (key := (template_id, service, level)) in events_by_key:
                    events_by_key[key] += events
                else:
                    events_by_key[key] = events
                    examples[key] = None if offset is None else f"{topic} {number} {offset}"
        counts, pinned, overlong = [], [], 0
        for key, events in events_by_key.items():
            # While the rows were pending, their template may have been superseded or evicted.
            template = (known := self._miner.get(key[0])) and known.current
            series_key = (template.id if template else OTHER, key[1], key[2])
            by_series[series_key] = by_series.get(series_key, 0) + events
            if template:
                counts.append((*series_key, events, examples[key]))
                overlong += events * template.text.endswith(MORE)
                if template.name:
                    pinned.append(template)
        self._store.write_templates(pinned)
        self._store.add_counts(counts, time)
        self._counters["altered", "tail_masked"] += overlong

    def _is_live(self, template_id: str) -> bool:
        template = self._miner.get(template_id)
        return template is not None and template.successor is None
