"""Finds the slots and fields that had a few steady values, and now have another, or other shares."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from math import log

import numpy as np

from logsim.detection.change import Share
from logsim.detection.tracks import SpellChange, Test, Track, Tracks, is_most_of_service
from logsim.detection.value_table import NUMBERS, ValueTable, numbers_of
from logsim.mining.event_values import ValueType
from logsim.mining.slot_names import is_positional
from logsim.rules.values import TABLE, ends_in
from logsim.rules.vocabulary import words_of
from logsim.state.sample_rows import SOME_OTHER_VALUE, Column

MAX_STEADY = 12  # values of a track
PARTS, STEADY_IN = 4, 3  # a steady value shows in most parts of the baseline, which a counter's or a clock's does not
MIN_COVERED = 0.85  # of the baseline, by its steady values
SOUGHT, MIN_MOVE = 0.1, 0.05  # shares of a track's values
FALLEN = 0.2  # of its usual share
FAR = 3  # times; a measurement is new only so far outside its usual values
FAR_FROM_ZERO = 10
MIN_UNSTORED = 50  # events with values that do not recur; any value's first few are stored so
MAX_SPELLS = 3  # of one field in one service
ZERO = NUMBERS  # its code

_GENERATED = re.compile(TABLE.instances.pattern)


def shift_changes(table: ValueTable, is_timeline: bool, ids: Container[str]) -> list[SpellChange]:
    """A shift that several signals of a service share is one change, and so is one in several fields of a line."""
    if not len(firsts := np.flatnonzero(np.diff(table.name, prepend=-1))):
        return []
    varies = np.minimum.reduceat(table.code, firsts) != np.maximum.reduceat(table.code, firsts)
    names = table.name[firsts[varies]].tolist()
    names = [name for name in names if not ends_in(words_of(table.words[name]), TABLE.instances)]
    rows = np.flatnonzero((table.type > ValueType.DURATION) & np.isin(table.name, names))
    # When a template gains a slot, the places of the later ones move.
    is_placed = np.isin(table.name[rows], [name for name in names if is_positional(table.words[name])])
    tracks = Tracks(table, rows, is_timeline, is_placed * (np.bincount(table.event)[table.event[rows]] % 32))
    search = _Search(tracks)
    found = [each for each in search.changes() if each.change.id in ids]
    found.sort(key=lambda each: (is_positional(each.spell.track.name), -each.spell.surprise))
    return _one_for_each_line(list(search.one_for_each_service(found)))


def _one_for_each_line(found: list[SpellChange]) -> list[SpellChange]:
    kept: list[SpellChange] = []
    for change, spell in found:
        same_line = (other for its, other in kept if its.signal == change.signal and not its.whole_service)
        if change.whole_service or not any(np.isin(spell.events, other.events).mean() > 0.5 for other in same_line):
            kept.append(SpellChange(change, spell))
    return kept


class _Search:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._keys = tracks.track << 33 | tracks.code
        parts = PARTS * tracks.place // np.maximum(tracks.usual_sizes, 1)[tracks.track]
        in_parts, counts = np.unique((self._keys * PARTS + parts)[tracks.is_usual], return_counts=True)
        keys, firsts, shows = np.unique(in_parts // PARTS, return_index=True, return_counts=True)
        counts = np.add.reduceat(counts, firsts)
        is_steady = (shows >= STEADY_IN) & (keys % (1 << 33) != SOME_OTHER_VALUE)
        self._steady = keys[is_steady]  # each is a track and a code
        owners = self._steady >> 33
        self._sizes = np.bincount(owners, minlength=len(tracks.starts))
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._covered = np.bincount(owners, counts[is_steady], len(tracks.starts)) / np.maximum(tracks.usual_sizes, 1)
        self._is_steady = (self._sizes <= MAX_STEADY) & (self._covered >= MIN_COVERED)

    def changes(self) -> Iterator[SpellChange]:
        tracks = self._tracks
        if not tracks.is_judged.any():
            return
        # Which of its track's steady values each value is, or -1.
        places = np.searchsorted(self._steady, self._keys)
        ranks = np.where(np.append(self._steady, -1)[places] == self._keys, places - self._starts[tracks.track], -1)
        for track, stretch in tracks.spells(ranks < 0, SOUGHT, self._is_steady):
            yield from self._new_value(track, stretch)
        for track, stretch in tracks.spells(tracks.code == ZERO, SOUGHT, ~self._is_steady):
            nearby = numbers_of(track.code[track.nearby(stretch)])
            if np.count_nonzero(nearby >= FAR_FROM_ZERO) > len(nearby) / 2:
                yield from self._judge(track, stretch, ZERO, lambda codes: np.equal(codes, ZERO))
        for rank in range(MAX_STEADY):
            among = self._is_steady & (self._sizes > max(rank, 1))
            for is_rise in (True, False) if among.any() else ():
                for track, stretch in tracks.spells((ranks == rank) == is_rise, SOUGHT, among):
                    yield from self._other_share(track, stretch, int(self._steady_codes(track)[rank]), is_rise)

    def one_for_each_service(self, found: list[SpellChange]) -> Iterator[SpellChange]:
        groups = defaultdict[object, list[list[SpellChange]]](list)
        for change, spell in found:
            own = groups[change.signal if is_positional(spell.track.name) else change.service, change.field]
            if same := next((group for group in own if spell.overlaps(group[0][1])), None):
                same.append(SpellChange(change, spell))
            elif len(own) < MAX_SPELLS:
                own.append([SpellChange(change, spell)])
        for group in (group for own in groups.values() for group in own):
            change, spell = group[0]
            change.whole_service = is_most_of_service(group)
            yield SpellChange(change, spell)

    def _steady_codes(self, track: Track) -> Column:
        first = int(self._starts[track.number])
        return np.asarray(self._steady[first : first + int(self._sizes[track.number])] % (1 << 33))

    def _is_measured(self, track: Track) -> bool:
        """Whether its numbers are amounts, of which the next one up is no news. Codes come from a closed set."""
        amounts = numbers_of(self._steady_codes(track))
        if np.isnan(amounts).any():
            return False
        counts = np.unique(track.code[np.isin(track.code, self._steady_codes(track))], return_counts=True)[1]
        tails_off = len(amounts) > 3 and (np.diff(amounts) == 1).all() and counts[-1] < counts.max() / 4
        is_open = len(amounts) > 2 and self._covered[track.number] < 0.995
        return bool(track.type == ValueType.BYTES or is_open or tails_off)

    def _new_value(self, track: Track, stretch: slice) -> Iterator[SpellChange]:
        steady, is_measured = self._steady_codes(track), self._is_measured(track)
        amounts = numbers_of(steady)
        lately = np.sort(numbers_of(track.code[track.nearby(stretch)]))
        highest = np.nanmax([0, *amounts, *lately[len(lately) * 9 // 10 :][:1]])  # it may have crept up

        def is_new(codes: Column) -> Column:
            numbers = numbers_of(codes)
            is_near = (numbers >= amounts.min() / FAR) & (numbers <= highest * FAR) if is_measured else False
            return ~(np.isin(codes, steady) | is_near)

        codes = track.code[stretch]
        if not (new := Counter(codes[is_new(codes)].tolist())):
            return
        code, count = max(new.items(), key=lambda pair: pair[1] * (1 if pair[0] != SOME_OTHER_VALUE else 0.2))
        if _GENERATED.search(self._tracks.table.shown(code)):
            return
        if code == SOME_OTHER_VALUE and track.weights[stretch] @ (codes == code) < MIN_UNSTORED:
            return
        if count >= 0.9 * len(codes) and len(steady) == 1 and 2 < amounts[0] == numbers_of(np.array(code)) - 1:
            return  # a counter's next step
        if (
            len(steady) > 1
            and len(new) > len(steady)
            and not np.isin(track.code[stretch][-len(codes) // 4 :], steady).any()
        ):
            return  # as a pool's members are, when it is replaced
        yield from self._judge(track, stretch, code, is_new)

    def _other_share(self, track: Track, stretch: slice, code: int, is_rise: bool) -> Iterator[SpellChange]:
        if self._is_measured(track) and not (code == ZERO and is_rise and track.type == ValueType.BYTES):
            return
        steady = self._steady_codes(track)
        rivals = [code] if is_rise else steady[steady != code]
        for change, spell in self._judge(track, stretch, code, lambda codes: np.isin(codes, rivals)):
            is_sure = spell.surprise >= self._tracks.least + log(2 * MAX_STEADY)  # each value is tried both ways
            if is_sure and (is_rise or change.shares[0].after <= FALLEN * change.shares[0].before):
                yield SpellChange(change, spell)

    def _judge(self, track: Track, stretch: slice, code: int, test: Test) -> Iterator[SpellChange]:
        """`code` is the value that tells of the shift."""
        spell = track.spell(test, stretch)
        if not spell or spell.raised - spell.usual < MIN_MOVE or not spell.is_abrupt:
            return
        before, after = (Counter(track.code[part].tolist()) for part in (track.baseline(spell.stretch), spell.stretch))
        moves = {key: after[key] / after.total() - before[key] / before.total() for key in before | after}
        if code not in moves:
            return
        lost, gained = min(moves, key=moves.__getitem__), max(moves, key=moves.__getitem__)
        lost, gained = (lost, code) if moves[code] > 0 else (code, gained)
        change, shown = spell.change("shifted"), self._tracks.table.shown
        if not self._is_steady[track.number]:  # so its middle value stands for it
            lost = sorted(before.elements())[before.total() // 2]
        change.before_value = shown(lost) or None
        change.after_value = shown(gained) or None
        change.shares = [
            Share(shown(key) or None, round(before[key] / before.total(), 3), round(after[key] / after.total(), 3))
            for key in dict.fromkeys([code, gained, lost])
        ]
        yield SpellChange(change, spell)
