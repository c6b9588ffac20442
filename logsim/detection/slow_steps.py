"""Finds the steps of requests that got slower, and the service that they have in common."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from logsim.detection.change import Signal
from logsim.detection.requests import END, USUAL, Requests, ends_of, starts_of
from logsim.detection.significance import least_surprise
from logsim.detection.step_spells import MIN_TICKS, Spell, Trials, spells, tick_for
from logsim.state.sample_rows import Column

FACTOR = 1.7  # so that twice as slow is found in spite of chance
LEAST_DELAY = 0.02  # seconds; clocks and schedulers do less than this by themselves
COARSE_DELAY = 1.0  # where a line is stamped in whole seconds


@dataclass(frozen=True)
class SlowStep:
    source: Signal
    target: Signal
    spell: Spell
    is_tail: bool  # the values are 90th percentiles, and not medians
    before_value: float
    after_value: float
    before: int  # requests
    after: int

    @property
    def services(self) -> set[str]:
        return {self.source.service, self.target.service}

    @property
    def weight(self) -> float:
        return log((self.after_value + LEAST_DELAY) / (self.before_value + LEAST_DELAY))


@dataclass(frozen=True)
class Slowdown:
    """Steps that were slow at one time, and that start or end in one service."""

    service: str
    steps: list[SlowStep]  # the most telling first
    at_that_time: int  # slow steps in all services
    share: float  # of their weight


@dataclass(frozen=True)
class _Gaps:
    """A mean for each request that took a step, so that a loop counts once."""

    times: Column
    seconds: Column

    @classmethod
    def of(cls, requests: Requests, step: int, with_overtaken: bool) -> "_Gaps":
        lines = requests.by_step[step]
        starts = np.flatnonzero(starts_of(requests.request[lines]))
        times = requests.time[lines[starts]]
        means = np.add.reduceat(requests.gap[lines], starts) / np.diff(starts, append=len(lines))
        if not with_overtaken:
            return cls(times, means)
        sources, targets = (requests.by_signal[end] for end in ends_of(step))
        sources = requests.firsts(sources)
        sources = sources[(requests.counts(lines, sources) == 0) & (requests.counts(targets, sources) == 1)]
        gaps = requests.time[targets[np.searchsorted(requests.request[targets], requests.request[sources])]]
        gaps -= requests.time[sources]
        return cls(np.concatenate([times, requests.time[sources]]), np.concatenate([means, gaps]))

    def beyond(self, limit: float) -> Trials:
        return Trials(self.times, self.seconds > limit)


def slowdowns(before: Requests, after: Requests, signals: Sequence[Signal]) -> Iterator[Slowdown]:
    least, tick = least_surprise(len(before.busiest_steps)), tick_for(after.time)
    slow: list[SlowStep] = []
    judged: list[tuple[set[str], Column]] = []
    for step in before.busiest_steps:
        source, target = ends_of(step)
        if target == END or len(after.by_signal[source]) < MIN_TICKS:
            continue
        # A usual line that is late, as a queue's worker's may be, is overtaken by others. It is still the step's end.
        lines = before.by_step[step]
        is_usual = len(lines) >= USUAL * max(len(before.by_signal[source]), len(before.by_signal[target]))
        old, new = _Gaps.of(before, step, is_usual), _Gaps.of(after, step, is_usual)
        least_delay = COARSE_DELAY if before.is_coarse[[lines[0], lines[0] + 1]].any() else LEAST_DELAY
        slow += _slow_spells(signals[source], signals[target], old, new, least_delay, least, tick)
        judged.append(({signals[source].service, signals[target].service}, new.times))
    return _by_cause(slow, judged)


def _slow_spells(
    source: Signal, target: Signal, old: _Gaps, new: _Gaps, least_delay: float, least: float, tick: float
) -> Iterator[SlowStep]:
    """First those in which most requests were slow, and then those in which some were far slower."""
    ordered = np.sort(old.seconds)
    median, tail = float(ordered[len(ordered) // 2]), float(ordered[len(ordered) * 9 // 10])
    tests = (
        (False, median, max(tail, 1.4 * median, median + least_delay), 0.6, FACTOR),
        (True, tail, 2 * tail + least_delay, 0.25, 2 * FACTOR),
    )
    found: list[Spell] = []
    for is_tail, usual, limit, share, factor in tests:
        for spell in spells(old.beyond(limit), new.beyond(limit), share, least, tick):
            during = new.seconds[spell.holds(new.times)]
            value = float(np.quantile(during, 0.9 if is_tail else 0.5))
            if value >= max(factor * usual, usual + least_delay) and not any(map(spell.overlaps, found)):
                found.append(spell)
                yield SlowStep(source, target, spell, is_tail, usual, value, len(old.times), len(during))


def _by_cause(slow: list[SlowStep], judged: list[tuple[set[str], Column]]) -> Iterator[Slowdown]:
    """Takes the service that explains the most, and then goes on with the steps that it leaves."""
    left = sorted(slow, key=lambda step: -step.weight * step.spell.surprise)
    while left:
        spell = left[0].spell
        together = [step for step in left if step.spell.overlaps(spell)]
        taken = Counter(
            service
            for services, times in judged
            if np.count_nonzero(spell.holds(times)) >= MIN_TICKS
            for service in services
        )
        service = max(sorted(left[0].services), key=lambda name: _fit(name, together, taken[name]))
        own = [step for step in together if service in step.services]
        everywhere = [step for step in slow if step.spell.overlaps(spell)]
        share = sum(step.weight for step in own) / sum(step.weight for step in everywhere)
        yield Slowdown(service, own, len(everywhere), share)
        left = [step for step in left if step not in own]


def _fit(service: str, slow: Sequence[SlowStep], taken: int) -> tuple[float, float, int]:
    """Of two services with the same slow steps, the one with fewer other steps fits better; then the one led into."""
    own = [step for step in slow if service in step.services]
    into = sum(step.target.service == service for step in own)
    return sum(step.weight for step in own), len(own) / max(taken, 1), into
