"""Runs the detector of change for the page and the commands."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from math import inf
from typing import NamedTuple

from logsim.detection.change import COUNTED_KINDS, Change
from logsim.detection.cohorts import Cohort, cohorts_by_label, compare
from logsim.detection.detector import FACTOR, find_changes
from logsim.detection.importance import ranked
from logsim.detection.links import Directory
from logsim.detection.lives import with_lives
from logsim.detection.onsets import refine_onsets
from logsim.detection.sampled import Samples, with_sampled
from logsim.detection.spells import failures_that_came_back
from logsim.detection.suspects import Suspect, suspects_of
from logsim.detection.window import NothingToCompare, Window
from logsim.state.sample_rows import SampleRows
from logsim.state.source import MINUTE, LabelPairs, Source
from logsim.state.wrong_clocks import WrongClock

ONSET_ERROR = 2 * MINUTE
UNCORRECTED_FOR = 12 * MINUTE  # at most, until a clock has shown that it is steadily wrong


class ReportScope(NamedTuple):
    """What is to be judged. With no time set, it is the detector's usual window."""

    labels: LabelPairs = ()
    since: float | None = None
    last: float | None = None  # seconds before now, in place of `since`
    until: float | None = None


@dataclass(frozen=True)
class Report:
    window: Window | None = None
    problem: str | None = None  # why there is no window
    changes: list[Change] = field(default_factory=list)  # the most important first
    suspects: list[Suspect] = field(default_factory=list)


class Evidence(NamedTuple):
    changes: list[Change]  # the most important first
    directory: Directory

    @classmethod
    def of(cls, counted: list[Change], samples: Samples, *sources: Source) -> "Evidence":
        return cls(ranked(_with_sample(counted, samples)), Directory(samples.before, samples.after, sources))

    def suspects(self, zone: tzinfo | None = UTC) -> list[Suspect]:
        return suspects_of(self.changes, self.directory, zone)


def report_on_changes(source: Source, scope: ReportScope, now: float, about: str | None = None) -> Report:
    """With the id of a template that it is `about`, it is empty unless that template's counts changed."""
    if not (coverage := source.coverage()):
        return Report(problem="there are no events")
    try:
        asked = Window.within(coverage, now - scope.last if scope.last else scope.since, scope.until)
        window, evidence = changes_in(source, asked, scope.labels, about=about)
    except NothingToCompare as error:
        return Report(problem=str(error))
    return Report(window, None, evidence.changes, evidence.suspects())


def changes_in(
    source: Source, asked: Window, labels: LabelPairs, by: LabelPairs = (), about: str | None = None
) -> tuple[Window, Evidence]:
    """Against the past, for which the window may have to start later, or with `by` against the other events.

    Raises NothingToCompare.
    """
    if by:
        rest, chosen, rolled_out = cohorts_by_label(source, asked, by, labels)
        evidence = differences(rest, chosen)
        if rolled_out and asked.coverage.end - asked.coverage.start > 2 * MINUTE:  # their past stands in for the rest
            past = changes_in(source, asked, labels)[1].changes
            evidence = evidence._replace(
                changes=ranked(evidence.changes + [c for c in past if c.service in rolled_out])
            )
        for change in evidence.changes:
            change.confined = [place for place in change.confined if (place.key, place.value) not in by]
        return asked, evidence._replace(changes=[c for c in evidence.changes if c.field not in dict(by)])
    changes = find_changes(source, window := asked.with_history(), labels)
    changes += failures_that_came_back(source, window, labels, changes)
    if about and not any(change.id == about for change in changes):
        return window, Evidence([], Directory(SampleRows(), SampleRows(), []))
    refine_onsets(source, changes, window, labels)
    clocks = source.wrong_clocks()
    changes = [change for change in changes if not is_made_by(clocks, change)]
    evidence = Evidence.of(changes, Samples.of_window(source, window, labels), source)
    return window, evidence._replace(changes=[change for change in evidence.changes if not is_made_by(clocks, change)])


def differences(before: Cohort, after: Cohort, factor: float = FACTOR, however_rare: bool = False) -> Evidence:
    """What `compare` finds in the counts, and what the sample shows."""
    counted, samples = compare(before, after, factor, however_rare), Samples.of_cohorts(before, after)
    changes = (evidence := Evidence.of(counted, samples, before.source, after.source)).changes
    if any(change.change not in COUNTED_KINDS for change in changes):
        # A short spell stands out against the whole of `before`, even if that has one like it.
        for own in _with_sample([], replace(samples, before=samples.after, after=samples.before)):
            if same := next((change for change in changes if _repeats(change, own)), None):
                changes.remove(same)
    return evidence


def _with_sample(counted: list[Change], samples: Samples) -> list[Change]:
    return with_sampled(with_lives(counted, samples), samples)


def _repeats(change: Change, earlier: Change) -> bool:
    """Whether it is about as large, in the same place and the same direction, and no more evident."""
    ours, its = ((c.change, c.signal, c.field, c.step_to, c.end is None) for c in (change, earlier))
    if ours != its or change.surprise > FACTOR * earlier.surprise:
        return False
    if change.change in ("stopped", "restarted"):  # another one is news, though the service has done it before
        return (change.onset, change.after) == (earlier.onset, earlier.after)
    value, its_value = change.after_value, earlier.after_value
    if isinstance(value, float) and isinstance(its_value, float):
        return abs(value - its_value) <= min(abs(value), abs(its_value)) / 2
    return (change.before_value, value) == (earlier.before_value, its_value)


def is_made_by(clocks: Iterable[WrongClock], change: Change) -> bool:
    """Correcting a late clock moves its service's lines: it leaves a hole, and takes them out of their requests."""
    late = [
        clock
        for clock in clocks
        if clock.lateness > 0
        and clock.began_at - UNCORRECTED_FOR <= change.start + clock.lateness <= clock.seen_at + ONSET_ERROR
    ]
    if change.change in ("down", "gone"):
        return any(clock.service == change.service for clock in late)
    if not change.blame:  # which only a step has
        return False
    services = {change.service, change.blame.service, change.step_to and change.step_to.service}
    lost = float(change.after_value or 0) if change.change == "slower" else inf
    return any(clock.service in services and lost > clock.lateness / 2 for clock in late)
