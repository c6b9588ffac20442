"""Two samples as one table, in which a word and a number can be compared alike."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from logsim.detection.change import Signal
from logsim.mining.event_values import ValueType
from logsim.reading.labels import OTHER_VALUE
from logsim.state.labels import label_pairs
from logsim.state.sample_rows import VALUE, Column, SampleRows

ABSENT = -1  # the code of a value that an event does not have
NUMBERS = 1 << 32  # a word's code is its place; a number's is this and its bits


def numbers_of(codes: Column) -> Column:
    """NaN for a word."""
    return np.where(codes >= NUMBERS, codes.astype("u4").view("f4"), np.nan)


def narrowed(numbers: Column) -> Column:
    """In the smallest type, since NumPy sorts 16 bits many times as fast as 64."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


class ValueTable:
    """The events are in order: those of `before` by time, and then those of `after`. Their labels are values too."""

    def __init__(self, before: SampleRows, after: SampleRows) -> None:
        sample = SampleRows.joined([before, after])
        self.places = {word: place for place, word in enumerate(sample.words)}
        self.split = len(before)  # the first event of `after`
        labels = self._labels_of(sample)
        own = sample.values.compress(sample.values["type"] != ValueType.ADDRESS)
        values = np.concatenate([labels.view("u1"), own.view("u1")]).view(VALUE)  # or NumPy copies field by field
        times = sample.events["time"]
        order = np.concatenate([np.argsort(times[: self.split]), self.split + np.argsort(times[self.split :])])
        self.words, self.events, self.series = list(self.places), sample.events.take(order), sample.series()[order]
        self.time = self.events["time"].copy()
        self.label_names = set(np.unique(labels["name"]).tolist())
        moves = np.empty_like(order)
        moves[order] = np.arange(len(order))
        # By name and then by event. Of an event's values under one name, only the first is kept.
        events = moves[values["event"]]
        kept = np.argsort(events, kind="stable")
        kept = kept[np.argsort(narrowed(values["name"])[kept], kind="stable")]
        names, events = values["name"][kept].astype(int), events[kept]
        is_first = np.diff(names * len(order) + events, prepend=-1) != 0
        self.name, self.event, kept = names[is_first], events[is_first], kept[is_first]
        self.type, self.number = values["type"][kept], values["number"][kept] + np.float32(0)  # -0 is 0
        bits = NUMBERS + self.number.view("u4").astype("i8")
        self.code = np.where(self.type == ValueType.WORD, values["word"][kept], bits)

    def _labels_of(self, sample: SampleRows) -> Column:
        texts, of_event = np.unique(sample.events["labels"], return_inverse=True)
        by_name: dict[str, Column] = {}
        for number, place in enumerate(texts.tolist()):
            for name, word in label_pairs(sample.words[place]):
                if word != OTHER_VALUE:
                    by_name.setdefault(name, np.zeros(len(texts), int))[number] = self._place(word)
        parts = [np.empty(0, VALUE)]
        for name, words in by_name.items():
            events = np.flatnonzero(words[of_event])
            parts.append(part := np.zeros(len(events), VALUE))
            part["event"], part["word"] = events, words[of_event[events]]
            part["name"], part["type"] = self._place(name), ValueType.WORD
        return np.concatenate(parts)

    def _place(self, word: str) -> int:
        return self.places.setdefault(word, len(self.places))

    def signal_of(self, event: int) -> Signal:
        return Signal(*(self.words[self.events[column][event]] for column in ("template", "service", "level")))

    def events_of(self, service: str) -> Column:
        order, services = self._by_service
        place = self.places.get(service, ABSENT)
        first, stop = np.searchsorted(services, [place, place + 1]).tolist()
        return order[int(first) : int(stop)]

    def are_of(self, signal: Signal, events: Column) -> Column:
        """Whether each of these events of the signal's service is the signal's."""
        template, level = (self.places.get(word, ABSENT) for word in (signal.template_id, signal.level))
        return np.asarray((self.events["template"][events] == template) & (self.events["level"][events] == level))

    def names_of(self, events: Iterable[int]) -> list[int]:
        """Those under which the events have values that are no measurements."""
        order, sorted_events = self._by_event
        rows = np.concatenate([order[slice(*np.searchsorted(sorted_events, [at, at + 1]))] for at in events])
        return sorted(set(self.name[rows].tolist()))

    def codes(self, name: int, events: Column) -> Column:
        first, stop = np.searchsorted(self.name, [name, name + 1])
        if first == stop:
            return np.full(len(events), ABSENT)
        rows = np.minimum(first + np.searchsorted(self.event[first:stop], events), stop - 1)
        return np.where(self.event[rows] == events, self.code[rows], ABSENT)

    def shown(self, code: int) -> str:
        """The empty text stands for the values that did not recur."""
        if code < NUMBERS:
            return self.words[code]
        return np.format_float_positional(np.uint32(code - NUMBERS).view("f4"), trim="-")

    @cached_property
    def _by_service(self) -> tuple[Column, Column]:
        order = np.argsort(narrowed(self.events["service"]), kind="stable")
        return order, self.events["service"][order].astype(int)

    @cached_property
    def _by_event(self) -> tuple[Column, Column]:
        rows = np.flatnonzero(np.isin(self.type, (ValueType.NUMBER, ValueType.WORD)))
        order = rows[np.argsort(self.event[rows], kind="stable")]
        return order, self.event[order]
