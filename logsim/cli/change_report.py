"""How `changes` and `diff` word what they found."""

from collections import Counter
from collections.abc import Iterable, Sequence

from logsim.cli.output import table_id
from logsim.detection.change import KINDS, Change
from logsim.detection.wording import what, where


def last_columns(changes: Iterable[Change]) -> list[str]:
    service = ["service"] if any(change.service for change in changes) else []
    return ["level", *service, "id", "template"]


def last_cells(change: Change) -> dict[str, object]:
    rewording = f"may be a rewording of: {change.rewording_of.template}" if change.rewording_of else ""
    notes = "; ".join(filter(None, [where(change), rewording]))
    text = f"{change.template}  ({notes})" if notes else change.template
    if said := what(change):  # first, since a long line is cut at its end
        text = f"[{said}]  {text}"
    return {"level": change.level, "service": change.service or "-", "id": table_id(change.id), "template": text}


def tally_of_kinds(changes: Sequence[Change]) -> str:
    kinds = Counter(change.change for change in changes)
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in KINDS if kinds[kind]) or "no changes"
