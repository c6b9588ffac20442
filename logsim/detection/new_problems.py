"""Asks the detector of change which problems are new, so that the alerts mean by "new" what `logsim changes` does."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from logsim.detection.change import Change
from logsim.detection.detector import find_new
from logsim.detection.novelty import ROUTINE_LEVELS
from logsim.detection.severity import WARNING, severity
from logsim.detection.window import USUAL_WINDOW, NothingToCompare, Window
from logsim.rules.levels import LEVELS
from logsim.state.labels import SCOPES
from logsim.state.source import COLUMNS, MINUTE, LabelPairs, Selection, Series, Source, texts_of

TRANSIENT = ("host", "pod", "version")  # a rollout changes these, and that makes no error new
WARM_UP = 15 * MINUTE  # of history, before which a service's usual errors are still turning up one by one
MAX_NEW, MAX_NEW_IN_A_SERVICE = 500, 20


class NewProblem(NamedTuple):
    series: Series  # with the labels of its first event
    text: str
    rate: float  # events a second, by their own times


@dataclass(frozen=True)
class Findings:
    """A problem is a template at `warn` or above, or one that has no level and states a failure."""

    new: list[NewProblem] = field(default_factory=list)
    first_seen: Mapping[Series, float] = field(default_factory=dict)  # of each problem, with only its SCOPES as labels


def find_problems(
    source: Source, exported: Iterable[tuple[Series, str, float]], now: float, has_caught_up: bool
) -> Findings:
    """`exported` are the series of the metrics, with their texts and first times.

    None is new before the state has caught up, since the first backlog may yet show that it is old.
    """
    first_seen, since = _problems(exported), now - USUAL_WINDOW
    # Not from `exported`, which lacks the series that the budget has no room for.
    recent = _problems(_of_recent_templates(source, since)) if has_caught_up else {}
    scopes = sorted({problem.labels for problem, at in recent.items() if at >= since})
    new = _bounded(found for scope in scopes for found in _new_in(source, scope, since))
    # The alerts take a problem for known once it was first seen an hour ago.
    return Findings(new, first_seen | {key: recent[key] for found in new if (key := _in_scope(found.series)) in recent})


def _of_recent_templates(source: Source, since: float) -> list[tuple[Series, str, float]]:
    """Each series of the templates that have gained one since then, with its text and when it first showed."""
    wanted = Selection(levels=tuple(level for level in LEVELS if level not in ROUTINE_LEVELS))
    rows = source.series(wanted, None, (*COLUMNS, "first_seen", "first_read"))
    shown = [(row, max(row.first_seen, row.first_read)) for row in rows]
    texts = texts_of(source, {row.template_id for row, at in shown if at >= since})
    return [(row.series, texts[row.template_id], at) for row, at in shown if row.template_id in texts]


def _problems(series: Iterable[tuple[Series, str, float]]) -> dict[Series, float]:
    """Takes series with their texts and first times. Gives the first time of each problem in each scope."""
    first_seen: dict[Series, float] = {}
    for one, text, at in series:
        if severity(one.level, text) >= WARNING:
            problem = _in_scope(one)
            first_seen[problem] = min(at, first_seen.get(problem, at))
    return first_seen


def _in_scope(series: Series) -> Series:
    labels = tuple(pair for pair in series.labels if pair[0] in SCOPES)
    return Series(series.template_id, series.service, series.level, labels)


def _new_in(source: Source, scope: LabelPairs, since: float) -> Iterator[NewProblem]:
    """The most important first. One that has several values of a label that is not TRANSIENT comes once for each."""
    if not (coverage := source.coverage()):
        return
    try:
        changes = find_new(source, Window.within(coverage).with_history(), scope)
    except NothingToCompare:
        return
    wanted: dict[Series, Change] = {
        Series(*change.signal, scope): change
        for change in changes
        if change.start >= coverage.start + WARM_UP
        and (change.end or coverage.end) >= since
        and severity(change.level, change.template) >= WARNING
    }
    firsts: dict[Series, dict[LabelPairs, Series]] = {key: {} for key in wanted}
    rows = source.series(Selection().among(key.template_id for key in wanted), None, (*COLUMNS, "first_seen"))
    for row in sorted(rows, key=attrgetter("first_seen")):
        lasting = tuple(pair for pair in row.labels if pair[0] not in TRANSIENT)
        firsts.get(_in_scope(row.series), {}).setdefault(lasting, row.series)
    for key, change in wanted.items():
        for series in firsts[key].values():
            yield NewProblem(series, change.template, (change.after_rate or 0) / MINUTE)


def _bounded(found: Iterable[NewProblem]) -> list[NewProblem]:
    """A flood in one service must not hide another's."""
    places: Counter[tuple[str, LabelPairs]] = Counter()
    ranked = []
    for problem in found:
        places[key := (problem.series.service, _in_scope(problem.series).labels)] += 1
        if places[key] <= MAX_NEW_IN_A_SERVICE:
            ranked.append((places[key], problem))
    return [problem for _, problem in sorted(ranked)[:MAX_NEW]]
