"""Finds lines in Kafka.

Kafka's timestamps say where a time's records should be, and the sample says where some of them are. The exact counts
tell whether all have been found. If not, the search widens.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate

from logsim.daemon.kafka.records import KafkaTrouble, RecordReader, Stretch
from logsim.mining.line_filter import Found, LineFilter
from logsim.query.deployment import Deployment
from logsim.query.line_plan import QUIET_EVENTS, Place, Plan, Window, sampled_places, windows_of
from logsim.query.line_query import MAX_LIMIT, Bounds, Line, LineQuery, Lines
from logsim.state.source import MINUTE, Selection

EARLY_BY, LATE_BY = 1, 5  # seconds by which a record's timestamp may differ from its event's, and be read at once
SAMPLED_APART = 32  # times their weight: the records that may lie between two sampled ones
LEAST_MARGIN = 500  # records
WIDENINGS = (1, 8, 64, 512)
MAX_KEPT_BYTES = 16 << 20
ADVICE = "give a shorter range of time"


class _Enough(Exception):
    """With the reason for stopping."""


def _around(places: Iterable[Place], widening: int) -> list[Stretch]:
    margins = ((place, widening * max(SAMPLED_APART * place.weight, LEAST_MARGIN)) for place in places)
    return [((at.topic, at.partition), at.offset - margin, at.offset + margin + 1) for at, margin in margins]


def _outside(stretches: Sequence[Stretch], places: Iterable[Place]) -> list[Place]:
    offsets = {partition: range(start, stop) for partition, start, stop in stretches}
    return [place for place in places if place.offset not in offsets.get((place.topic, place.partition), ())]


class LineSearch:
    """`on_progress` is called after each batch, with the records that have been read and the lines found."""

    def __init__(
        self,
        query: LineQuery,
        plan: Plan,
        deployment: Deployment,
        reader: RecordReader,
        line_filter: LineFilter,
        bounds: Bounds,
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._query, self._plan, self._deployment = query, plan, deployment
        self._reader, self._filter, self._bounds, self._on_progress = reader, line_filter, bounds, on_progress
        self._limit = min(query.limit, MAX_LIMIT)
        self._deadline = time.monotonic() + bounds.seconds
        self._kept: list[Found] = []
        self._is_full = False  # a line has been left out
        self._records = self._bytes = 0
        self._in_window = 0  # the matching events that have been read, whether or not they are in the range
        self._gone = self._not_found = 0
        self._looked_from = plan.until

    def run(self) -> Lines:
        """Raises KafkaTrouble if Kafka gives nothing at all."""
        reasons = []
        self._reader.open(self._plan.topics)
        try:
            for window in windows_of(self._plan, self._deployment):
                self._reader.start_again()
                self._search(window)
                self._trim()
                self._looked_from = min(self._looked_from, max(window.span[0], self._plan.since))
                if self._is_full or self._has_passed_the_request(window):
                    break
        except (_Enough, KafkaTrouble) as reason:
            reasons.append(f"The search stopped early, so lines may be missing: {reason}.")
        self._trim()
        reasons += self._reasons()
        lines = list(filter(None, map(self._line, sorted(self._kept))))
        return Lines(lines, not reasons, reasons + self._remarks())

    def _search(self, window: Window) -> None:
        self._in_window = 0
        since, until = max(window.span[0], self._plan.since), min(window.span[1], self._plan.until)
        own = self._sampled(window, self._plan.selection) if window.counted else []
        if self._query.request:
            own = [place for place in self._plan.request_places if since <= place.time < until]
        elif window.is_settled and len(own) >= window.counted:
            self._read(window, _around(own, 0))
        if self._has_all(window):
            return
        if window.is_busy and not self._query.request:
            since, until = self._up_to_the_limit(own, since, until)
        by_time = self._reader.between(window.span[0] - EARLY_BY, window.span[1] + LATE_BY)
        every = self._sampled(window, Selection())
        strays = _outside(by_time, {*own, *every})
        if window.is_busy and (since, until) != window.span:
            narrow = self._reader.between(since - EARLY_BY, until + LATE_BY)
            inside = (place for place in {*own, *every} if since <= place.time < until)
            self._read(window, narrow + _around(_outside(narrow, inside), 1))
            self._trim()
            if self._is_full or self._query.request or not strays:
                return self._note_gone(place for place in own or every if since <= place.time < until)
        self._read(window, by_time + _around(strays, 1))
        if self._query.request:
            return self._note_gone(own or every)
        self._widen(window, by_time, strays, own or every)

    def _widen(self, window: Window, by_time: list[Stretch], strays: list[Place], sampled: list[Place]) -> None:
        """It goes on for as long as that finds lines, or is cheap."""
        is_gone = any(map(self._is_gone, sampled))
        margin = max([LEAST_MARGIN, *(SAMPLED_APART * place.weight for place in sampled)])
        for widening in WIDENINGS:
            if self._in_window >= window.counted or is_gone:
                break
            found, records = self._in_window, self._records
            wider = [(part, start - widening * margin, stop + widening * margin) for part, start, stop in by_time]
            self._read(window, wider + _around(strays, 2 * widening))
            if self._in_window == found and self._records - records > QUIET_EVENTS:
                break
        missing = max(window.counted - self._in_window, 0)
        self._gone += missing * is_gone
        self._not_found += missing * (not is_gone)

    def _sampled(self, window: Window, selection: Selection) -> list[Place]:
        return self._deployment.ask(partial(sampled_places, window.span, selection))

    def _up_to_the_limit(self, own: list[Place], since: float, until: float) -> tuple[float, float]:
        """The part of a range in which even the sample has more lines than there is room for."""
        times, room = [place.time for place in own if since <= place.time < until], self._limit - len(self._kept)
        if len(times) <= room:
            return since, until
        return (times[-room - 1], until) if self._plan.is_latest_first else (since, times[room] + 0.001)

    def _has_all(self, window: Window) -> bool:
        return window.is_settled and not self._query.request and self._in_window >= window.counted

    def _has_passed_the_request(self, window: Window) -> bool:
        is_past = self._kept and min(self._kept).time > window.span[0] + MINUTE / 2
        return bool(self._plan.is_guessed and is_past)

    def _is_gone(self, place: Place) -> bool:
        return place.offset not in self._reader.kept.get((place.topic, place.partition), ())

    def _note_gone(self, sampled: Iterable[Place]) -> None:
        self._gone += sum(map(self._is_gone, sampled))

    def _read(self, window: Window, stretches: list[Stretch]) -> None:
        wanted = max(window.span[0], self._plan.since), min(window.span[1], self._plan.until)
        for batch in self._reader.read(stretches):
            count, found = self._filter.find(batch, window.span, wanted)
            self._in_window += count
            self._kept += found
            self._records, self._bytes = self._records + len(batch.values), self._bytes + batch.size
            if found and (len(self._kept) > 2 * self._limit or sum(each.size for each in found) > 100 * len(found)):
                self._trim()
            self._on_progress(self._records, min(len(self._kept), self._limit))
            if self._has_all(window):
                return
            if time.monotonic() > self._deadline:
                raise _Enough(f"it may take {self._bounds.seconds:g} seconds; {ADVICE}")
            if self._bytes > self._bounds.bytes:
                raise _Enough(f"it may read {self._bounds.bytes >> 20:,} MiB; {ADVICE}")

    def _trim(self) -> None:
        """Keeps the lines that come first in the order of reading, within the limit and the room for their text."""
        self._kept.sort(reverse=self._plan.is_latest_first)
        sizes = accumulate(found.size for found in self._kept)
        room = min(self._limit, sum(size <= MAX_KEPT_BYTES for size in sizes))
        if len(self._kept) > room:
            self._is_full, self._limit = True, room
            self._filter.pass_over(self._kept[room].time, self._plan.is_latest_first)
            del self._kept[room:]

    def _line(self, found: Found) -> Line | None:
        if not (shown := self._filter.shown(found)):
            return None
        return Line(found.time, found.service, found.level, found.template_id, *shown, *found.partition, found.offset)

    def _reasons(self) -> list[str]:
        """Why lines may be missing."""
        reasons = []
        if self._is_full:
            which, more = ("last", "an earlier end") if self._plan.is_latest_first else ("first", "a later start")
            more += ", or a higher limit" * (self._limit == self._query.limit < MAX_LIMIT)
            reasons.append(f"These are only the {which} {self._limit:,} lines; for the others, give {more}.")
        if self._gone:
            reasons.append("Kafka no longer has some of the records of this time.")
        if self._not_found:
            reasons.append(
                f"{self._not_found:,} of the lines that were counted were not found: Kafka may have compacted them, "
                "or they were read with other settings than these."
            )
        if names := ", ".join(f"{topic}[{number}]" for topic, number in self._reader.leaderless[:5]):
            reasons.append(f"Some partitions have no leader, and were not read: {names}.")
        if self._plan.is_guessed and not self._kept and self._plan.since > self._plan.coverage.start:
            reasons.append("If the request is older, give its time.")
        return reasons

    def _remarks(self) -> list[str]:
        if not self._plan.is_guessed:
            return []
        looked = f"it was looked for from {datetime.fromtimestamp(self._looked_from, UTC):%Y-%m-%dT%H:%M:%SZ} on"
        return [f"The sample does not have this request, so {looked}."]
