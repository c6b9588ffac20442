"""Answers about all of a view's events: its totals, its chart and its changes."""

from collections import Counter
from typing import Any

from logsim.analysis.comparison import summed
from logsim.analysis.importance import by_onset
from logsim.analysis.wording import fields, where
from logsim.events.levels import LEVELS
from logsim.meaning.rewording import with_rewordings
from logsim.query.reader import Reader, most_first


def overview(reader: Reader) -> dict[str, Any]:
    services: Counter[str] = Counter()
    levels: Counter[str] = Counter()
    replica = reader.replica
    sums = replica.sums(reader.view.filter, reader.bins.span, ["service", "level"], reader.found)
    for (service, level), (events,) in sums.items():
        services[service] += events
        levels[level] += events
    ranking, coverage = reader.ranking("last_seen"), replica.coverage()
    return vars(reader.tallies(ranking.events)) | {
        "baseline": reader.baseline,
        "last_event": max(map(ranking.keys.__getitem__, ranking.events), default=None),
        "services": most_first(services),
        "levels": most_first(levels),
        "history": coverage and {"start": coverage.start, "end": coverage.end},
        "choices": replica.choices(),
    }


def all_events(reader: Reader) -> dict[str, Any]:
    sums = reader.replica.sums(reader.view.filter, reader.bins.edges, ["level"], reader.found)
    activity = summed(sums.values()) or [0] * (len(reader.bins.edges) - 1)
    levels = {level: sums[level,] for level in reversed(LEVELS) if (level,) in sums}
    return {"activity": activity, "levels": levels, "peak": max(activity)}


def changes(reader: Reader, in_order_of_onset: bool, limit: int) -> dict[str, Any]:
    verdict, wanted, found = reader.verdict(reader.view.range), reader.view.filter, reader.found
    changes = with_rewordings(verdict.changes, reader.replica.cosines)
    matching = [c for c in changes if wanted.holds(c.line) and (found is None or c.id in found)]
    kept = matching[:limit]
    ranks = {change.line: rank for rank, change in enumerate(kept, 1)}
    edges = reader.bins.edges
    sums = reader.replica.sums(wanted, edges, ["template_id", "service", "level"], {change.id for change in kept})
    window = verdict.window
    return {
        "window": window
        and {
            "since": window.since,
            "until": window.until,
            "baseline_since": max(window.baseline_start, window.coverage.start),
        },
        "problem": verdict.problem,
        "total": len(matching),
        "changes": [
            fields(change)
            | {
                "where": where(change),
                "rank": ranks[change.line],
                "activity": sums.get(change.line) or [0] * (len(edges) - 1),
            }
            for change in (by_onset(kept) if in_order_of_onset else kept)
        ],
    }
