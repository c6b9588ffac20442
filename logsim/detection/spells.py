"""Finds every spell of failures or of silence that is worth an incident.

Each is judged only by the minutes before it. So it is the same whatever range is asked for, and whenever.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from logsim.detection.change import SIGNAL, Change, ChangeKind, Signal
from logsim.detection.comparison import by_signal
from logsim.detection.detector import TEMPLATES_AT_ONCE
from logsim.detection.novelty import ROUTINE_LEVELS
from logsim.detection.severity import DISASTER, FAILURE, WARNING, severity
from logsim.detection.significance import discount_for_dispersion, dispersion, surprise
from logsim.detection.window import Window, ceil_to, floor_to
from logsim.rules.calls import answer_in
from logsim.rules.levels import LEVELS
from logsim.rules.lives import life_event
from logsim.state.sample_rows import Column
from logsim.state.source import DAY, HOUR, MINUTE, LabelPairs, Selection, SeriesColumn, Source, texts_of

# In minutes.
USUAL = 60  # before a spell, which give the usual rate
WARM_UP = 4  # the least of those
LONGEST = 6 * 60  # after that, a spell is the usual
LONGEST_PAUSE = 5
BEATS_WITHIN = LONGEST + USUAL // 2  # every scan looks back so far, so all ranges see the same beat
MINUTES_AT_ONCE = 2880

BEGINS_AT, GOES_ON_AT = 4, 2  # times the usual rate of a failure
SILENT_AT = 0.1  # of a service's usual rate
STRAY = 3  # times fewer events than a spell's, in a minute that lies apart from it
MISSED = 5  # events; a spell that fails to bring so many is over
LEAST_SURPRISE = 12
LEAST_SILENCE, LEAST_LOST = 45, 20  # seconds, and events
STEADY = 0.9  # the share of the minutes before in which a service must have logged, for its silence to be news
REFUSALS = 0.2  # the share of a service's lines from which answers such as 404 are more than a scanner's
BEATS = 4  # runs at equal intervals, the last of which is excused
JOB = 5  # routine lines for each warning
MANY_WORDINGS = 12
MAX_SIGNALS = 900  # in each LONGEST minutes

WORKING = ("debug", "info", "unknown")


class Needed(NamedTuple):
    """Events above the usual."""

    in_one_minute: int
    in_several: int
    days: int  # on which it came at the same time, to be a scheduled job


OF_A_FAILURE, OF_A_WARNING, OF_A_FIRST_DISASTER = Needed(30, 12, 2), Needed(120, 80, 1), Needed(1, 1, 99)
OF_SCATTERED = Needed(120, 30, 2)  # more, since one exception may be logged as dozens of lines


@dataclass(eq=False)
class Trigger:
    """A spell that is enough for an incident."""

    change: Change
    noticed: int  # the minute in which there was first enough of it
    first_events: float = 0  # up to the end of that minute


class _Run(NamedTuple):
    """Places among the minutes."""

    first: int
    noticed: int
    stop: int
    is_over: bool
    usual: float  # events a minute
    surprise: float


def spells_in(source: Source, window: Window, labels: LabelPairs) -> list[Trigger]:
    """With those of the hours before the window, which may belong to an incident that goes on in it."""
    scan = _Scan(source, window, labels)
    return [*scan.failures(), *scan.scattered_failures(), *scan.silences()]


def failures_that_came_back(
    source: Source, window: Window, labels: LabelPairs, found: Sequence[Change]
) -> list[Change]:
    """The last spell in a window of each failure that was not `found`, since its earlier spells made it look usual."""
    known = {change.signal for change in found}
    spells = (spell.change for spell in _Scan(source, window, labels).failures())
    recent = (
        c for c in spells if c.change == "up" and (c.end or window.until) > window.since and c.signal not in known
    )
    return list({change.signal: change for change in recent}.values())


class _Scan:
    def __init__(self, source: Source, window: Window, labels: LabelPairs) -> None:
        self._source, self._coverage, self._labels = source, window.coverage, labels
        start = floor_to(max(window.since - (LONGEST + USUAL) * MINUTE, window.coverage.minutes_from), MINUTE)
        self._edges = list(range(start, max(window.until, start + MINUTE) + 1, MINUTE))
        self._span = (start, self._edges[-1])
        traffic = self._counts(Selection(levels=WORKING, labels=labels), ["service"])
        self._traffic = {signal.service: counts for signal, counts in traffic.items()}
        everything = sum(self._counts(Selection(labels=labels), ["level"]).values(), np.zeros(len(self._edges) - 1))
        # The part of each minute that is known. Time in which nothing at all was logged says nothing.
        self._known = np.array(window.seconds_in(self._edges)) / MINUTE * (everything > 0)
        self._before = _trailing(self._known)
        self._texts, self._sums = self._failing_signals()

    def _counts(self, selection: Selection, by: Collection[SeriesColumn]) -> dict[Signal, Column]:
        found: dict[Signal, Column] = {}
        for first in range(0, len(self._edges) - 1, MINUTES_AT_ONCE):
            counts = self._source.counts(self._edges[first : first + MINUTES_AT_ONCE + 1], selection, by)
            for signal, own in by_signal(counts).items():
                found.setdefault(signal, np.zeros(len(self._edges) - 1))[first : first + len(own)] = own
        return found

    def _usual(self, counts: Column) -> Column:
        """For each minute, the rate in the hour before it."""
        return np.asarray(_trailing(counts) / np.maximum(self._before, 1e-9))

    def _each_run(
        self, counts: Column, begins: Callable[[Column], Column], follow: Callable[[int, Column], _Run | None]
    ) -> Iterator[_Run]:
        """A spell that was found is no part of what is usual, so the next one stands out as much."""
        calm, place = counts.copy(), 0
        while True:
            firsts = np.flatnonzero(begins(self._usual(calm)) & (self._before >= WARM_UP) & (self._known > 0))
            runs = (follow(first, calm) for first in firsts[firsts >= place].tolist())
            if not (run := next(filter(None, runs), None)):
                return
            yield run
            if (place := run.stop) - run.first < LONGEST:
                calm[run.first : run.stop] = run.usual

    def _failing_signals(self) -> tuple[dict[str, str], dict[Signal, list[int]]]:
        """Their texts, and their events in stretches of time that are the same for any range."""
        (start, stop), step = self._span, LONGEST * MINUTE
        edges = [start, *range(floor_to(start, step) + step, stop, step), stop]
        levels = tuple(level for level in LEVELS if level not in ROUTINE_LEVELS)
        sums = by_signal(self._source.counts(edges, Selection(levels=levels, labels=self._labels), SIGNAL))
        texts = texts_of(self._source, {signal.template_id for signal in sums}, with_muted=False)
        known = (signal for signal in sums if signal.template_id in texts)
        return texts, {each: sums[each] for each in known if severity(each.level, texts[each.template_id]) > WARNING}

    def failures(self) -> Iterator[Trigger]:
        signals = _busiest_of({signal: sums for signal, sums in self._sums.items() if self._may_be_enough(signal)})
        ids = sorted({signal.template_id for signal in signals})
        for start in range(0, len(ids), TEMPLATES_AT_ONCE):
            selection = Selection(labels=self._labels).among(ids[start : start + TEMPLATES_AT_ONCE])
            for signal, counts in sorted(self._counts(selection, SIGNAL).items()):
                if signal in signals:
                    yield from self._spells_of(signal, counts)

    def _may_be_enough(self, signal: Signal) -> bool:
        text = self._texts[signal.template_id]
        is_disaster = severity(signal.level, text) >= DISASTER and not life_event(text)
        return is_disaster or sum(self._sums[signal]) >= OF_A_FAILURE.in_several

    def _spells_of(self, signal: Signal, counts: Column) -> Iterator[Trigger]:
        text = self._texts[signal.template_id]
        needed = OF_A_FAILURE if severity(signal.level, text) >= FAILURE - 1 else OF_A_WARNING
        for run in self._rises(signal, text, counts, self._selection(signal, [signal.template_id]), needed):
            kind: ChangeKind = "up" if counts[: run.first].any() else "new"
            yield self._spell(Change.of(kind, signal, text, 0, 0, 0), run, counts)

    def scattered_failures(self) -> Iterator[Trigger]:
        """A service's errors in so many wordings that none of them is frequent enough by itself."""
        wordings = defaultdict[Signal, list[str]](list)
        for signal in self._sums:
            if signal.level in ("error", "unknown"):
                wordings[signal._replace(template_id="")].append(signal.template_id)
        for whole, ids in sorted(wordings.items()):
            if len(ids) >= MANY_WORDINGS:
                own = self._selection(whole, ids)
                counts = sum(self._counts(own, ["service"]).values(), np.zeros(len(self._known)))
                for run in self._rises(whole, "", counts, own, OF_SCATTERED):
                    if example := self._example_if_scattered(run, own):
                        change = Change.of("up", example, self._texts[example.template_id], 0, 0, 0)
                        change.scattered = True
                        yield self._spell(change, run, counts)

    def _example_if_scattered(self, run: _Run, own: Selection) -> Signal | None:
        """By the run's first minutes, so that the answer holds as it goes on."""
        edges = [self._edges[run.first], self._edges[min(max(run.noticed + 1, run.first + LONGEST_PAUSE), run.stop)]]
        sums = {signal: events for signal, (events,) in by_signal(self._source.counts(edges, own, SIGNAL)).items()}
        rare = {signal: events for signal, events in sorted(sums.items()) if 0 < events < OF_A_FAILURE.in_several}
        is_scattered = len(rare) >= MANY_WORDINGS and 2 * sum(rare.values()) > sum(sums.values())
        return max(rare, key=rare.__getitem__) if is_scattered else None

    def _selection(self, signal: Signal, ids: Collection[str]) -> Selection:
        return Selection(services=(signal.service,), levels=(signal.level,), labels=self._labels).among(ids)

    def _rises(self, signal: Signal, text: str, counts: Column, own: Selection, needed: Needed) -> Iterator[_Run]:
        weight = severity(signal.level, text)
        traffic = self._traffic.get(signal.service, 0 * counts)
        # Without its past, its first minutes here stand in for that.
        if (arrival := int(np.argmax(traffic + counts > 0))) and self._was_counted_elsewhere(own, arrival):
            counts[:arrival] = counts[arrival : arrival + WARM_UP].max()
        # Failures follow traffic. A line with no level is part of the traffic itself.
        traffic = traffic - counts if signal.level in WORKING else traffic
        growth = np.maximum(traffic / np.maximum(self._usual(traffic), 10), 1)
        least = np.maximum(REFUSALS * traffic if needed is OF_A_WARNING and answer_in(text) else 0, 1)

        def follow(first: int, calm: Column) -> _Run | None:
            is_first_disaster = weight >= DISASTER and not counts[max(first - LONGEST, 0) : first].any()
            return self._rise(first, counts, calm, growth, OF_A_FIRST_DISASTER if is_first_disaster else needed)

        def begins(usual: Column) -> Column:
            return np.asarray(counts >= np.maximum(BEGINS_AT * usual * growth, least))

        runs = list(self._each_run(counts, begins, follow))
        for place, run in enumerate(runs):
            if weight < DISASTER and _is_periodic(runs[: place + 1], counts):
                continue
            if needed is OF_A_WARNING and self._is_part_of_a_job(run, signal, counts):
                continue
            if weight >= DISASTER or not self._is_scheduled(run, counts, own, needed.days):
                yield run

    def _was_counted_elsewhere(self, own: Selection, arrival: int) -> bool:
        """Whether a signal is older than all its service's counts, as when a missing replica read its partitions."""
        edge = self._edges[arrival]
        if not any(row.first_seen < edge - MINUTE for row in self._source.series(own, None, ["first_seen"])):
            return False
        return not self._source.counts([0, edge], Selection(services=own.services, labels=self._labels), ["service"])

    def _rise(self, first: int, counts: Column, calm: Column, growth: Column, needed: Needed) -> _Run | None:
        before, exposure = calm[max(first - USUAL, 0) : first].sum(), self._before[first]
        usual, stop, noticed, events, due, found = before / exposure, first, None, 0.0, 0.0, 0.0
        is_over = first + LONGEST <= len(counts)
        for place in range(first, min(first + LONGEST, len(counts))):
            is_straggler = place > stop and counts[place] < events / (stop - first) / STRAY
            if is_straggler or counts[place] < max(GOES_ON_AT * usual * growth[place], 1):
                pause = self._known[stop : place + 1].sum()
                if pause >= LONGEST_PAUSE or (pause >= 1 and pause * events / (stop - first) >= MISSED):
                    is_over = True
                    break
                continue
            if noticed is None and place > first + 1 and events < counts[place] / STRAY:
                return None  # a stray event came before the spell, which begins later
            events, due, stop = events + counts[place], due + growth[stop : place + 1].sum(), place + 1
            found = surprise(before, events, due / exposure)
            if noticed is None and events - usual * due >= needed[self._is_spread(counts[first:stop], needed)]:
                if needed is OF_A_FIRST_DISASTER or self._stands_out(first, calm, found, events, usual * due):
                    noticed = place
                elif place >= first + 3 * LONGEST_PAUSE:
                    return None
        return None if noticed is None else _Run(first, noticed, stop, is_over, usual, found)

    @staticmethod
    def _is_spread(counts: Column, needed: Needed) -> bool:
        """Whether it is more than one minute's clump."""
        return bool(counts.sum() - counts.max() >= needed.in_several / 4)

    def _is_part_of_a_job(self, run: _Run, signal: Signal, counts: Column) -> bool:
        """A job's first run has no schedule to excuse it. But its warnings come among far more lines of its own."""
        edges = [self._edges[place] for place in (max(run.first - 30, 0), run.first - 1, run.noticed + 1)]
        wanted = Selection(services=(signal.service,), levels=ROUTINE_LEVELS, labels=self._labels)
        least = JOB * counts[run.first : run.noticed + 1].sum()
        return any(
            during >= max(least, 10 * before) for before, during in self._source.counts(edges, wanted, SIGNAL).values()
        )

    def _stands_out(self, first: int, calm: Column, found: float, events: float, expected: float) -> bool:
        past = slice(max(first - LONGEST, 0), first)
        spread = dispersion(calm[past], self._known[past], prior=2)
        return discount_for_dispersion(found, int(events), expected, spread) >= LEAST_SURPRISE

    def silences(self) -> Iterator[Trigger]:
        for service, counts in sorted(self._traffic.items()):
            selection = Selection(services=(service,), levels=WORKING, labels=self._labels)
            for run in self._each_run(counts, partial(self._is_quiet, counts), partial(self._silence, counts)):
                if not self._is_scheduled(run, counts, selection, 1) and (change := self._busiest(run, selection)):
                    yield self._spell(change, run, counts)

    def _is_quiet(self, counts: Column, usual: Column) -> Column:
        return np.asarray((counts <= SILENT_AT * usual * self._known) & (usual * LONGEST_PAUSE >= LEAST_LOST))

    def _silence(self, counts: Column, first: int, calm: Column) -> _Run | None:
        past = slice(max(first - USUAL, 0), first)
        # The median, since the end of a job's run is no silence.
        usual = float(np.median(calm[past][self._known[past] > 0]))
        if np.mean(calm[past][self._known[past] > 0] > SILENT_AT * usual) < STEADY:
            return None
        spread = dispersion(calm[past], self._known[past])
        known, following = self._known[first : first + LONGEST], counts[first : first + LONGEST]
        is_heard = following > SILENT_AT * usual * np.maximum(known, 0.5)
        length = int(np.argmax(is_heard)) if is_heard.any() else len(known)
        lasted = np.cumsum(known[:length])
        is_enough = (lasted * MINUTE >= LEAST_SILENCE) & (lasted * usual >= LEAST_LOST * spread)
        if not is_enough.any():
            return None
        noticed, stop = first + int(np.argmax(is_enough)), first + length
        return _Run(first, noticed, stop, stop < len(counts), usual, lasted[-1] * usual / spread)

    def _busiest(self, run: _Run, selection: Selection) -> Change | None:
        """A silent service's busiest signal stands for it."""
        span = self._edges[max(run.first - USUAL, 0)], self._edges[run.first]
        sums = by_signal(self._source.counts(span, selection, SIGNAL))
        texts = texts_of(self._source, {signal.template_id for signal in sums}, with_muted=False)
        if not (signals := [signal for signal in sorted(sums) if signal.template_id in texts]):
            return None
        signal = max(signals, key=sums.__getitem__)
        change = Change.of("down" if run.is_over else "gone", signal, texts[signal.template_id], 0, 0, 0)
        change.whole_service = True
        return change

    def _is_scheduled(self, run: _Run, counts: Column, selection: Selection, days: int) -> bool:
        """Whether the like came in each of the last two hours, or at this time on so many days of the last week."""
        start, end = self._edges[run.first], self._edges[run.stop]
        excess = counts[run.first : run.stop].sum() - run.usual * (run.stop - run.first)

        def happened(ago: int, slack: int) -> bool:
            unit = MINUTE if start - ago - slack >= self._coverage.minutes_from else HOUR
            edges = range(floor_to(start - ago - slack, unit), ceil_to(min(end - ago + slack, start), unit) + 1, unit)
            if start - ago < self._coverage.start:
                return False
            sums = self._source.counts(edges, selection, ["service"])
            then = np.array(next(iter(sums.values()), [0] * (len(edges) - 1)))
            usual = run.usual * unit / MINUTE
            if excess > 0:
                return bool((then - usual)[then >= GOES_ON_AT * usual].sum() >= excess / 3)
            return bool((then <= 2 * SILENT_AT * usual).sum() * unit >= min(end - start, HOUR) / 2)

        if end - start <= HOUR / 2 and happened(HOUR, 5 * MINUTE) and happened(2 * HOUR, 5 * MINUTE):
            return True
        return sum(happened(ago * DAY, 20 * MINUTE) for ago in range(1, 8)) >= days

    def _spell(self, change: Change, run: _Run, counts: Column) -> Trigger:
        own, edges = counts[run.first : run.stop], self._edges
        change.before, change.after = round(run.usual * self._before[run.first]), int(own.sum())
        change.onset, end, change.surprise = edges[run.first], float(edges[run.stop]), float(run.surprise)
        if not change.whole_service and len(own) > 1:  # the first and last minutes were only partly in it
            rate = own[1:-1].mean() if len(own) > 2 else own.max()
            change.onset += round(MINUTE * (1 - min(own[0] / rate, 1))) if rate else 0
            end -= round(MINUTE * (1 - min(own[-1] / rate, 1))) if rate else 0
        change.end = end if run.is_over else None
        lasted = max((change.end or min(edges[-1], self._coverage.end)) - change.onset, MINUTE)
        change.before_rate, change.after_rate = round(float(run.usual), 3), round(MINUTE * change.after / lasted, 3)
        return Trigger(change, edges[run.noticed], counts[run.first : run.noticed + 1].sum())


def _busiest_of(sums: Mapping[Signal, list[int]]) -> set[Signal]:
    """In each stretch of time, and of each service in turn, so that a flood hides nothing in another."""
    chosen: set[Signal] = set()
    for stretch in zip(*sums.values(), strict=True):
        places, ranked = Counter[str](), []
        for _, signal in sorted((-events, signal) for events, signal in zip(stretch, sums, strict=True) if events):
            places[signal.service] += 1
            ranked.append((places[signal.service], signal))
        chosen.update(signal for _, signal in sorted(ranked)[:MAX_SIGNALS])
    return chosen


def _is_periodic(runs: Sequence[_Run], counts: Column) -> bool:
    """Whether the last keeps the beat of those before it, and is no larger than they were, as a job's run is."""
    if len(runs := runs[-BEATS:]) < BEATS or runs[-1].stop - runs[0].first > BEATS_WITHIN:
        return False
    *sizes, size = (counts[run.first : run.stop].sum() for run in runs)
    gaps = np.diff([run.first for run in runs])
    return bool(np.ptp(gaps) <= gaps.min() // 10 and size <= 1.5 * max(sizes) <= 3 * min(sizes))


def _trailing(values: Column) -> Column:
    """For each minute, the sum of the USUAL minutes before it."""
    sums = np.concatenate([np.zeros(USUAL + 1), np.cumsum(values)])
    return np.asarray(sums[USUAL:-1] - sums[: -USUAL - 1])
