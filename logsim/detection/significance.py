"""Tests of whether counts differ by more than chance."""

from collections.abc import Iterator, Sequence
from math import inf, log, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

FALSE_ALARMS = 0.001  # the chance that two samples of the same log show any rise or fall at all
_TRIED_RATIOS = (1.4, 2, 8, 64)


class Stretch(NamedTuple):
    """Neighbouring bins, from `first` up to `stop`."""

    first: int
    stop: int
    events: int
    expected: float
    score: float


def surprise(before: float, after: float, growth: float) -> float:
    """The log-likelihood ratio, or half the G statistic, against `after` being `before` times `growth`."""
    expected = (before + after) / (1 + growth)
    pairs = ((before, expected), (after, expected * growth))
    return max(sum(seen * log(seen / max(due, 1e-9)) for seen, due in pairs if seen), 0)


def least_surprise(tests: int) -> float:
    """The threshold of significance: FALSE_ALARMS, with Bonferroni's correction for that many tests."""
    return NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(tests, 1)) ** 2 / 2


def dispersion(counts: ArrayLike, exposures: ArrayLike, prior: float = 1) -> float:
    """How many times more the counts vary than independent events would: about k, if they come k at a time.

    Each bin is compared with the next, so a slow rhythm adds nothing. The largest jumps are left out, since an earlier
    incident should not hide the next. With few events, the answer is near `prior`.
    """
    is_exposed = (sizes := np.asarray(exposures, float)) > 0
    events, sizes = np.asarray(counts, float)[is_exposed], sizes[is_exposed]
    m, n, s, t = events[:-1], events[1:], sizes[:-1], sizes[1:]
    jumps = np.sort(((m * t - n * s) ** 2 / (np.maximum(m + n, 1e-9) * s * t))[m + n > 0])
    kept = jumps[: max(len(jumps) - 2 - len(jumps) // 200, 0)]
    return max((float(kept.sum()) + 2 * prior) / (len(kept) + 2), 1)


def discount_for_dispersion(found: float, events: int, expected: float, spread: float) -> float:
    """A surprise, discounted by a dispersion. Clumps vary in size too, so one large clump is less of a surprise than
    as many events in ordinary ones: the second bound is that for sizes with an exponential distribution."""
    return min(found / spread, 2 * (sqrt(events) - sqrt(expected)) ** 2 / (spread - 1) if spread > 1 else inf)


def runs(counts: Sequence[int], expected: Sequence[float], ratio: float) -> Iterator[Stretch]:
    """The stretches that `ratio` times the expected rate explains better than that rate does. This is Page's CUSUM."""
    gain, cost = log(ratio), ratio - 1
    first, events, due, best, highest = 0, 0, 0.0, None, 0.0
    for stop, count, usual in zip(range(1, len(counts) + 1), counts, expected, strict=True):
        events, due = events + count, due + usual
        if (score := events * gain - due * cost) <= 0:
            if best:
                yield Stretch(*best)
            first, events, due, best, highest = stop, 0, 0.0, None, 0.0
        elif score > highest:
            best, highest = (first, stop, events, due, score), score
    if best:
        yield Stretch(*best)


def best_score(counts: NDArray[np.float64], expected: NDArray[np.float64], ratio: float) -> float:
    """The highest among `runs`, or 0. It is far quicker for many bins."""
    sums = np.cumsum(counts * log(ratio) - expected * (ratio - 1))
    return float((sums - np.minimum(np.minimum.accumulate(sums), 0)).max(initial=0))


def departures(counts: Sequence[int], expected: Sequence[float], rises: bool, factor: float) -> list[Stretch]:
    """Stretches at least `factor` times above, or below, what is expected. The strongest is first, and none overlap."""
    found = [
        run._replace(score=_deviance(run.events, run.expected))
        for ratio in _TRIED_RATIOS
        for run in runs(counts, expected, ratio if rises else 1 / ratio)
        if is_beyond(run.events, run.expected, rises, factor)
    ]
    kept: list[Stretch] = []
    for run in sorted(found, key=lambda run: -run.score):
        if all(run.stop <= other.first or run.first >= other.stop for other in kept):
            kept.append(run)
    return kept


def is_beyond(events: float, expected: float, rises: bool, factor: float) -> bool:
    return events >= factor * expected and events > 0 if rises else events * factor <= expected and expected > 0


def _deviance(events: int, expected: float) -> float:
    return (events * log(events / max(expected, 1e-9)) if events else 0) - events + expected
