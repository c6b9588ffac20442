"""Finds incidents for the API. Telling one is costly, so the story of one that is long over is told only once."""

from collections.abc import Hashable
from datetime import UTC, tzinfo
from typing import Any, NamedTuple

from logsim.detection.incidents import AFTERMATH, Incident, IncidentReport, IncidentScope, Outline, find_incidents
from logsim.detection.spells import WARM_UP
from logsim.detection.window import floor_to
from logsim.detection.wording import where
from logsim.query.group import Group
from logsim.query.ranges import Range, bins_of
from logsim.query.trends import trends_of
from logsim.state.source import MINUTE, LabelPairs
from logsim.web.report_cache import answering_replicas

MAX_KEPT = 100
MAX_CHARTS = 100
CHARTED_BEFORE, CHARTED_AFTER = 15 * MINUTE, 10 * MINUTE  # or half of the incident's length, if that is more


class Wanted(NamedTuple):
    scope: IncidentScope
    zone: tzinfo  # of the times in the reasons
    most_changes: int | None
    with_charts: bool


class IncidentReports:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._stories: dict[Hashable, Incident] = {}

    def report(self, group: Group, scope: IncidentScope, now: float, zone: tzinfo = UTC) -> IncidentReport:
        coverage = group.coverage()

        def told(outline: Outline) -> Incident:
            if not (coverage and outline.end and outline.end + AFTERMATH < coverage.end):
                return outline.told(group, scope.labels, zone)
            extent = outline.start, outline.end, len(outline.spells)
            key = answering_replicas(group), scope.labels, zone, outline.id, extent
            if key not in self._stories:
                self._stories[key] = outline.told(group, scope.labels, zone)
            if len(self._stories) > MAX_KEPT:
                del self._stories[next(iter(self._stories))]
            return self._stories[key]

        return find_incidents(group, scope.at(now), told)

    def find(self, group: Group, wanted: Wanted, now: float) -> dict[str, Any]:
        """For JSON."""
        scope, zone, most_changes, with_charts = wanted

        def fields(incident: Incident) -> dict[str, Any]:
            own: dict[str, Any] = incident.fields()
            if most_changes is not None:
                own |= {name: own[name][:most_changes] for name in ("changes", "effects")}
                own["total_changes"] = len(incident.changes)
            if with_charts:
                _add_charts(own, incident, group, scope.labels, now)
            return own

        report, coverage = self.report(group, scope, now, zone), group.coverage()
        judged_from = coverage and coverage.start + (WARM_UP + 1) * MINUTE
        return report._asdict() | {"incidents": list(map(fields, report.incidents)), "judged_from": judged_from}


def _add_charts(fields: dict[str, Any], incident: Incident, group: Group, labels: LabelPairs, now: float) -> None:
    """To the incident's fields, and to those of its most important changes."""
    coverage = group.coverage()
    assert coverage
    end = incident.end or coverage.end
    margin = (end - incident.start) / 2
    since = max(incident.start - max(CHARTED_BEFORE, margin), coverage.start)
    until = min(end + max(CHARTED_AFTER, margin), floor_to(coverage.end, MINUTE) + MINUTE)
    bins = bins_of(Range(since=since, until=until), coverage, now, coverage.end)
    fields["timeline"], changes = bins.timeline, incident.changes[: min(len(fields["changes"]), MAX_CHARTS)]
    trends = trends_of(group, changes, labels, bins.edges)
    for own, change, trend in zip(fields["changes"], changes, trends, strict=False):
        own |= vars(trend) | {"where": where(change)}
