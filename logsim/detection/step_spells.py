"""Finds the stretches of time in which many more requests than usual did something."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log

import numpy as np

from logsim.detection.significance import dispersion, surprise
from logsim.state.sample_rows import Column
from logsim.state.source import MINUTE

# Requests that come together fare alike, as in one pause of a garbage collector. So a tick counts for only a few.
TICK = 5  # seconds
REQUESTS_IN_A_TICK = 5
MIN_TICKS = 5  # with an unusual request, in a spell
MIN_TICKS_IN_A_SAMPLE = 24  # a shorter sample has shorter ticks
MAX_SPELLS = 5
CALM_TO_END = 6  # unusual requests that would have come since, if it went on


@dataclass(frozen=True)
class Trials:
    """A time for each request, and whether it did the unusual thing."""

    times: Column
    is_unusual: Column


@dataclass(frozen=True)
class Spell:
    onset: float
    last: float
    has_ended: bool
    surprise: float

    @property
    def length(self) -> float:
        return self.last - self.onset

    def holds(self, times: Column) -> Column:
        return (times >= self.onset) & (times <= self.last)

    def overlaps(self, other: "Spell") -> bool:
        return self.onset <= other.last and other.onset <= self.last


def tick_for(times: Column) -> float:
    return float(np.clip(np.ptp(times) / MIN_TICKS_IN_A_SAMPLE, 1e-3, TICK))


def spells(before: Trials, after: Trials, least_share: float, least_surprise: float, tick: float) -> Iterator[Spell]:
    """Those in which about `least_share` of the requests were unusual, or more. The strongest is first."""
    usual = (np.count_nonzero(before.is_unusual) + 0.5) / (len(before.times) + 1)
    if np.count_nonzero(after.is_unusual) < MIN_TICKS or not usual < least_share < 1:
        return
    order = np.argsort(after.times)
    times, is_unusual = after.times[order], after.is_unusual[order]
    weights = _weights(times, tick)
    stretches = [(0, len(times))]
    for _ in range(2 * MAX_SPELLS):
        if not stretches:
            return
        start, stop = stretches.pop(0)
        found = start + _likeliest(is_unusual[start:stop], weights[start:stop], usual, least_share)
        if len(found) < MIN_TICKS:
            continue
        # Once more at the share that was found, which places its ends better.
        share = float(np.average(is_unusual[found], weights=weights[found]))
        closer = found[0] + _likeliest(is_unusual[found], weights[found], usual, min(max(share, least_share), 0.9))
        found = closer if 2 * len(closer) > len(found) else found
        hits, all_ = float(weights[found] @ is_unusual[found]), float(weights[found].sum())
        if (score := _surprise(usual * len(before.times), len(before.times), hits, all_)) < least_surprise:
            continue
        stretches += [(start, found[0]), (found[-1] + 1, stop)]
        score /= _dispersion(before)
        if score >= least_surprise and len(np.unique(times[found][is_unusual[found]] // tick)) >= MIN_TICKS:
            has_ended = weights[found[-1] + 1 :].sum() * hits / all_ >= CALM_TO_END
            yield Spell(float(times[found[0]]), float(times[found[-1]]), bool(has_ended), float(score))


def _weights(times: Column, tick: float) -> Column:
    ticks = times // tick
    return np.minimum(REQUESTS_IN_A_TICK / (np.searchsorted(ticks, ticks, "right") - np.searchsorted(ticks, ticks)), 1)


def _likeliest(is_unusual: Column, weights: Column, usual: float, share: float) -> Column:
    """The places of the stretch that this share explains best, against the usual one. This is Page's CUSUM."""
    scores = weights * np.where(is_unusual, log(share / usual), log((1 - share) / (1 - usual)))
    sums = np.concatenate([[0], np.cumsum(scores)])
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return np.arange(int(np.argmin(sums[: stop + 1])), stop)


def _surprise(old_hits: float, old: float, hits: float, new: float) -> float:
    return surprise(old_hits, hits, new / old) + surprise(old - old_hits, max(new - hits, 0), new / old)


def _dispersion(trials: Trials) -> float:
    """Of the baseline's minutes, weighted as a spell is."""
    order = np.argsort(trials.times)
    weights = _weights(trials.times[order], TICK)
    _, minute = np.unique(trials.times[order] // MINUTE, return_inverse=True)
    hits = np.bincount(minute, weights * trials.is_unusual[order])
    return dispersion(hits.tolist(), np.bincount(minute, weights).tolist())
