"""How `changes` and `diff` word what they found."""

from collections import Counter
from collections.abc import Iterable, Sequence

from logsim.analysis.change import KINDS, Change
from logsim.analysis.wording import where


def with_where(change: Change) -> str:
    """A table's last cell."""
    rewording = f"may be a rewording of: {change.rewording_of.template}" if change.rewording_of else ""
    notes = "; ".join(filter(None, [where(change), rewording]))
    return f"{change.template}  ({notes})" if notes else change.template


def service_column(changes: Iterable[Change]) -> list[str]:
    return ["service"] if any(change.service for change in changes) else []


def tally_of_kinds(changes: Sequence[Change]) -> str:
    kinds = Counter(change.change for change in changes)
    return ", ".join(f"{kinds[kind]:,} {kind}" for kind in KINDS if kinds[kind]) or "no changes"
