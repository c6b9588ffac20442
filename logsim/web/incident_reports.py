"""Finds incidents for the API. Telling one is costly, so the story of one that is long over is told only once."""

from collections.abc import Hashable

from logsim.detection.incidents import AFTERMATH, Incident, IncidentReport, IncidentScope, Outline, find_incidents
from logsim.query.group import Group
from logsim.web.report_cache import sources_of

MAX_KEPT = 100


class IncidentReports:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._stories: dict[Hashable, Incident] = {}

    def find(self, group: Group, scope: IncidentScope, now: float) -> IncidentReport:
        coverage = group.coverage()

        def told(outline: Outline) -> Incident:
            if not (coverage and outline.end and outline.end + AFTERMATH < coverage.end):
                return outline.told(group, scope.labels)
            key = (sources_of(group), scope.labels, outline.id, outline.start, outline.end, len(outline.spells))
            if key not in self._stories:
                self._stories[key] = outline.told(group, scope.labels)
            if len(self._stories) > MAX_KEPT:
                del self._stories[next(iter(self._stories))]
            return self._stories[key]

        return find_incidents(group, scope.at(now), told)
