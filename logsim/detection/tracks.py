"""A track is the values of one slot or field in one signal, in order. A spell is a stretch in which far more of them
pass some test than usual: they are over a limit, or they are new. Durations and shifts are both found as spells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import log
from typing import Any, NamedTuple

import numpy as np

from logsim.detection.change import Change, ChangeKind
from logsim.detection.significance import least_surprise, surprise
from logsim.detection.value_table import ValueTable, narrowed
from logsim.mining.event_values import ValueType
from logsim.state.sample_rows import Column
from logsim.state.source import HOUR, MINUTE

TICK = 10  # seconds
TICK_WEIGHT = 5  # a tick counts as at most so many values, since one pause delays all the requests that wait
AGAIN = 0.1  # the weight of a request's further values
MIN_TICKS = 5  # of a spell
TICKS_OF_A_COHORT = 50  # at least, however short it is
MIN_USUAL = 20  # values before a spell
SOUGHT_ODDS, MIN_ODDS = 4, 3  # times the usual odds of passing
BASELINE, LEAD_IN = 6 * HOUR, 20 * MINUTE  # before a spell
MIN_NEARBY = 100  # values, on each side of a spell's start
CALM = 8  # the evidence that parts two spells, or ends one
MAX_SEARCHES = 40  # in one track
MAX_TRACKS = 100  # that are looked at closely, for one test
HABIT = 3  # earlier spells in the baseline
LIKE = 0.3  # of a spell's rise, for an earlier hour to be like it
UNHEARD_OF = 0.005  # a usual share from which nothing can have drifted
SURE = 0.9  # of the least surprise, against the nearby values
FIRST_LOOK = 0.6  # of the least surprise, since the share that is sought may be far from the true one
_APART = 1e6  # a score so low that no stretch crosses it

Test = Callable[[Column], Column]  # of values' codes


def odds(share: Any) -> Any:
    return share / (1 - share)


def _scores(passes: Column, weights: Column, usual: Any, raised: Any, track: Column | int = 0) -> Column:
    """Each value's log-likelihood ratio for the raised share against the usual one. Those may be given by track."""
    ratios = np.log(np.column_stack([(1 - raised) / (1 - usual), raised / usual]))
    return np.asarray(weights * ratios.take(2 * track + passes))


def _gains(scores: Column) -> Column:
    """For each place, the sum of the best stretch that ends there. This is Page's CUSUM."""
    sums = np.cumsum(scores)
    return np.asarray(sums - np.minimum(np.minimum.accumulate(sums), 0))


def strongest_stretch(scores: Column) -> tuple[int, int, float]:
    """The stretch with the greatest sum: its first place, its stop, and that sum."""
    gains = _gains(scores)
    stop = int(gains.argmax()) + 1
    zeros = np.flatnonzero(gains[: stop - 1] <= 0)
    return int(zeros[-1]) + 1 if len(zeros) else 0, stop, float(gains[stop - 1])


def _stretches(scores: Column, least: float) -> Iterator[slice]:
    waiting = [(0, len(scores))]
    for _ in range(MAX_SEARCHES):
        if not (waiting := [(start, end) for start, end in waiting if start < end]):
            return
        start, end = waiting.pop()  # the latest first
        first, stop, gain = strongest_stretch(scores[start:end])
        if gain >= least:
            first, stop = start + first, start + stop
            calm_first, calm_stop, calm = strongest_stretch(-scores[first:stop])
            if calm >= CALM + log(stop - first) / 2:  # a long spell has more lulls by chance
                waiting += [(start, first + calm_first), (first + calm_stop, end)]
            else:
                waiting += [(start, first), (stop, end)]
                yield slice(first, stop)


def ticks_of(table: ValueTable, is_timeline: bool) -> Column:
    """For each event."""
    if is_timeline:
        return np.asarray(table.time // TICK)
    sides = []
    for times in filter(len, np.split(table.time, [table.split])):
        length = min((times[-1] - times[0]) / TICKS_OF_A_COHORT, TICK)
        sides.append(times // length if length >= 1 else np.arange(len(times)))  # such times tell no pauses
    return np.concatenate(sides)


def weights_of(ticks: Column) -> Column:
    runs = np.cumsum(np.diff(ticks, prepend=ticks[:1]) != 0)
    return np.take(np.minimum(TICK_WEIGHT / np.bincount(runs), 1), runs)


class Tracks:
    """Many tracks, one after another, so that one pass finds the few that are worth a closer look.

    On a timeline, `after` follows `before`. Otherwise they are two cohorts.
    """

    def __init__(self, table: ValueTable, rows: Column, is_timeline: bool, kinds: Column | int = 0) -> None:
        """`rows` are places in the table's values. Those of different `kinds`, each under 32, are kept apart."""
        self.table, self.is_timeline = table, is_timeline
        series = table.series[table.event[rows]]
        kinds = np.broadcast_to(kinds, len(rows))
        self.rows = rows[order := np.lexsort((narrowed(kinds), narrowed(series)))]
        keys = ((series * len(table.words) + table.name[rows]) * 32 + kinds)[order]
        self.event, self.code = table.event[self.rows], table.code[self.rows]
        is_first = np.diff(keys, prepend=-1) != 0
        self.starts, self.track = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        self.sizes = np.diff(self.starts, append=len(keys))
        self.place = np.arange(len(keys)) - self.starts[self.track]  # in its track
        self.is_after = self.event >= table.split
        # With next to no past, a track's first part stands in for it.
        self.usual_sizes = self.sums(~self.is_after).astype(int)
        if is_timeline:
            first_part = np.minimum(np.maximum(self.sizes // 4, MIN_USUAL), self.sizes)
            self.usual_sizes = np.where(self.usual_sizes < MIN_USUAL, first_part, self.usual_sizes)
        self.is_usual = self.place < self.usual_sizes[self.track]
        self.is_judged = (self.usual_sizes >= MIN_USUAL) & (self.sums(self.is_after) >= MIN_TICKS)
        self.ticks = ticks_of(table, is_timeline)[self.event] if len(keys) else np.empty(0)
        self.weights = weights_of(self.ticks + self.track / (len(self.starts) + 1))
        requests = table.events["request"][self.event]  # the lines of one request are one piece of evidence
        self.weights[1:] *= np.where((requests[1:] == requests[:-1]) & (requests[1:] != 0) & ~is_first[1:], AGAIN, 1)
        self._usual_weights = self.weights * self.is_usual
        self._usual_totals, self._later = self.sums(self._usual_weights), np.flatnonzero(self.is_after)
        self.least = least_surprise(int(self.weights @ self.is_after))  # a spell can start at any value

    def sums(self, values: Column) -> Column:
        """For each track."""
        return np.add.reduceat(values, self.starts, dtype=float)

    def spells(self, passes: Column, sought: float, among: Column | bool = True) -> Iterator[tuple["Track", slice]]:
        """Stretches that may be spells, in which the share that passes is nearer to `sought` or more than to usual."""
        is_wanted = self.is_judged & among & np.logical_or.reduceat(passes & self.is_after, self.starts)
        if not is_wanted.any():
            return
        usual = (self.sums(self._usual_weights * passes) + 0.5) / (self._usual_totals + 1)
        raised = np.maximum(SOUGHT_ODDS * usual / (1 + (SOUGHT_ODDS - 1) * usual), sought)
        rows = self._later[is_wanted[self.track[self._later]]]
        track = self.track[rows]
        scores = _scores(passes[rows], self.weights[rows], usual, raised, track)
        starts = np.flatnonzero(np.diff(track, prepend=-1))
        peaks = np.maximum.reduceat(_gains(np.insert(scores, starts, -_APART)), starts + np.arange(len(starts)))
        least = self.least * FIRST_LOOK
        for best in np.argsort(-peaks)[: min(np.count_nonzero(peaks >= least), MAX_TRACKS)].tolist():
            own = Track(self, number := int(track[starts[best]]))
            own_passes = passes[self.starts[number] :][: len(own.code)]
            for stretch in own.stretches(_scores(own_passes, own.weights, usual[number], raised[number]), least):
                if stretch.stop > own.split:
                    yield own, stretch


class Track:
    def __init__(self, tracks: Tracks, number: int) -> None:
        self.tracks, self.number, table = tracks, number, tracks.table
        rows = slice(tracks.starts[number], tracks.starts[number] + tracks.sizes[number])
        self.event, self.code = tracks.event[rows], tracks.code[rows]
        self.ticks, self.weights, self.time = tracks.ticks[rows], tracks.weights[rows], table.time[self.event]
        self.split = int(np.searchsorted(self.event, table.split))
        first = tracks.rows[rows.start]
        self.signal, self.name, self.type = (
            table.signal_of(self.event[0]),
            table.words[table.name[first]],
            table.type[first],
        )

    def baseline(self, stretch: slice) -> slice:
        return self._before(stretch, BASELINE) if self.tracks.is_timeline else slice(0, self.split)

    def nearby(self, stretch: slice) -> slice:
        """The values just before the stretch, or the other cohort's of the same time."""
        if self.tracks.is_timeline:
            return self._before(stretch, LEAD_IN)
        first, stop = np.searchsorted(self.time[: self.split], self.time[[stretch.start, stretch.stop - 1]])
        return slice(first, stop) if stop - first >= MIN_USUAL else self.baseline(stretch)

    def opening(self, stretch: slice) -> slice:
        """The part of the stretch that is compared with the nearby values."""
        stop = int(np.searchsorted(self.time, self.time[stretch.start] + LEAD_IN))
        stop = min(max(stop, stretch.start + MIN_NEARBY), stretch.stop)
        return slice(stretch.start, stop) if self.tracks.is_timeline else stretch

    def share(self, passes: Column, part: slice) -> float:
        """Never quite 0 or 1."""
        return float((self.weights[part] @ passes[part] + 0.5) / (self.weights[part].sum() + 1))

    def evidence(self, passes: Column, earlier: slice, later: slice) -> float:
        """The surprise of the difference between two parts' shares."""
        before, after = (np.bincount(passes[part], self.weights[part], 2) for part in (earlier, later))
        return float(sum(surprise(*pair, after.sum() / before.sum()) for pair in zip(before, after, strict=True)))

    def stretches(self, scores: Column, least: float) -> list[slice]:
        start = 0 if self.tracks.is_timeline else self.split
        return [slice(start + each.start, start + each.stop) for each in _stretches(scores[start:], least)]

    def spell(self, test: Test, stretch: slice) -> "Spell | None":
        """Moves the stretch's ends to where the test's results change, and judges it."""
        passes = test(self.code)
        usual, raised = self.share(passes, self.baseline(stretch)), self.share(passes, stretch)
        if odds(raised) < MIN_ODDS * odds(usual):
            return None
        scores = _scores(passes, self.weights, usual, raised)
        found = self.stretches(scores, CALM)
        if not (own := [each for each in found if each.start < stretch.stop and each.stop > stretch.start]):
            return None
        stretch = max(own, key=lambda each: scores[each].sum())
        baseline = self.baseline(stretch)
        if baseline.stop - baseline.start < MIN_USUAL or stretch.stop <= self.split:
            return None
        if len(np.unique(self.ticks[stretch][passes[stretch]])) < MIN_TICKS:
            return None
        if sum(baseline.start < each.stop <= baseline.stop for each in found) >= HABIT:
            return None
        if (evidence := self.evidence(passes, baseline, stretch)) < self.tracks.least:
            return None
        usual = self.share(passes, baseline)
        if self._is_hourly(passes, stretch, usual + LIKE * (raised - usual)):
            return None
        end = self._end(stretch, float(np.cumsum(scores[stretch.stop :]).min(initial=0)))
        return Spell(self, stretch, test, passes, usual, raised, evidence, end)

    def _is_hourly(self, passes: Column, stretch: slice, least: float) -> bool:
        """Whether these minutes of earlier hours reach a share too, though each may have had too few values to tell."""
        first, last = self.time[[stretch.start, stretch.stop - 1]]
        baseline = self.baseline(stretch)
        hours, seconds = np.divmod(last - self.time[baseline], HOUR)
        is_then = seconds <= last - first
        hours, passed = hours[is_then].astype(int), passes[baseline][is_then]
        if not self.tracks.is_timeline or last - first > HOUR / 3 or not len(hours):
            return False
        like_hours = np.count_nonzero(np.bincount(hours, passed) > least * np.bincount(hours))
        return bool(passed.mean() >= least and like_hours > max(len(set(hours.tolist())) / 2, 1))

    def _end(self, stretch: slice, lowest_since: float) -> float | None:
        """A spell is over once the usual values are back, or the signal has stopped."""
        first, last = self.time[[stretch.start, stretch.stop - 1]].tolist()
        gap = (last - first) / (stretch.stop - stretch.start)
        is_silent = self.tracks.table.time[-1] - self.time[-1] > max(CALM * gap, 2 * MINUTE)
        return last if lowest_since <= -CALM or is_silent else None

    def _before(self, stretch: slice, seconds: float) -> slice:
        first = int(np.searchsorted(self.time, self.time[stretch.start] - seconds))
        return slice(max(min(first, stretch.start - MIN_NEARBY), 0), stretch.start)


@dataclass(frozen=True)
class Spell:
    track: Track
    stretch: slice
    test: Test
    passes: Column  # for each of the track's values
    usual: float  # the share that passes
    raised: float
    surprise: float
    end: float | None

    @property
    def span(self) -> tuple[float, float]:
        return float(self.track.time[self.stretch.start]), float(self.track.time[self.stretch.stop - 1])

    @property
    def events(self) -> Column:
        """Those that passed the test."""
        return np.compress(self.passes[self.stretch], self.track.event[self.stretch])

    @property
    def earlier_events(self) -> Column:
        """Those that passed it in the baseline."""
        baseline = self.track.baseline(self.stretch)
        return np.compress(self.passes[baseline], self.track.event[baseline])

    @property
    def is_abrupt(self) -> bool:
        """Or else it came on slowly, as the day's load does, or the other cohort had it too."""
        parts = self.track.nearby(self.stretch), self.track.opening(self.stretch)
        before, after = (odds(self.track.share(self.passes, part)) for part in parts)
        is_sure = self.usual < UNHEARD_OF or self.track.evidence(self.passes, *parts) >= SURE * self.track.tracks.least
        return bool(after >= MIN_ODDS * before and is_sure)

    def overlaps(self, other: "Spell") -> bool:
        return self.span[0] <= other.span[1] and other.span[0] <= self.span[1]

    def shows_in(self, codes: Column, times: Column) -> bool:
        """Whether the track's values of another time have a stretch like this one."""
        raised = min(self.raised, 0.9)
        if not len(codes) or raised <= self.usual:
            return False
        passes = self.test(codes)
        if self.track.type > ValueType.DURATION and passes.all() and not np.isin(codes, self.track.code).any():
            return False  # it had another steady value then, such as an older version
        scores = _scores(passes, weights_of(times // TICK), max(self.usual, raised / 20), raised)
        return strongest_stretch(scores)[2] >= min(CALM, log(len(codes)) + 2)

    def change(self, kind: ChangeKind) -> Change:
        """Its text and its counts are not known here."""
        change = Change.of(kind, self.track.signal, "", 0, 0, self.surprise)
        change.field, change.onset, change.end = self.track.name, self.span[0] or None, self.end
        return change


class SpellChange(NamedTuple):
    change: Change
    spell: Spell


def is_most_of_service(group: list[SpellChange]) -> bool:
    """Whether these spells' signals are several, and make up most of their service's events that have such a value."""
    tracks = group[0].spell.track.tracks
    service, name = (tracks.table.places[word] for word in (group[0].change.service, group[0].spell.track.name))
    has_name = tracks.table.name[tracks.rows[tracks.starts]] == name
    is_peer = has_name & (tracks.table.events["service"][tracks.event[tracks.starts]] == service)
    sizes = {change.signal: len(spell.track.code) for change, spell in group}
    return len(sizes) > 1 and 2 * sum(sizes.values()) > int(tracks.sizes[is_peer].sum())
