"""What each signal's count should be, given how the traffic around it has moved."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from math import ceil, log
from operator import add, sub
from statistics import median_low
from typing import TypeVar

import numpy as np

from logsim.detection.change import Signal
from logsim.detection.severity import FAILING_LEVELS
from logsim.detection.significance import is_beyond
from logsim.state.sample_rows import Column
from logsim.state.source import Series, SeriesRow

MIN_FOR_A_RATE = 30  # events; a signal with fewer in the recent baseline is judged by all of its history
MIN_FOR_A_REFERENCE = 10  # events before, for a count to say how traffic has moved
MAX_REFERENCES = 25
OUTWEIGHS = 2  # times the rest of its service's traffic, for a signal to be judged by other services too
COLLAPSE = 10  # times less traffic than usual
STEADY_WITHIN = 2  # times the median reference's growth

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Hypothesis:
    """A signal has risen or fallen by more than each measure of traffic, such as its service's, would explain."""

    signal: Signal
    rises: bool
    whole_service: bool
    baseline: slice  # of the bins
    before: int  # the signal's events there
    measures: list[Sequence[float]]  # the last is the closest to the signal

    def growths(self) -> list[float]:
        """For each bin, the multiple of `before` that the measure least favourable to the hypothesis predicts."""
        scaled = [[size / total for size in sizes] for sizes in self.measures if (total := sum(sizes[self.baseline]))]
        return list(map(max if self.rises else min, zip(*scaled, strict=True)))

    def growth(self, bins: slice) -> float:
        growths = [sum(sizes[bins]) / total for sizes in self.measures if (total := sum(sizes[self.baseline]))]
        return max(growths) if self.rises else min(growths)


def by_signal(counts: Mapping[Series, list[int]]) -> dict[Signal, list[int]]:
    signals: dict[Signal, list[int]] = {}
    for series, events in counts.items():
        signal = Signal(series.template_id, series.service, series.level)
        signals[signal] = list(map(add, signals[signal], events)) if signal in signals else events
    return signals


def rows_by_signal(rows: Iterable[SeriesRow]) -> dict[Signal, list[SeriesRow]]:
    signals = defaultdict(list)
    for row in rows:
        signals[Signal(row.template_id, row.service, row.level)].append(row)
    return signals


def summed(rows: Iterable[Sequence[int]]) -> list[int]:
    return list(map(sum, zip(*rows, strict=True)))


class Comparison:
    """Counts in bins: older history, the recent baseline from bin `recent`, and the window from bin `split`.

    `sizes` says how large each bin is, in seconds or in events. `lives` has smaller ones for a service that began late.
    """

    def __init__(
        self,
        counts: Mapping[Signal, list[int]],
        sizes: Sequence[float],
        split: int,
        recent: int = 0,
        lives: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        self.counts, self.sizes, self._lives = counts, sizes, lives or {}
        self.history, self.recent, self.window = slice(0, split), slice(recent, split), slice(split, len(sizes))
        self.services: defaultdict[str, list[Signal]] = defaultdict(list)
        for signal in counts:
            self.services[signal.service].append(signal)
        # Failures are no measure of traffic: they are what rises together in an incident.
        self._steady = {
            service: self._steady_among(
                {signal: counts[signal] for signal in signals if signal.level not in FAILING_LEVELS}
            )
            for service, signals in self.services.items()
        }
        self._traffic = {service: summed(signals.values()) for service, signals in self._steady.items() if signals}
        self._steady_services = self._steady_among(self._traffic)
        self._system = summed(self._steady_services.values())

    def hypotheses(self, signal: Signal, rises: bool, factor: float) -> Iterator[Hypothesis]:
        """First, that the signal has moved relative to its service. Then, that the whole service has moved."""
        counts, service = self.counts[signal], signal.service
        baseline = self._baseline(counts) if rises else self.recent
        before, steady = sum(counts[baseline]), self._steady[service]
        peers = _subtracted(self._traffic.get(service, []), steady.get(signal))
        time = self._sizes_for(service)
        everyone = _subtracted(self._system, self._steady_services.get(service))
        others = [
            events * own / size if own else 0 for events, own, size in zip(everyone, time, self.sizes, strict=False)
        ]
        nearest = next((sizes for sizes in (peers, others) if sum(sizes[baseline]) >= MIN_FOR_A_REFERENCE), time)
        measures: list[Sequence[float]] = [time, nearest]
        if signal.level not in FAILING_LEVELS and sum(others[baseline]) >= before > OUTWEIGHS * sum(peers[baseline]):
            measures.insert(1, others)  # the signal is most of its service's traffic, and the rest may be heartbeats
        yield Hypothesis(signal, rises, False, baseline, before, measures)
        if nearest is peers and signal in steady and sum(others[baseline]) >= MIN_FOR_A_REFERENCE:
            hypothesis = Hypothesis(signal, rises, True, baseline, before, [time, others])
            traffic = self._traffic[service]
            usual = sum(traffic[baseline])
            pairs = zip(traffic[self.window], hypothesis.growths()[self.window], strict=True)
            if any(is_beyond(events, usual * growth, rises, factor) for events, growth in pairs):
                yield hypothesis

    def collapse(self, signal: Signal) -> Hypothesis | None:
        """The signal's whole service has nearly stopped. Only time is the measure, since others may have stopped too.

        It takes two bins in a row, since the bins at the ends of a gap in all logs are nearly empty as well.
        """
        if signal not in self._steady[signal.service]:
            return None
        traffic = self._traffic[signal.service]
        time = self._sizes_for(signal.service)
        rate = sum(traffic[self.recent]) / sum(time[self.recent])
        bins = zip(traffic[self.window], self.sizes[self.window], strict=True)
        if not any(map(all, pairwise(is_beyond(events, rate * size, False, COLLAPSE) for events, size in bins))):
            return None
        return Hypothesis(signal, False, True, self.recent, sum(self.counts[signal][self.recent]), [time])

    @cached_property
    def table(self) -> Column:
        """The counts, with a row for each signal in order. There can be 50,000, so whatever asks of all uses this."""
        cells = np.fromiter(chain.from_iterable(self.counts.values()), float, len(self.counts) * len(self.sizes))
        return cells.reshape(len(self.counts), len(self.sizes))

    def bounds(self, factor: float) -> tuple[Column, Column]:
        """A quick test that most signals fail. For each, bounds on the surprise of the bins of the window that are well
        above its usual rate, and of those well below."""
        recent, history = (self.table[:, bins].sum(axis=1) for bins in (self.recent, self.history))
        sizes = {name: self._sizes_for(name) for name in self.services}
        lengths = {name: (sum(own[self.recent]), sum(own[self.history])) for name, own in sizes.items()}
        recent_size, history_size = np.array([lengths[signal.service] for signal in self.counts]).T
        rates = np.where(recent >= MIN_FOR_A_RATE, (recent + 0.5) / recent_size, (history + 0.5) / history_size)
        events, due = self.table[:, self.window], np.outer(rates, self.sizes[self.window])
        squares = np.divide((events - due) ** 2, due, out=np.zeros_like(due), where=due > 0)
        return (squares * (events >= factor * due)).sum(axis=1) / 2, (squares * (events * factor < due)).sum(axis=1)

    def traffic_share(self, service: str) -> float:
        """How much of a service's traffic lies in the window; 0 if that is unknown."""
        traffic = self._traffic.get(service)
        return sum(traffic[self.window]) / sum(traffic) if traffic else 0

    def _sizes_for(self, service: str) -> Sequence[float]:
        own = self._lives.get(service, self.sizes)
        return own if any(own[self.recent]) else self.sizes

    def _baseline(self, counts: list[int]) -> slice:
        return self.recent if sum(counts[self.recent]) >= MIN_FOR_A_RATE else self.history

    def _steady_among(self, counts: Mapping[Key, list[int]]) -> dict[Key, list[int]]:
        """The busiest counts that grew about as the median one did. A flood or a silence in a few moves nothing."""
        before = {key: events for key, row in counts.items() if (events := sum(row[self.recent]))}
        busiest = sorted(before, key=lambda key: -before[key])[:MAX_REFERENCES]
        growths = {
            key: (sum(counts[key][self.window]) + 0.5) / (before[key] + 0.5)
            for key in busiest
            if before[key] >= MIN_FOR_A_REFERENCE
        }
        if not growths:
            return {}
        ordered, usual = sorted(growths.values()), sum(self.sizes[self.window]) / sum(self.sizes[self.recent])
        middle = (ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2])
        median = min(middle, key=lambda growth: abs(log(growth / usual)))
        # The growth of a count that has stopped depends on its size, so if the median one has, all such are alike.
        has_stopped = {key for key in growths if not any(counts[key][self.window])}
        is_silence = any(growths[key] == median for key in has_stopped)
        steady = {
            key: counts[key]
            for key, growth in growths.items()
            if 1 / STEADY_WITHIN <= growth / median <= STEADY_WITHIN or (is_silence and key in has_stopped)
        }
        return _without_bursts(steady, before, self.window) if len(steady) > 2 else steady


def _without_bursts(counts: dict[Key, list[int]], before: Mapping[Key, int], window: slice) -> dict[Key, list[int]]:
    """Caps each bin near the median growth, so that a job's run is not taken for traffic. The busiest come first."""
    growths = ([(events + 1) / before[key] for events in counts[key][window]] for key in list(counts)[:7])
    most = [STEADY_WITHIN * median_low(column) for column in zip(*growths, strict=True)]
    return {
        key: row[: window.start] + [min(n, ceil(top * before[key])) for n, top in zip(row[window], most, strict=True)]
        for key, row in counts.items()
    }


def _subtracted(whole: list[int], part: list[int] | None) -> list[int]:
    return list(map(sub, whole, part)) if part else whole
