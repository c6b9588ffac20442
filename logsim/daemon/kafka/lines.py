"""Finds lines in Kafka.

Kafka's timestamps say where a time's records should be, and the sample says where some of them are. The exact counts
tell whether all have been found. If not, the search widens.
"""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from logsim.daemon.kafka.records import KafkaTrouble, OffsetStretch, RecordReader
from logsim.detection.requests import are_coarse, ordering_time
from logsim.display import timestamp
from logsim.mining.line_filter import LineFilter, LineKeeper, Times
from logsim.query.deployment import Deployment
from logsim.query.line_plan import QUIET_EVENTS, Period, Plan, RecordPlace, periods_of, sampled_places
from logsim.query.line_query import USUAL_LIMIT, Bounds, FoundLine, LineQuery, Lines, Progress
from logsim.state.source import MINUTE, Selection

EARLY_BY, LATE_BY = 1, 5  # seconds by which a record's timestamp may differ from its event's, and be read at once
SAMPLED_APART = 32  # times their weight: the records that may lie between two sampled ones
LEAST_MARGIN = 500  # records
WIDENINGS = (1, 8, 64, 512)
MASKING_SHARE = 0.3  # of the time for a search, which it gets on top


class _Enough(Exception):
    """With the bound that has been reached."""


def _margin(place: RecordPlace) -> int:
    return max(SAMPLED_APART * place.weight, LEAST_MARGIN)


def _around(places: Iterable[RecordPlace], widening: int) -> list[OffsetStretch]:
    margins = ((place, widening * _margin(place)) for place in places)
    return [(place.partition, place.offset - margin, place.offset + margin + 1) for place, margin in margins]


def _outside(stretches: Sequence[OffsetStretch], places: Iterable[RecordPlace]) -> list[RecordPlace]:
    offsets = {partition: range(start, stop) for partition, start, stop in stretches}
    return [place for place in places if place.offset not in offsets.get(place.partition, ())]


def _within(places: Iterable[RecordPlace], times: Times) -> list[RecordPlace]:
    return [place for place in places if times[0] <= place.time < times[1]]


def _mark_coarse(lines: list[FoundLine]) -> None:
    _, signals = np.unique([f"{line.template_id} {line.service}" for line in lines], return_inverse=True)
    for line, is_coarse in zip(lines, are_coarse(signals, np.array([line.time for line in lines])), strict=True):
        line.is_coarse = bool(is_coarse)


class LineSearch:
    """`on_progress` is called after each batch."""

    def __init__(
        self,
        query: LineQuery,
        plan: Plan,
        deployment: Deployment,
        reader: RecordReader,
        line_filter: LineFilter,
        bounds: Bounds,
        on_progress: Progress,
    ) -> None:
        self._query, self._plan, self._deployment = query, plan, deployment
        self._reader, self._filter, self._bounds, self._on_progress = reader, line_filter, bounds, on_progress
        limit = max(query.limit, USUAL_LIMIT) if query.request else query.limit  # a request is put in order, then cut
        self._keeper = LineKeeper(line_filter, min(limit, bounds.lines), bounds.text_bytes, plan.is_latest_first)
        self._deadline = plan.began + bounds.seconds
        self._records = self._bytes = 0
        self._in_period = 0  # the matching events that have been read, whether or not they are in the range
        self._has_lost = False  # some of the period's records are gone
        self._not_found = 0
        self._gone_until: float | None = None
        self._looked_from = plan.until

    def run(self) -> Lines:
        """Raises KafkaTrouble if Kafka gives nothing at all."""
        stops = []
        self._reader.open({topic for topic, _ in self._plan.positions})
        try:
            self._search_all()
        except _Enough as bound:
            stops.append(f"The search stopped after {bound}, so lines may be missing; give a shorter range of time.")
        except KafkaTrouble as trouble:
            stops.append(f"The search stopped early, so lines may be missing: {trouble}.")
        lines = self._lines()
        reasons = self._reasons(len(lines)) + stops
        notices = [*reasons, *self._plan.remarks]
        is_complete = not reasons
        if (plan := self._plan).is_guessed:
            looked = (
                f"The sample does not have this request, so it was looked for from {timestamp(self._looked_from)} on"
            )
            may_be_older = not lines and plan.since > plan.coverage.start
            notices.insert(len(reasons), looked + ("; if it is older, give its time." if may_be_older else "."))
            is_complete &= not may_be_older
        return Lines(lines, is_complete, notices, self._keeper.is_full)

    def _search_all(self) -> None:
        periods, plan = periods_of(self._plan, self._deployment), self._plan
        while period := next(periods, None):
            self._check_bounds()
            self._has_lost = False
            self._search(period)
            self._looked_from = min(self._looked_from, self._wanted(period)[0])
            if self._is_over(period):
                return
            # The history is often weeks longer than Kafka's retention.
            if self._has_lost and not self._in_period:
                oldest = min(self._oldest_time(), plan.until)
                if oldest >= period.span[1] and plan.is_latest_first:
                    return
                if oldest >= period.span[1] + MINUTE:
                    self._gone_until = min(oldest, plan.coverage.end)
                    periods = periods_of(replace(plan, since=oldest), self._deployment)

    def _oldest_time(self) -> float:
        """Of the events at the partitions' starts."""
        self._reader.start_again()
        starts = [(partition, kept.start, kept.start + LEAST_MARGIN) for partition, kept in self._reader.kept.items()]
        batches = map(self._filter.excerpts.decoded, self._reader.read(starts))
        return min((moment for batch in batches for moment in batch.times() if moment), default=math.inf)

    def _search(self, period: Period) -> None:
        self._reader.start_again()
        self._in_period, wanted, request = 0, self._wanted(period), self._query.request
        own = _within(self._plan.request_places, wanted)
        if period.counted and not request:
            own = self._sampled(period, self._plan.selection)
            if period.is_settled and len(own) >= period.counted:
                self._read(period, _around(own, 0))
        if self._has_all(period):
            return
        sampled = list({*own, *self._sampled(period, Selection())})
        by_time = self._by_time(period.span)
        strays = _outside(by_time, sampled)
        if request:  # a late clock's lines are stamped in this time, and were counted in another
            for lateness in set(map(round, self._plan.wrong_clocks.values())):
                self._read(period, self._by_time((wanted[0] + lateness, wanted[1] + lateness)))
        for part in self._parts(period, wanted):
            stretches = self._by_time(part)
            self._read(period, stretches + _around(_outside(stretches, _within(sampled, part)), 1))
            # Counts cannot vouch for part of a minute, but Kafka's times can, unless the sample belies them.
            if self._is_full(part) or (part == wanted and (request or not strays)):
                return self._note_gone(own or sampled, part)
        self._read(period, by_time + _around(strays, 1))
        if request or self._in_period < period.counted:
            self._note_gone(own or sampled, wanted)
        if not (request or any(map(self._is_gone, own or sampled))):
            self._widen(period, by_time, strays, max(map(_margin, sampled), default=LEAST_MARGIN))

    def _parts(self, period: Period, wanted: Times) -> Iterator[Times]:
        """Of a busy period, ever longer ones. The first should have enough lines for the limit."""
        (start, stop), (since, until) = period.span, wanted
        if period.is_busy and period.counted and not self._query.request:
            length = 2 * (stop - start) * (self._keeper.limit + 1 - len(self._keeper)) / period.counted + EARLY_BY
            while length < (until - since) / 2:
                yield (until - length, until) if self._plan.is_latest_first else (since, since + length)
                length *= 4
        if period.is_busy and wanted != period.span:
            yield wanted

    def _widen(self, period: Period, by_time: list[OffsetStretch], strays: list[RecordPlace], margin: int) -> None:
        """It goes on for as long as that finds lines, or is cheap."""
        for widening in WIDENINGS:
            if (found := self._in_period) >= period.counted:
                return
            wider = [(part, start - widening * margin, stop + widening * margin) for part, start, stop in by_time]
            records = self._records
            self._read(period, wider + _around(strays, 2 * widening))
            if self._in_period == found and self._records - records > QUIET_EVENTS:
                break
        self._not_found += max(period.counted - self._in_period, 0)

    def _read(self, period: Period, stretches: list[OffsetStretch]) -> None:
        if period.is_unread:
            stretches = [(part, max(start, self._plan.positions.get(part, 0)), stop) for part, start, stop in stretches]
        for batch in self._reader.read(stretches):
            self._in_period += self._keeper.add(batch, period.span, self._wanted(period))
            self._records, self._bytes = self._records + len(batch.values), self._bytes + batch.size
            self._on_progress(self._records, len(self._keeper))
            if self._has_all(period):
                return
            self._check_bounds()

    def _check_bounds(self) -> None:
        if time.monotonic() > self._deadline:
            raise _Enough(f"{self._bounds.seconds:g} seconds")
        if self._bytes > self._bounds.read_bytes:
            raise _Enough(f"{self._bounds.read_bytes >> 20:,} MiB of records")

    def _wanted(self, period: Period) -> Times:
        return max(period.span[0], self._plan.since), min(period.span[1], self._plan.until)

    def _sampled(self, period: Period, selection: Selection) -> list[RecordPlace]:
        return self._deployment.ask(partial(sampled_places, period.span, selection))

    def _by_time(self, times: Times) -> list[OffsetStretch]:
        return self._reader.between(times[0] - EARLY_BY, times[1] + LATE_BY)

    def _has_all(self, period: Period) -> bool:
        return period.is_settled and not self._query.request and self._in_period >= period.counted

    def _is_full(self, times: Times) -> bool:
        """Whether no line beyond these times could still be kept."""
        last = next(reversed(self._keeper.kept()), None)
        return self._keeper.is_full and bool(last and times[0] <= last.time < times[1])

    def _is_over(self, period: Period) -> bool:
        """A request whose time was not known has been found once there is a while before its first line."""
        first = min((key.time for key in self._keeper.kept()), default=0)
        return self._keeper.is_full or (self._plan.is_guessed and first > period.span[0] + MINUTE / 2)

    def _is_gone(self, place: RecordPlace) -> bool:
        if (kept := self._reader.kept.get(place.partition)) is None:
            return place.partition not in self._reader.leaderless
        return place.offset < kept.start

    def _note_gone(self, sampled: Iterable[RecordPlace], times: Times) -> None:
        """A sampled event also stands for some that came after it."""
        near = (place for place in sampled if times[0] - MINUTE * (place.weight > 1) <= place.time < times[1])
        if gone := [place.time for place in near if self._is_gone(place)]:
            self._has_lost, self._gone_until = True, max(self._gone_until or 0, *gone)

    def _lines(self) -> list[FoundLine]:
        lines, excerpts = [], self._filter.excerpts
        deadline = max(self._deadline, time.monotonic()) + MASKING_SHARE * self._bounds.seconds
        for key, (service, level, template_id, event) in self._keeper.kept().items():
            if time.monotonic() > deadline:
                self._keeper.is_full = True
                break
            message, text = excerpts.shown(event)
            message, request = message + excerpts.trace_of(event), excerpts.request_of(event)
            lines.append(
                FoundLine(key.time, service, level, template_id, message, request, text, *key.partition, key.offset)
            )
        return self._in_order(lines[::-1] if self._plan.is_latest_first else lines)

    def _in_order(self, lines: list[FoundLine]) -> list[FoundLine]:
        """A whole request goes as its steps are judged. Other lines stay as they were chosen, or a cut leaves a gap."""
        _mark_coarse(lines)
        if self._query.request and not self._keeper.is_full:
            lines.sort(key=lambda line: ordering_time(line.time, line.is_coarse))
        limit = self._query.limit
        self._keeper.is_full |= len(lines) > limit
        return lines[-limit:] if self._plan.is_latest_first else lines[:limit]

    def _reasons(self, count: int) -> list[str]:
        """Why lines may be missing."""
        plan, reasons = self._plan, []
        if self._keeper.is_full:
            which, more = ("last", "an earlier end") if plan.is_latest_first else ("first", "a later start")
            more += ", or a higher limit" * (count == self._query.limit < self._bounds.lines)
            shown = f"{count:,} lines are" if count != 1 else "line is"
            reasons.append(f"Only the {which} {shown} given; for the others, ask for {more}.")
        if self._gone_until:
            reasons.append(f"Some records are gone from Kafka, up to about {timestamp(self._gone_until)}.")
        if self._not_found:
            reasons.append(
                f"{self._not_found:,} of the lines that were counted could not be found: their records may have been "
                "compacted or deleted, or the daemon read them with other settings."
            )
        if names := ", ".join(f"{topic}[{number}]" for topic, number in self._reader.leaderless[:5]):
            reasons.append(f"Some partitions have no leader, and were not read: {names}.")
        return reasons + plan.stalls
