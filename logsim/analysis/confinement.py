"""Says where a change is confined: to a version, a pod, a host, or a label's value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import inf

from logsim.analysis.change import Change, Line, Place
from logsim.analysis.comparison import Comparison
from logsim.analysis.severity import DISASTER, severity
from logsim.events.labels import OTHER_VALUE
from logsim.history.source import Details, Seen

MIN_SHARE = 0.85
MIN_LEAD = 0.15  # over the value's share of the service's other events
MAX_CHANCE = 0.05
PEERS = 5  # lines that stand for a service

Mix = tuple[int, Counter[tuple[str, str]]]  # events, and at least how many of them had each key and value


def peers_of(changes: Iterable[Change], comparison: Comparison) -> dict[str, list[Line]]:
    return {service: comparison.busiest(service, PEERS) for service in {change.service for change in changes}}


def seen_by_line(details: Iterable[Details]) -> dict[Line, list[Seen]]:
    lines = defaultdict(list)
    for found in details:
        for seen in found.seen:
            lines[Line(found.id, seen.series.service, seen.series.level)].append(seen)
    return lines


def places(
    line: Line,
    text: str,
    events: int,
    span: tuple[float, float],
    seen: Mapping[Line, list[Seen]],
    peers: Sequence[Line],
) -> list[Place]:
    """The places of a line's `events`, which lie in `span`.

    The summaries may take in events from outside the span. Any of those from elsewhere is counted against the place,
    so a share is never too high.
    """
    total, values = _mix(seen.get(line, ()), *span)
    if not events or total < events:
        return []
    service = [series for peer in peers for series in seen.get(peer, ())]
    usual_total, usual = _mix(service, -inf, span[1])
    is_telling = severity(line.level, text) >= DISASTER  # even of one event
    found = []
    for (key, value), count in values.items():
        share, usual_share = 1 - (total - count) / events, usual[key, value] / max(usual_total, 1)
        is_beyond_chance = is_telling or usual_share**events <= MAX_CHANCE
        has_rival = any(other == key and name != value for other, name in usual)
        if share >= max(MIN_SHARE, usual_share + MIN_LEAD) and is_beyond_chance and has_rival:
            found.append(Place(key, value, int(share * 100) / 100))
    return sorted(found, key=lambda place: -place.share)


def describe(found: Sequence[Place]) -> str:
    """`all from version 1.5.0, pod checkout-7d9f`"""
    by_share = defaultdict(list)
    for place in found:
        by_share["all" if place.share == 1 else f"{place.share:.0%}"].append(f"{place.key} {place.value}")
    return "; ".join(f"{share} from {', '.join(names)}" for share, names in by_share.items())


def _mix(series: Iterable[Seen], start: float, end: float) -> Mix:
    total, values = 0, Counter[tuple[str, str]]()
    for seen in series:
        if seen.first < end and seen.last >= start:
            events, counts = seen.origins.between(start, end)
            total += events
            values.update(dict(counts) | {pair: events for pair in seen.series.labels if pair[1] != OTHER_VALUE})
    return total, values
