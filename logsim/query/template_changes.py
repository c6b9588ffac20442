"""Every change of one template. A report on a long range has one of each kind, and its incidents have each spell."""

from collections.abc import Sequence
from typing import Any

from logsim.detection.change import Change
from logsim.detection.incidents import Incident
from logsim.detection.report import ONSET_ERROR
from logsim.detection.wording import fields, where
from logsim.query.reader import ViewReader

MAX_CHANGES = 100


def changes_of(reader: ViewReader, template_id: str, incidents: Sequence[Incident]) -> list[dict[str, Any]]:
    """Those in the range, with the silences of its services, in order of onset. Each names its incident, if any."""
    wanted = reader.view.filter
    services = {row.service for row in reader.group.series(wanted.among([template_id]), None, ["service"])}

    def is_own(change: Change) -> bool:
        if change.is_service_fall:
            return change.service in services
        return change.id == template_id and wanted.holds_names(change.service, change.level)

    reported = list(filter(is_own, reader.report(reader.view.range).changes))
    spells = [(change, incident.id) for incident in incidents for change in incident.changes if is_own(change)]
    found: list[tuple[Change, str | None]] = []
    for change, incident in [*spells, *((change, None) for change in reported)]:
        if len(found) < MAX_CHANGES and not any(_are_same(change, known) for known, _ in found):
            # Of one that goes on, the report's rates are nearer to those in the template's marks.
            lasting = (each for each in reported if each.end is change.end is None and _are_same(change, each))
            found.append((next(lasting, change), incident))
    found.sort(key=lambda pair: pair[0].start)
    return [fields(change) | {"where": where(change), "incident": incident} for change, incident in found]


def _subject_of(change: Change) -> object:
    return change.service if change.is_service_fall else (change.family, change.signal, change.field, change.step_to)


def _are_same(one: Change, other: Change) -> bool:
    return _subject_of(one) == _subject_of(other) and abs(one.start - other.start) <= ONSET_ERROR
