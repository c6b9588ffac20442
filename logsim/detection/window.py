"""The time that is asked about, and the bins in which it and its history are counted."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from logsim.errors import LogsimError
from logsim.state.source import DAY, HOUR, MINUTE, Coverage

USUAL_WINDOW = HOUR
BASELINE = 6 * HOUR  # or the window's length, if that is longer
PRECEDENTS = 25 * HOUR  # long enough to hold last night's job
HISTORY = 8 * DAY  # and last week's
WINDOW_BINS = 12
MAX_FINE_BINS = 1000  # in the window


class NothingToCompare(LogsimError):
    """The window or the time before it has no events."""


def floor_to(time: float, step: int) -> int:
    return int(time // step) * step


def ceil_to(time: float, step: int) -> int:
    return ceil(time / step) * step


def bin_starts(start: int, end: int, most: int, unit: int = MINUTE) -> list[int]:
    """The starts of at most `most` equal bins."""
    return list(range(start, end, max(ceil_to((end - start) / most, unit), unit)))


@dataclass(frozen=True)
class Window:
    since: int
    until: int
    coverage: Coverage

    @classmethod
    def within(cls, coverage: Coverage, since: float | None = None, until: float | None = None) -> "Window":
        """Whole minutes, or whole hours where only those are kept. By default the last hour, or the later half."""
        end = coverage.end if until is None else min(until, coverage.end)
        last = ceil_to(end, MINUTE) if end == until else floor_to(end, MINUTE) + MINUTE
        if since is None:
            since = last - min(USUAL_WINDOW, max(ceil_to((end - coverage.start) / 2, MINUTE), MINUTE))
        if since > end or end < coverage.start or (until is not None and since >= until):
            raise NothingToCompare("there are no events in that time")
        since = max(since, coverage.start)
        has_minutes = since >= coverage.minutes_from
        return cls(
            floor_to(since, MINUTE if has_minutes else HOUR),
            last if last >= coverage.minutes_from else ceil_to(last, HOUR),
            coverage,
        )

    def with_history(self) -> "Window":
        """If no event comes before the window, it starts later, so that its first part can be the baseline."""
        if self.since > self.coverage.start:
            return self
        since = ceil_to(self.coverage.start + min(HOUR, (self.until - self.since) / 4), self._unit(self.since))
        if since >= min(self.until, self.coverage.end):
            raise NothingToCompare("the events span too little time to compare; `logsim diff` compares two files")
        return Window(since, self.until, self.coverage)

    @property
    def baseline_start(self) -> int:
        return self._back(max(BASELINE, self.until - self.since))

    @property
    def baseline_since(self) -> float:
        """Where the baseline's events start."""
        return max(self.baseline_start, self.coverage.start)

    @property
    def precedents_start(self) -> int:
        return min(self._back(PRECEDENTS), self.baseline_start)

    def bins(self) -> list[int]:
        """The edges of the window's own bins."""
        return [*bin_starts(self.since, self.until, WINDOW_BINS, self._unit(self.since)), self.until]

    def coarse_edges(self) -> list[int]:
        """Few enough to ask of every series."""
        oldest = min(self._back(HISTORY), self.precedents_start)
        return [
            *bin_starts(oldest, self.precedents_start, 2, HOUR),
            *bin_starts(self.precedents_start, self.baseline_start, 10, HOUR),
            *bin_starts(self.baseline_start, self.since, 7, HOUR),
            *self.bins(),
        ]

    def fine_edges(self) -> list[int]:
        """By the hour for the week before, then by the minute if the window is not too long. With the coarse edges."""
        coarse = self.coarse_edges()
        step = ceil_to((self.until - self.since) / MAX_FINE_BINS, MINUTE)
        minutes_from = self.precedents_start
        if self.coverage.minutes_from > self.coverage.start:
            minutes_from = max(minutes_from, ceil_to(self.coverage.minutes_from, HOUR))
        hours = bin_starts(coarse[0], min(minutes_from, self.until), 24 * 8 + 1, HOUR)
        return sorted({*coarse, *hours, *range(minutes_from, self.until, step)})

    def seconds_in(self, edges: list[int]) -> list[float]:
        """How much of each bin is covered."""
        end = max(self.coverage.end, floor_to(self.coverage.end, MINUTE) + 1)
        return [max(min(stop, end) - max(start, self.coverage.start), 0) for start, stop in pairwise(edges)]

    def _back(self, seconds: int) -> int:
        return floor_to(max(self.since - seconds, self.coverage.start), HOUR)

    def _unit(self, time: float) -> int:
        is_coarse = self.coverage.start < self.coverage.minutes_from and time < self.coverage.minutes_from
        return HOUR if is_coarse else MINUTE
