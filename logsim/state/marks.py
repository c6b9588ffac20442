"""Which lines are new or surging. The detector of change finds them, and the reader filters and sorts by them."""

from dataclasses import dataclass, field

NEW_FOR = 3600  # seconds

LineKey = tuple[str, str, str]  # template id, service, level


@dataclass(frozen=True)
class Surge:
    since: float
    per_minute: float
    usual_per_minute: float


@dataclass(frozen=True)
class Marks:
    baseline: float | None = None  # nothing seen before then is new; None until there is a past to compare with
    new: frozenset[LineKey] = frozenset()
    surges: dict[LineKey, Surge] = field(default_factory=dict)
    where: dict[LineKey, str] = field(default_factory=dict)  # of those that are confined
