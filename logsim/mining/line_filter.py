"""Picks out of records the events that a search for lines wants, and keeps the first or the last of them."""

import re
import string
from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logsim.kernel.reading import EventBatch
from logsim.mining.excerpts import Event, Excerpts, own_texts
from logsim.mining.slicing import Partition, PartitionBatch

WRONG_BY = 60  # seconds from its record's timestamp, past which the daemon may have corrected an event's time
MAX_HELD_BYTES = 4 << 20  # of the records whose events may yet be kept
_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())

Times = tuple[float, float]  # from the first up to the second


class LineKey(NamedTuple):
    """Lines are sorted by it."""

    time: float
    partition: Partition
    offset: int
    number: int  # in its record


class Kept(NamedTuple):
    service: str
    level: str
    template_id: str | None
    event: Event


class _Held(NamedTuple):
    records: PartitionBatch
    batch: EventBatch
    place: int


class LineFilter:
    def __init__(
        self,
        excerpts: Excerpts,
        template_ids: Collection[str] | None,
        holds: Callable[[str, str, dict[str, str]], bool],
        request: str,
        wrong_clocks: Mapping[str, float],
    ) -> None:
        """`holds` tests a service, a level and labels. `wrong_clocks` has the seconds by which services are behind."""
        self.excerpts, self._template_ids, self._wrong_clocks = excerpts, template_ids, wrong_clocks
        self._labels = labels = excerpts.decoder.labels
        self._holds = cache(lambda label: holds(*labels.names(label), labels.values(label)))
        self._request = request.encode().translate(_LOWER_CASE, b"-")  # case and dashes do not matter
        spelling = "-?".join(map(re.escape, self._request.decode()))
        self._whole_id = re.compile(rf"(?<![a-z0-9]){spelling}(?![a-z0-9])", re.IGNORECASE)

    def find(self, records: PartitionBatch, span: Times) -> tuple[PartitionBatch, EventBatch, list[int], list[float]]:
        """Some of the records, their events, and the places and times of those that match in that span."""
        records = self._with_request(records) if self._request else records
        batch = self.excerpts.decoded(records)
        times, labels = self._times(batch, records, span), batch.labels()
        places = np.flatnonzero((span[0] <= times) & (times < span[1])).tolist()
        if unwanted := {label for label in set(labels) if not self._holds(label)}:
            places = [place for place in places if labels[place] not in unwanted]
        if places and self._template_ids is not None:
            ids = self.excerpts.template_ids(batch)
            places = [place for place in places if ids[place] in self._template_ids]
        if places and self._request:
            origins = batch.origins()
            places = [place for place in places if self._shows_request(records, batch, origins, place)]
        return records, batch, places, times[places].tolist()

    def _shows_request(self, records: PartitionBatch, batch: EventBatch, origins: list[int], place: int) -> bool:
        """Even once it is masked. Or else an answer could confirm a guess at a secret."""
        if not any(self._has_request(text.decode(errors="replace")) for text in own_texts(batch, origins, place)):
            return False
        return any(
            map(self._has_request, self.excerpts.masked_texts(self.excerpts.event(records.values, batch, place)))
        )

    def _has_request(self, text: str) -> bool:
        return self._request in text.encode().translate(_LOWER_CASE, b"-") and bool(self._whole_id.search(text))

    def _times(self, batch: EventBatch, records: PartitionBatch, span: Times) -> NDArray[np.float64]:
        """The daemon counts an event with a wrong clock at about the time of its record."""
        times = np.array(batch.times(), float)
        if self._wrong_clocks and records.times:
            labels, places = np.unique(batch.labels(), return_inverse=True)
            known = np.array([self._wrong_clocks.get(self._labels.names(label)[0], np.nan) for label in labels])[places]
            arrivals = np.array(records.times)[batch.origins()]
            is_wrong = (abs(arrivals - times - known) < WRONG_BY) | ((known < 0) & (times > arrivals + WRONG_BY))
            is_wrong &= (times < span[0]) | (times >= span[1])
            times[is_wrong] = arrivals[is_wrong]
        return times

    def _with_request(self, records: PartitionBatch) -> PartitionBatch:
        """Leaves out the records of plain text that lack the id, since looking costs less than decoding."""
        request = self._request
        places = [
            place
            for place, value in enumerate(records.values)
            if value and (value[0] < 32 or 0 in value or request in value.translate(_LOWER_CASE, b"-"))
        ]
        values, offsets = [records.values[place] for place in places], [records.offsets[place] for place in places]
        times = records.times and array("d", [records.times[place] for place in places])
        return PartitionBatch(records.partition, [], values, offsets, records.size, records.end, times)


class LineKeeper:
    """Taking an event out of its record is slow, so that waits until most have been displaced by others."""

    def __init__(self, line_filter: LineFilter, limit: int, most_bytes: int, keeps_latest: bool) -> None:
        self.limit = limit
        self.is_full = False  # a line has been left out
        self._filter, self._most_bytes, self._keeps_latest = line_filter, most_bytes, keeps_latest
        self._kept: dict[LineKey, Kept] = {}
        self._held: dict[LineKey, _Held] = {}
        self._held_bytes = 0

    def __len__(self) -> int:
        return min(len(self._kept) + len(self._held), self.limit)

    def add(self, records: PartitionBatch, counted: Times, wanted: Times) -> int:
        """Takes the matching events of the second span. Returns how many the first has, which holds it."""
        records, batch, places, times = self._filter.find(records, counted)
        inside = [pair for pair in zip(times, places, strict=True) if wanted[0] <= pair[0] < wanted[1]]
        origins = batch.origins() if inside else []
        for time, place in sorted(inside, reverse=self._keeps_latest)[: self.limit + 1]:
            origin = origins[place]
            key = LineKey(time, records.partition, records.offsets[origin], place - bisect_left(origins, origin))
            self._held[key] = _Held(records, batch, place)
        self._held_bytes += records.size * bool(inside)
        if self._held_bytes > MAX_HELD_BYTES:
            self.kept()
        return len(places)

    def kept(self) -> dict[LineKey, Kept]:
        """In the order of reading, and within the limit and the room for their text."""
        known = {key[1:] for key in self._kept}  # with a wrong clock, an event can come again at its other time
        keys = sorted([*self._kept, *(key for key in self._held if key[1:] not in known)], reverse=self._keeps_latest)
        kept, size = {}, 0
        for key in keys[: self.limit]:
            kept[key] = self._kept.get(key) or self._taken_out(*self._held[key])
            if (size := size + kept[key].event.size) > self._most_bytes:
                break
        if len(kept) < len(keys):
            self.is_full, self.limit = True, len(kept)
        self._kept, self._held, self._held_bytes = kept, {}, 0
        return kept

    def _taken_out(self, records: PartitionBatch, batch: EventBatch, place: int) -> Kept:
        excerpts, alone = self._filter.excerpts, batch.part(place, place + 1)
        service, level = excerpts.decoder.labels.names(*alone.labels())
        return Kept(service, level, excerpts.template_ids(alone)[0], excerpts.event(records.values, batch, place))
