"""Rows of the sample, in columns: a row for each chosen event, and one for each of its values. No row holds a line."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress, count
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from logsim.state.labels import label_pairs
from logsim.state.source import Selection, Tables, TimeSpan

# `template`, `service`, `level`, `labels`, `topic`, `name` and `word` are places in `SampleRows.words`.
EVENT = np.dtype(
    [
        ("time", "<f8"),
        ("request", "<u8"),  # a hash of its id, or 0
        ("offset", "<i8"),
        ("partition", "<u4"),
        *((name, "<u4") for name in ("template", "service", "level", "labels", "topic")),
        ("rarity", "u1"),  # the zeros that its hash starts with
        ("needed", "u1"),  # the rarity from which all the events of its time were kept
    ]
)
VALUE = np.dtype([("event", "<u4"), ("name", "<u4"), ("type", "u1"), ("number", "<f4"), ("word", "<u4")])
SERIES_COLUMNS = ("template", "service", "level", "labels")
SOME_OTHER_VALUE = 0  # the word for one that did not recur; its text is empty
FIRSTS_SHARE = 0.3  # of a budget, for the series that the hash would leave out
ROOM_FOR_ROWS = 0.9  # since the words shrink less than the rows do
USUAL_BYTES = 16 << 20  # about 100,000 events

_WORD_COLUMNS = (*SERIES_COLUMNS, "topic")

Column = NDArray[Any]


class SampleRows:
    """`values` are in the order of their events. A sample does not change once it is made."""

    def __init__(self, words: Sequence[str] = ("",), events: Column | None = None, values: Column | None = None):
        self.words = words
        self.events = np.empty(0, EVENT) if events is None else events
        self.values = np.empty(0, VALUE) if values is None else values

    def __len__(self) -> int:
        return len(self.events)

    def packed(self) -> bytes:
        return msgspec.msgpack.encode((self.words, _bytes_of(self.events).data, _bytes_of(self.values).data))

    @classmethod
    def unpacked(cls, packed: bytes) -> "SampleRows":
        words, events, values = msgspec.msgpack.decode(packed, type=tuple[list[str], memoryview, memoryview])
        return cls(words, np.frombuffer(events, EVENT), np.frombuffer(values, VALUE))

    @classmethod
    def joined(cls, parts: Sequence["SampleRows"]) -> "SampleRows":
        if len(parts) < 2:
            return parts[0] if parts else cls()
        events = np.concatenate([_bytes_of(part.events) for part in parts]).view(EVENT)
        values = np.concatenate([_bytes_of(part.values) for part in parts]).view(VALUE)
        places = defaultdict(count(1).__next__, {"": SOME_OTHER_VALUE})
        first_event = first_value = 0
        for part in parts:
            own_events = events[first_event : first_event + len(part.events)]
            own_values = values[first_value : first_value + len(part.values)]
            own_values["event"] += first_event
            _renumber(own_events, own_values, np.fromiter(map(places.__getitem__, part.words), "u4"))
            first_event, first_value = first_event + len(own_events), first_value + len(own_values)
        return cls(list(places), events, values)

    def weights(self) -> Column:
        """How many events each stands for. It is 0 for one that is here only as one of its series' first."""
        return np.where(self.events["rarity"] >= self.events["needed"], 2.0 ** self.events["needed"], 0)

    def series(self) -> Column:
        """A number for each event, from 0 up, which is the same within a template, a service and a level."""
        key = self.events["template"].astype("u8")
        for name in ("service", "level"):
            key = key * len(self.words) + self.events[name]
        return np.unique(key, return_inverse=True)[1]

    def places_in(self, column: str) -> list[int]:
        """Of the words that some event has in that column."""
        return np.flatnonzero(np.bincount(self.events[column])).tolist()

    def passing(self, column: str, test: Callable[[str], bool]) -> Column:
        """Whether each event's word in that column passes the test."""
        passes = np.zeros(len(self.words), bool)
        passes[[place for place in self.places_in(column) if test(self.words[place])]] = True
        return np.take(passes, self.events[column])

    def where(self, events: Column, values: Column | None = None) -> "SampleRows":
        """Takes a truth for each event, and for each value. The words that are no longer used go too."""
        is_kept = events[self.values["event"]]
        kept_events, kept_values = (
            self.events.compress(events),
            self.values.compress(is_kept if values is None else is_kept & values),
        )
        kept_values["event"] = (np.cumsum(events) - 1)[kept_values["event"]]
        is_used = np.zeros(len(self.words), bool)
        for column in (*(kept_events[name] for name in _WORD_COLUMNS), kept_values["name"], kept_values["word"]):
            is_used[column] = True
        is_used[SOME_OTHER_VALUE] = True
        _renumber(kept_events, kept_values, np.cumsum(is_used) - 1)
        return SampleRows(list(compress(self.words, is_used.tolist())), kept_events, kept_values)

    def reworded(self, column: str, change: Callable[[str], str]) -> "SampleRows":
        """With other words in one column of the events."""
        places = {word: place for place, word in enumerate(self.words)}
        moves, events = np.arange(len(self.words)), self.events.copy()
        for place in self.places_in(column):
            moves[place] = places.setdefault(change(self.words[place]), len(places))
        events[column] = moves[events[column]]
        return SampleRows(list(places), events, self.values)

    def with_successors(self, successors: Mapping[str, str]) -> "SampleRows":
        is_outdated = not successors.keys().isdisjoint(self.words)
        return self.reworded("template", lambda key: successors.get(key, key)) if is_outdated else self

    def with_topics_as_services(self, topics: Collection[str]) -> "SampleRows":
        """For the events of these topics that name no service."""
        events = self.events.copy()
        is_named = self.passing("topic", topics.__contains__) & self.passing("service", lambda name: not name)
        events["service"][is_named] = events["topic"][is_named]
        return SampleRows(self.words, events, self.values)

    def selected(self, selection: Selection) -> "SampleRows":
        if selection.request and not (is_own := self.events["request"] == selection.request).all():
            return self.where(is_own).selected(selection) if is_own.any() else SampleRows()
        ids, services, levels = selection.template_ids, selection.services, selection.levels
        is_wanted = self.passing("template", lambda key: ids is None or key in ids)
        is_wanted &= self.passing("service", lambda name: not services or name in services)
        is_wanted &= self.passing("level", lambda name: not levels or name in levels)
        return self.where(is_wanted & self.passing("labels", lambda text: selection.holds_labels(label_pairs(text))))

    @property
    def size(self) -> int:
        """In bytes, about."""
        return self.events.nbytes + self.values.nbytes + sum(map(len, self.words))

    def thinned(self, most_bytes: float) -> "SampleRows":
        """Raises the rarity that is needed, so that requests stay whole. Each series keeps a few events besides."""
        if (size := self.size) <= most_bytes:
            return self
        most, rarity = int(ROOM_FOR_ROWS * len(self) * most_bytes / size), self.events["rarity"]
        is_by_hash = rarity >= self.events["needed"]
        at_least = np.cumsum(np.bincount(rarity[is_by_hash], minlength=66)[::-1])[::-1]
        needed = int(np.argmax(at_least <= (1 - FIRSTS_SHARE) * most))
        is_kept = is_by_hash & (rarity >= needed)
        # The rarest of each series come first, since they are spread evenly over its time.
        series = self.series()
        order = np.lexsort((self.events["time"] * 1e3 % 1, -rarity.astype(int), ~is_kept, series))
        ranks = np.arange(len(self)) - np.searchsorted(series[order], series[order])
        others = order[np.argsort(ranks, kind="stable")]
        is_kept[others[~is_kept[others]][: most - int(is_kept.sum())]] = True
        thinned = self.where(is_kept)
        thinned.events["needed"] = np.maximum(thinned.events["needed"], needed)
        return thinned.thinned(most_bytes) if len(thinned) else thinned


def sample_of(tables: Tables, span: TimeSpan, selection: Selection, most_bytes: int = USUAL_BYTES) -> SampleRows:
    """The sample of the minutes in a span, thinned to about that size."""
    return SampleRows.joined([SampleRows.unpacked(part) for part in tables.sample(span, selection, most_bytes)])


def _bytes_of(rows: Column) -> Column:
    """NumPy would copy the rows field by field."""
    return np.ascontiguousarray(rows).view("u1")


def _renumber(events: Column, values: Column, places: Column) -> None:
    for name in _WORD_COLUMNS:
        events[name] = places.take(events[name])
    for name in ("name", "word"):
        values[name] = places.take(values[name])
