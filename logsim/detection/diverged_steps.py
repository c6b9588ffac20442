"""Finds the lines after which requests no longer go their usual way, and the service that turned them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from logsim.detection.requests import END, LONGEST_WAIT, USUAL, Requests, ends_of, step_of
from logsim.detection.step_search import StepMeasure, StepSearch
from logsim.detection.tracks import MIN_TICKS, MIN_USUAL, Spell, SpellChange, Tracks
from logsim.detection.value_table import numbers_of
from logsim.state.sample_rows import Column

LEAST_FALL = 0.15
# The mix of traffic moves the share of a step that is not the usual one. So it must nearly vanish, and for a while.
COMMON, VANISHED, VANISHED_FOR = 0.25, 0.1, 90  # the least share before, how much of it may be left, and seconds
LEAST_WAIT = 2  # seconds, for a request's next line
CLOCKS_DIFFER_BY = 0.1  # seconds
LOST = 0.75  # of a line's usual number in a request
RARE = 0.1  # of a line's steps


@dataclass(frozen=True)
class Divergence:
    found: SpellChange
    source: int  # these three are signals' numbers
    usual: int
    instead: int
    before_share: float  # of the requests at `source`, those that went on to `usual`
    after_share: float
    lines: Column  # in each request that went another way, where it did
    service: str  # to blame


def divergences(search: StepSearch, is_failure: Callable[[int], bool]) -> list[Divergence]:
    """Only those at which requests first leave their way."""

    @cache
    def wait(step: int) -> float:
        usual, now = (requests.gap[requests.by_step[step]] for requests in (search.usual, search.after))
        return float(min(max(2 * np.sort(usual)[len(usual) * 9 // 10], now.max(initial=0)), LONGEST_WAIT)) + LEAST_WAIT

    def misses(requests: Requests, step: int) -> tuple[Column, Column]:
        """Whether each request at the step's start never took it. One near an edge may yet go on, and is left out."""
        lines = requests.firsts(requests.by_signal[ends_of(step)[0]])
        lines = lines[requests.time_left[lines] >= wait(step)]
        return lines, requests.counts(requests.by_step[step], lines) == 0

    steps = [
        step for step in search.usual.busiest_steps if np.count_nonzero(misses(search.after, step)[1]) >= MIN_TICKS
    ]
    judged = (_judged(search, spell, misses, is_failure) for spell in _spells(search, steps, misses))
    found, after = list(filter(None, judged)), search.after
    first = np.full(after.request[-1] + 1, len(after))
    for each in found:
        np.minimum.at(first, after.request[each.lines], each.lines)
    found = [each for each in found if np.mean(first[after.request[each.lines]] == each.lines) >= 0.5]
    steps = [step_of(each.found.spell.track.name) for each in found]
    news = search.without_precedents([each.found for each in found], set(steps), misses)
    return [each for each in found if any(each.found is other for other in news)]


def _spells(search: StepSearch, steps: list[int], misses: StepMeasure) -> Iterator[Spell]:
    if not steps:
        return
    table = search.table(steps, misses)
    tracks = Tracks(table, np.arange(len(table.number)), search.is_timeline)
    for track, stretch in tracks.spells(table.number[tracks.rows] > 0, 2 * LEAST_FALL):
        if (spell := track.spell(lambda codes: numbers_of(codes) > 0, stretch)) and spell.is_abrupt:
            yield spell


def _judged(
    search: StepSearch, spell: Spell, misses: StepMeasure, is_failure: Callable[[int], bool]
) -> Divergence | None:
    share, left = (
        1 - float(spell.passes[part].mean()) for part in (spell.track.baseline(spell.stretch), spell.stretch)
    )
    has_vanished = share >= COMMON and left <= VANISHED * share and spell.span[1] - spell.span[0] >= VANISHED_FOR
    if not (has_vanished or (share >= USUAL and left <= share - LEAST_FALL)):
        return None
    before, after, signals = search.usual, search.after, search.signals
    source, usual = ends_of(step := step_of(spell.track.name))
    if is_failure(source) or is_failure(usual):  # that way was learned in an earlier outage
        return None
    lines, has_missed = misses(after, step)
    if not len(turned := after.between(lines[has_missed], spell.span)):
        return None
    went_on, instead = before.firsts(before.by_step[step]), int(np.bincount(after.target[turned]).argmax())
    # Lines that only changed places, as they do when clocks drift or threads race, are all still there.
    is_lost = usual != END and after.mean_count(usual, turned) <= LOST * before.mean_count(usual, went_on)
    is_added = after.mean_count(instead, turned) >= before.mean_count(instead, went_on) + 0.5
    if not (is_lost or (is_added and is_failure(instead))):
        return None
    # The service whose line is missing is to blame, unless it is a caller that is still waiting for this one.
    is_held_up = signals[instead].service == signals[source].service and before.returns(went_on)
    service = signals[usual if is_lost and not is_held_up else instead].service
    if service == signals[instead].service:
        service = _callee_that_turned(search, turned[after.target[turned] == instead] + 1) or service
    return Divergence(
        SpellChange(spell.change("diverged"), spell), source, usual, instead, share, left, turned, service
    )


def _callee_that_turned(search: StepSearch, unusual: Column) -> str | None:
    """One with a rare step of its own just after these lines. Its clock is ahead, so that step may have come first."""
    before, after = search.usual, search.after

    @cache
    def is_rare(source: int, target: int) -> bool:
        nexts = before.next_in_service[before.by_signal[source]]
        return len(nexts) >= MIN_USUAL and bool(np.mean((nexts >= 0) & (before.signal[nexts] == target)) < RARE)

    votes = []
    for line in (asked := unusual[unusual < len(after)][:MIN_USUAL].tolist()):
        start, stop = np.searchsorted(after.request, after.request[line] + np.arange(2)).tolist()
        services = after.service[start:stop].tolist()
        for source in range(start, stop):
            target = int(after.next_in_service[source])
            is_soon = target > line and after.time[target] - after.time[line] <= CLOCKS_DIFFER_BY
            is_callee = services.index(after.service[source]) > services.index(after.service[line])
            if is_soon and is_callee and is_rare(int(after.signal[source]), int(after.signal[target])):
                votes.append(search.signals[after.signal[source]].service)
                break
    return next((service for service in votes if 2 * votes.count(service) > len(asked)), None)
