"""A bounded summary of where a series' events came from: versions, pods, hosts and the like."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import msgspec

STEP = 300  # seconds; a period starts as one step
MAX_PERIODS = 6
MAX_VALUES = 4  # of one key in one period


class Period(msgspec.Struct, array_like=True, gc=False):
    start: int
    end: int
    events: int
    values: dict[str, dict[str, int]]  # key, value, events; a count is too low if its value was once left out

    def add(self, key: str, value: str, events: int) -> None:
        counts = self.values.setdefault(key, {})
        counts[value] = counts.get(value, 0) + events
        if len(counts) > MAX_VALUES:
            del counts[min(counts, key=counts.__getitem__)]

    def shares(self) -> dict[tuple[str, str], float]:
        return {(key, value): n / self.events for key, counts in self.values.items() for value, n in counts.items()}


class Origins(msgspec.Struct, array_like=True):
    """Neighbouring periods with the same mix merge first, so a burst from one pod stays apart long afterwards."""

    periods: list[Period] = []

    def add(self, time: float, source: Mapping[str, str], events: int = 1) -> None:
        """`source` is from `Labels.source`. Events may come in any order, and those with an empty one count too."""
        period = self._period_at(int(time // STEP) * STEP)
        period.events += events
        for key, value in source.items():
            period.add(key, value, events)
        self._shrink()

    def absorb(self, other: "Origins") -> None:
        """Adds another's events, as when a template is superseded."""
        merged: list[Period] = []
        for period in sorted([*self.periods, *other.periods], key=lambda period: period.start):
            if not merged or period.start >= merged[-1].end:
                merged.append(Period(period.start, period.end, 0, {}))
            _extend(merged[-1], period)
        self.periods = merged
        self._shrink()

    def between(self, start: float, end: float) -> tuple[int, Counter[tuple[str, str]]]:
        """The events of the periods that overlap that time, and at least how many of them had each key and value."""
        events, values = 0, Counter[tuple[str, str]]()
        for period in self.periods:
            if period.start < end and period.end > start:
                events += period.events
                values.update({(key, v): n for key, counts in period.values.items() for v, n in counts.items()})
        return events, values

    def _period_at(self, start: int) -> Period:
        place = bisect_right(self.periods, start, key=lambda period: period.start)
        if place and start < self.periods[place - 1].end:
            return self.periods[place - 1]
        self.periods.insert(place, Period(start, start + STEP, 0, {}))
        return self.periods[place]

    def _shrink(self) -> None:
        while len(self.periods) > MAX_PERIODS:
            # The newest period is still filling, so its mix is not known yet.
            older = [(period.events, period.shares()) for period in self.periods[:-1]]
            losses = [min(m, n) * _distance(ours, theirs) for (m, ours), (n, theirs) in pairwise(older)]
            place = losses.index(min(losses))
            _extend(self.periods[place], self.periods.pop(place + 1))


def _extend(period: Period, later: Period) -> None:
    period.end = max(period.end, later.end)
    period.events += later.events
    for key, counts in later.values.items():
        for value, events in counts.items():
            period.add(key, value, events)


def _distance(ours: Mapping[tuple[str, str], float], theirs: Mapping[tuple[str, str], float]) -> float:
    return sum((ours.get(name, 0) - theirs.get(name, 0)) ** 2 for name in sorted(ours.keys() | theirs.keys()))
