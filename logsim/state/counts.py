"""The sink for templates' counts: over their lifetime, in the history, and as Prometheus series."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache

from logsim._tally import Tally
from logsim.mining._shape import Template
from logsim.mining.forerunners import Forerunner, continues
from logsim.mining.shaping import MORE
from logsim.pacing import Mined, Partition
from logsim.pipeline import Pipeline
from logsim.state.counters import CounterKey
from logsim.state.labels import label_pairs, label_text, with_values_masked
from logsim.state.series import OTHER, Amount, SeriesKey, SeriesTable
from logsim.state.settings import MetricsSettings
from logsim.state.sink import Confirmed
from logsim.state.store import Store
from logsim.state.totals import Key, MinuteCount

MAX_SOURCES = 3  # kept apart for one series and minute, in one partition and checkpoint
SCOPES = ("cluster", "environment", "namespace")  # an error that staging knows is still new to production
MARGIN = 60  # seconds; longer than a template's first events wait for a checkpoint

# A series' key, and of its events in one minute from one source: the last and the first time, how many, the source,
# an example's offset, and their bytes.
Row = tuple[str, str, str, str, float, float, int, str, int, int]


def _id_of(template: Template) -> str:
    return OTHER if (current := template.current).removed else current.id


def _share_scope(ours: str, theirs: str) -> bool:
    """Takes two series' labels. One that only one of them has may have come with the new rules."""
    values = dict(label_pairs(theirs))
    return all(values.get(key, value) == value for key, value in label_pairs(ours) if key in SCOPES)


class CountSink:
    name = "counts"

    def __init__(
        self,
        pipeline: Pipeline,
        store: Store,
        settings: MetricsSettings,
        counters: Counter[CounterKey],
        baseline: Callable[[], float | None],
    ) -> None:
        """It adds its totals to `counters`. `baseline` gives the time at which the state first caught up."""
        self.series = SeriesTable(settings, store.series())
        self.size = 0  # the rows that `take` would return
        self.backdated: list[Template] = []  # stored, but not yet handed on
        self._miner, self._labels = pipeline.miner, pipeline.decoder.labels
        self._store, self._counters, self._baseline = store, counters, baseline
        self._tallies: dict[Partition, Tally] = defaultdict(
            lambda: Tally(True, *store.history.starts, MAX_SOURCES, *store.history.reaches)
        )
        self._source = lru_cache(1 << 14)(lambda packed: label_text(self._labels.source(packed).items()))
        self._masked = masked = lru_cache(1 << 14)(lambda name: self._miner.rules.leaks.masked(name))
        self._masked_labels = lru_cache(1 << 14)(lambda text: with_values_masked(text, masked))

    def forget_secrets(self) -> None:
        """Masks what new patterns match in services' names and labels' values. Call it inside a transaction."""
        for cached in (self._source, self._masked, self._masked_labels):
            cached.cache_clear()
        if self._miner.rules.leaks.patterns:
            self._store.totals.mask_names(self._masked)
            self.series.retire_showing(lambda name: self._masked(name) != name)

    def add(self, mined: Mined) -> None:
        tally = self._tallies[mined.run.partition]
        self.size -= len(tally)
        tally.add(mined.templates, mined.batch, mined.run.offsets)
        self.size += len(tally)

    def take(self) -> dict[Partition, list[Row]]:
        names, source = cache(self._names), self._source
        rows = {
            partition: [
                (_id_of(c.template), *names(c.label), c.last, c.first, c.events, source(c.source), c.example, c.bytes)
                for c in tally.take()
            ]
            for partition, tally in self._tallies.items()
        }
        self._tallies.clear()
        self.size = 0
        return rows

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        taken: dict[Key, list[MinuteCount]] = defaultdict(list)
        has_secrets = bool(self._miner.rules.leaks.patterns)
        for (topic, number), _, rows in confirmed:
            for template_id, service, level, labels, last, first, events, source, offset, size in rows:
                if has_secrets:  # the row may be older than they are
                    service = self._masked(service)
                    labels, source = self._masked_labels(labels), self._masked_labels(source)
                group = (last, first, events, source, topic and f"{topic} {number} {offset}", size)
                taken[template_id, service, level, labels].append(group)
        by_series = self._add_counts(taken, [each.time for each in confirmed], now) if taken else {}
        changed, retired = self.series.update(by_series, now, self._is_live)
        self._store.write_series(changed)
        self._counters["events", ""] += sum(amount.events for amount in by_series.values())
        self._counters["event_bytes", ""] += sum(amount.bytes for amount in by_series.values())
        self._counters.update({("retired", ""): retired.events, ("retired_bytes", ""): retired.bytes})

    def _names(self, label: int) -> tuple[str, str, str]:
        return *self._labels.names(label), label_text(self._labels.values(label).items())

    def _add_counts(
        self, taken: dict[Key, list[MinuteCount]], times: list[float], now: float
    ) -> dict[SeriesKey, Amount]:
        by_series: dict[SeriesKey, Amount] = defaultdict(Amount)
        groups: dict[Key, list[MinuteCount]] = defaultdict(list)
        templates, overlong = set(), 0
        for (template_id, service, level, labels), added in taken.items():
            # While the rows were pending, their template may have been superseded or evicted.
            template = (known := self._miner.get(template_id)) and known.current
            events = sum([group[2] for group in added])
            amount = by_series[template.id if template else OTHER, service, level, label_pairs(labels)]
            amount.events += events
            amount.bytes += sum([group[5] for group in added])
            if template:
                groups[template.id, service, level, labels] += added
                overlong += events * template.text.endswith(MORE)
                templates.add(template)
        store = self._store
        is_news = (baseline := self._baseline()) is not None and min(times) > baseline
        older = self._known_before(templates, groups, min(times))
        known_since = {key: older[key[0]] for key in groups if key[0] in older} | self._continued(groups, max(times))
        numbers = store.totals.add(groups, max(times), known_since, is_news)
        self._backdate(templates)
        numbered = [(number, group) for number, added in zip(numbers, groups.values(), strict=True) for group in added]
        store.history.add([(number, group[0], group[2]) for number, group in numbered], now)
        store.history.add_seconds([(number, group[1], group[0], group[2]) for number, group in numbered])
        self._counters["altered", "tail_masked"] += overlong
        return by_series

    def _backdate(self, templates: set[Template]) -> None:
        """The miner dates a template by the clock. Its successors and other replicas need its first event's time."""
        totals = self._store.totals
        changed = []
        for template in (template for template in templates if template.id in totals.moved_back):
            if (first := max(min(totals.first_seen[template.id].values()), 0)) < template.first_seen:
                template.first_seen = first
                changed.append(template)
        self._store.write_templates(changed)
        self.backdated += changed

    def _known_before(
        self, templates: set[Template], groups: dict[Key, list[MinuteCount]], time: float
    ) -> dict[str, float]:
        """The templates that are older than their first counts, since another replica knew them."""
        counted = self._store.totals.first_seen
        known = {t.id: t.first_seen for t in templates if t.id not in counted and t.first_seen < time - MARGIN}
        for key, added in groups.items() if known else ():
            if key[0] in known and min(group[1] for group in added) - MARGIN < known[key[0]]:
                del known[key[0]]
        return known

    def _continued(self, keys: Iterable[Key], now: float) -> dict[Key, float]:
        """The new series that only a change of rules has made new, with the first-seen times that they inherit."""
        miner, totals = self._miner, self._store.totals
        found: dict[Key, float] = {}
        for key in (key for key in keys if key not in totals) if miner.rules_changed > -math.inf else ():
            template_id, service, level, labels = key
            if not (template := miner.get(template_id)):
                continue
            shapes = {known.id: known.shape for known in miner.near_former(template)}
            for series in totals.read_before(miner.rules_changed, shapes, service):
                forerunner = Forerunner(shapes[series.template_id], series.level, series.last_counted)
                if _share_scope(labels, series.labels) and continues(
                    template.shape, level, forerunner, miner.rules_changed, now
                ):
                    found[key] = min(series.first_seen, found.get(key, math.inf))
        return found

    def _is_live(self, template_id: str) -> bool:
        template = self._miner.get(template_id)
        return template is not None and template.successor is None
