"""What is new, up, down and gone in a window, against the history before it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from math import inf

import numpy as np

from logsim.detection.change import Change, ChangeKind, Signal
from logsim.detection.comparison import MIN_FOR_A_RATE, Comparison, Hypothesis, by_signal, rows_by_signal, summed
from logsim.detection.episodes import Episode, EpisodeSearch, Timeline
from logsim.detection.importance import ranked
from logsim.detection.novelty import ROUTINE_LEVELS, Novelty, is_known, is_significant
from logsim.detection.severity import OF_A_FAILURE, WARNING, Thresholds, severity, thresholds_for
from logsim.detection.significance import departures, least_surprise, surprise
from logsim.detection.window import NothingToCompare, Window
from logsim.rules.levels import LEVELS
from logsim.state.source import HOUR, MINUTE, Coverage, LabelPairs, Selection, SeriesRow, Source, texts_of

FACTOR = 2
SERVICE_FACTOR = 4  # a service's traffic doubles and halves in the ordinary course of a day
FALL_SURPRISE = 1.25  # times the usual threshold
DILUTED_FACTOR = 1.2  # a short episode shows as less in a coarse bin
STRETCHES = 60  # about how many independent stretches of a window are tried for each signal
TEMPLATES_AT_ONCE = 300
THIN_SIGNALS, THIN_EVENTS = 0.1, 0.05  # a history with less than both of these shares is too thin
THIN_RATE = 0.2  # unless its rate is at least this share of the whole time's
STEADY_DISASTERS = 5  # events in the baseline
OVER_AFTER = 5  # of a new signal's usual gaps, with no event


def find_changes(source: Source, window: Window, labels: LabelPairs = ()) -> list[Change]:
    """The most important first. Raises NothingToCompare."""
    search = _Search(source, window, labels)
    return search.changes(list(search.hypotheses()))


def find_new(source: Source, window: Window, labels: LabelPairs = ()) -> list[Change]:
    """Those that are `new`, which takes far less work when much else has changed."""
    return _Search(source, window, labels).changes([])


def one_for_each_service(changes: Sequence[Change]) -> list[Change]:
    """A service's traffic that rose or fell as a whole is one change, which its busiest signal stands for."""
    chosen: dict[tuple[str, str], Change] = {}
    for change in sorted(changes, key=lambda change: (change.before, change.signal)):
        if change.whole_service:
            chosen[change.service, change.change] = change
    return [
        change
        for change in changes
        if not change.whole_service or change.change == "gone" or chosen[change.service, change.change] is change
    ]


def _is_too_thin(counts: Mapping[Signal, list[int]], split: int, seconds: Sequence[float]) -> bool:
    """Whether only a few stray events come before the window, as from a late shipper. All signals would look new."""
    before = [events for row in counts.values() if (events := sum(row[:split]))]
    # A week's window may have only an hour before it, which is short but not thin.
    least = min(THIN_EVENTS, THIN_RATE * sum(seconds[:split]) / sum(seconds))
    return len(before) < THIN_SIGNALS * len(counts) and sum(before) < least * sum(map(sum, counts.values()))


def _late_births(source: Source, window: Window, selection: Selection) -> dict[str, float]:
    """When each service first logged, for those that did so well after the history began and before the window."""
    firsts: dict[str, float] = {}
    for row in source.series(selection, None, ("service", "first_seen")):
        firsts[row.service] = min(row.first_seen, firsts.get(row.service, inf))
    latest = window.since - MINUTE
    return {name: min(at, latest) for name, at in firsts.items() if window.coverage.start + MINUTE < at < window.since}


def _seconds_from(born: float, window: Window, edges: list[int], seconds: Sequence[float]) -> list[float]:
    since_then = replace(window, coverage=Coverage(born, window.coverage.end, window.coverage.minutes_from))
    return list(map(min, since_then.seconds_in(edges), seconds))


class _Search:
    """Asks for every signal in a few coarse bins, and then for the minutes of those signals that stand out."""

    def __init__(self, source: Source, window: Window, labels: LabelPairs) -> None:
        self._source, self._window, self._selection = source, window, Selection(labels=labels)
        edges = window.coarse_edges()
        counts = by_signal(source.counts(edges, self._selection))
        # Time in which nothing at all was logged says nothing about any one signal.
        totals = summed(counts.values()) or [0] * (len(edges) - 1)
        seconds = [length if events else 0 for length, events in zip(window.seconds_in(edges), totals, strict=True)]
        split, recent = edges.index(window.since), edges.index(window.baseline_start)
        if not any(seconds[split:]):
            raise NothingToCompare("there are no events in that time" + " with those labels" * bool(labels))
        if not any(seconds[:split]):
            raise NothingToCompare("there are no events in the eight days before that time")
        if _is_too_thin(counts, split, window.seconds_in(edges)):
            raise NothingToCompare("too few events come before that time to compare it with")
        self._births = _late_births(source, window, self._selection)
        lives = {name: _seconds_from(born, window, edges, seconds) for name, born in self._births.items()}
        self._comparison = Comparison(counts, seconds, split, recent if any(seconds[recent:split]) else 0, lives)
        self._by_service = {name: summed(map(counts.__getitem__, of)) for name, of in self._comparison.services.items()}
        self._timeline = Timeline(window, seconds)
        self._novelty = Novelty(self._comparison)
        self._least = least_surprise(len(counts) * STRETCHES)

    def changes(self, hypotheses: Sequence[Hypothesis]) -> list[Change]:
        """What is new, and what the minutes show of the hypotheses."""
        comparison = self._comparison
        unseen = set(compress(comparison.counts, comparison.table[:, comparison.history].sum(axis=1) == 0))
        young = set(filter(self._is_young, comparison.counts)) - unseen
        wanted = (*unseen, *young, *(each.signal for each in hypotheses))
        self._texts = texts_of(self._source, {signal.template_id for signal in wanted}, with_muted=False)
        self._seen = self._series_of(self._texts)
        new = {signal for signal in unseen if signal in self._seen and self._is_new(signal)}
        new |= {signal for signal in young if signal in self._seen and self._was_just_read(signal)}
        changes = [change for signal in new if (change := self._new(signal))]
        new -= young - {change.signal for change in changes}  # it may still have risen
        changes += self._shifts([each for each in hypotheses if each.signal not in new and self._has_enough(each)])
        changes = one_for_each_service(changes)
        return ranked(changes)

    def _series_of(self, template_ids: Iterable[str]) -> dict[Signal, list[SeriesRow]]:
        return rows_by_signal(self._source.series(self._selection.among(template_ids)))

    def _thresholds(self, signal: Signal) -> Thresholds:
        return thresholds_for(signal.level, self._texts[signal.template_id])

    def _first_seen(self, signal: Signal) -> float:
        return min((row.first_seen for row in self._seen.get(signal, ())), default=inf)

    def _is_new(self, signal: Signal) -> bool:
        earlier = (level for level in LEVELS if self._first_seen(signal._replace(level=level)) < self._window.since)
        return not is_known(signal, earlier)

    def _is_young(self, signal: Signal) -> bool:
        """Whether it may be a problem that goes on, and began before the window but well after its service did."""
        comparison = self._comparison
        counts = comparison.counts[signal]
        if signal.level in ROUTINE_LEVELS or not any(counts[comparison.window]):
            return False
        began = next(place for place, events in enumerate(counts) if events)
        return any(self._by_service[signal.service][:began])

    def _was_just_read(self, signal: Signal) -> bool:
        """After downtime, or with a wrong stamp, a problem can be older than the window and yet be news."""
        is_present = self._window.until > self._window.coverage.end
        is_problem = severity(signal.level, self._texts[signal.template_id]) >= WARNING
        return is_present and is_problem and min(row.first_read for row in self._seen[signal]) >= self._window.since

    def _new(self, signal: Signal) -> Change | None:
        comparison, window = self._comparison, self._window
        end = min(window.until, window.coverage.end)
        first, last = self._first_seen(signal), min(max(row.last_seen for row in self._seen[signal]), end)
        length, total = sum(comparison.sizes[comparison.window]), sum(comparison.sizes)
        share = min(max(end - first, HOUR), length) / total
        share *= max(comparison.traffic_share(signal.service) * total / length, 1)
        found = self._novelty.surprise(signal, min(share, 1), self._thresholds(signal))
        if not is_significant(found, self._thresholds(signal)):
            return None
        change = self._change("new", signal, found, comparison.history)
        lasted = max(last - max(first, window.since), MINUTE)
        change.onset, change.exact = first, True
        change.before_rate, change.after_rate = 0, _rounded(MINUTE * change.after / lasted)
        change.end = last if end - last > max(OVER_AFTER * lasted / change.after, MINUTE) else None
        return change

    def hypotheses(self) -> Iterator[Hypothesis]:
        """Those that the coarse bins make plausible."""
        comparison, signals = self._comparison, list(self._comparison.counts)
        above, below = comparison.bounds(DILUTED_FACTOR)
        for place in np.flatnonzero(np.maximum(above, below) >= 1).tolist():
            signal, least = signals[place], self._least / 2
            if above[place] >= (least_rise := 1 if self._may_be_a_crash(signal) else least):
                rises = comparison.hypotheses(signal, True, FACTOR)
                yield from (each for each in rises if self._shows(each, least_rise))
            if below[place] >= least:
                falls = (*comparison.hypotheses(signal, False, FACTOR), comparison.collapse(signal))
                yield from (each for each in falls if each and self._shows(each, least))

    def _may_be_a_crash(self, signal: Signal) -> bool:
        """Its words are not known yet, and a rare one that speaks of a crash needs next to no evidence."""
        if signal.level not in ("unknown", "error"):
            return signal.level == "fatal"
        return sum(self._comparison.counts[signal][self._comparison.recent]) < MIN_FOR_A_RATE

    def _shows(self, hypothesis: Hypothesis, least: float) -> bool:
        window, usual = self._comparison.window, hypothesis.before + 0.5
        counts, growths = self._comparison.counts[hypothesis.signal][window], hypothesis.growths()[window]
        found = departures(counts, [usual * growth for growth in growths], hypothesis.rises, DILUTED_FACTOR)
        return any(surprise(hypothesis.before, run.events, run.expected / usual) >= least for run in found)

    def _has_enough(self, hypothesis: Hypothesis) -> bool:
        """Whether it is worth reading its minutes, now that its words are known."""
        if (signal := hypothesis.signal) not in self._seen:
            return False
        events = sum(self._comparison.counts[signal][self._comparison.window])
        return not hypothesis.rises or events >= self._thresholds(signal).events

    def _episode(self, hypothesis: Hypothesis, counts: list[int]) -> Episode | None:
        needed = self._thresholds(hypothesis.signal)
        if hypothesis.before >= STEADY_DISASTERS and needed.events == 1:  # then chance brings two together too
            needed = OF_A_FAILURE._replace(may_be_scheduled=False)
        factor, least = (
            SERVICE_FACTOR if hypothesis.whole_service else FACTOR,
            needed.surprise if hypothesis.rises else FALL_SURPRISE,
        )
        search = EpisodeSearch(
            self._timeline, counts, hypothesis, needed, self._births.get(hypothesis.signal.service, 0)
        )
        return search.episode(factor, least * self._least)

    def _shifts(self, hypotheses: Sequence[Hypothesis]) -> Iterator[Change]:
        """Each signal's strongest episode."""
        ids = sorted({hypothesis.signal.template_id for hypothesis in hypotheses})
        for start in range(0, len(ids), TEMPLATES_AT_ONCE):
            selection = self._selection.among(ids[start : start + TEMPLATES_AT_ONCE])
            counts = by_signal(self._source.counts(self._timeline.edges, selection))
            asked = [hypothesis for hypothesis in hypotheses if hypothesis.signal in counts]
            found = [(each, episode) for each in asked if (episode := self._episode(each, counts[each.signal]))]
            strongest = {pair[0].signal: pair for pair in sorted(found, key=lambda pair: pair[1].surprise)}
            yield from (self._shift(*pair) for pair in strongest.values())

    def _shift(self, hypothesis: Hypothesis, episode: Episode) -> Change:
        signal = hypothesis.signal
        is_gone = not episode.events and episode.end is None
        change = self._change(
            "up" if hypothesis.rises else "gone" if is_gone else "down", signal, episode.surprise, hypothesis.baseline
        )
        change.onset, change.end, change.whole_service = episode.onset, episode.end, hypothesis.whole_service
        change.before_rate, change.after_rate = _rounded(episode.usual_rate), _rounded(episode.rate)
        if hypothesis.rises:
            change.onset = max(episode.onset, self._first_seen(signal))
        elif is_gone and (last := max(row.last_seen for row in self._seen[signal])) < episode.span[1]:
            change.onset = last
        return change

    def _change(self, kind: ChangeKind, signal: Signal, found: float, baseline: slice) -> Change:
        counts = self._comparison.counts[signal]
        before, after = sum(counts[baseline]), sum(counts[self._comparison.window])
        return Change.of(kind, signal, self._texts[signal.template_id], before, after, found)


def _rounded(rate: float) -> float:
    return round(rate, 3)
