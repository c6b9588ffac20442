"""What differs between two cohorts of events: two files, or a canary and the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from math import inf
from statistics import median_high

from logsim.detection.change import Change, ChangeKind, Signal
from logsim.detection.comparison import Comparison, Hypothesis, by_signal, rows_by_signal, summed
from logsim.detection.detector import FACTOR, one_for_each_service
from logsim.detection.importance import ranked
from logsim.detection.novelty import Novelty, is_known, is_significant
from logsim.detection.severity import FAILING_LEVELS, thresholds_for
from logsim.detection.significance import departures, dispersion, is_beyond, least_surprise, surprise
from logsim.detection.window import NothingToCompare, Window, bin_starts, floor_to
from logsim.rules.levels import LEVELS
from logsim.rules.lives import life_event
from logsim.state.source import ALL_TIME, MINUTE, LabelPairs, Selection, Series, Source, texts_of

MAX_BINS = 180  # of a file
SILENT = 0.03  # of a service's usual lines
LEAST_SILENCE = 2  # the surprise from which `diff` takes a service for silent, as for a few lost lines


@dataclass(frozen=True)
class Cohort:
    source: Source
    edges: Sequence[int]
    counts: Mapping[Series, list[int]]
    seconds: float | None  # None if the events have no times

    @classmethod
    def whole(cls, source: Source) -> "Cohort":
        """All of a file's events, with a time or without."""
        if not (coverage := source.coverage()):
            return cls(source, ALL_TIME, source.counts(ALL_TIME, Selection()), None)
        starts = bin_starts(floor_to(coverage.start, MINUTE), floor_to(coverage.end, MINUTE) + MINUTE, MAX_BINS)
        edges = [ALL_TIME[0], *starts[1:], ALL_TIME[1]]
        return cls(source, edges, source.counts(edges, Selection()), max(coverage.end - coverage.start, 1))

    @cached_property
    def events(self) -> int:
        return sum(map(sum, self.counts.values()))


def cohorts_by_label(
    source: Source, window: Window, by: LabelPairs, labels: LabelPairs = ()
) -> tuple[Cohort, Cohort, set[str]]:
    """The events that lack a label's value and those that have it, in the services that have both; and the services
    all of whose events have it."""
    edges, chosen = window.bins(), Selection(labels=by)
    counts = source.counts(edges, Selection(labels=labels))
    sides = [[series for series in counts if chosen.holds_labels(series.labels) == side] for side in (False, True)]
    wording = " and ".join(f"{key}={value}" for key, value in by)
    if not sides[1]:
        known = sorted({f"{key}={value}" for series in counts for key, value in series.labels if key in dict(by)})
        hint = f"there are {', '.join(known[:10])}" if known else "the label must be in the events, and in input.labels"
        raise NothingToCompare(f"no event in that time has {wording}; {hint}")
    if not (services := {series.service for series in sides[0]} & {series.service for series in sides[1]}):
        raise NothingToCompare(f"no service has events both with and without {wording} in that time")

    def cohort(side: list[Series]) -> Cohort:
        """Its rates are over the bins in which it has events, since a canary may start late in the window."""
        kept = {series: counts[series] for series in side if series.service in services}
        return Cohort(source, edges, kept, sum(compress(window.seconds_in(edges), summed(kept.values()))))

    return cohort(sides[0]), cohort(sides[1]), {series.service for series in sides[1]} - services


def compare(before: Cohort, after: Cohort, factor: float = FACTOR, however_rare: bool = False) -> list[Change]:
    """The most important first. Both cohorts must have events.

    With `however_rare`, every signal that only one cohort has is new or gone, even if that is no surprise.
    """
    return _CohortComparison(before, after, factor, however_rare).changes()


class _CohortComparison:
    def __init__(self, before: Cohort, after: Cohort, factor: float, however_rare: bool) -> None:
        self._before, self._after, self._factor, self._however_rare = before, after, factor, however_rare
        self._old, self._new = by_signal(before.counts), by_signal(after.counts)
        no_old, no_new = ([0] * (len(cohort.edges) - 1) for cohort in (before, after))
        counts = {
            signal: self._old.get(signal, no_old) + self._new.get(signal, no_new) for signal in self._old | self._new
        }
        self._comparison = Comparison(counts, summed(counts.values()), len(no_old))
        self._novelty = Novelty(self._comparison)
        self._coverage = after.source.coverage()
        self._least = least_surprise(len(counts))
        old_ids, new_ids = ({signal.template_id for signal in side} for side in (self._old, self._new))
        self._texts = texts_of(before.source, old_ids, with_muted=False) | texts_of(
            after.source, new_ids, with_muted=False
        )
        rows = after.source.series(Selection().among(new_ids))
        self._seen = rows_by_signal(row for row in rows if row.series in after.counts)

    def changes(self) -> list[Change]:
        signals = (signal for signal in self._comparison.counts if signal.template_id in self._texts)
        changes = one_for_each_service([change for signal in signals if (change := self._judge(signal))])
        return ranked(changes)

    @cached_property
    def _silences(self) -> dict[str, float]:
        """The surprise for each service that has lost next to all of its usual lines.

        Each signal alone shows nothing then, since it is measured against its service's traffic, which is gone too.
        """
        lives = {signal for signal in self._old if life_event(self._texts.get(signal.template_id, ""))}
        started, usual = {signal.service for signal in lives}, defaultdict(list)
        for signal, counts in self._old.items():
            is_of_start_up = signal in lives or (
                signal.service in started and sum(map(bool, counts)) == 1 and sum(counts) < 5
            )
            if signal.level not in FAILING_LEVELS and not is_of_start_up:
                usual[signal.service].append(self._comparison.counts[signal])
        history, window, sizes = self._comparison.history, self._comparison.window, self._comparison.sizes
        traffic = {service: summed(rows) for service, rows in usual.items()}
        growths = [after / sum(row[history]) for row in traffic.values() if (after := sum(row[window]))]
        growth = min(median_high(growths or [inf]), self._after.events / self._before.events)
        found, least = {}, LEAST_SILENCE if self._however_rare else self._least
        for service, row in traffic.items() if len(self._comparison.services) > 1 else ():
            before, after = sum(row[history]), sum(row[window])
            if after <= SILENT * growth * before and (size := surprise(before, after, growth)) > least:
                found[service] = size / dispersion(row[history], sizes[history])
        return found

    def _judge(self, signal: Signal) -> Change | None:
        comparison = self._comparison
        if not is_known(signal, (level for level in LEVELS if signal._replace(level=level) in self._old)):
            share = sum(comparison.sizes[comparison.window]) / sum(comparison.sizes)
            needed = thresholds_for(signal.level, self._texts[signal.template_id])
            found = self._novelty.surprise(signal, comparison.traffic_share(signal.service) or share, needed)
            if not (self._however_rare or is_significant(found, needed)):
                return None
            first = min((row.first_seen for row in self._seen.get(signal, ())), default=inf)
            return self._change("new", signal, found, first if self._after.edges[0] < first < inf else None)
        is_gone = not any(signal._replace(level=level) in self._new for level in LEVELS)
        if signal.level not in FAILING_LEVELS and (size := self._silences.get(signal.service)) and signal in self._old:
            change = self._change("gone" if is_gone else "down", signal, size, None)
            change.whole_service = True
            return change
        shift = next(self._shifts(signal), None)
        if is_gone and shift:
            shift.change = "gone"
        if is_gone and not shift and self._however_rare:
            return self._change(
                "gone", signal, self._surprise(next(comparison.hypotheses(signal, False, self._factor))), None
            )
        return shift

    def _surprise(self, hypothesis: Hypothesis) -> float:
        """Discounted for a signal that came in bursts before."""
        counts = self._comparison.counts[hypothesis.signal]
        history, window = self._comparison.history, self._comparison.window
        found = surprise(hypothesis.before, sum(counts[window]), hypothesis.growth(window))
        return found / dispersion(counts[history], hypothesis.measures[-1][history])

    def _shifts(self, signal: Signal) -> Iterator[Change]:
        comparison = self._comparison
        counts, history, window = comparison.counts[signal], comparison.history, comparison.window
        events = sum(counts[window])
        rises = events / sum(comparison.sizes[window]) > sum(counts[history]) / sum(comparison.sizes[history])
        for hypothesis in comparison.hypotheses(signal, rises, self._factor):
            growth = hypothesis.growth(window)
            has_moved = is_beyond(events, hypothesis.before * growth, rises, self._factor)
            if has_moved and surprise(hypothesis.before, events, growth) > self._least:
                expected = [(hypothesis.before + 0.5) * growth for growth in hypothesis.growths()[window]]
                run = next(iter(departures(counts[window], expected, rises, self._factor)), None)
                onset = self._onset(run.first if run else 0)
                change = self._change("up" if rises else "down", signal, self._surprise(hypothesis), onset)
                change.whole_service = hypothesis.whole_service
                yield change

    def _onset(self, place: int) -> float:
        return max(self._after.edges[place], self._coverage.start if self._coverage else 0)

    def _change(self, kind: ChangeKind, signal: Signal, found: float, onset: float | None) -> Change:
        before, after = sum(self._old.get(signal, ())), sum(self._new.get(signal, ()))
        change = Change.of(kind, signal, self._texts[signal.template_id], before, after, found)
        if self._before.seconds:
            change.before_rate = round(MINUTE * before / self._before.seconds, 3)
        if self._after.seconds:
            change.onset, change.after_rate = onset or self._onset(0), round(MINUTE * after / self._after.seconds, 3)
            change.exact = kind == "new" and onset is not None
        return change
