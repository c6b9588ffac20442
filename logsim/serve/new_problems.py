"""Asks the detector of change which problems are new, so that the alerts mean by "new" what `logsim changes` does."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from logsim.analysis.change import Change
from logsim.analysis.detector import find_changes
from logsim.analysis.novelty import ROUTINE_LEVELS
from logsim.analysis.severity import WARNING, severity
from logsim.analysis.window import USUAL_WINDOW, NothingToCompare, Window
from logsim.history.source import MINUTE, LabelPairs, Seen, Series, Source
from logsim.state.database import querying
from logsim.state.ledger import Snapshot
from logsim.state.stored_history import StoredHistory

log = logging.getLogger("logsim")

SCOPES = ("cluster", "environment", "namespace")  # an error that staging knows is still new to production
TRANSIENT = ("host", "pod", "version")  # a rollout changes these, and that makes no error new
WARM_UP = 15 * MINUTE  # of history, before which a service's usual errors are still turning up one by one
MAX_NEW, MAX_NEW_IN_A_SERVICE = 500, 20
INTERVAL = 10  # seconds between two looks, at least
BUSY_SHARE = 0.05  # of a core, at most


class NewProblem(NamedTuple):
    series: Series  # with the labels of its first event
    text: str
    rate: float  # events a second, by their own times


@dataclass(frozen=True)
class Findings:
    """A problem is a template at `warn` or above, or one that has no level and states a failure."""

    new: list[NewProblem] = field(default_factory=list)
    first_seen: Mapping[Series, float] = field(default_factory=dict)  # of each problem, with only its SCOPES as labels


class ProblemWatcher:
    """Other threads may read `findings`."""

    def __init__(self, folder: Path, snapshot: Callable[[], Snapshot]) -> None:
        self._generation = 0
        self._latest = 0, Findings()  # with the generation in which the look began
        self._folder, self._snapshot = folder, snapshot

    @property
    def findings(self) -> Findings:
        generation, findings = self._latest
        return findings if generation == self._generation else Findings()

    def invalidate(self) -> None:
        """Withdraws the findings, and those of a look that is under way. Their texts may show a new secret."""
        self._generation += 1

    def look(self, now: float) -> None:
        """The detector runs only for the scopes in which a problem is recent."""
        generation = self._generation
        snapshot, since = self._snapshot(), now - USUAL_WINDOW
        texts = {template.id: template.text for template in snapshot.first_seen}
        first_seen = _problems((Series(*key), texts[key[0]], at) for key, at in snapshot.series_first_seen.items())
        new: list[NewProblem] = []
        if snapshot.baseline is not None:  # the first backlog may yet show that a problem is old
            with querying(self._folder) as connection:
                history = StoredHistory(connection)
                # Not from the snapshot, which lacks the series that the budget has no room for.
                recent = _problems(history.with_recent_series(since, ROUTINE_LEVELS))
                scopes = sorted({problem.labels for problem, at in recent.items() if at >= since})
                new = _bounded(found for scope in scopes for found in _new_in(history, scope, since))
                # The alerts take a problem for known once it was first seen an hour ago.
                first_seen |= {key: recent[key] for found in new if (key := _in_scope(found.series)) in recent}
        self._latest = generation, Findings(new, first_seen)

    @contextmanager
    def running(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(target=self._keep_looking, args=[done], name="new-problems", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _keep_looking(self, done: threading.Event) -> None:
        spent = 0.0
        while not done.wait(max(INTERVAL, spent / BUSY_SHARE)):
            began = time.thread_time()
            try:
                self.look(time.time())
            except Exception as error:  # counting goes on, and the next look may succeed
                log.error("cannot look for new problems, so their alerts may be late (%s)", type(error).__name__)
            spent = time.thread_time() - began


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


def _seen(source: Source, template_ids: set[str]) -> list[Seen]:
    """The earliest first."""
    return sorted((seen for found in source.details(template_ids) for seen in found.seen), key=attrgetter("first"))


def _new_in(source: Source, scope: LabelPairs, since: float) -> Iterator[NewProblem]:
    """The most important first. One that has several values of a label that is not TRANSIENT comes once for each."""
    if not (coverage := source.coverage()):
        return
    try:
        changes = find_changes(source, Window.within(coverage).with_history(), scope)
    except NothingToCompare:
        return
    wanted: dict[Series, Change] = {
        Series(*change.line, scope): change
        for change in changes
        if change.change == "new"
        and (change.onset or 0) >= coverage.start + WARM_UP
        and (change.end or coverage.end) >= since
        and severity(change.level, change.template) >= WARNING
    }
    firsts: dict[Series, dict[LabelPairs, Series]] = {key: {} for key in wanted}
    for seen in _seen(source, {key.template_id for key in wanted}):
        lasting = tuple(pair for pair in seen.series.labels if pair[0] not in TRANSIENT)
        firsts.get(_in_scope(seen.series), {}).setdefault(lasting, seen.series)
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
