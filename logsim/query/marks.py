"""What the page, `templates` and `show` say of a template: whether it is new or surging, and where it is confined."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from logsim.analysis.change import Change, Line
from logsim.analysis.confinement import describe, places, seen_by_line
from logsim.analysis.window import floor_to
from logsim.events.levels import LEVELS
from logsim.history.origins import STEP
from logsim.history.source import HOUR, MINUTE, Selection
from logsim.query.replica import Filter, Replica

NEW_FOR = HOUR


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


def _mark(changes: list[Change]) -> Mark:
    lead = changes[0]
    surges = (
        Surge(c.service, c.level, c.onset or 0, c.exact, c.after_rate or 0, c.before_rate or 0)
        for c in changes
        if c.change == "up"
    )
    return Mark(
        Lead(lead.service, lead.level),
        next((change.onset for change in changes if change.change == "new"), None),
        next(surges, None),
        describe(lead.confined) or None,
    )


def confinements(
    replica: Replica, texts: Mapping[str, str], wanted: Filter, busiest: Mapping[str, list[Line]], end: float
) -> dict[str, str]:
    """Where each template's busiest line was confined in the hour before `end`. `busiest` has each service's lines."""
    details = replica.details(texts)
    if not any(seen.origins.periods or seen.series.labels for found in details for seen in found.seen):
        return {}
    start, stop = floor_to(end - HOUR, STEP), floor_to(end, MINUTE) + MINUTE
    sums = replica.sums(wanted, [start, stop], ("template_id", "service", "level"), texts)
    of_template: dict[str, list[tuple[Line, int]]] = {}
    for name, (events,) in sorted(sums.items(), key=lambda pair: (-pair[1][0], pair[0])):
        of_template.setdefault(name[0], []).append((Line(*name), events))
    services = {lines[0][0].service for lines in of_template.values()}
    details += replica.details({line.template_id for name in services for line in busiest.get(name, ())} - set(texts))
    holds = Selection(labels=wanted.labels).holds
    seen = {line: [s for s in series if holds(s.series)] for line, series in seen_by_line(details).items()}
    return {
        key: f"{line.level} in {line.service}: " * bool(others) + describe(found)
        for key, ((line, events), *others) in of_template.items()
        if (found := places(line, texts[key], events, (start, stop), seen, busiest.get(line.service, [])))
    }
