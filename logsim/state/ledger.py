"""Holds the sinks' rows as pending, by partition, until Kafka confirms their offsets. Only confirmed rows show."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from xxhash import xxh3_64_hexdigest

from logsim.kernel.mining import Template
from logsim.mining.pin_syntax import Pin
from logsim.mining.pipeline import Pipeline
from logsim.mining.rule_changes import forget_secrets
from logsim.mining.slicing import Mined, Partition
from logsim.state.counters import CounterKey, CounterSink
from logsim.state.live_counts import LiveCountSink
from logsim.state.membership import Membership
from logsim.state.progress import ProgressSink
from logsim.state.sample import SampleSink
from logsim.state.settings import MetricsSettings
from logsim.state.sinks import Sinks
from logsim.state.source import Coverage, Series
from logsim.state.store import Position, Store, positions_in
from logsim.state.values import ExportedValue, ValueSink
from logsim.state.wrong_clocks import WrongClocks

log = logging.getLogger("logsim")

MAX_ROWS = 200_000  # gathered between two checkpoints
SCRUB_FOR = 60  # seconds after secrets are forgotten, by when the rows that were pending have gone too


@dataclass(frozen=True)
class Snapshot:
    """The confirmed state at one moment. Other threads may read it."""

    time: float
    baseline: float | None
    counters: Mapping[CounterKey, int]
    series: list[tuple[Series, int]]
    series_bytes: list[int]  # in the same order
    durations: list[tuple[Series, int, float]]  # of the timed series: their count and their sum
    first_seen: Mapping[Template, float]  # of the templates that have a series
    series_first_seen: Mapping[Series, float]  # of those series, while their template is known
    coverage: Coverage | None
    held_events: int
    held_bytes: int
    own_series: int
    index_size: int
    pins: Mapping[str, Pin]  # by id
    values: list[ExportedValue]


class Ledger:
    """In each partition, confirmed offset <= stored offset <= reached offset.

    After an error in a write it is ahead of the store, and must not be used again.
    """

    def __init__(self, pipeline: Pipeline, store: Store, settings: MetricsSettings, now: float) -> None:
        """Restores the last checkpoint into `pipeline`."""
        self._pipeline, self._store = pipeline, store
        meta = store.meta()
        self.state_id: str = meta["state_id"]
        self.baseline: float | None = meta.get("baseline")
        self.membership = Membership.stored_in(meta)
        self.positions = positions_in(store.connection)  # confirmed
        self.pending = store.pending_ends()  # where each pending checkpoint ends, the oldest first
        self.counters = CounterSink(store)
        self._counts = LiveCountSink(pipeline, store, self.counters.local, settings, lambda: self.baseline)
        self._wrong_clocks = WrongClocks(meta)
        self._progress = ProgressSink(store.history)
        self._values = ValueSink(pipeline, store, settings, self._counts.series.held_until)
        self._sample = SampleSink(pipeline, store, self._counts.add_durations)
        self._sinks = Sinks(pipeline, store, self._counts, self.counters, self._progress, self._values, self._sample)
        self._reached: dict[Partition, int] = {}  # where it has moved since the last checkpoint
        self._changed: list[Template] = []
        self._new_meta: dict[str, Any] = {}
        if meta.get("rules") != pipeline.rules_digest:
            self._new_meta["rules"] = pipeline.rules_digest
            if self.positions:  # a new state had no earlier rules
                self._new_meta["rules_changed"] = now
        pipeline.miner.restore(store.templates(), (meta | self._new_meta).get("rules_changed", -math.inf))
        self._counts.series.bring_back_to(now)
        self._secrets = meta.get("secrets")  # a digest of the patterns that the state has been cleared of
        self._forgot_at: float | None = None
        self._last_label = -1
        self._store_rules(now)
        self._keep_services_in_use()

    def follow_rules(self, now: float) -> None:
        """Call it as soon as the pipeline has new rules."""
        self._new_meta |= {"rules": self._pipeline.rules_digest, "rules_changed": now}
        self._values.follow_rules()
        self._sample.follow_rules()
        self._store_rules(now)

    def stored(self, partition: Partition) -> int:
        return self.pending[partition][-1] if partition in self.pending else self.positions[partition].offset

    def reached(self, partition: Partition) -> int:
        return self._reached[partition] if partition in self._reached else self.stored(partition)

    def place(self, positions: Mapping[Partition, Position]) -> None:
        """Sets confirmed positions. Where something is pending, only the ids may change."""
        moved = {partition: new for partition, new in positions.items() if self.positions.get(partition) != new}
        with self._writing():
            self._store.write_positions(moved)
        self.positions |= moved

    def add(self, mined: Mined) -> None:
        self._sinks.add(mined)
        self._reached[mined.records.partition] = mined.records.end
        self._wrong_clocks.add(mined)

    def add_lost(self, partition: Partition, next_offset: int) -> None:
        """Kafka has deleted the records up to this offset."""
        self.counters.gathered[partition]["lost", ""] += next_offset - self.reached(partition)
        self._reached[partition] = next_offset

    def is_crowded(self) -> bool:
        return self._sinks.is_crowded(MAX_ROWS)

    def store(self, now: float) -> None:
        """Flushes the sinks, and stores their rows as pending together with the offsets that they reach."""
        rows = self._sinks.take()
        self._new_meta |= self._wrong_clocks.take(self._pipeline.decoder.labels, now)
        with self._writing():
            for partition, end in self._reached.items():
                self._store.add_pending(partition, end, now, rows[partition])
                self.pending.setdefault(partition, []).append(end)
        self._reached.clear()

    def confirm(
        self, offsets: Mapping[Partition, int], now: float, is_behind: Mapping[Partition, bool] | None = None
    ) -> None:
        """Applies the pending checkpoints that end at these offsets or before, and makes a new snapshot.

        `is_behind` says of each partition that is being read whether it still has a backlog after that.
        """
        confirmed = []
        with self._writing():
            for partition, offset in offsets.items():
                for end, time, rows in self._store.take_pending(partition, offset):
                    self.positions[partition] = self.positions[partition]._replace(offset=end)
                    confirmed.append((partition, time, rows))
                self._keep_pending(partition, [end for end in self.pending.get(partition, ()) if end > offset])
            self._sinks.apply(confirmed, now)
            if self._forgot_at is not None:  # again and again, since pending rows are older than the secrets
                self._values.forget_secrets()
            self._store.write_positions({partition: self.positions[partition] for partition in offsets})
            if is_behind is not None:
                self._progress.follow(is_behind, now)
            if offsets:
                self._store.totals.prune(now, self._pipeline.decoder.labels.max_services)
                self._store.history.sweep()
        if (labels := self._pipeline.decoder.labels).is_full:
            self._keep_services_in_use()
        self._last_label = labels.last_number
        if self._forgot_at is not None and self._store.file.empty_log() and abs(now - self._forgot_at) >= SCRUB_FOR:
            self._forgot_at = None
        self.snapshot = self._snapshot(now)

    def drop(self, partition: Partition, after: int) -> None:
        """Forgets the pending checkpoints that end after this offset, since their records are another's to count."""
        if self.stored(partition) > after and partition in self.pending:
            with self._writing():
                self._store.drop_pending(partition, after)
            self._keep_pending(partition, [end for end in self.pending[partition] if end <= after])

    def set_baseline(self, now: float) -> None:
        self.baseline = self._new_meta["baseline"] = now

    def set_membership(self, membership: Membership) -> None:
        if membership != self.membership:
            self.membership = membership
            self._new_meta |= membership.as_meta()

    def take_changes(self) -> list[Template]:
        """The templates whose changes have been stored since the last call."""
        changed = self._changed + self._counts.backdated
        self._changed, self._counts.backdated = [], []
        return changed

    def hold_new_series(self, seconds: float) -> None:
        self._counts.series.hold = seconds

    def follow_backlog(self, records: int) -> None:
        """Takes the number of records that are still to be read."""
        self._sample.follow_backlog(records)

    def follow_clock(self, step: float) -> None:
        self._counts.series.shift(step)
        self._values.shift(step)

    def _store_rules(self, now: float) -> None:
        miner = self._pipeline.miner
        secrets = xxh3_64_hexdigest(repr((self.state_id, miner.rules.leaks.patterns)).encode())
        if (are_new := secrets != self._secrets) and miner.rules.leaks.patterns:
            self._forgot_at = now
            self._new_meta |= self._wrong_clocks.forget()  # a service's name can show a secret
            if forgotten := forget_secrets(miner):
                log.info("removed the texts of %d templates that showed what mining.secrets now matches", forgotten)
        with self._writing():
            self._store.write_pins(miner.rules.pins.by_id.values())
            if are_new:
                self._counts.forget_secrets()
            if are_new and miner.rules.leaks.patterns:
                self._sample.forget_secrets()
        self._secrets = self._new_meta["secrets"] = secrets  # only with the series, which the next step writes
        self.confirm({}, now)

    def _keep_services_in_use(self) -> None:
        """Gives the places of silent services and values to others. The latest may have no series yet."""
        labels, table = self._pipeline.decoder.labels, self._counts.series
        series = {(key.service, key.labels) for key in (*table.own, *table.other)}
        in_use = {(service, *(dict(pairs).get(key, "") for key in labels.keys)) for service, pairs in series}
        labels.keep_only(in_use.union(labels.given_since(self._last_label)))

    def _keep_pending(self, partition: Partition, ends: list[int]) -> None:
        self.pending[partition] = ends
        if not ends:
            del self.pending[partition]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A transaction that starts with the templates, which the sinks' rows name."""
        meta, self._new_meta = self._new_meta, {}
        with self._store.transaction():
            self._changed += self._sinks.write_templates()
            self._store.write_meta(meta)
            yield

    def _snapshot(self, now: float) -> Snapshot:
        miner, own = self._pipeline.miner, self._counts.series.own
        every = [*own.items(), *self._counts.series.other.items()]
        templates = {key.template_id: template for key in own if (template := miner.get(key.template_id))}
        counted = self._store.totals.first_seen
        by_id = {key: counted.get(template.current.id, {}) for key, template in templates.items()}
        return Snapshot(
            time=now,
            baseline=self.baseline,
            counters=self.counters.totals.copy(),
            series=[(key, 0 if series.held_until else series.events) for key, series in every],
            series_bytes=[0 if series.held_until else series.bytes for _, series in every],
            durations=[
                (key, 0, 0) if series.timed_held_until else (key, series.timed, series.seconds)
                for key, series in own.items()
                if series.timed
            ],
            first_seen={template: template.current.first_seen for template in templates.values()},
            series_first_seen={
                key: at
                for key in own
                if (at := by_id.get(key.template_id, {}).get((key.service, key.level, key.labels))) is not None
            },
            coverage=self._store.history.coverage(),
            held_events=sum(series.events for _, series in every if series.held_until),
            held_bytes=sum(series.bytes for _, series in every if series.held_until),
            own_series=len(own),
            index_size=len(miner.index.live),
            pins=miner.rules.pins.by_id,
            values=self._values.shown(),
        )
