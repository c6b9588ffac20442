"""Finds the times in which nothing at all was logged. The detector cannot judge those, and must not call them calm."""

from itertools import groupby
from statistics import median
from typing import NamedTuple

from logsim.detection.comparison import summed
from logsim.detection.window import ceil_to, floor_to
from logsim.state.source import DAY, HOUR, MINUTE, LabelPairs, Selection, Source

LEAST_LOST = 100  # events, at the rate before
STEADY, LEAST_STEADY = 30, 3  # minutes before it, at most and at least, each of which must have had events


class TimeGap(NamedTuple):
    start: int
    end: int | None  # None while it lasts


def gaps_in(source: Source, since: float, until: float, labels: LabelPairs = ()) -> list[TimeGap]:
    """In the range's last two days. If `until` lies after the last event, so may a gap."""
    if not (coverage := source.coverage()):
        return []
    stop = floor_to(min(until, coverage.end + HOUR), MINUTE)
    start = ceil_to(max(since - STEADY * MINUTE, stop - 2 * DAY, coverage.minutes_from), MINUTE)
    if start >= stop:
        return []
    minutes = summed(
        source.counts(range(start, stop + 1, MINUTE), Selection(labels=labels), ["level"], "latest").values()
    )
    gaps: list[TimeGap] = []
    place = 0
    for has_events, run in groupby(minutes, bool):
        before, length = minutes[max(place - STEADY, 0) : place], len(list(run))
        first, end = start + place * MINUTE, start + (place := place + length) * MINUTE
        # An earlier gap does not make this one usual.
        is_steady = len(before) >= LEAST_STEADY and (all(before) or (gaps and all(before[-LEAST_STEADY:])))
        if not has_events and is_steady and median(before) * length >= LEAST_LOST:
            gaps.append(TimeGap(first, end if end <= coverage.end else None))
    return [gap for gap in gaps if (gap.end or until) > since]
