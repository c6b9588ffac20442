"""The time that a view covers, and the bins of its charts."""

from dataclasses import dataclass
from datetime import tzinfo

import msgspec

from logsim.detection.window import ceil_to, floor_to
from logsim.query.typed_times import parse_time
from logsim.state.source import DAY, HOUR, MINUTE, Coverage, TimeSpan

MAX_BINS = 120
FURTHEST_AHEAD = DAY  # any later time means the same
STEPS = (*(n * MINUTE for n in (1, 2, 5, 10, 15, 30)), *(n * HOUR for n in (1, 2, 3, 6, 12)), DAY)


class Range(msgspec.Struct, frozen=True, kw_only=True):
    """With nothing set, counts are for the lifetime, and charts show the last hour."""

    since: float | None = None
    last: float | None = None  # seconds before the end, in place of `since`
    is_whole: bool = False  # lifetime counts again, but charts of the whole history
    until: float | None = None  # None follows the clock


def _parsed(name: str, text: str, now: float, zone: tzinfo | None, after: float = 0) -> float:
    try:
        return min(max(parse_time(text, now, zone, after), 0), now + FURTHEST_AHEAD)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def parse_range(since: str, until: str, now: float, zone: tzinfo | None, naming: str) -> Range:
    """Either time may be empty. Raises ValueError, in which `naming`, such as `--{}`, spells their names."""
    since_name, until_name = naming.format("since"), naming.format("until")
    start = None if since in ("", "all") else _parsed(since_name, since, now, zone)
    # Whole minutes, so that `until=5m` is the same request for as long as its response is the same.
    end = ceil_to(_parsed(until_name, until, now, zone, start or 0), MINUTE) if until else None
    if start is None:
        return Range(is_whole=bool(since), until=end)
    if start >= now:
        raise ValueError(f"{since_name} must be in the past, but the range starts in the future")
    if end is not None and start >= end:
        raise ValueError(f"{since_name} must be before {until_name}")
    if end is None and start != _parsed(since_name, since, now + 1, zone):  # a duration, which follows the clock
        return Range(last=round(now - start))
    return Range(since=floor_to(start, MINUTE), until=end)


def parse_moments(since: str, until: str, now: float, zone: tzinfo | None, naming: str) -> tuple[float | None, ...]:
    """As `parse_range`, but not rounded to minutes."""
    start = 0 if since == "all" else _parsed(naming.format("since"), since, now, zone) if since else None
    end = _parsed(naming.format("until"), until, now, zone, start or 0) if until else None
    if (start or 0) >= (now if end is None else min(end, now)):
        raise ValueError(f"{naming.format('since')} must be before {naming.format('until')}, and in the past")
    return start, end


@dataclass(frozen=True)
class TimeAxis:
    """Its last bin holds `end`, and may be unfinished. Counts are complete from `known_from` to `known_until`."""

    start: int
    end: float
    step: int
    known_from: float
    known_until: float


@dataclass(frozen=True)
class Bins:
    edges: list[int]
    timeline: TimeAxis
    span: TimeSpan | None  # of the counts; None for the lifetime


def bins_of(asked: Range, coverage: Coverage | None, now: float, known_until: float) -> Bins:
    is_live = asked.until is None or asked.until > now
    stop = floor_to(now, MINUTE) + MINUTE if asked.until is None or is_live else ceil_to(asked.until, MINUTE)
    known_from = coverage.start if coverage else now
    if asked.is_whole:
        since = min(known_from, stop - HOUR)
    else:
        since = stop - (asked.last or HOUR) if asked.since is None else asked.since
    since = min(max(since, 0), stop - MINUTE)
    hours_until = coverage.minutes_from if coverage and coverage.minutes_from > coverage.start else 0
    unit = HOUR if since < hours_until else MINUTE
    if stop < hours_until:
        stop = ceil_to(stop, HOUR)
    start = floor_to(since, unit)
    least = max((stop - start) / MAX_BINS, unit)
    step = next((step for step in STEPS if step >= least), ceil_to(least, DAY))
    has_limits = asked.since is not None or asked.last is not None or asked.until is not None
    span = (start if asked.since is not None or asked.last else 0, stop) if has_limits else None
    return Bins(
        [*range(start, stop, step), stop],
        TimeAxis(start, now if is_live else stop, step, known_from, known_until),
        span,
    )
