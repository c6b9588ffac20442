"""The incidents that call for an alert now, and the other alerts that each of them stands for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from logsim.detection.change import Signal
from logsim.detection.incidents import AFTERMATH, BEFORE, Incident, Outline, outlines_in
from logsim.detection.window import ceil_to, floor_to
from logsim.state.announced import Announced
from logsim.state.labels import SCOPES
from logsim.state.source import MINUTE, LabelPairs, Selection, Series, Source

APART = ("cluster", "environment")  # not namespaces, whose services call each other
MAX_SCOPES = 8  # with more, all are judged together
MAX_OPEN = 20
MAX_COVERED = 100  # changes of one incident
# In seconds.
DRIFT = 3 * MINUTE  # by which an incident's start may move as more of it is seen
COVERS = 5 * MINUTE  # of an incident. What joins it later may be far worse, and is left to raise its own alert

Scopes = dict[LabelPairs, set[str]]  # the parts that are judged separately, each with its services


class Open(NamedTuple):
    outline: Outline
    scope: LabelPairs  # the events that it was found in

    @property
    def services(self) -> frozenset[str]:
        return frozenset(change.service for change in self.outline.changes)


def open_incidents(source: Source, scopes: Scopes, end: float, sees_all: bool) -> list[Open]:
    """Those that go on at `end`, or may yet relapse. The largest come first.

    Unless the source `sees_all` partitions, a silent service may only have moved to another replica.
    """
    found = []
    for scope, services in scopes.items():
        for outline in outlines_in(source, end - AFTERMATH, None, scope):
            is_silence = all(change.whole_service for change in outline.changes)
            if (each := Open(outline, scope)).services & services and (sees_all or not is_silence):
                found.append(each)
    return sorted(found, key=_size, reverse=True)[:MAX_OPEN]


def _size(found: Open) -> tuple[int, int]:
    return len(found.services), sum(change.after for change in found.outline.changes)


def scopes_in(source: Source) -> Scopes:
    """An outage in production must not pass for more of the one in staging."""
    rows = source.counts(None, Selection(), ("service", "labels"))
    pairs = {pair for row in rows for pair in row.labels}
    varying = [name for name in APART if sum(key == name for key, _ in pairs) > 1]
    scopes = defaultdict[LabelPairs, set[str]](set)
    for row in rows:
        scopes[_only(row.labels, varying)].add(row.service)
    return scopes if len(scopes) <= MAX_SCOPES else {(): {row.service for row in rows}}


def _only(labels: LabelPairs, names: Sequence[str]) -> LabelPairs:
    return tuple(pair for pair in labels if pair[0] in names)


def recognised(found: Sequence[Open], announced: Sequence[Announced]) -> dict[Open, Announced]:
    """Which of them have been announced, and as what. An id alone cannot tell, since it moves with the start."""
    pairs = [(each, known) for each in found for known in announced if _may_be(each, known)]
    matches: dict[Open, Announced] = {}
    for each, known in sorted(pairs, key=lambda pair: (abs(pair[0].outline.start - pair[1].start), pair[1].id)):
        if each not in matches and known not in matches.values():
            matches[each] = known
    return matches


def _may_be(found: Open, known: Announced) -> bool:
    is_in_time = found.outline.start - DRIFT <= known.start <= (found.outline.end or inf) + MINUTE
    return is_in_time and found.scope == known.scope and not found.services.isdisjoint(known.services)


def covered_by(incident: Incident, source: Source, scope: LabelPairs) -> Iterator[Series]:
    """The series that changed as it began, with only their SCOPES as labels."""
    early = [change for change in incident.changes if change.start < incident.start + COVERS][:MAX_COVERED]
    signals = {change.signal for change in early}
    span = [floor_to(incident.start - BEFORE, MINUTE), ceil_to(incident.start + COVERS, MINUTE)]
    for row, (events,) in source.counts(span, Selection(labels=scope).among(c.id for c in early)).items():
        if events and Signal(row.template_id, row.service, row.level) in signals:
            yield Series(row.template_id, row.service, row.level, _only(row.labels, SCOPES))
