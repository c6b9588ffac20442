"""Dates recent rises to the second."""

from collections.abc import Sequence
from itertools import accumulate
from math import log

from logsim.detection.change import SIGNAL, Change
from logsim.detection.comparison import by_signal
from logsim.detection.detector import TEMPLATES_AT_ONCE
from logsim.detection.window import Window, floor_to
from logsim.state.history import SECONDS_KEPT
from logsim.state.source import MINUTE, LabelPairs, Selection, Source

SEARCHED = 3 * MINUTE  # for a rise's first second, from the minute before the detector's estimate
MIN_SECONDS = 3  # with events; fewer are a burst, which has no rate
MIN_USUAL_RATE = 0.1  # a minute


def refine_onsets(source: Source, changes: Sequence[Change], window: Window, labels: LabelPairs) -> None:
    """Corrects the onsets and rates of recent rises, and marks them as exact.

    The detector counts by the minute, which dilutes a rise that began late in one.
    """
    end = min(window.coverage.end, window.until)
    first = floor_to(window.coverage.end - SECONDS_KEPT, MINUTE) + MINUTE
    rises = [change for change in changes if change.change == "up" and change.start >= first + MINUTE]
    if not (rises := rises[:TEMPLATES_AT_ONCE]):
        return
    stop = floor_to(end, MINUTE) + MINUTE
    selection = Selection(template_ids=frozenset(change.id for change in rises), labels=labels)
    minutes = by_signal(source.counts(range(first, stop + 1, MINUTE), selection, SIGNAL))
    seconds = by_signal(source.counts(range(first, stop + 1), selection, SIGNAL, "seconds"))
    for change in (change for change in rises if change.signal in seconds and change.signal in minutes):
        skipped = floor_to(change.start - first, MINUTE) - MINUTE
        counts = seconds[change.signal][skipped:]
        usual = max(change.before_rate or 0, MIN_USUAL_RATE)
        lacking = sum(minutes[change.signal][skipped // MINUTE :][: SEARCHED // MINUTE]) - sum(counts[:SEARCHED])
        start = first + skipped
        # A backlog has no seconds. It does no harm if it held only the usual events.
        if lacking > 2 * usual * SEARCHED / MINUTE or not any(counts[:SEARCHED]):
            continue
        until = min(change.end or end, end) - start
        counts = counts[: int(until) + (change.end is None)]
        rate = max(change.after_rate or 0, 2 * usual)
        for _ in range(2):  # the second time with a better rate
            onset = change_point(counts[:SEARCHED], usual, rate)
            rate = max(_rate(counts[onset:], until - onset) or rate, 2 * usual)
        change.onset, change.after_rate = start + onset, _rate(counts[onset:], until - onset) or change.after_rate
        change.exact = True


def change_point(counts: Sequence[int], usual: float, rate: float) -> int:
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
