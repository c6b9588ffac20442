"""Responses about all of a view's events: its totals, its chart and its changes."""

from typing import Any

from logsim.detection.change import SIGNAL
from logsim.detection.comparison import by_signal, summed
from logsim.detection.importance import by_onset
from logsim.detection.wording import fields, where
from logsim.query.meaning.rewording import with_rewordings
from logsim.query.reader import ViewReader
from logsim.query.replica import Choices
from logsim.rules.levels import LEVELS
from logsim.state.source import Series, events_by, events_by_template


def overview(reader: ViewReader) -> dict[str, Any]:
    coverage = reader.group.coverage()
    facts = {
        "history": coverage and {"start": coverage.start, "end": coverage.end},
        "choices": Choices.of(reader.group),
    }
    if reader.view.is_brief:
        return facts
    rows = reader.series("service", "level", "last_seen")
    return {
        **vars(reader.tallies(events_by_template(rows))),
        "baseline": reader.baseline,
        "last_event": max((row.last_seen for row in rows), default=None),
        "services": events_by("service", rows),
        "levels": events_by("level", rows),
        **facts,
    }


def all_events(reader: ViewReader) -> dict[str, Any]:
    sums = reader.group.counts(reader.bins.edges, reader.view.filter.among(reader.found), ["level"], "latest")
    activity = summed(sums.values()) or [0] * (len(reader.bins.edges) - 1)
    levels = {level: events for level in reversed(LEVELS) if (events := sums.get(Series(level=level)))}
    return {"activity": activity, "levels": levels, "peak": max(activity)}


def changes(reader: ViewReader, in_order_of_onset: bool, limit: int) -> dict[str, Any]:
    report, wanted = reader.report(reader.view.range), reader.view.filter
    changes = with_rewordings(report.changes, reader.group.cosines)
    matching = list(filter(reader.holds, changes))
    kept = matching[:limit]
    ranks = {id(change): rank for rank, change in enumerate(kept, 1)}
    edges = reader.bins.edges
    sums = by_signal(reader.group.counts(edges, wanted.among(change.id for change in kept), SIGNAL, "latest"))
    window = report.window
    return {
        "window": window and {"since": window.since, "until": window.until, "baseline_since": window.baseline_since},
        "problem": report.problem,
        "suspects": report.suspects,
        "total": len(matching),
        "changes": [
            fields(change)
            | {
                "where": where(change),
                "rank": ranks[id(change)],
                "activity": sums.get(change.signal) or [0] * (len(edges) - 1),
            }
            for change in (by_onset(kept) if in_order_of_onset else kept)
        ],
    }
