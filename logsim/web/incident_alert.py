"""What a notification says of an incident, and the metrics' labels that carry it there."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

from logsim.detection.incidents import Incident
from logsim.display import printable, shortened
from logsim.mining.pin_syntax import Pin
from logsim.state.announced import Announced
from logsim.state.source import LabelPairs, Series

MAX_REASONS, LONGEST_REASON, LONGEST_NAME = 3, 300, 100


@dataclass(frozen=True)
class Story:
    told_at: float
    is_over: bool
    spells: int  # that the incident had then
    labels: Mapping[str, str]
    covered: frozenset[Series]


@dataclass(frozen=True)
class IncidentAlert:
    announced: Announced
    story: Story | None

    @property
    def labels(self) -> dict[str, str]:
        return {"incident": self.announced.id, **dict(self.announced.scope)}


def story_labels(
    incident: Incident, scope: LabelPairs, pins: Mapping[str, Pin], page: str | None, folder: Path
) -> dict[str, str]:
    """`page` is the page's address, if it is served. Without it, the commands read the state's folder."""
    suspect = incident.suspects[0] if incident.suspects else None
    # The suspect's own changes come first, each side in the order of importance.
    changes = sorted(incident.changes, key=lambda change: not suspect or change.service != suspect.service)
    pinned = [pins[change.id] for change in changes if change.id in pins]
    where = ["--url", page] if page else ["--state", str(folder.absolute())]
    filters = [f"{key}={value}" for key, value in scope]
    commands = [
        ["logsim", "incidents", "--id", incident.id, *(word for text in filters for word in ("--label", text)), *where],
        ["logsim", "show", changes[0].id, *where],
    ]
    reasons = suspect.reasons if suspect else []
    if suspect and suspect.thin:  # its last reason says so
        reasons = [*reasons[:-1][: MAX_REASONS - 1], reasons[-1]]
    view = {"tab": "incident", "incident": incident.id, "label": filters}
    labels = {
        "title": _one_line(incident.title, LONGEST_REASON),
        "suspect": _one_line(suspect.service, LONGEST_NAME) if suspect else "",
        "reasons": "\n".join(f"- {_one_line(reason, LONGEST_REASON)}" for reason in reasons[:MAX_REASONS]),
        "owner": next((pin.owner for pin in pinned if pin.owner), ""),
        "runbook": next((pin.runbook for pin in pinned if pin.runbook), ""),
        "link": f"{page}/#{urlencode(view, doseq=True)}" if page else "",
        "commands": "\n".join(_one_line(shlex.join(command), 1000) for command in commands),
    }
    return {name: text for name, text in labels.items() if text}


def _one_line(text: str, longest: int) -> str:
    return shortened(printable(text).replace("\n", " "), longest)
