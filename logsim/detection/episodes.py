"""Finds when a signal rose or fell, minute by minute, and whether it has done so before."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt
from statistics import median

import numpy as np
from numpy.typing import NDArray

from logsim.detection.comparison import Hypothesis
from logsim.detection.severity import Thresholds
from logsim.detection.significance import (
    Stretch,
    best_score,
    departures,
    discount_for_dispersion,
    dispersion,
    runs,
    surprise,
)
from logsim.detection.window import Window
from logsim.state.source import DAY, HOUR, MINUTE

MAX_TRIED = 4  # stretches of one signal
COMPARABLE = 0.5  # the part of an episode's score that makes another a precedent for it
COMPARABLE_ON_SCHEDULE = 1 / 3
MAX_DELAY = 25  # seconds that an onset may be moved later
CONFIRMING_SHARE = 0.8  # the part of a fall that its coarse bins must show too
MILD = 2.0  # a ratio that still shows a short burst in an hour's count
BLOCKS = 6  # parts of the baseline, whose median rate leaves out a burst


@dataclass(frozen=True)
class Episode:
    onset: float
    end: float | None
    span: tuple[int, int]  # its bins in the window
    events: int
    rate: float  # a minute
    usual_rate: float
    surprise: float


class Timeline:
    """A window's fine bins. `coarse_seconds` is the size of each coarse bin, or 0 if nothing at all was logged."""

    def __init__(self, window: Window, coarse_seconds: list[float]) -> None:
        self.window, self.edges, self.coarse = window, window.fine_edges(), window.coarse_edges()
        self.owners = [bisect_right(self.coarse, edge) - 1 for edge in self.edges[:-1]]
        covered = zip(window.seconds_in(self.edges), self.owners, strict=True)
        self.seconds = [seconds if coarse_seconds[owner] else 0 for seconds, owner in covered]
        # Work on every bin of the history is done in arrays, since thousands of signals can change at once.
        self.lengths, self._owners = np.array(self.seconds, float), np.array(self.owners)
        self._parts = self.lengths / np.maximum(coarse_seconds, 1e-9)[self._owners]

    def spread(self, coarse: list[float]) -> NDArray[np.float64]:
        """Divides each coarse bin's amount among its fine bins."""
        return np.asarray(np.take(coarse, self._owners) * self._parts)

    def place(self, time: float) -> int:
        """The bin that holds a time."""
        return min(max(bisect_right(self.edges, time) - 1, 0), len(self.seconds))

    def between(self, start: float, end: float) -> slice:
        return slice(self.place(start), min(bisect_left(self.edges, end), len(self.seconds)))


class EpisodeSearch:
    """One signal's counts in a timeline, beside the counts that a hypothesis expects."""

    def __init__(
        self, timeline: Timeline, counts: list[int], hypothesis: Hypothesis, thresholds: Thresholds, born: float
    ) -> None:
        """`born` is when the signal's service first logged, or any earlier time."""
        self._thresholds = thresholds
        self._timeline, self._counts, self._hypothesis = timeline, counts, hypothesis
        self._all_counts = np.array(counts, float)
        self._baseline = timeline.between(max(timeline.coarse[hypothesis.baseline.start], born), timeline.window.since)
        self._last_day = timeline.place(timeline.window.precedents_start)
        self._usual = hypothesis.before + 0.5 if hypothesis.rises else self._count_without_bursts()
        self._all_expected = timeline.spread([self._usual * growth for growth in hypothesis.growths()])
        if hypothesis.rises and timeline.seconds[-1]:
            # The last minute may already be whole for partitions that are read ahead of the others.
            self._all_expected[-1] *= (timeline.edges[-1] - timeline.edges[-2]) / timeline.seconds[-1]
        self._expected: list[float] = self._all_expected.tolist()

    def episode(self, factor: float, least_surprise: float) -> Episode | None:
        """The strongest departure in the window that is significant, and neither recurring nor scheduled."""
        for run in self._departures(factor)[:MAX_TRIED]:
            before = min(self._hypothesis.before, self._usual)
            if (found := surprise(before, run.events, run.expected / self._usual)) < least_surprise:
                break
            if run.events < self._thresholds.events if self._hypothesis.rises else self._is_gap_in_all_logs(run):
                continue
            whole = self._from_its_start(run)
            # A sparse signal needs the whole week to show its clumps. A busy one would only show its daily rhythm.
            is_sparse = MINUTE * self._hypothesis.before < sum(self._timeline.seconds[self._baseline]) / 2
            calm = slice(0 if is_sparse else self._last_day, whole.first)
            spread = dispersion(self._all_counts[calm], self._timeline.lengths[calm], self._thresholds.clump)
            found = (
                discount_for_dispersion(found, run.events, run.expected, spread)
                if self._hypothesis.rises
                else found / spread
            )
            if found >= least_surprise and not (self._is_recurring(whole) or self._is_scheduled(whole)):
                return self._described(self._extended(run), found)
        return None

    def _departures(self, factor: float) -> list[Stretch]:
        """In the window, the strongest first."""
        split = self._baseline.stop
        found = departures(self._counts[split:], self._expected[split:], self._hypothesis.rises, factor)
        return [run._replace(first=run.first + split, stop=run.stop + split) for run in found]

    def _extended(self, run: Stretch) -> Stretch:
        """A long, mild change passes the threshold only here and there. Returns the whole stretch around `run`."""
        return next((full for full in self._departures(1) if full.first <= run.first and full.stop >= run.stop), run)

    def _is_gap_in_all_logs(self, run: Stretch) -> bool:
        """A short gap in all logs looks like a fall of each signal. A real fall also shows in its coarse bins."""
        owners = self._timeline.owners
        bins = slice(bisect_left(owners, owners[run.first]), bisect_right(owners, owners[run.stop - 1]))
        return sum(self._expected[bins]) - sum(self._counts[bins]) < CONFIRMING_SHARE * (run.expected - run.events)

    def _count_without_bursts(self) -> float:
        """The baseline's count without its bursts, or the end of an earlier incident would look like a fall."""
        counts, seconds = self._all_counts[self._baseline], self._timeline.lengths[self._baseline]
        total = float(seconds.sum())
        blocks = np.minimum(BLOCKS * (np.cumsum(seconds) - seconds) / total, BLOCKS - 1).astype(int)
        sums = zip(np.bincount(blocks, counts).tolist(), np.bincount(blocks, seconds).tolist(), strict=True)
        return float(min(self._hypothesis.before, 1.2 * total * median(n / length for n, length in sums if length)))

    def _ratio(self, run: Stretch) -> float:
        return min(max(run.events / max(run.expected, 1e-9), 1 / 64), 1000)

    def _from_its_start(self, run: Stretch) -> Stretch:
        """An episode may have begun before the window did."""
        first, ratio = run.first, self._ratio(run)
        if first == self._baseline.stop:
            back = slice(first - 1, self._baseline.start, -1)
            earlier = next(runs(self._counts[back], self._expected[back], ratio), None)
            first -= earlier.stop if earlier and earlier.first == 0 else 0
        bins = slice(first, run.stop)
        return Stretch(first, run.stop, sum(self._counts[bins]), sum(self._expected[bins]), 0)

    def _scores(self, bins: slice, ratio: float, expected: list[float] | None = None) -> Iterator[float]:
        return (run.score for run in runs(self._counts[bins], expected or self._expected[bins], ratio))

    def _is_recurring(self, run: Stretch) -> bool:
        """Whether the last day holds several episodes like it."""
        ratio = self._ratio(run)
        least = COMPARABLE * max(self._scores(slice(run.first, run.stop), ratio), default=0)
        day = slice(self._last_day, run.first)
        if best_score(self._all_counts[day], self._all_expected[day], ratio) < least:
            return False
        return sum(score >= least for score in self._scores(day, ratio)) >= self._thresholds.precedents

    def _is_scheduled(self, run: Stretch) -> bool:
        """Whether it also happened at this time on a day of the last week, or in each of the last two hours."""
        if not self._thresholds.may_be_scheduled:
            return False
        timeline = self._timeline
        start, end = timeline.edges[run.first], timeline.edges[run.stop]
        ratio = MILD if self._hypothesis.rises else 1 / MILD
        least = COMPARABLE_ON_SCHEDULE * max(self._scores(slice(run.first, run.stop), ratio), default=0)
        per_second = run.expected / max(sum(timeline.seconds[run.first : run.stop]), 1)

        def happened(ago: int, slack: int) -> bool:
            bins = timeline.between(start - ago - slack, min(end - ago + slack, start))
            expected = [per_second * seconds for seconds in timeline.seconds[bins]]
            return any(score >= least for score in self._scores(bins, ratio, expected))

        hours = [ago for ago in (HOUR, 2 * HOUR) if start - ago >= timeline.window.coverage.start]
        longest = HOUR / 2 if self._hypothesis.rises else HOUR  # a job's run, or the pause between two
        is_hourly = end - start <= longest and hours and all(happened(ago, 5 * MINUTE) for ago in hours)
        return bool(is_hourly) or any(happened(days * DAY, 20 * MINUTE) for days in range(1, 8))

    def _described(self, run: Stretch, found: float) -> Episode:
        timeline, whole = self._timeline, self._from_its_start(run)
        edges, seconds = timeline.edges, timeline.seconds
        calm = slice(self._baseline.start, min(whole.first, self._baseline.stop))
        is_over = sum(self._expected[run.stop :]) * max(self._ratio(run), 1) >= 5 and sum(seconds[run.stop :]) >= MINUTE
        return Episode(
            onset=self._onset(whole),
            end=edges[run.stop] if is_over else None,
            span=(edges[run.first], edges[run.stop]),
            events=run.events,
            rate=MINUTE * run.events / max(sum(seconds[run.first : run.stop]), 1),
            usual_rate=MINUTE * sum(self._counts[calm]) / max(sum(seconds[calm]), 1),
            surprise=found,
        )

    def _onset(self, run: Stretch) -> float:
        """The first bin and the one before it may be partly changed. Their counts say for how much of their time.

        The estimate errs late, by its standard error, so that an effect is seldom listed before its cause.
        """
        edges, onset = self._timeline.edges, float(self._timeline.edges[run.first + 1])
        after = slice(run.first + 1, min(run.first + 6, run.stop))
        if not (due := sum(self._expected[after])) or (change := sum(self._counts[after]) / due - 1) == 0:
            return edges[run.first]
        for place in range(max(run.first - 1, 0), run.first + 1):
            if self._expected[place]:
                part = (self._counts[place] / self._expected[place] - 1) / change
                onset -= min(max(part, 0), 1) * (edges[place + 1] - edges[place])
        usual, length = max(self._expected[run.first], 1e-9), edges[run.first + 1] - edges[run.first]
        error = length * sqrt(usual * max(1 + change, 1)) / abs(usual * change)
        return round(onset + min(error, MAX_DELAY))
