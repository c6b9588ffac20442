"""Every change of one template. A report on a long range has one of each kind, and its incidents have each spell."""

from collections.abc import Sequence
from typing import Any

from logsim.detection.change import Change
from logsim.detection.importance import by_onset
from logsim.detection.incidents import Incident
from logsim.detection.report import ONSET_ERROR
from logsim.detection.wording import fields, where
from logsim.query.reader import ViewReader

MAX_CHANGES = 100
_SAME_KINDS = {"new": "up", "gone": "down"}


def changes_of(reader: ViewReader, template_id: str, incidents: Sequence[Incident]) -> list[dict[str, Any]]:
    """Those in the range, in order of onset. Each names its incident, if it has one."""
    incident_of = {id(change): incident.id for incident in incidents for change in incident.changes}
    found = [change for incident in incidents for change in incident.changes] + reader.report(reader.view.range).changes
    own: list[Change] = []
    for change in found:
        is_wanted = change.id == template_id and reader.view.filter.holds_names(change.service, change.level)
        if is_wanted and len(own) < MAX_CHANGES and not any(_are_same(change, known) for known in own):
            own.append(change)
    return [fields(each) | {"where": where(each), "incident": incident_of.get(id(each))} for each in by_onset(own)]


def _are_same(one: Change, other: Change) -> bool:
    subjects = {(_SAME_KINDS.get(c.change, c.change), c.signal, c.field, c.step_to) for c in (one, other)}
    return len(subjects) == 1 and abs((one.onset or 0) - (other.onset or 0)) <= ONSET_ERROR
