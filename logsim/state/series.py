"""Which counts get a Prometheus series of their own.

A series counts only what was given to it on arrival. It starts at 0, and when it leaves, its count is retired.
A series that started above 0, or that took over another's count, would show a false spike in `rate()`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import itemgetter

from logsim.state.labels import OTHER
from logsim.state.settings import MetricsSettings
from logsim.state.source import LabelPairs, Series
from logsim.state.totals import Amount

HALF_LIFE = 300  # seconds, of a series' score
MAX_OTHERS = 1000  # `other` series, or the budget if that is more; further ones do not keep their labels' values
ERROR_LEVELS = ("error", "fatal")


def _decay(seconds: float) -> float:
    return float(0.5 ** (max(seconds, 0) / HALF_LIFE))


@dataclass(slots=True)
class ExportedSeries:
    events: int
    bytes: int
    held_until: float
    last_active: float
    score: float
    timed: int = 0  # the sampled events that had a duration
    seconds: float = 0
    timed_held_until: float = 0  # a series can be older than its first duration

    def score_at(self, now: float) -> float:
        return self.score * _decay(now - self.last_active)

    def add(self, amount: Amount, now: float) -> None:
        self.score = self.score_at(now) + amount.events
        self.events += amount.events
        self.bytes += amount.bytes
        self.last_active = now


class SeriesTable:
    """The `other` series, one for each service, level and set of labels, are outside the budget."""

    def __init__(self, settings: MetricsSettings, stored: dict[Series, ExportedSeries]) -> None:
        self.own = {key: series for key, series in stored.items() if key.template_id != OTHER}
        self.other = {key: series for key, series in stored.items() if key.template_id == OTHER}
        self._settings, self.hold = settings, float(settings.hold_new)
        self._waiting: dict[Series, float] = {}  # scores of what counts under `other`, as of _scored_at
        self._scored_at = 0.0
        self._changes: dict[Series, ExportedSeries | None] = {}
        self._retired = Amount()

    def held_until(self, now: float) -> float:
        """For any series that begins now, also a pin's. 0 if there is no hold."""
        return self.hold and now + self.hold

    def update(
        self, counts: Mapping[Series, Amount], now: float, is_live: Callable[[str], bool]
    ) -> tuple[dict[Series, ExportedSeries | None], Amount]:
        """Returns the series that changed, None for one that left, and what was retired with those."""
        newcomers = {}
        for key, amount in counts.items():
            if series := self.own.get(key):
                series.add(amount, now)
                self._changes[key] = series
            else:
                newcomers[key] = amount
        self._age(self.own, now, is_live)
        if newcomers or len(self.own) > self._settings.series_budget:
            self._admit(newcomers, now, is_live)
        self._age(self.other, now, lambda _: True)
        changes, retired, self._changes, self._retired = self._changes, self._retired, {}, Amount()
        return changes, retired

    def add_durations(self, key: Series, events: int, seconds: float, now: float) -> ExportedSeries | None:
        """Returns the series, unless it has no place in the budget."""
        if series := self.own.get(key):
            if not series.timed:
                series.timed_held_until = self.held_until(now)
            series.timed, series.seconds = series.timed + events, series.seconds + seconds
        return series

    def retire_showing(self, is_secret: Callable[[str], bool]) -> None:
        """The next `update` reports them."""
        for key in (*self.own, *self.other):
            if is_secret(key.service) or any(is_secret(value) for _, value in key.labels):
                self._retire(key)

    def shift(self, step: float) -> None:
        """The clock has been set forward or back. Holds and idle times keep their lengths."""
        self._scored_at += step
        for key, series in (*self.own.items(), *self.other.items()):
            series.last_active += step
            series.held_until += step if series.held_until else 0
            series.timed_held_until += step if series.timed_held_until else 0
            self._changes[key] = series

    def bring_back_to(self, now: float) -> None:
        """The clock may have been set back since the series were stored."""
        latest = max((series.last_active for series in (*self.own.values(), *self.other.values())), default=now)
        if latest > now:
            self.shift(now - latest)

    def _age(self, table: dict[Series, ExportedSeries], now: float, is_live: Callable[[str], bool]) -> None:
        keep_idle, keep_superseded = self._settings.keep_idle, self._settings.keep_superseded
        for key, series in list(table.items()):
            idle = now - series.last_active
            if 0 < series.timed_held_until <= now:
                series.timed_held_until, self._changes[key] = 0, series
            if series.held_until:
                if series.held_until <= now:
                    series.held_until, series.last_active, self._changes[key] = 0, now, series
            elif idle > keep_idle or (idle > keep_superseded and not is_live(key.template_id)):
                self._retire(key)

    def _admit(self, newcomers: dict[Series, Amount], now: float, is_live: Callable[[str], bool]) -> None:
        budget = self._settings.series_budget
        self._score_waiting(newcomers, now)
        scores = self._waiting
        candidates = _EvictionCandidates(self.own, now, is_live) if len(self.own) + len(newcomers) > budget else None
        while candidates and len(self.own) > budget and (victim := candidates.weakest()):  # the budget was lowered
            self._retire(victim)
        largest, size = (
            Counter(key.service for key in self.own).most_common(1)[0] if candidates and self.own else ("", 0)
        )
        excess = size - budget // 2  # of a service that holds over half of the budget, which others may take
        of_largest = _EvictionCandidates(self.own, now, is_live, largest) if excess > 0 else None
        left_out: dict[tuple[str, str, LabelPairs], Amount] = defaultdict(Amount)
        for key in sorted(
            newcomers,
            key=lambda key: (excess > 0 and key.service == largest, key.level not in ERROR_LEVELS, -scores[key]),
        ):
            if key.template_id != OTHER and candidates and len(self.own) >= budget:
                if of_largest and key.service != largest and excess > 0:
                    victim, excess = of_largest.weakest(), excess - 1
                else:
                    pool = of_largest if of_largest and key.service == largest else candidates
                    victim = pool.victim_for(key, scores[key], budget)
                if victim:
                    self._retire(victim)
            if key.template_id != OTHER and len(self.own) < budget:
                self._count(self.own, key, newcomers[key], now).score = scores.pop(key)
                for counted in filter(None, (candidates, of_largest)):
                    counted.error_count += key.level in ERROR_LEVELS
            else:
                left_out[key.service, key.level, key.labels].add(newcomers[key])
        for (service, level, labels), amount in left_out.items():
            if len(self.other) >= max(budget, MAX_OTHERS) and Series(OTHER, service, level, labels) not in self.other:
                labels = tuple((name, OTHER) for name, _ in labels)
            self._count(self.other, Series(OTHER, service, level, labels), amount, now)
        if len(scores) > 4 * budget:
            self._waiting = dict(sorted(scores.items(), key=itemgetter(1), reverse=True)[: 2 * budget])

    def _score_waiting(self, newcomers: dict[Series, Amount], now: float) -> None:
        decay, self._scored_at = _decay(now - self._scored_at), now
        self._waiting = {key: score * decay for key, score in self._waiting.items()}
        for key, amount in newcomers.items():
            self._waiting[key] = self._waiting.get(key, 0) + amount.events

    def _count(self, table: dict[Series, ExportedSeries], key: Series, amount: Amount, now: float) -> ExportedSeries:
        series = self._changes[key] = table.setdefault(key, ExportedSeries(0, 0, self.held_until(now), now, 0))
        series.add(amount, now)
        return series

    def _retire(self, key: Series) -> None:
        series = (self.other if key.template_id == OTHER else self.own).pop(key)
        self._retired.add(Amount(series.events, series.bytes))
        self._changes[key] = None


class _EvictionCandidates:
    """The series that a newcomer could displace, the weakest last.

    One that is still held is ranked above the others, so that Prometheus gets to scrape its first count.
    """

    def __init__(
        self,
        own: dict[Series, ExportedSeries],
        now: float,
        is_live: Callable[[str], bool],
        service: str | None = None,
    ) -> None:
        self._own = own
        self._scores = {
            key: series.score_at(now) if is_live(key.template_id) else 0
            for key, series in own.items()
            if service in (None, key.service)
        }
        ranked = sorted(self._scores, key=lambda key: (bool(own[key].held_until), self._scores[key]), reverse=True)
        self.errors = [key for key in ranked if key.level in ERROR_LEVELS and self._scores[key]]
        self.ordinary = [key for key in ranked if key.level not in ERROR_LEVELS or not self._scores[key]]
        self.error_count = len(self.errors)

    def weakest(self) -> Series | None:
        self._skip_retired()
        return ranked.pop() if (ranked := self.ordinary or self.errors) else None

    def _skip_retired(self) -> None:
        for ranked in (self.ordinary, self.errors):
            while ranked and ranked[-1] not in self._own:
                ranked.pop()

    def victim_for(self, newcomer: Series, score: float, budget: int) -> Series | None:
        self._skip_retired()
        # Twice the score, so that two series with similar rates do not keep evicting each other.
        if (
            self.ordinary
            and not self._own[self.ordinary[-1]].held_until
            and score > 2 * self._scores[self.ordinary[-1]] + 1
        ):
            return self.ordinary.pop()
        if newcomer.level not in ERROR_LEVELS:
            return None
        # Errors can claim half the budget from anyone; past that, a flood of them would push out all that is busy.
        if self.ordinary and (2 * self.error_count < budget or self._scores[self.ordinary[-1]] <= score):
            return self.ordinary.pop()
        if self.errors and not self._own[self.errors[-1]].held_until:
            self.error_count -= 1
            return self.errors.pop()
        return None
