"""Fetches the sample of a window and of its baseline, or of two cohorts, and finds what changed in it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from logsim.detection.change import SIGNAL, Change, Signal
from logsim.detection.cohorts import Cohort
from logsim.detection.comparison import by_signal
from logsim.detection.confinement import events_of, places
from logsim.detection.durations import duration_changes
from logsim.detection.precedents import SampleReader, without_precedents
from logsim.detection.shifts import shift_changes
from logsim.detection.steps import step_changes
from logsim.detection.tracks import Spell, SpellChange
from logsim.detection.value_table import ValueTable
from logsim.detection.window import Window, bin_starts
from logsim.mining.event_values import ValueType
from logsim.state.labels import label_pairs
from logsim.state.sample_rows import SampleRows, sample_of
from logsim.state.source import HOUR, MINUTE, LabelPairs, Selection, Source, texts_of

PIECE, MAX_PIECES = 6 * HOUR, 8  # of a long window
MAX_CONFINED = 200  # changes, the surest first
SEVERE_FACTOR, SEVERE_GAP = 3, 0.02  # times, and seconds more


@dataclass(frozen=True)
class Samples:
    before: SampleRows
    after: SampleRows
    texts: Mapping[str, str]  # of their templates, but for the muted ones
    counts: Callable[[Collection[str]], Mapping[Signal, Sequence[int]]]  # these templates' events, before and after
    seconds: Sequence[float | None]  # the same
    past: SampleReader | None = None  # cohorts have none
    timed: SampleRows | None = None  # of a long window, more events than `after` has, with only their durations

    @classmethod
    def of_window(cls, source: Source, window: Window, labels: LabelPairs) -> "Samples":
        edges, selection = [window.baseline_start, window.since, window.until], Selection(labels=labels)
        before, after = (sample_of(source, span, selection) for span in ((edges[0], edges[1]), (edges[1], edges[2])))

        def counts(ids: Collection[str]) -> Mapping[Signal, Sequence[int]]:
            return by_signal(source.counts(edges, selection.among(ids), SIGNAL))

        texts = _texts(source, before, after)
        timed = _timed_sample(source, window, selection) if after.events["needed"].any() else None
        return cls(before, after, texts, counts, window.seconds_in(edges), past_of(source, labels), timed)

    @classmethod
    def of_cohorts(cls, old: Cohort, new: Cohort) -> "Samples":
        before, after = _cohort_sample(old), _cohort_sample(new)

        def counts(ids: Collection[str]) -> Mapping[Signal, Sequence[int]]:
            sums = [Counter({key: sum(row) for key, row in by_signal(side.counts).items()}) for side in (old, new)]
            return {signal: [side[signal] for side in sums] for signal in sums[1] if signal.template_id in ids}

        texts = _texts(old.source, before) | _texts(new.source, after)
        return cls(before, after, texts, counts, [old.seconds, new.seconds])


def past_of(source: Source, labels: LabelPairs) -> SampleReader:
    return lambda span, ids: sample_of(source, span, Selection(labels=labels).among(ids))


def with_sampled(changes: Sequence[Change], samples: Samples) -> list[Change]:
    """The changes in counts, and those that the sample shows. It says where each is confined."""
    if not len(samples.after):  # as in a state from before there was a sample
        return list(changes)
    table, is_timeline = ValueTable(samples.before, samples.after), samples.past is not None
    risen = [change for change in changes if change.change not in ("down", "gone")]
    for change in sorted(risen, key=lambda change: -change.surprise)[:MAX_CONFINED]:
        change.confined = places(table, change.signal, change.template, events_of(table, change))
    found = [*duration_changes(table, is_timeline), *shift_changes(table, is_timeline, samples.texts)]
    new = {change.signal for change in changes if change.change == "new"}
    sampled = _finished(table, [each for each in found if each.change.signal not in new], samples.texts, samples.past)
    if samples.timed is not None:
        sampled += _short_slowdowns(samples, samples.timed, [each for each in found if each.change.statistic], new)
    counts = samples.counts({change.id for change in sampled}) if sampled else {}
    for change in sampled:
        change.before, change.after = events = counts.get(change.signal, (0, 0))
        rates = zip(events, samples.seconds, strict=True)
        change.before_rate, change.after_rate = (round(MINUTE * n / time, 3) if time else None for n, time in rates)
    in_steps = step_changes(samples.before, samples.after, samples.texts, samples.past)
    return [*changes, *sampled, *(change for change in in_steps if change.id in samples.texts)]


def slow_spells(sample: SampleRows, texts: Mapping[str, str], since: float, past: SampleReader) -> list[Change]:
    """Every severe slowdown that reaches past `since`, each judged against the time before it. They have no counts."""
    is_after = sample.events["time"] >= since
    table = ValueTable(sample.where(~is_after), sample.where(is_after))
    found = [each for each in duration_changes(table, is_timeline=True) if _is_severe(*each)]
    return _finished(table, found, texts, past)


def _is_severe(change: Change, spell: Spell) -> bool:
    before, after = float(change.before_value or 0), float(change.after_value or 0)
    return after >= max(SEVERE_FACTOR * before, before + SEVERE_GAP) and spell.span[1] - spell.span[0] >= MINUTE


def _finished(
    table: ValueTable, found: list[SpellChange], texts: Mapping[str, str], past: SampleReader | None
) -> list[Change]:
    found = [each for each in found if each.change.id in texts]
    if past:
        found = without_precedents(found, past)
    found.sort(key=lambda each: -each.change.surprise)
    for place, (change, spell) in enumerate(found):
        change.template = texts[change.id]
        if place < MAX_CONFINED:
            change.confined = places(table, change.signal, change.template, spell.events, spell)
    return [change for change, _ in found]


def _timed_sample(source: Source, window: Window, selection: Selection) -> SampleRows | None:
    """One sample of a long and busy window is too thin to show a slowdown of a few minutes."""
    if not (count := (window.until - window.since - 1) // PIECE):
        return None
    parts = []
    for span in pairwise([*bin_starts(window.since, window.until, min(count + 1, MAX_PIECES)), window.until]):
        part = sample_of(source, span, selection)
        is_duration = part.values["type"] <= ValueType.DURATION
        parts.append(part.where(np.bincount(part.values["event"][is_duration], minlength=len(part)) > 0, is_duration))
    return SampleRows.joined(parts)


def _short_slowdowns(
    samples: Samples, timed: SampleRows, known: list[SpellChange], new: Collection[Signal]
) -> list[Change]:
    def is_known(change: Change, spell: Spell) -> bool:
        return change.signal in new or any(
            its.signal == change.signal and spell.overlaps(other) for its, other in known
        )

    table = ValueTable(samples.before, timed)
    found = [each for each in duration_changes(table, is_timeline=True) if each.change.change == "slower"]
    return _finished(table, [each for each in found if not is_known(*each)], samples.texts, samples.past)


def _cohort_sample(cohort: Cohort) -> SampleRows:
    sample = sample_of(cohort.source, (cohort.edges[0], cohort.edges[-1]), Selection())
    services, labels = ({getattr(series, name) for series in cohort.counts} for name in ("service", "labels"))
    is_own = sample.passing("service", services.__contains__)
    return sample.where(is_own & sample.passing("labels", lambda text: label_pairs(text) in labels))


def _texts(source: Source, *samples: SampleRows) -> dict[str, str]:
    ids = {sample.words[place] for sample in samples for place in sample.places_in("template")}
    return texts_of(source, ids, with_muted=False)
