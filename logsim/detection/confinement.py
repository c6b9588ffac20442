"""Says where a change is confined: to a version, a pod, a host, or a label's value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import inf

from logsim.detection.change import Change, Place, Signal
from logsim.detection.comparison import Comparison
from logsim.detection.severity import DISASTER, severity
from logsim.events.labels import OTHER_VALUE
from logsim.state.source import SeriesRow

MIN_SHARE = 0.85
MIN_LEAD = 0.15  # over the value's share of the service's other events
MAX_CHANCE = 0.05
PEERS = 5  # signals that stand for a service

Mix = tuple[int, Counter[tuple[str, str]]]  # events, and at least how many of them had each key and value


def peers_of(changes: Iterable[Change], comparison: Comparison) -> dict[str, list[Signal]]:
    return {service: comparison.busiest(service, PEERS) for service in {change.service for change in changes}}


def rows_by_signal(rows: Iterable[SeriesRow]) -> dict[Signal, list[SeriesRow]]:
    signals = defaultdict(list)
    for row in rows:
        signals[Signal(row.template_id, row.service, row.level)].append(row)
    return signals


def places(
    signal: Signal,
    text: str,
    events: int,
    span: tuple[float, float],
    seen: Mapping[Signal, list[SeriesRow]],
    peers: Sequence[Signal],
) -> list[Place]:
    """The places of a signal's `events`, which lie in `span`.

    The summaries may take in events from outside the span. Any of those from elsewhere is counted against the place,
    so a share is never too high.
    """
    total, values = _mix(seen.get(signal, ()), *span)
    if not events or total < events:
        return []
    service = [series for peer in peers for series in seen.get(peer, ())]
    usual_total, usual = _mix(service, -inf, span[1])
    is_telling = severity(signal.level, text) >= DISASTER  # even of one event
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


def _mix(rows: Iterable[SeriesRow], start: float, end: float) -> Mix:
    total, values = 0, Counter[tuple[str, str]]()
    for row in rows:
        if row.origins and row.first_seen < end and row.last_seen >= start:
            events, counts = row.origins.between(start, end)
            total += events
            values.update(dict(counts) | {pair: events for pair in row.labels if pair[1] != OTHER_VALUE})
    return total, values
