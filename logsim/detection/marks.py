"""What the page, `templates` and `show` say of a template: whether it is new or surging, and where it is confined."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from logsim.detection.change import Change, Signal
from logsim.detection.confinement import places
from logsim.detection.value_table import ValueTable
from logsim.detection.window import floor_to
from logsim.detection.wording import describe
from logsim.rules.levels import LEVELS
from logsim.state.sample_rows import Column, SampleRows, sample_of
from logsim.state.source import HOUR, MINUTE, Selection, Source

NEW_FOR = HOUR
SAMPLE_BYTES = 1 << 20  # few, since the page asks every few seconds


@dataclass(frozen=True)
class Lead:
    """The service and level that stand for a template."""

    service: str
    level: str


@dataclass(frozen=True)
class Surge:
    service: str
    level: str
    since: float
    exact: bool  # or else `since` is only good to the minute
    per_minute: float
    usual_per_minute: float
    services: int = 1  # in which it has risen; the rates are their sum


@dataclass(frozen=True)
class Mark:
    lead: Lead
    new_since: float | None
    surge: Surge | None
    where: str | None

    @property
    def urgency(self) -> int:
        """New errors, then surges, then whatever else is new."""
        is_new = self.new_since is not None
        return is_new * (3 if self.lead.level in ("error", "fatal") else 1) + 2 * (self.surge is not None)


def marks_of(changes: Iterable[Change]) -> dict[str, Mark]:
    """Takes changes that are `new` or `up`. Of a template's several, the gravest of those that go on leads."""
    by_id: dict[str, list[Change]] = {}
    for change in sorted(changes, key=_precedence):
        by_id.setdefault(change.id, []).append(change)
    return {key: _mark(own) for key, own in by_id.items()}


def _precedence(change: Change) -> tuple[bool, int, float, str]:
    is_over = change.end is not None or change.after == 1
    return is_over, -LEVELS.index(change.level), -(change.after_rate or 0), change.service


def _surge(rises: list[Change]) -> Surge | None:
    """It has the first one's service and level, and the size of them all."""
    if not rises:
        return None
    first = min(rises, key=lambda change: change.start)
    rate, usual = sum(c.after_rate or 0 for c in rises), sum(c.before_rate or 0 for c in rises)
    services = len({change.service for change in rises})
    return Surge(rises[0].service, rises[0].level, first.start, first.exact, round(rate, 3), round(usual, 3), services)


def _mark(changes: list[Change]) -> Mark:
    lead = changes[0]
    return Mark(
        Lead(lead.service, lead.level),
        next((change.onset for change in changes if change.change == "new"), None),
        _surge([change for change in changes if change.change == "up"]),
        describe(lead.confined) or None,
    )


def confinements(source: Source, texts: Mapping[str, str], wanted: Selection, end: float) -> dict[str, str]:
    """Where each template's busiest signal was confined in the hour before `end`."""
    if not texts:
        return {}
    span = floor_to(end - HOUR, MINUTE), floor_to(end, MINUTE) + MINUTE
    table = ValueTable(SampleRows(), sample_of(source, span, Selection(labels=wanted.labels), SAMPLE_BYTES))
    of_template: dict[str, list[tuple[Signal, Column]]] = {}
    own_events = np.flatnonzero(np.isin(table.events["template"], [table.places.get(key, -1) for key in texts]))
    order = own_events[np.argsort(table.series[own_events], kind="stable")]
    for events in np.split(order, np.flatnonzero(np.diff(table.series[order])) + 1) if len(order) else ():
        signal = table.signal_of(events[0])
        if wanted.holds_names(signal.service, signal.level):
            of_template.setdefault(signal.template_id, []).append((signal, events))
    where = {}
    for key, own in of_template.items():
        signal, events = max(own, key=lambda pair: len(pair[1]))
        if found := places(table, signal, texts[key], events):
            where[key] = f"{signal.level} in {signal.service}: " * (len(own) > 1) + describe(found)
    return where
