"""What the page, `templates` and `show` say of a template: whether it is new or surging, and where it is confined."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from logsim.detection.change import SIGNAL, Change, Signal
from logsim.detection.comparison import by_signal
from logsim.detection.confinement import describe, places, rows_by_signal
from logsim.detection.window import floor_to
from logsim.events.levels import LEVELS
from logsim.state.origins import STEP
from logsim.state.source import HOUR, MINUTE, Selection, Source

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
    source: Source, texts: Mapping[str, str], wanted: Selection, busiest: Mapping[str, list[Signal]], end: float
) -> dict[str, str]:
    """Where each template's busiest signal was confined in the hour before `end`. `busiest` is by service."""
    rows = source.series(Selection(labels=wanted.labels).among(texts))
    if not any(row.origins for row in rows):
        return {}
    start, stop = floor_to(end - HOUR, STEP), floor_to(end, MINUTE) + MINUTE
    sums = by_signal(source.counts([start, stop], wanted.among(texts), SIGNAL, "latest"))
    of_template: dict[str, list[tuple[Signal, int]]] = {}
    for signal in sorted(sums, key=lambda signal: (-sums[signal][0], signal)):
        of_template.setdefault(signal.template_id, []).append((signal, sums[signal][0]))
    services = {signal.service for (signal, _), *_ in of_template.values()}
    peers = {signal.template_id for name in services for signal in busiest.get(name, ())} - set(texts)
    seen = rows_by_signal(rows + source.series(Selection(labels=wanted.labels).among(peers)))
    return {
        key: f"{signal.level} in {signal.service}: " * bool(others) + describe(found)
        for key, ((signal, events), *others) in of_template.items()
        if (found := places(signal, texts[key], events, (start, stop), seen, busiest.get(signal.service, [])))
    }
