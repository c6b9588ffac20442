"""Runs the detector of change for a view, and dates recent rises to the second."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from math import log
from typing import NamedTuple

from logsim.analysis.change import Change, Line
from logsim.analysis.comparison import by_line
from logsim.analysis.confinement import PEERS
from logsim.analysis.detector import TEMPLATES_AT_ONCE, find_changes
from logsim.analysis.window import NothingToCompare, Window, floor_to
from logsim.history.source import HOUR, MINUTE, LabelPairs, Selection
from logsim.query.replica import Filter, Replica
from logsim.state.history import SECONDS_KEPT

SEARCHED = 3 * MINUTE  # for a rise's first second, from the minute before the detector's estimate
MIN_SECONDS = 3  # with events; fewer are a burst, which has no rate
MIN_USUAL_RATE = 0.1  # a minute


class Case(NamedTuple):
    """What is to be judged. With no time set, it is the detector's usual window."""

    labels: LabelPairs = ()
    since: float | None = None
    last: float | None = None  # seconds before now, in place of `since`
    until: float | None = None


@dataclass(frozen=True)
class Verdict:
    window: Window | None = None
    problem: str | None = None  # why there is no window
    changes: list[Change] = field(default_factory=list)  # the most important first
    busiest: dict[str, list[Line]] = field(default_factory=dict)  # each service's lines, in the window's last hour


def judge(replica: Replica, case: Case, now: float) -> Verdict:
    if not (coverage := replica.coverage()):
        return Verdict(problem="there are no events")
    busiest = _busiest(replica, case.labels, case.until or now)
    try:
        window = Window.within(coverage, now - case.last if case.last else case.since, case.until).with_history()
        changes = find_changes(replica, window, case.labels)
    except NothingToCompare as error:
        return Verdict(problem=str(error), busiest=busiest)
    refine_onsets(replica, changes, window, case.labels)
    return Verdict(window, None, changes, busiest)


def refine_onsets(replica: Replica, changes: Sequence[Change], window: Window, labels: LabelPairs) -> None:
    """Corrects the onsets and rates of recent rises, and marks them as exact.

    The detector counts by the minute, which dilutes a rise that began late in one.
    """
    end = min(window.coverage.end, window.until)
    first = floor_to(window.coverage.end - SECONDS_KEPT, MINUTE) + MINUTE
    rises = [change for change in changes if change.change == "up" and (change.onset or 0) >= first + MINUTE]
    if not (rises := rises[:TEMPLATES_AT_ONCE]):
        return
    stop = floor_to(end, MINUTE) + MINUTE
    selection = Selection(template_ids=frozenset(change.id for change in rises), labels=labels)
    minutes = by_line(replica.counts(range(first, stop + 1, MINUTE), selection))
    seconds = by_line(replica.seconds((first, stop), selection))
    for change in (change for change in rises if change.line in seconds and change.line in minutes):
        skipped = floor_to((change.onset or 0) - first, MINUTE) - MINUTE
        counts = seconds[change.line][skipped:]
        usual = max(change.before_rate or 0, MIN_USUAL_RATE)
        lacking = sum(minutes[change.line][skipped // MINUTE :][: SEARCHED // MINUTE]) - sum(counts[:SEARCHED])
        start = first + skipped
        # A backlog has no seconds. It does no harm if it held only the usual events.
        if lacking > 2 * usual * SEARCHED / MINUTE or not any(counts[:SEARCHED]):
            continue
        until = min(change.end or end, end) - start
        counts = counts[: int(until) + (change.end is None)]
        rate = max(change.after_rate or 0, 2 * usual)
        for _ in range(2):  # the second time with a better rate
            onset = _change_point(counts[:SEARCHED], usual, rate)
            rate = max(_rate(counts[onset:], until - onset) or rate, 2 * usual)
        change.onset, change.after_rate = start + onset, _rate(counts[onset:], until - onset) or change.after_rate
        change.exact = True


def _change_point(counts: Sequence[int], usual: float, rate: float) -> int:
    """The second at which a step from the usual rate to the higher one is likeliest."""
    remaining = list(accumulate(reversed(counts)))[::-1]
    gain, cost = log(rate / usual), (rate - usual) / MINUTE
    seconds = (second for second, events in enumerate(counts) if events)
    return max(seconds, key=lambda second: remaining[second] * gain + second * cost, default=0)


def _rate(counts: Sequence[int], length: float) -> float | None:
    """Events a minute, since the first. Where they come in bursts, the last burst too is allowed its pause."""
    if len(busy := [second for second, events in enumerate(counts) if events]) < MIN_SECONDS:
        return None
    return round(MINUTE * sum(counts) / max(length, busy[-1] * len(busy) / (len(busy) - 1)), 3)


def _busiest(replica: Replica, labels: LabelPairs, end: float) -> dict[str, list[Line]]:
    edges = [floor_to(end - HOUR, MINUTE), floor_to(end, MINUTE) + MINUTE]
    sums = replica.sums(Filter(labels=labels), edges, ("template_id", "service", "level"), None)
    lines = defaultdict[str, list[Line]](list)
    for _, name in sorted((-events, name) for name, (events,) in sums.items()):
        if len(found := lines[name[1]]) < PEERS:
            found.append(Line(*name))
    return dict(lines)
