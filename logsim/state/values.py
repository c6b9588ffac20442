"""The sink for the values in pins' named slots and fields: histograms, and counters by value."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import msgspec

from logsim.mining.pin_syntax import BY_LOOK, BY_VALUE, Pin
from logsim.mining.pipeline import Pipeline
from logsim.mining.slicing import Mined, Partition
from logsim.mining.user_rules import UserRules
from logsim.state.labels import OTHER
from logsim.state.settings import MetricsSettings
from logsim.state.sink import Confirmed
from logsim.state.store import Store
from logsim.state.value_tally import Probes, ValueTally

SKIPPED = "skipped"


class ValueKey(NamedTuple):
    name: str  # the pin's
    slot: str  # the slot's or the field's name
    kind: str  # a kind of quantity, BY_VALUE or SKIPPED
    value: str  # for BY_VALUE; for SKIPPED, the reason


ValueRow = tuple[str, str, str, str, list[int], float]  # a key, the counts by bucket or the one count, and the sum
ExportedValue = tuple[ValueKey, list[int], float]


@dataclass(slots=True)
class _Series:
    counts: list[int]
    sum: float
    held_until: float  # as a template's series is
    last_active: float


class ValueSink:
    name = "values"
    size = 0

    def __init__(
        self, pipeline: Pipeline, store: Store, settings: MetricsSettings, held_until: Callable[[float], float]
    ) -> None:
        self._miner, self._store, self._settings, self._held_until = pipeline.miner, store, settings, held_until
        self._series = {
            ValueKey(*row[:4]): _Series(msgspec.json.decode(row[4]), *row[5:]) for row in store.pinned_values()
        }
        self._known: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # the values that have a series
        for key in self._series:
            if _counts_toward_cap(key):
                self._known[key[:2]].add(key.value)
        self._tallies: dict[Partition, ValueTally] = {}
        self._rows: defaultdict[Partition, list[ValueRow]] = defaultdict(list)
        self._changed: set[ValueKey] = set()
        self.follow_rules()

    def follow_rules(self) -> None:
        """Lets go of the series that the rules no longer have, and of the values that are now secrets."""
        self._empty_tallies()
        self._rules: UserRules = self._miner.rules
        self._pins = {pin.name: pin for pin in self._rules.pins.by_id.values() if pin.measures}
        self._kinds = {(pin.name, each.name): each.kind for pin in self._pins.values() for each in pin.measures}
        self._probes = Probes(self._rules)
        for key in list(self._series):
            if not self._is_measured(key) or (_counts_toward_cap(key) and self._is_own_secret(key)):
                self._remove(key)

    def forget_secrets(self) -> None:
        """Lets go of the histograms of numbers that are now secrets, since a sum and a count can give one away."""
        for key, series in list(self._series.items()):
            if key.kind not in (BY_VALUE, SKIPPED) and (events := sum(series.counts)):
                mean = series.sum / events
                if any(self._is_own_secret(key._replace(value=text)) for text in (f"{mean:.0f}", repr(mean))):
                    self._remove(key)
        self._write()

    def add(self, mined: Mined) -> None:
        if not self._kinds:
            return
        if not (tally := self._tallies.get(mined.records.partition)):
            tally = ValueTally(self._probes, self._settings.max_pinned_values, lambda *names: self._known[names])
            self._tallies[mined.records.partition] = tally
        tally.add(mined.templates, mined.batch)

    def take(self) -> dict[Partition, list[ValueRow]]:
        self._empty_tallies()
        rows, self._rows = self._rows, defaultdict(list)
        return rows

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        held_until = self._held_until(now)
        for _, _, rows in confirmed:
            for *names, counts, total in rows:
                if self._is_measured(key := ValueKey(*names)):
                    key = key if key in self._series else self._admitted(key)
                    series = self._series.setdefault(key, _Series([0] * len(counts), 0, held_until, now))
                    series.counts = list(map(add, series.counts, counts))
                    series.sum, series.last_active = series.sum + total, now
                    self._changed.add(key)
        for key, series in list(self._series.items()):
            # The clock may have been set back while the daemon was stopped.
            series.held_until = min(series.held_until, held_until or now)
            if 0 < series.held_until <= now:
                series.held_until, series.last_active = 0, now
                self._changed.add(key)
            elif (
                _counts_toward_cap(key)
                and not series.held_until
                and now - series.last_active > self._settings.keep_idle
            ):
                self._remove(key)
        self._write()

    def shift(self, step: float) -> None:
        for series in self._series.values():
            series.last_active += step
            series.held_until += step if series.held_until else 0
        self._changed.update(self._series)

    def shown(self) -> list[ExportedValue]:
        return [
            (key, [0] * len(series.counts), 0) if series.held_until else (key, series.counts, series.sum)
            for key, series in self._series.items()
        ]

    def _write(self) -> None:
        changed, self._changed = {key: self._series.get(key) for key in self._changed}, set()
        self._store.write_pinned_values(
            [
                (*key, msgspec.json.encode(series.counts).decode(), series.sum, series.held_until, series.last_active)
                for key, series in changed.items()
                if series
            ],
            [key for key, series in changed.items() if not series],
        )

    def _empty_tallies(self) -> None:
        for partition, tally in self._tallies.items():
            self._rows[partition] += tally.take()
        self._tallies.clear()

    def _is_measured(self, key: ValueKey) -> bool:
        kind = self._kinds.get(key[:2])
        return kind is not None and (kind == BY_LOOK or key.kind in (kind, SKIPPED))

    def _admitted(self, key: ValueKey) -> ValueKey:
        """Where a value that has no series counts. The rules may have changed since it was gathered."""
        if not _counts_toward_cap(key):
            return key
        if len(known := self._known[key[:2]]) >= self._settings.max_pinned_values:
            return key._replace(value=OTHER)
        if self._rules.redactor.secrets(key.value) or self._is_own_secret(key):
            return key._replace(kind=SKIPPED, value="secret")
        known.add(key.value)
        return key

    def _is_own_secret(self, key: ValueKey) -> bool:
        return any(
            start < len(before) + len(key.value) and stop > len(before)
            for before, after in _surroundings(self._pins[key.name], key.slot)
            for start, stop, _ in self._rules.leaks.shown_in(before + key.value + after)
        )

    def _remove(self, key: ValueKey) -> None:
        del self._series[key]
        if _counts_toward_cap(key):
            self._known[key[:2]].remove(key.value)
        self._changed.add(key)


def _counts_toward_cap(key: ValueKey) -> bool:
    return key.kind == BY_VALUE and key.value != OTHER


def _surroundings(pin: Pin, name: str) -> Iterator[tuple[str, str]]:
    """What may have stood before and after a value in its line."""
    for measure in (measure for measure in pin.measures if measure.name == name):
        if measure.field:
            key = measure.field.rpartition(".")[2]
            yield from (
                (f"{key}=", ""),
                (f'{key}="', '"'),
                (f'"{key}":"', '"'),
                (f'"{key}": "', '"'),
                (f'"{key}":', ""),
            )
        else:
            _, constants, slots, _ = pin.patterns[measure.pattern]
            pieces = [piece for pair in zip(constants, [*slots, ""], strict=True) for piece in pair]
            yield "".join(pieces[: 2 * measure.slot + 1]), "".join(pieces[2 * measure.slot + 2 :])
