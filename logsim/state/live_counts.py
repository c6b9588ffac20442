"""The daemon's sink for counts. It also keeps the last seconds, what is news, and the series for Prometheus."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from logsim.kernel.counting import Tally
from logsim.kernel.mining import Template
from logsim.mining.forerunners import Forerunner, continues
from logsim.mining.pipeline import Pipeline
from logsim.state.counters import CounterKey
from logsim.state.counts import CountRow, Counts, CountSink, current_id
from logsim.state.labels import SCOPES, label_pairs, with_values_masked
from logsim.state.sample_rows import SampleRows
from logsim.state.series import SeriesTable
from logsim.state.settings import MetricsSettings
from logsim.state.sink import Confirmed
from logsim.state.source import Series
from logsim.state.store import Store
from logsim.state.timings import timings_of
from logsim.state.totals import CountsKey, SeriesCount

MARGIN = 60  # seconds; longer than a template's first events wait for a checkpoint


def _share_scope(ours: str, theirs: str) -> bool:
    """Takes two series' labels. One that only one of them has may have come with the new rules."""
    values = dict(label_pairs(theirs))
    return all(values.get(key, value) == value for key, value in label_pairs(ours) if key in SCOPES)


class LiveCountSink(CountSink):
    def __init__(
        self,
        pipeline: Pipeline,
        store: Store,
        counters: Counter[CounterKey],
        settings: MetricsSettings,
        baseline: Callable[[], float | None],
    ) -> None:
        """`baseline` gives the time at which the state first caught up."""
        history = store.history
        super().__init__(pipeline, store, counters, lambda: Tally(True, *history.starts, *history.reaches))
        self.series = SeriesTable(settings, store.series())
        self.backdated: list[Template] = []  # stored, but not yet handed on
        self._baseline = baseline
        self._masked = masked = lru_cache(1 << 14)(lambda name: self._miner.rules.leaks.masked(name))
        self._masked_labels = lru_cache(1 << 14)(lambda text: with_values_masked(text, masked))

    def forget_secrets(self) -> None:
        """Masks what new patterns match in services' names and labels' values. Call it inside a transaction."""
        for cached in (self._masked, self._masked_labels):
            cached.cache_clear()
        if self._miner.rules.leaks.patterns:
            self._store.totals.mask_names(self._masked)
            self.series.retire_showing(lambda name: self._masked(name) != name)

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        if self._miner.rules.leaks.patterns:  # the rows may be older than they are
            confirmed = [each._replace(rows=map(self._without_secrets, each.rows)) for each in confirmed]
        if (counts := self._added_up(confirmed)).rows:
            self._write_live(counts, [each.time for each in confirmed], now)
        amounts = {
            Series(template_id, service, level, label_pairs(labels)): count
            for (template_id, service, level, labels), count in counts.by_series.items()
        }
        changed, retired = self.series.update(amounts, now, self._is_live)
        self._store.write_series(changed)
        self._counters.update({("retired", ""): retired.events, ("retired_bytes", ""): retired.bytes})

    def add_durations(self, sample: SampleRows, now: float) -> None:
        """Call it after `apply`, in the same transaction."""
        changed = {}
        for (template_id, service, level, labels), events, seconds in timings_of(sample):
            key = Series(current_id(self._miner.get(template_id)), service, level, label_pairs(labels))
            if series := self.series.add_durations(key, events, seconds, now):
                changed[key] = series
        self._store.write_series(changed)

    def _without_secrets(self, row: CountRow) -> CountRow:
        template_id, service, level, labels, last, first, events, size = row
        return template_id, self._masked(service), level, self._masked_labels(labels), last, first, events, size

    def _write_live(self, counts: Counts, times: list[float], now: float) -> None:
        """`times` are those of the checkpoints that took the counts."""
        totals = self._store.totals
        new = {key: count for key, count in counts.by_series.items() if key not in totals}
        is_news = (baseline := self._baseline()) is not None and min(times) > baseline
        known_since = self._known_before(new, min(times)) | self._continued(new, max(times))
        self._store.history.add_seconds(self._write(counts, max(times), now, known_since, is_news))
        self._backdate()

    def _backdate(self) -> None:
        """The miner dates a template by the clock. Its successors and other replicas need its first event's time."""
        totals = self._store.totals
        changed = []
        for template in filter(None, map(self._miner.get, totals.moved_back)):
            if (first := max(min(totals.first_seen[template.id].values()), 0)) < template.first_seen:
                template.first_seen = first
                changed.append(template)
        self._store.write_templates(changed)
        self.backdated += changed

    def _known_before(self, new: Mapping[CountsKey, SeriesCount], time: float) -> dict[CountsKey, float]:
        """The new series of templates that are older than their first counts, since another replica knew them."""
        counted = self._store.totals.first_seen
        templates = filter(None, (self._miner.get(key.template_id) for key in new if key.template_id not in counted))
        known = {template.id: template.first_seen for template in templates if template.first_seen < time - MARGIN}
        for key, count in new.items():
            if key.template_id in known and count.first - MARGIN < known[key.template_id]:
                del known[key.template_id]
        return {key: known[key.template_id] for key in new if key.template_id in known}

    def _continued(self, new: Iterable[CountsKey], now: float) -> dict[CountsKey, float]:
        """The new series that only a change of rules has made new, with the first-seen times that they inherit."""
        miner, totals = self._miner, self._store.totals
        found: dict[CountsKey, float] = {}
        for key in new if miner.rules_changed > -math.inf else ():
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
