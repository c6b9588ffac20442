"""Which lines are asked for, and when and where the state says that they are. `daemon/kafka/lines.py` reads them."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from logsim.detection.window import ceil_to, floor_to
from logsim.kernel.counting import LINES_OF_A_REQUEST, request_hash
from logsim.mining.slicing import Partition
from logsim.query.deployment import Deployment
from logsim.query.group import Group
from logsim.query.line_query import LineQuery
from logsim.query.notices import lacks_counts
from logsim.query.reader import ViewReader
from logsim.query.responses import View
from logsim.state.sample_rows import SampleRows, sample_of
from logsim.state.source import (
    DAY,
    HOUR,
    MINUTE,
    Coverage,
    Selection,
    Series,
    TemplateRow,
    TemplateSelection,
    TimeSpan,
    busiest_first,
)
from logsim.state.stored import MAX_SAMPLE_BYTES

QUIET_EVENTS = 100_000  # of all series; minutes are read together, and whole, up to this many
MAX_TEMPLATES = 10_000  # that a search tells apart
REQUEST_LOOKED_FOR = HOUR  # where neither the query nor the sample gives its time
AROUND_A_REQUEST = 30  # seconds, for lines that the sample did not take for the request's
STALLS_FOR = 15 * MINUTE  # Kafka's longest transaction, by default
# Few enough minutes at a time for their fullest samples.
_LOOKS_BACK = (0, HOUR, 2 * HOUR, 4 * HOUR, 6 * HOUR, *range(DAY, 8 * DAY, DAY))

Item = TypeVar("Item")


class RecordPlace(NamedTuple):
    """Of a sampled event."""

    time: float
    partition: Partition
    offset: int
    weight: int  # about one event in so many was sampled then


class Period(NamedTuple):
    """Minutes that are read together."""

    span: TimeSpan
    counted: int  # the selection's events
    is_settled: bool  # all of its events have been counted
    is_busy: bool
    is_unread: bool = False  # none of its events comes before the replicas' positions


@dataclass
class Plan:
    selection: Selection  # with the ids of live templates
    since: float
    until: float
    is_latest_first: bool
    coverage: Coverage
    positions: dict[Partition, int]  # the offsets up to which events have been counted
    wrong_clocks: dict[str, float]  # the seconds by which services are behind
    stalls: list[str]  # sentences about partitions whose latest records cannot be read
    remarks: list[str]
    is_partial: bool  # a minute with no counts may have lines, as when a replica is missing
    templates: list[TemplateRow] = field(default_factory=list)  # that the lines may have
    request_places: list[RecordPlace] = field(default_factory=list)
    reaches_back: bool = False  # to before the first counts, since Kafka may hold more than the daemon has read
    began: float = field(default_factory=time.monotonic)
    is_guessed: bool = False  # a request's range


def plan_for(query: LineQuery, now: float, group: Group) -> Plan:
    """Raises UnknownTemplate."""
    reader, members = ViewReader(group, View(), now), group.members()
    ids = [reader.resolve(prefix)[0].id for prefix in query.ids]
    coverage = group.coverage() or Coverage(now, now, now)
    until = query.until or now + MINUTE
    clocks = [f"{notice.text}." for notice in reader.notices if notice.kind == "clock"]
    plan = Plan(
        selection=query.filter.among(ids or None),
        since=query.since or 0,
        until=until,
        is_latest_first=query.since is None or query.wants_latest,
        coverage=coverage,
        positions=dict(sorted((part, at.offset) for member in members for part, at in member.positions.items())),
        wrong_clocks={clock.service: clock.lateness for clock in group.wrong_clocks()},
        stalls=[
            f"{notice.text}." for notice in reader.notices if notice.kind == "stalled" and until > now - STALLS_FOR
        ],
        remarks=clocks and [*clocks, "Ask for lines with wrong times by the time of arrival."],
        is_partial=lacks_counts(reader.notices),
        reaches_back=query.since is not None,
    )
    if query.request:
        _find_request(plan, query, group)
        plan.is_partial |= bool(plan.wrong_clocks) and plan.until - plan.since < HOUR
    plan.templates = _templates(group, plan)
    return plan


def _find_request(plan: Plan, query: LineQuery, group: Group) -> None:
    """Narrows the plan to the request's time, if the sample knows it."""
    end = ceil_to(min(plan.until, plan.coverage.end + 2 * MINUTE), MINUTE)
    start = floor_to(plan.since, MINUTE)
    edges = [*(end - age for age in _LOOKS_BACK if end - age > start), start]
    wanted, parts = Selection(request=request_hash(query.request)), []
    for until, since in pairwise(edges) if wanted.request else ():
        parts.append(sample_of(group, (since, until), wanted, MAX_SAMPLE_BYTES))
        if len(parts[-1]) and parts[-1].events["time"].min() > since + MINUTE:
            break
    rows = SampleRows.joined(parts)
    plan.request_places = [place for place in places_of(rows) if plan.since <= place.time < plan.until]
    is_whole = rows.weights().all()
    if plan.request_places and (query.since is None or is_whole):
        around = AROUND_A_REQUEST if is_whole else 2 * AROUND_A_REQUEST
        plan.since, plan.is_latest_first = max(plan.since, plan.request_places[0].time - around), False
        if len(rows) < LINES_OF_A_REQUEST / 2:  # or else the sample may have stopped taking it for a request
            plan.until = min(plan.until, plan.request_places[-1].time + around)
    elif query.since is None:
        latest = max((row.last_seen for row in group.series(Selection(), None, ["last_seen"])), default=plan.until)
        plan.since, plan.is_guessed = min(plan.until, latest) - REQUEST_LOOKED_FOR, True


def _templates(group: Group, plan: Plan) -> list[TemplateRow]:
    """Those asked for, and the others of their services, which could take some of the same lines."""
    ids, services = plan.selection.template_ids or frozenset(), plan.selection.services
    if ids:
        services = tuple({row.service for row in group.series(plan.selection, None, ["service"])})
    rows = group.series(Selection(services=services), None, ["last_seen"])
    busiest = busiest_first(row for row in rows if row.last_seen >= plan.since - HOUR)
    return group.templates(TemplateSelection(template_ids=ids.union(busiest[:MAX_TEMPLATES])))


def periods_of(plan: Plan, deployment: Deployment) -> Iterator[Period]:
    """Those that may have lines, in the order of reading. It asks as it goes, so as not to keep a state open."""
    start, stop = floor_to(plan.since, MINUTE), ceil_to(plan.until, MINUTE)
    first, last = (min(max(floor_to(edge, MINUTE), start), stop) for edge in (plan.coverage.start, plan.coverage.end))
    parts = [
        _unsettled(plan, deployment, start if plan.reaches_back else first, first, False),
        _settled(plan, deployment, first, last),
        _unsettled(plan, deployment, last, stop, not plan.is_partial),
    ]
    for part in _in_order(parts, plan):
        yield from part


def _in_order(items: Sequence[Item], plan: Plan) -> Sequence[Item]:
    return items[::-1] if plan.is_latest_first else items


def _counts(edges: Sequence[int], selection: Selection, group: Group) -> list[int]:
    return group.counts(edges, selection, (), "latest").get(Series()) or [0] * (len(edges) - 1)


def _settled(plan: Plan, deployment: Deployment, start: int, stop: int) -> Iterator[Period]:
    if start >= stop:
        return
    hours = range(floor_to(start, HOUR), ceil_to(stop, HOUR) + 1, HOUR)
    counts = deployment.ask(partial(_counts, hours, plan.selection))
    for hour, count in _in_order(list(zip(hours, counts, strict=False)), plan):
        if not (count or plan.is_partial):
            continue
        edges = range(max(hour, start), min(hour + HOUR, stop) + 1, MINUTE)
        if hour < plan.coverage.minutes_from > plan.coverage.start:  # only hours are kept
            edges = range(hour, hour + HOUR + 1, HOUR)
        yield from _in_order(deployment.ask(partial(_joined, edges, plan)), plan)


def _joined(edges: Sequence[int], plan: Plan, group: Group) -> list[Period]:
    """Periods from the spans between the edges. Each starts and ends with one that has events of the selection."""
    periods: list[Period] = []
    events = math.inf  # of all series, since the last period began
    totals = _counts(edges, Selection(), group)
    for span, count, total in zip(pairwise(edges), _counts(edges, plan.selection, group), totals, strict=True):
        events += total
        if not (count or plan.is_partial):
            continue
        if events <= QUIET_EVENTS:
            last = periods.pop()
            span, count = (last.span[0], span[1]), last.counted + count
        else:
            events = total
        periods.append(Period(span, count, not plan.is_partial, events > QUIET_EVENTS))
    return periods


def _unsettled(plan: Plan, deployment: Deployment, start: int, stop: int, is_ahead: bool) -> Iterator[Period]:
    """The counts lack these minutes, or part of them. There may be very many, so the periods double."""
    lengths = [2**power * MINUTE for power in range(((stop - start) // MINUTE).bit_length())]
    from_the_ends = {edge for length in lengths for edge in (start + length, stop - length)}
    if len(edges := sorted({start, stop, *from_the_ends})) < 2:
        return
    counts, totals = (deployment.ask(partial(_counts, edges, each)) for each in (plan.selection, Selection()))
    spans = zip(pairwise(edges), counts, totals, strict=True)
    periods = [
        Period(span, count, False, not 0 < total <= QUIET_EVENTS, is_ahead and not count)
        for span, count, total in spans
    ]
    yield from _in_order(periods, plan)


def sampled_places(span: TimeSpan, selection: Selection, group: Group) -> list[RecordPlace]:
    return places_of(sample_of(group, span, selection))


def places_of(sample: SampleRows) -> list[RecordPlace]:
    """The earliest first."""
    events = sample.events[np.argsort(sample.events["time"], kind="stable")]
    rows = events[["time", "topic", "partition", "offset", "needed"]].tolist()
    return [
        RecordPlace(at, (sample.words[topic], part), offset, 1 << needed) for at, topic, part, offset, needed in rows
    ]
