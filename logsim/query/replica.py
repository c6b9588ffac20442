"""The questions that a replica answers. `stored.py` answers them from a state, and `group.py` adds answers up.

`remote.py` carries them over HTTP by their type annotations, so a new question needs nothing there.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import add
from typing import Any, Literal, Protocol

import msgspec

from logsim.analysis.change import Line
from logsim.events.levels import LEVELS
from logsim.history.source import Counts, Coverage, LabelPairs, Selection, Source
from logsim.meaning.source import Likeness, Secrets
from logsim.state.membership import Membership
from logsim.state.wrong_clocks import WrongClock

Span = tuple[int, int]  # whole minutes, from the first up to the second
Column = Literal["template_id", "service", "level"]
Key = Literal["bytes", "first_seen", "last_seen", "level", "services", "text"]


def _added(ours: Mapping[str, int], theirs: Mapping[str, int]) -> dict[str, int]:
    return {name: ours.get(name, 0) + theirs.get(name, 0) for name in ours.keys() | theirs.keys()}


# How the keys of two of a template's series, or of two replicas, become one.
COMBINE: dict[Key, Callable[[Any, Any], Any]] = {
    "bytes": add,
    "first_seen": min,
    "last_seen": max,
    "level": max,
    "services": _added,
    "text": lambda ours, _: ours,
}


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    """Which events count. Several services, levels, or values of one label are alternatives."""

    services: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    labels: LabelPairs = ()

    def __bool__(self) -> bool:
        return bool(self.services or self.levels or self.labels)

    def holds(self, line: Line) -> bool:
        return line.service in (self.services or [line.service]) and line.level in (self.levels or [line.level])

    def holds_event(self, service: str, level: str, labels: LabelPairs) -> bool:
        return self.holds(Line("", service, level)) and Selection(labels=self.labels).holds_labels(labels)


class Health(msgspec.Struct, frozen=True):
    """How a running daemon is getting on with Kafka."""

    trouble: str | None = None  # why it reads nothing
    since: float | None = None
    is_behind: bool = False
    stalled: tuple[tuple[str, int], ...] = ()  # partitions that have records which cannot be read


class Member(msgspec.Struct, kw_only=True):
    name: str
    address: str | None = None
    state_id: str = ""
    problem: str | None = None  # why it does not answer
    last_answer: float | None = None  # if it has a problem
    health: Health = Health()
    coverage: Coverage | None = None
    is_waiting: bool = False  # it has events past its coverage
    rules_changed: float | None = None  # when it last took new rules
    membership: Membership = msgspec.field(default_factory=Membership)
    secrets: str | None = None  # a digest of the secret patterns that its state has been cleared of
    wrong_clocks: list[WrongClock] = []


def secrets_of(members: Sequence[Member]) -> Secrets:
    return {member.state_id: member.secrets or "" for member in members if not member.problem}


class Ranking(msgspec.Struct):
    """What it takes to sort templates, by their ids."""

    events: dict[str, int]
    keys: dict[str, Any]

    def busiest_first(self) -> list[str]:
        return sorted(self.events, key=self.events.__getitem__, reverse=True)


class Part(msgspec.Struct, array_like=True, gc=False):
    """One series of a template, on one replica."""

    service: str
    level: str
    events: int
    bytes: int
    first_seen: float
    last_seen: float
    pointers: list[str]  # to examples, the newest first


class Entry(msgspec.Struct, array_like=True):
    id: str
    text: str
    name: str | None
    fingerprint: str
    first_seen: float
    last_seen: float
    successor: str | None
    owner: str | None  # this and the next three are a pin's
    runbook: str | None
    muted: bool
    patterns: list[str]
    parts: list[Part] = []


class Choices(msgspec.Struct):
    services: list[str]
    levels: list[str]
    labels: dict[str, list[str]]

    @classmethod
    def of(cls, services: Collection[str], levels: Collection[str], pairs: Collection[tuple[str, str]]) -> "Choices":
        labels: dict[str, list[str]] = {}
        for key, value in sorted(set(pairs)):
            labels.setdefault(key, []).append(value)
        by_name = sorted(set(services), key=lambda name: (name.casefold(), name))
        return cls(by_name, [level for level in reversed(LEVELS) if level in levels], labels)


class Replica(Source, Protocol):
    """Without a span, events are those of a whole lifetime. Counts include those of superseded templates."""

    def members(self) -> list[Member]:
        """Itself, or for a group every replica, with those that do not answer."""

    def choices(self) -> Choices:
        """What a filter can name."""

    def ranking(self, wanted: Filter, span: Span | None, key: Key | None) -> Ranking:
        """The templates that have any such events."""

    def sums(
        self, wanted: Filter, edges: Sequence[int] | None, by: Sequence[Column], ids: Collection[str] | None
    ) -> dict[tuple[str, ...], list[int]]:
        """Events from each edge up to the next, past the coverage too. Without edges, one sum for the lifetime."""

    def seconds(self, span: Span, selection: Selection) -> list[Counts]:
        """Events by the second. Only recent ones are kept so, and none that came in a backlog."""

    def entries(self, ids: Collection[str], wanted: Filter, span: Span | None) -> list[Entry]:
        """Live templates, with their series that have such events."""

    def search(self, text: str) -> set[str]:
        """The ids of the live templates that a search finds."""

    def texts(self, ids: Sequence[str]) -> dict[str, str]:
        """Those of live templates, in the order of the ids."""

    def like(self, text: str, wanted: Filter, span: Span | None) -> Likeness | None:
        """The templates with such events that are nearest in meaning. None if meaning is off."""

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        """How near in meaning each text is to each of the others. None if meaning is off."""

    def starting_with(self, prefix: str) -> list[Entry]:
        """Some templates whose ids start so, live or not, without their series."""

    def superseded_by(self, ids: Collection[str]) -> list[Entry]:
        """Without their series."""

    def near(self, fingerprint: int) -> list[Entry]:
        """The nearest live templates, without their series."""

    def successors(self) -> dict[str, str]:
        """Of all superseded templates."""
