"""Says where a change is confined: to a version, a pod, a tenant, or the value of any other slot or field."""

import re
from typing import NamedTuple

import numpy as np

from logsim.detection.change import Change, Place, Signal
from logsim.detection.severity import DISASTER, severity
from logsim.detection.tracks import Spell
from logsim.detection.value_table import ABSENT, NUMBERS, ValueTable
from logsim.mining.slot_names import is_positional
from logsim.reading.settings import KNOWN_LABELS
from logsim.state.sample_rows import SOME_OTHER_VALUE, Column
from logsim.state.source import MINUTE

MIN_SHARE = 0.85
MIN_LEAD = 0.15  # over the value's share of the other events
LABEL_CHANCE, FIELD_CHANCE = 0.05, 0.005  # the most that is put down to chance; there are many more fields to try
MAX_PLACES = 3
MAX_EVENTS = 5000  # of a change, and of the others
OWN_PAST = 20  # events; a signal with so many is compared with itself
OTHERS_FROM = 30 * MINUTE  # before the change
UNSTORED = 10  # of a new value's first events, at most so many are stored as some other value


class _Candidate(NamedTuple):
    place: Place
    code: int
    has_name: Column  # for each of the other events
    has_value: Column
    usual_share: float
    precedence: int


def events_of(table: ValueTable, change: Change) -> Column:
    """The signal's events while the change lasted."""
    events = table.events_of(change.service)
    events = events[(events >= table.split) & table.are_of(change.signal, events)]
    times = table.time[events]
    return np.compress((times >= (change.onset or -np.inf)) & (times <= (change.end or np.inf)), events)


def places(table: ValueTable, signal: Signal, text: str, events: Column, spell: Spell | None = None) -> list[Place]:
    """The values that set these events of a signal apart from the others of its service.

    Of a spell's events, it leaves out the spell's own field, and what such events have always had in common.
    """
    if not len(events):
        return []
    others = np.setdiff1d(table.events_of(signal.service), events, assume_unique=True)
    first, last = table.time[events].min(), table.time[events].max()
    is_near = (table.time[others] >= first - OTHERS_FROM) & (table.time[others] <= last + MINUTE)
    is_own = table.are_of(signal, others)
    # The other cohort may be of any time, and a rare signal's own past is long.
    is_wanted = is_near | is_own | ((others < table.split) & (not is_near[others < table.split].any()))
    events, others = _spread(events, MAX_EVENTS), _spread(others[is_wanted], MAX_EVENTS)
    search = _Search(table, signal, text, events, others)
    found = list(filter(None, map(search.candidate, table.names_of(_spread(events, 4).tolist()))))
    if spell:
        found = [each for each in found if each.place.key != spell.track.name and not _is_usual(table, each, spell)]
    return _without_repeats(found)


def _is_usual(table: ValueTable, candidate: _Candidate, spell: Spell) -> bool:
    codes = table.codes(table.places[candidate.place.key], spell.earlier_events)
    return len(codes) >= OWN_PAST and bool((codes == candidate.code).mean() > candidate.place.share - MIN_LEAD)


def _spread(events: Column, most: int) -> Column:
    return events[:: len(events) // most + 1]


class _Search:
    def __init__(self, table: ValueTable, signal: Signal, text: str, events: Column, others: Column) -> None:
        self._table, self._text, self._events, self._others = table, text, events, others
        self._is_own = table.are_of(signal, others)
        self._times, self._first, self._last = table.time[others], table.time[events].min(), table.time[events].max()
        self._is_meanwhile = (self._times >= self._first - 1) & (self._times <= self._last + 1)
        self._is_telling = severity(signal.level, text) >= DISASTER  # even of one event

    def candidate(self, name: int) -> _Candidate | None:
        table, key = self._table, self._table.words[name]
        code, share = _commonest(table.codes(name, self._events))
        if share < MIN_SHARE:
            return None
        theirs = table.codes(name, self._others)
        has_name, has_value = theirs != ABSENT, theirs == code
        is_label = key in KNOWN_LABELS or name in table.label_names
        if is_label and key != "version" and not self._has_rival(has_name, has_value):
            return None  # as for a service's only pod, whatever it replaced
        if not is_label:
            if not self._can_be_a_place(key, code, theirs):
                return None
            if (has_name & self._is_own).sum() >= OWN_PAST:
                has_name &= self._is_own
        if not has_name.any():
            return None
        usual = float(has_value[has_name].mean())
        chance = 0 if is_label and self._is_telling else usual ** (share * len(self._events))
        if share < usual + MIN_LEAD or chance > (LABEL_CHANCE if is_label else FIELD_CHANCE):
            return None
        precedence = (*KNOWN_LABELS, key).index(key) + (not is_label) + (code >= NUMBERS)
        return _Candidate(
            Place(key, table.shown(code), int(share * 100) / 100), code, has_name, has_value, usual, precedence
        )

    def _has_rival(self, has_name: Column, has_value: Column) -> bool:
        """Whether another value has been in use beside this one."""
        since = self._times[has_value].min(initial=self._first - MINUTE)
        return bool((has_name & ~has_value & (self._times > since) & (self._times <= self._last + MINUTE)).any())

    def _can_be_a_place(self, key: str, code: int, theirs: Column) -> bool:
        """Many fields only say again which line this is. A place is one where other events happen too."""
        if is_positional(key) or re.search(rf"(?<!\w){re.escape(self._table.shown(code))}(?!\w)", self._text):
            return False
        meanwhile = theirs[self._is_meanwhile & (theirs != ABSENT) & (self._others >= self._table.split)]
        if not len(meanwhile) or (meanwhile == code).mean() > MIN_SHARE:  # it tells the time, as a date does
            return False
        series = self._table.series[self._others]
        has_value = series[theirs == code]
        if code < NUMBERS:
            return bool(len(has_value))
        return bool(np.isin(has_value, series[(theirs != code) & (theirs != ABSENT)]).any())


def _commonest(codes: Column) -> tuple[int, float]:
    """With its share."""
    known, counts = np.unique(codes[codes > SOME_OTHER_VALUE], return_counts=True)
    if not len(known):
        return ABSENT, 0
    code = int(known[counts.argmax()])
    unstored = np.count_nonzero(codes[: np.argmax(codes == code)] == SOME_OTHER_VALUE)
    return code, int(counts.max()) / (len(codes) - min(int(unstored), UNSTORED, int(counts.max())))


def _without_repeats(candidates: list[_Candidate]) -> list[Place]:
    """The narrowest first, and then those that narrow it further. A version says what runs, not where, so it stays."""
    kept = [each for each in candidates if each.place.key == "version"]
    within: Column | bool = True
    for each in sorted(candidates, key=lambda each: (round(each.usual_share, 2), each.precedence, each.place.key)):
        if each.place.key == "version":
            continue
        # A pod or a host is worth naming beside its version, but a field that goes with the version is not.
        scope = within if each.place.key in KNOWN_LABELS or not kept else within & kept[0].has_value
        rest = each.has_value[each.has_name & scope]
        if len(rest) and rest.mean() <= each.place.share - MIN_LEAD:
            kept.append(each)
            within = within & each.has_value
    return [each.place for each in sorted(kept[:MAX_PLACES], key=lambda each: (-each.place.share, each.precedence))]
