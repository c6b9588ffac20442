"""Finds the durations that have become slower or faster."""

from collections import defaultdict
from collections.abc import Iterator
from math import sqrt
from typing import Literal, NamedTuple

import numpy as np

from logsim.detection.change import Signal
from logsim.detection.tracks import SpellChange, Track, Tracks, is_most_of_service
from logsim.detection.value_table import ValueTable, numbers_of
from logsim.mining.event_values import ValueType
from logsim.state.sample_rows import Column

LEAST_GAP, LEAST_WHOLE_GAP = 0.005, 3  # a smaller difference is no news; the second is for whole numbers
MARGIN = 1.5  # times the least surprise, since several limits are tried, and durations wander
ABRUPT = 0.9  # of a move's least factor, against the time just before
SLOW_CREEP = 3  # the factor from which a slowdown need not be abrupt
MAX_SPELLS = 10  # of one signal


class _Move(NamedTuple):
    kind: Literal["slower", "faster"]
    statistic: Literal["median", "tail"]
    quantile: float
    factor: float  # the least that is reported
    gaps: int  # times the least gap
    limits: tuple[float, ...]  # times the usual quantile, which values are tested against
    sought: float  # the share of values beyond a limit


_MEDIAN = _Move("slower", "median", 0.5, 1.6, 1, (1.4, 2.8), 0.6)
_TAIL = _Move("slower", "tail", 0.95, 3, 10, (2.5,), 0.1)
_FASTER = _Move("faster", "median", 0.5, 2, 1, (1 / 1.7,), 0.6)


def duration_changes(table: ValueTable, is_timeline: bool) -> list[SpellChange]:
    """One slowdown is one change, in however many of its line's fields it shows."""
    rows = np.flatnonzero((table.type <= ValueType.DURATION) & (table.number >= 0))
    tracks = Tracks(table, rows, is_timeline, table.type[rows])
    found = sorted(_Search(tracks).changes(), key=lambda each: -each.spell.surprise)
    kept = defaultdict[Signal, list[SpellChange]](list)
    for each in found:
        own = kept[each.change.signal]
        same = next((place for place, (_, spell) in enumerate(own) if spell.overlaps(each.spell)), None)
        if same is None:
            own += [each] * (len(own) < MAX_SPELLS)
        elif _tells_more(each, own[same]):
            own[same] = each
    slower = [each for own in kept.values() for each in own if each.change.change == "slower"]
    return [*slower, *_one_for_each_service([each for own in kept.values() for each in own if _is_gain(each, own)])]


def _tells_more(found: SpellChange, surer: SpellChange) -> bool:
    """Of a line's durations that moved about as surely, the longest is the whole, and the others are its parts."""
    ours, theirs = found.change, surer.change
    is_alike = (ours.change, ours.statistic, ours.unit) == (theirs.change, theirs.statistic, theirs.unit)
    is_longer = float(ours.after_value or 0) > float(theirs.after_value or 0)
    return is_alike and ours.field != theirs.field and is_longer and ours.surprise > 0.8 * theirs.surprise


def _is_gain(found: SpellChange, others: list[SpellChange]) -> bool:
    """It is faster since some time in the window, and not just back to what it was."""
    change, spell = found
    is_recovery = any(its.change == "slower" and other.span < spell.span for its, other in others)
    is_sure = spell.surprise >= 2 * spell.track.tracks.least  # nobody minds missing one
    return change.change == "faster" and spell.stretch.start >= spell.track.split and is_sure and not is_recovery


def _one_for_each_service(faster: list[SpellChange]) -> Iterator[SpellChange]:
    """Good news needs only one row, the surest."""
    by_service = defaultdict[str, list[SpellChange]](list)
    for each in faster:
        by_service[each.change.service].append(each)
    for group in by_service.values():
        group[0].change.whole_service = is_most_of_service(group)
        yield group[0]


class _Search:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks, self._numbers = tracks, tracks.table.number[tracks.rows]
        self._gaps = np.where(tracks.sums(self._numbers % 1) == 0, LEAST_WHOLE_GAP, LEAST_GAP)
        # The codes of numbers that are not negative are in the numbers' order.
        self._sorted = np.sort((tracks.track << 33 | tracks.code)[tracks.is_usual]).astype("u4").view("f4")

    def changes(self) -> Iterator[SpellChange]:
        tracks = self._tracks
        for move in (_MEDIAN, _TAIL, _FASTER) if tracks.is_judged.any() else ():
            usual, gaps = self._usual(move.quantile), self._gaps * move.gaps
            for times in move.limits:
                if move.kind == "faster":
                    passes = self._numbers < np.minimum(usual * times, usual - gaps / 2)[tracks.track]
                else:
                    passes = self._numbers > np.maximum(usual * times, usual + gaps / 2)[tracks.track]
                for track, stretch in tracks.spells(passes, move.sought):
                    moves = (move,) if move.kind == "faster" else (_MEDIAN, _TAIL)
                    if found := next(filter(None, (self._judge(track, stretch, each) for each in moves)), None):
                        yield found

    def _usual(self, quantile: float) -> Column:
        """For each track."""
        sizes = self._tracks.usual_sizes
        places: Column = np.cumsum(sizes) - sizes + (sizes * quantile).astype(int)
        return self._sorted.take(places, mode="clip")

    def _judge(self, track: Track, stretch: slice, move: _Move) -> SpellChange | None:
        if not (values := self._moved(track, track.baseline(stretch), stretch, move)):
            return None
        low, high = sorted(values)
        limit = max(sqrt(low * high), low + self._gaps[track.number] / 2)
        is_beyond = np.less if move.kind == "faster" else np.greater
        spell = track.spell(lambda codes: is_beyond(numbers_of(codes), limit), stretch)
        if not spell or spell.surprise < MARGIN * self._tracks.least:
            return None
        if not (values := self._moved(track, track.baseline(spell.stretch), spell.stretch, move)):
            return None
        has_crept_far = track.tracks.is_timeline and move is _MEDIAN and values[1] >= SLOW_CREEP * values[0]
        near = track.nearby(spell.stretch), track.opening(spell.stretch)
        is_abrupt = spell.is_abrupt and self._moved(track, *near, move._replace(factor=ABRUPT * move.factor))
        if not (is_abrupt or has_crept_far):
            return None
        change = spell.change(move.kind)
        change.before_value, change.after_value = (float(f"{value:.4g}") for value in values)
        change.statistic, change.unit = move.statistic, "seconds" if track.type == ValueType.SECONDS else None
        return SpellChange(change, spell)

    def _moved(self, track: Track, earlier: slice, stretch: slice, move: _Move) -> tuple[float, float] | None:
        """The quantile in the two parts, if they are far enough apart."""
        parts = [numbers_of(track.code[part]) for part in (earlier, stretch)]
        if not len(parts[0]):
            return None
        before, after = (float(np.sort(part)[int(len(part) * move.quantile)]) for part in parts)
        low, high = (after, before) if move.kind == "faster" else (before, after)
        return (before, after) if high >= max(low * move.factor, low + self._gaps[track.number] * move.gaps) else None
