"""Picks out of records the events that a search for lines wants."""

import math
import re
import string
from array import array
from bisect import bisect_left
from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from logsim.kernel.reading import EventBatch
from logsim.mining.excerpts import Event, Excerpts
from logsim.mining.slicing import Partition, PartitionBatch

WRONG_BY = 60  # seconds from its record's timestamp, past which the daemon may have corrected an event's time
_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())


class Found(NamedTuple):
    """They sort by time."""

    time: float
    partition: Partition
    offset: int
    number: int  # in its record
    service: str
    level: str
    template_id: str | None
    event: Event

    @property
    def size(self) -> int:
        return self.event.size


def _folded(text: bytes) -> bytes:
    """Case and dashes do not matter in a request's id."""
    return text.translate(_LOWER_CASE, b"-")


class LineFilter:
    def __init__(
        self,
        excerpts: Excerpts,
        template_ids: Collection[str] | None,
        holds: Callable[[str, str, dict[str, str]], bool],
        request: str,
        wrong_clocks: Collection[str],
    ) -> None:
        """`holds` tests a service, a level and labels. `wrong_clocks` are services."""
        labels = excerpts.decoder.labels
        self._excerpts, self._template_ids = excerpts, template_ids
        self._holds = cache(lambda label: holds(*labels.names(label), labels.values(label)))
        self._has_wrong_clock = cache(lambda label: labels.names(label)[0] in wrong_clocks) if wrong_clocks else None
        self._request = _folded(request.encode())
        spelling = "-?".join(map(re.escape, self._request.decode()))
        self._whole_id = re.compile(rf"(?<![a-z0-9]){spelling}(?![a-z0-9])", re.IGNORECASE)
        self._earliest, self._latest = -math.inf, math.inf

    def pass_over(self, time: float, earlier: bool) -> None:
        """From now on, what is earlier than that, or else what is later, is only counted."""
        self._earliest, self._latest = (time, math.inf) if earlier else (-math.inf, time)

    def find(
        self, records: PartitionBatch, counted: tuple[float, float], wanted: tuple[float, float]
    ) -> tuple[int, list[Found]]:
        """How many matching events lie in the first range of time, and those that lie in the second."""
        if self._request and not (records := self._with_request(records)).values:
            return 0, []
        batch = self._excerpts.decoded(records)
        times = self._times(batch, records, counted)
        places = np.flatnonzero((counted[0] <= times) & (times < counted[1])).tolist()
        labels = batch.labels()
        if unwanted := {label for label in set(labels) if not self._holds(label)}:
            places = [place for place in places if labels[place] not in unwanted]
        if places and self._template_ids is not None:
            ids = self._excerpts.template_ids(batch)
            places = [place for place in places if ids[place] in self._template_ids]
        if self._request:
            places = [place for place in places if self._has_request(batch, place)]
        own = times[places]
        is_wanted = (max(wanted[0], self._earliest) <= own) & (own < wanted[1]) & (own <= self._latest)
        chosen = np.compress(is_wanted, places).tolist()
        origins, names = batch.origins() if chosen else [], self._excerpts.decoder.labels.names
        return len(places), [
            Found(
                float(times[place]),
                records.partition,
                records.offsets[origins[place]],
                place - bisect_left(origins, origins[place]),
                *names(labels[place]),
                self._excerpts.template_ids(batch.part(place, place + 1))[0],
                event,
            )
            for place, event in zip(chosen, self._excerpts.events(records.values, batch, chosen), strict=True)
        ]

    def shown(self, found: Found) -> tuple[str, str | None, str] | None:
        """The message, the request's id and the whole text. None if what was searched for turns out to be a secret."""
        if self._request and not any(map(self._whole_id.search, self._excerpts.masked_texts(found.event))):
            return None
        message, text = self._excerpts.shown(found.event)
        return message + self._excerpts.trace_of(found.event), self._excerpts.request_of(found.event), text

    def _times(self, batch: EventBatch, records: PartitionBatch, counted: tuple[float, float]) -> Any:
        """The daemon counts an event with a wrong clock at about the time of its record."""
        times = np.array(batch.times(), float)
        if self._has_wrong_clock and records.times:
            arrivals = np.array(records.times)[batch.origins()]
            is_wrong = np.array(list(map(self._has_wrong_clock, batch.labels())), bool)
            is_wrong &= (abs(arrivals - times) > WRONG_BY) & ((times < counted[0]) | (times >= counted[1]))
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
        return PartitionBatch(records.partition, [], values, offsets, 0, records.end, times)

    def _has_request(self, batch: EventBatch, place: int) -> bool:
        texts = (text for text in batch.texts(place) if self._request in _folded(text))
        return any(self._whole_id.search(text.decode(errors="replace")) for text in texts)
