"""Runs the detector of change for the page and the commands."""

from dataclasses import dataclass, field
from typing import NamedTuple

from logsim.detection.change import Change
from logsim.detection.cohorts import Cohort, cohorts_by_label, compare
from logsim.detection.detector import FACTOR, find_changes
from logsim.detection.importance import ranked
from logsim.detection.onsets import refine_onsets
from logsim.detection.sampled import Samples, with_sampled
from logsim.detection.window import NothingToCompare, Window
from logsim.state.source import MINUTE, LabelPairs, Source
from logsim.state.wrong_clocks import WrongClock

ONSET_ERROR = 2 * MINUTE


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


def judge(source: Source, scope: ReportScope, now: float) -> Report:
    if not (coverage := source.coverage()):
        return Report(problem="there are no events")
    try:
        asked = Window.within(coverage, now - scope.last if scope.last else scope.since, scope.until)
        window, changes = changes_in(source, asked, scope.labels)
    except NothingToCompare as error:
        return Report(problem=str(error))
    return Report(window, None, changes)


def changes_in(source: Source, asked: Window, labels: LabelPairs, by: LabelPairs = ()) -> tuple[Window, list[Change]]:
    """Against the past, for which the window may have to start later, or with `by` against the other events.

    Raises NothingToCompare.
    """
    if by:
        changes = differences(*cohorts_by_label(source, asked, by, labels))
        for change in changes:
            change.confined = [place for place in change.confined if (place.key, place.value) not in by]
        return asked, [change for change in changes if change.field not in dict(by)]
    changes = find_changes(source, window := asked.with_history(), labels)
    refine_onsets(source, changes, window, labels)
    clocks = source.wrong_clocks()
    changes = [change for change in changes if not any(_is_gap_left_by(clock, change) for clock in clocks)]
    return window, ranked(with_sampled(changes, Samples.of_window(source, window, labels)))


def differences(before: Cohort, after: Cohort, factor: float = FACTOR, however_rare: bool = False) -> list[Change]:
    """What `compare` finds in the counts, and what the sample shows."""
    return ranked(with_sampled(compare(before, after, factor, however_rare), Samples.of_cohorts(before, after)))


def _is_gap_left_by(clock: WrongClock, change: Change) -> bool:
    """Once a late clock is corrected, its service's history has a hole. By that clock, it was not silent then."""
    is_fall = change.change in ("down", "gone") and change.service == clock.service
    return is_fall and clock.lateness > 0 and (change.onset or 0) <= clock.seen_at - clock.lateness + ONSET_ERROR
