"""What each line's count should be, given how the traffic around it has moved."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, log
from operator import add, sub
from statistics import median_low
from typing import TypeVar

from logsim.analysis.change import Line
from logsim.analysis.severity import FAILING_LEVELS
from logsim.analysis.significance import is_beyond
from logsim.history.source import Counts

MIN_FOR_A_RATE = 30  # events; a line with fewer in the recent baseline is judged by all of its history
MIN_FOR_A_REFERENCE = 10  # events before, for a count to say how traffic has moved
MAX_REFERENCES = 25
OUTWEIGHS = 2  # times the rest of its service's traffic, for a line to be judged by other services too
COLLAPSE = 10  # times less traffic than usual
STEADY_WITHIN = 2  # times the median reference's growth

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Hypothesis:
    """A line has risen or fallen by more than each measure of traffic, such as its service's, would explain."""

    line: Line
    rises: bool
    whole_service: bool
    baseline: slice  # of the bins
    before: int  # the line's events there
    measures: list[Sequence[float]]  # the last is the closest to the line

    def growths(self) -> list[float]:
        """For each bin, the multiple of `before` that the measure least favourable to the hypothesis predicts."""
        scaled = [[size / total for size in sizes] for sizes in self.measures if (total := sum(sizes[self.baseline]))]
        return list(map(max if self.rises else min, zip(*scaled, strict=True)))

    def growth(self, bins: slice) -> float:
        growths = [sum(sizes[bins]) / total for sizes in self.measures if (total := sum(sizes[self.baseline]))]
        return max(growths) if self.rises else min(growths)


def by_line(rows: Iterable[Counts]) -> dict[Line, list[int]]:
    lines: dict[Line, list[int]] = {}
    for row in rows:
        line = Line(row.series.template_id, row.series.service, row.series.level)
        lines[line] = list(map(add, lines[line], row.events)) if line in lines else row.events
    return lines


def summed(rows: Iterable[Sequence[int]]) -> list[int]:
    return list(map(sum, zip(*rows, strict=True)))


class Comparison:
    """Counts in bins: older history, the recent baseline from bin `recent`, and the window from bin `split`.

    `sizes` says how large each bin is, in seconds or in events.
    """

    def __init__(self, counts: Mapping[Line, list[int]], sizes: Sequence[float], split: int, recent: int = 0) -> None:
        self.counts, self.sizes = counts, sizes
        self.history, self.recent, self.window = slice(0, split), slice(recent, split), slice(split, len(sizes))
        self.services: defaultdict[str, list[Line]] = defaultdict(list)
        for line in counts:
            self.services[line.service].append(line)
        # Failures are no measure of traffic: they are what rises together in an incident.
        self._steady = {
            service: self._steady_among({line: counts[line] for line in lines if line.level not in FAILING_LEVELS})
            for service, lines in self.services.items()
        }
        self._traffic = {service: summed(lines.values()) for service, lines in self._steady.items() if lines}
        self._steady_services = self._steady_among(self._traffic)
        self._system = summed(self._steady_services.values())

    def hypotheses(self, line: Line, rises: bool, factor: float) -> Iterator[Hypothesis]:
        """First, that the line has moved relative to its service. Then, that the whole service has moved."""
        counts, service = self.counts[line], line.service
        baseline = self._baseline(counts) if rises else self.recent
        before, steady = sum(counts[baseline]), self._steady[service]
        peers = _subtracted(self._traffic.get(service, []), steady.get(line))
        others = _subtracted(self._system, self._steady_services.get(service))
        nearest = next((sizes for sizes in (peers, others) if sum(sizes[baseline]) >= MIN_FOR_A_REFERENCE), self.sizes)
        measures = [self.sizes, nearest]
        if line.level not in FAILING_LEVELS and sum(others[baseline]) >= before > OUTWEIGHS * sum(peers[baseline]):
            measures.insert(1, others)  # the line is most of its service's traffic, and the rest may be heartbeats
        yield Hypothesis(line, rises, False, baseline, before, measures)
        if nearest is peers and line in steady and sum(others[baseline]) >= MIN_FOR_A_REFERENCE:
            hypothesis = Hypothesis(line, rises, True, baseline, before, [self.sizes, others])
            traffic = self._traffic[service]
            usual = sum(traffic[baseline])
            pairs = zip(traffic[self.window], hypothesis.growths()[self.window], strict=True)
            if any(is_beyond(events, usual * growth, rises, factor) for events, growth in pairs):
                yield hypothesis

    def collapse(self, line: Line) -> Hypothesis | None:
        """The line's whole service has nearly stopped. Only time is the measure, since others may have stopped too.

        It takes two bins in a row, since the bins at the ends of a gap in all logs are nearly empty as well.
        """
        if line not in self._steady[line.service]:
            return None
        traffic = self._traffic[line.service]
        rate = sum(traffic[self.recent]) / sum(self.sizes[self.recent])
        bins = zip(traffic[self.window], self.sizes[self.window], strict=True)
        if not any(map(all, pairwise(is_beyond(events, rate * size, False, COLLAPSE) for events, size in bins))):
            return None
        return Hypothesis(line, False, True, self.recent, sum(self.counts[line][self.recent]), [self.sizes])

    def directions(self, line: Line, factor: float, least_surprise: float) -> Iterator[bool]:
        """A quick test that most lines fail: True if some bins of the window are well above its usual rate, and False
        if some are well below."""
        counts = self.counts[line]
        baseline = self._baseline(counts)
        rate = (sum(counts[baseline]) + 0.5) / sum(self.sizes[baseline])
        above = below = 0.0
        for events, size in zip(counts[self.window], self.sizes[self.window], strict=True):
            if events >= factor * (due := rate * size) > 0:
                above += (events - due) ** 2 / due / 2
            elif events * factor < due:
                below += (due - events) ** 2 / due
        return (rises for rises, bound in ((True, above), (False, below)) if bound >= least_surprise)

    def busiest(self, service: str, most: int) -> list[Line]:
        return sorted(self.services[service], key=lambda line: (-sum(self.counts[line]), line))[:most]

    def traffic_share(self, service: str) -> float:
        """How much of a service's traffic lies in the window; 0 if that is unknown."""
        traffic = self._traffic.get(service)
        return sum(traffic[self.window]) / sum(traffic) if traffic else 0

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
