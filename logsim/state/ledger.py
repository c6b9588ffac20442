"""Turns what the pipeline has counted into checkpoints. Only what a checkpoint has stored is ever shown."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from logsim.mining._shape import Template
from logsim.pipeline import Pipeline
from logsim.state.series import OTHER, SeriesKey, SeriesTable
from logsim.state.settings import MetricsSettings
from logsim.state.store import Checkpoint, Partition, Position, Store


@dataclass(frozen=True)
class Snapshot:
    """The state as of one checkpoint. Other threads may read it."""

    time: float
    baseline: float | None
    counters: Mapping[tuple[str, str], int]
    series: list[tuple[SeriesKey, int]]
    first_seen: Mapping[Template, float]  # of the templates that have a series
    held_events: int
    own_series: int
    index_size: int


class Ledger:
    def __init__(
        self, pipeline: Pipeline, store: Store, settings: MetricsSettings, pointer_to: Callable[[Any], str], now: float
    ) -> None:
        """Restores the last checkpoint into `pipeline`. `pointer_to` says where a record can be read again."""
        self._pipeline = pipeline
        self._store = store
        self._pointer_to = pointer_to
        meta = store.meta()
        self.state_id: str = meta["state_id"]
        self.baseline: float | None = meta.get("baseline")
        self.positions = store.positions()
        self.pending: Counter[tuple[str, str]] = Counter()  # for counters that the pipeline does not keep
        self._new_meta: dict[str, Any] = {}
        self._counters = store.counters()
        self._series = SeriesTable(settings, store.series())
        if meta.get("rules") != pipeline.rules_digest:
            self._new_meta |= {"rules": pipeline.rules_digest, "rules_changed": now}
        pipeline.miner.restore(store.templates(), (meta | self._new_meta)["rules_changed"])
        self._keep_services_in_use()
        self.checkpoint({}, now)

    def checkpoint(self, positions: Mapping[Partition, Position], now: float) -> list[Template]:
        """Stores the counts together with the positions that they reach. Returns the templates that changed.

        After an error here the ledger is ahead of the store, and must not be used again.
        """
        changed = self._pipeline.miner.take_changes()
        by_series, rows, pinned = self._take_counts()
        series, retired = self._series.update(by_series, now, self._is_live)
        self.pending["events", ""] += sum(by_series.values())
        self.pending["retired", ""] += retired
        moved = {
            partition: position
            for partition, position in positions.items()
            if self.positions.get(partition) != position
        }
        meta, self._new_meta = self._new_meta, {}
        labels = self._pipeline.decoder.labels
        checkpoint = Checkpoint(
            now, changed + pinned, rows, series, self._take_counters(), moved, meta, labels.max_services
        )
        if checkpoint:
            self._store.write(checkpoint)
        self.positions |= moved
        self._counters.update(checkpoint.counters)
        self.snapshot = self._snapshot(now)
        if labels.is_full:
            self._keep_services_in_use()
        return changed

    def set_baseline(self, now: float) -> None:
        self.baseline = self._new_meta["baseline"] = now

    def _keep_services_in_use(self) -> None:
        self._pipeline.decoder.labels.keep_only(key[1] for key in (*self._series.own, *self._series.other))

    def discard(self) -> None:
        """Forgets the counts since the last checkpoint, for records that will be read again. Templates stay."""
        self._pipeline.tally.take()
        for counter in (self.pending, self._pipeline.decoder.skipped, self._pipeline.decoder.altered):
            counter.clear()

    def _is_live(self, template_id: str) -> bool:
        template = self._pipeline.miner.get(template_id)
        return template is not None and template.successor is None

    def _take_counts(self) -> tuple[dict[SeriesKey, int], list[tuple[str, str, str, int, str]], list[Template]]:
        by_series: dict[SeriesKey, int] = {}
        rows, pinned = [], []
        names = cache(self._pipeline.decoder.labels.names)
        for count in self._pipeline.take_counts():
            template = count.template.current
            key = (OTHER if template.removed else template.id, *names(count.label))
            by_series[key] = by_series.get(key, 0) + count.events
            if not template.removed:
                rows.append((*key, count.events, self._pointer_to(count.example)))
            if template.name:
                pinned.append(template)
        return by_series, rows, pinned

    def _take_counters(self) -> Counter[tuple[str, str]]:
        decoder, index = self._pipeline.decoder, self._pipeline.miner.index
        for name, by_reason in (
            ("skipped", decoder.skipped),
            ("altered", decoder.altered),
            ("evictions", index.evictions),
        ):
            self.pending.update({(name, reason): amount for reason, amount in by_reason.items()})
            by_reason.clear()
        taken = +self.pending
        self.pending.clear()
        return taken

    def _snapshot(self, now: float) -> Snapshot:
        miner, own = self._pipeline.miner, self._series.own
        every = [*own.items(), *self._series.other.items()]
        return Snapshot(
            time=now,
            baseline=self.baseline,
            counters=self._counters.copy(),
            series=[(key, 0 if series.held_until else series.events) for key, series in every],
            first_seen={t: t.first_seen for t in map(miner.get, {key[0] for key in own}) if t},
            held_events=sum(series.events for _, series in every if series.held_until),
            own_series=len(own),
            index_size=len(miner.index.live),
        )
