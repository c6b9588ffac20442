"""Finds the lines after which requests no longer go their usual way, and the service that turned them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from logsim.detection.change import Signal
from logsim.detection.requests import END, LONGEST_WAIT, MIN_BEFORE, USUAL, Requests, ends_of
from logsim.detection.significance import least_surprise
from logsim.detection.step_spells import MIN_TICKS, Spell, Trials, spells, tick_for
from logsim.state.sample_rows import Column

# The mix of traffic moves the share of a step that is not the usual one, so such a step must nearly vanish.
COMMON, VANISHED = 0.25, 0.1  # the least share before, and how much of it may be left
TICKS_TO_VANISH = 18  # since one client's burst of other requests does that too
LEAST_FALL = 0.15
LOST = 0.75  # of a line's usual number in a request


@dataclass(frozen=True)
class Divergence:
    source: int  # these three are signals' numbers
    usual: int
    instead: int
    spell: Spell
    before_share: float  # of the requests at `source`, those that went on to `usual`
    after_share: float
    before: int  # requests at `source`
    after: int
    lines: Column  # in each request that went another way, where it did
    is_lost: bool  # or else the usual line still comes, after another
    service: str  # to blame


def divergences(
    before: Requests, after: Requests, signals: Sequence[Signal], is_failure: Callable[[int], bool]
) -> list[Divergence]:
    """Only those at which requests first leave their way."""
    least, tick = least_surprise(len(before.busiest_steps)), tick_for(after.time)
    found = [
        each
        for step in before.busiest_steps
        for each in _of_step(before, after, step, signals, least, tick)
        if each.is_lost or (is_failure(each.instead) and _is_added(before, after, each))
    ]
    first = np.full(after.request[-1] + 1, len(after))
    for each in found:
        np.minimum.at(first, after.request[each.lines], each.lines)
    return [each for each in found if np.mean(first[after.request[each.lines]] == each.lines) >= 0.5]


def _of_step(
    before: Requests, after: Requests, step: int, signals: Sequence[Signal], least: float, tick: float
) -> Iterator[Divergence]:
    source, usual = ends_of(step)
    if len(after.by_signal[source]) < MIN_TICKS:
        return
    # A request near an edge may yet go on.
    usual_gaps = np.sort(before.gap[before.by_step[step]])
    wait = max(2 * usual_gaps[len(usual_gaps) * 9 // 10], after.gap[after.by_step[step]].max(initial=0))
    wait = min(wait, LONGEST_WAIT) + tick  # clocks differ, too
    old_lines, old = _trials(before, step, wait)
    if len(old_lines) < MIN_BEFORE or (share := 1 - float(old.is_unusual.mean())) < COMMON:
        return
    most_left = min(share - LEAST_FALL, 1 - 3 * (1 - share)) if share >= USUAL else VANISHED * share
    lines, new = _trials(after, step, wait)
    for spell in spells(old, new, 1 - most_left, least, tick):
        is_during = spell.holds(new.times)
        left = 1 - float(new.is_unusual[is_during].mean())
        if left > most_left or (share < USUAL and spell.length < TICKS_TO_VANISH * tick):
            continue
        turned, went_on = lines[is_during & new.is_unusual], old_lines[~old.is_unusual]
        instead = int(np.bincount(after.target[turned]).argmax())
        # Lines that only changed places, as they do when clocks drift or threads race, are all still there.
        is_lost = usual != END and after.mean_count(usual, turned) <= LOST * before.mean_count(usual, went_on)
        is_skipped = is_lost and not (
            signals[instead].service == signals[source].service and _returns(before, went_on, signals, usual)
        )
        service = signals[usual if is_skipped else instead].service
        sizes = len(old_lines), int(is_during.sum())
        yield Divergence(source, usual, instead, spell, share, left, *sizes, turned, is_lost, service)


def _trials(requests: Requests, step: int, wait: float) -> tuple[Column, Trials]:
    """Each request's first line at the step's start, and whether it never took the step."""
    lines = requests.firsts(requests.by_signal[ends_of(step)[0]])
    lines = lines[requests.time_left[lines] >= wait]
    return lines, Trials(requests.time[lines], requests.counts(requests.by_step[step], lines) == 0)


def _is_added(before: Requests, after: Requests, found: Divergence) -> bool:
    usually = before.mean_count(found.instead, before.firsts(before.by_signal[found.source]))
    return after.mean_count(found.instead, found.lines) >= usually + 0.5


def _returns(requests: Requests, lines: Column, signals: Sequence[Signal], target: int) -> bool:
    """Whether going from these lines to the target is going back to a caller: one that the request was in earlier."""
    votes = []
    for line in lines[:MIN_BEFORE].tolist():
        start = np.searchsorted(requests.request, requests.request[line])
        services = [signals[signal].service for signal in requests.signal[start : line + 1].tolist()]
        called = signals[target].service
        votes.append(called in services and services.index(called) < services.index(services[-1]))
    return 2 * sum(votes) > len(votes)
