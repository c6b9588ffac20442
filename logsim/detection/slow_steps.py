"""Finds the steps of requests that got slower, and the service that they have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import log

import numpy as np

from logsim.detection.change import Change
from logsim.detection.durations import duration_changes
from logsim.detection.requests import END, USUAL, Requests, ends_of, starts_of, step_of
from logsim.detection.step_search import StepSearch
from logsim.detection.tracks import MIN_TICKS, MIN_USUAL, Spell, SpellChange
from logsim.state.sample_rows import Column

LEAST_DELAY = 0.02  # seconds; clocks and schedulers do less than this by themselves
CLEAR = 3  # times; load alone can do less, so that needs twice the evidence
COARSE_DELAY = 1.0  # where a line is stamped in whole seconds
CLOCKS_DRIFT_BY = 1.0  # seconds
MOST = 0.4  # of a delay, which a service's own clock must show too


@dataclass(frozen=True)
class SlowStep:
    change: Change
    spell: Spell
    step: int
    services: tuple[str, str]  # where it starts and ends
    before: float
    after: float

    @property
    def weight(self) -> float:
        return log((self.after + LEAST_DELAY) / (self.before + LEAST_DELAY))


@dataclass(frozen=True)
class Slowdown:
    """Steps that were slow at one time, and the service to blame."""

    service: str
    steps: list[SlowStep]  # the most telling first
    at_that_time: int  # slow steps in all services
    share: float  # of their weight


def slowdowns(search: StepSearch) -> Iterator[Slowdown]:
    usual, signals = search.usual, search.signals

    @cache
    def gaps(requests: Requests, step: int) -> tuple[Column, Column]:
        is_usual = len(usual.by_step[step]) >= USUAL * max(len(usual.by_signal[end]) for end in ends_of(step))
        return _gaps(requests, step, is_usual)

    def least_delay(step: int) -> float:
        line = usual.by_step[step][0]
        return COARSE_DELAY if usual.is_coarse[line : line + 2].any() else LEAST_DELAY

    def slow_step(found: SpellChange) -> SlowStep:
        change, step = found.change, step_of(found.spell.track.name)
        source, target = (signals[end].service for end in ends_of(step))
        return SlowStep(*found, step, (source, target), float(change.before_value or 0), float(change.after_value or 0))

    def is_news(slow: SlowStep) -> bool:
        is_slower = slow.change.change == "slower" and slow.after - slow.before >= least_delay(slow.step)
        is_sure = slow.after >= CLEAR * slow.before or slow.spell.surprise >= 2 * slow.spell.track.tracks.least
        return is_slower and is_sure and not _is_drift(search, slow)

    taken = {step: gaps(search.after, step) for step in usual.busiest_steps if ends_of(step)[1] != END}
    steps = [step for step, (_, seconds) in taken.items() if np.count_nonzero(seconds > least_delay(step)) >= MIN_TICKS]
    if not steps:
        return iter(())
    found = [
        each for each in duration_changes(search.table(steps, gaps), search.is_timeline) if is_news(slow_step(each))
    ]
    found = search.without_precedents(found, {step_of(each.spell.track.name) for each in found}, gaps)
    return _by_cause(search, list(map(slow_step, found)))


def _gaps(requests: Requests, step: int, is_usual: bool) -> tuple[Column, Column]:
    """A mean for each request, so that a loop counts once."""
    lines = requests.by_step[step]
    starts = np.flatnonzero(starts_of(requests.request[lines]))
    means = np.add.reduceat(requests.gap[lines], starts) / np.diff(starts, append=len(lines))
    if not is_usual:
        return lines[starts], means
    # A usual line that is late, as a queue's worker's may be, is overtaken by others. It is still the step's end.
    sources, targets = (requests.by_signal[end] for end in ends_of(step))
    sources = requests.firsts(sources)
    sources = sources[(requests.counts(lines, sources) == 0) & (requests.counts(targets, sources) == 1)]
    targets = targets[np.searchsorted(requests.request[targets], requests.request[sources])]
    late = np.maximum(requests.time[targets] - requests.time[sources], 0)
    return np.concatenate([lines[starts], sources]), np.concatenate([means, late])


def _waits(search: StepSearch, slow: SlowStep, signal: int) -> tuple[float, float] | None:
    """The time from a line to its service's next: usually, and in a spell. Clocks that differ do not change it."""
    waits = []
    during = search.after.between(search.after.by_signal[signal], slow.spell.span)
    for requests, lines in ((search.usual, search.usual.by_signal[signal]), (search.after, during)):
        nexts = requests.next_in_service[lines]
        own = np.sort((requests.time[nexts] - requests.time[lines])[nexts >= 0])
        if len(own) < max(MIN_TICKS, len(lines) / 2):
            return None
        waits.append(float(own[int(len(own) * (0.95 if slow.change.statistic == "tail" else 0.5))]))
    return waits[0], waits[1]


def _is_drift(search: StepSearch, slow: SlowStep) -> bool:
    """A step between two clocks seems slower if one drifts. But then neither service waits any longer."""
    if slow.services[0] == slow.services[1] or slow.after - slow.before > CLOCKS_DRIFT_BY:
        return False
    source, target = ends_of(slow.step)
    usual = search.usual
    leads_there = usual.signal[np.isin(usual.next_in_service, usual.by_signal[target][: 10 * MIN_USUAL])]
    around = [source, *np.unique(leads_there).tolist()]
    lost = [waits[1] - waits[0] for signal in around if (waits := _waits(search, slow, signal))]
    return bool(lost) and max(lost) < MOST * (slow.after - slow.before)


def _by_cause(search: StepSearch, slow: list[SlowStep]) -> Iterator[Slowdown]:
    """Takes the service that explains the most, and then goes on with the steps that it leaves."""
    left = sorted(slow, key=lambda each: -each.weight * each.spell.surprise)
    while left:
        first = left[0]
        together = [each for each in left if each.spell.overlaps(first.spell)]
        # If both ends explain as much, the time is lost on the way to the callee or back.
        is_return = search.usual.returns(search.usual.by_step[first.step])
        ends = first.services if is_return else first.services[::-1]
        service = max(ends, key=lambda name: sum(each.weight for each in together if name in each.services))
        own = [each for each in together if service in each.services]
        everywhere = [each for each in slow if each.spell.overlaps(first.spell)]
        share = sum(each.weight for each in own) / sum(each.weight for each in everywhere)
        yield Slowdown(_innermost(search, service, own), own, len(everywhere), share)
        left = [each for each in left if not (service in each.services and each.spell.overlaps(first.spell))]


def _innermost(search: StepSearch, service: str, steps: Sequence[SlowStep]) -> str:
    """A clock that differs can put a callee's lines outside its caller's wait. The callee still loses the time."""
    slow = max(steps, key=lambda each: each.after - each.before)
    near = {end for each in steps for end in ends_of(each.step)}
    waits = [
        (found[0], search.signals[signal].service)
        for signal in near
        if (found := _waits(search, slow, signal)) and found[1] - found[0] >= MOST * (slow.after - slow.before)
    ]
    return min(waits)[1] if any(name == service for _, name in waits) else service
