"""Says which templates surge, from their events over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import ceil, sqrt
from statistics import fmean

ACTIVITY_MINUTES = 60
RECENT = ACTIVITY_MINUTES - 2  # where "now" begins in the hour: at the last whole minute
SURGE_FACTOR = 4
FEWEST_EVENTS = 30  # in the recent minutes
FEWEST_CALM_MINUTES = 2
DEVIATIONS = 5  # of a Poisson count, by which the recent events must pass the usual ones

Activity = Sequence[int]  # a template's events in each minute of the hour


@dataclass(frozen=True)
class Timeline:
    """The last hour. Its last minute holds `end`, and is still filling."""

    start: float
    end: float
    step: int = 60

    def rate(self, activity: Activity) -> float:
        """Recent events a minute."""
        return sum(activity[RECENT:]) / ((self.end - self.start) / self.step - RECENT)


@dataclass(frozen=True)
class Surge:
    since: float
    per_minute: float
    usual_per_minute: float


def find_surges(
    timeline: Timeline, candidates: Mapping[str, tuple[float, Activity]], busiest: Mapping[str, Activity]
) -> dict[str, Surge]:
    """`candidates` gives the time from which each template's activity can be trusted, and that activity.

    Events are timed by when they were counted, so `busiest` stands for the stream as a whole: where they are all
    silent the daemon was away, and where they all rise together it is catching up.
    """
    attended = [minute for minute in range(RECENT) if any(activity[minute] for activity in busiest.values())]

    @cache
    def rises(calm: tuple[int, ...]) -> list[tuple[float, str]]:
        usual = {key: fmean([activity[minute] for minute in calm]) for key, activity in busiest.items()}
        now = {key: timeline.rate(activity) for key, activity in busiest.items()}
        return sorted((now[key] / usual[key], key) for key in busiest if usual[key] and now[key])

    surges = {}
    for key, (trusted_from, activity) in candidates.items():
        events, rate = sum(activity[RECENT:]), timeline.rate(activity)
        first = ceil((trusted_from - timeline.start) / timeline.step)
        calm = [minute for minute in attended if minute >= first]
        onset = RECENT if activity[RECENT] >= rate / 2 else RECENT + 1
        # The surge itself is not usual, however long it has lasted.
        while calm and activity[calm[-1]] >= rate / 2:
            onset = calm.pop()
        if events < FEWEST_EVENTS or len(calm) < FEWEST_CALM_MINUTES:
            continue
        usual = fmean([activity[minute] for minute in calm])
        if rate < SURGE_FACTOR * usual or _bursts([activity[minute] >= rate / 2 for minute in calm]) > 1:
            continue
        others = [rise for rise, other in rises(tuple(calm)) if other != key]
        expected = usual * max(others[len(others) // 4] if others else 1, 1)
        if rate >= SURGE_FACTOR * expected and rate - expected >= DEVIATIONS * sqrt(expected):
            surges[key] = Surge(timeline.start + onset * timeline.step, round(rate, 1), round(usual, 1))
    return surges


def _bursts(high: list[bool]) -> int:
    """A template that bursts again and again, as a scheduled job's does, is doing what it usually does."""
    return sum(now and not before for before, now in pairwise([False, *high]))
