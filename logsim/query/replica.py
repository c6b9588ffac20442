"""The requests that a replica serves. `stored.py` serves them from a state, and `group.py` adds responses up.

`remote.py` carries them over HTTP by their type annotations, so a new request needs nothing there.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

import msgspec

from logsim.mining.slicing import Partition
from logsim.query.meaning.source import Likeness, Secrets
from logsim.rules.levels import LEVELS
from logsim.state.announced import Announced
from logsim.state.membership import Membership
from logsim.state.source import Coverage, Selection, Tables, TimeSpan
from logsim.state.store import Position
from logsim.state.wrong_clocks import WrongClock

# By a template's id: the services and levels that a search names, or none if it is about the whole template.
SearchMatches = dict[str, list[tuple[str, str]]]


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
    announced: list[Announced] = []
    positions: dict[Partition, Position] = {}  # in each partition that it has read


def secrets_of(members: Sequence[Member]) -> Secrets:
    return {member.state_id: member.secrets or "" for member in members if not member.problem}


class Choices(msgspec.Struct):
    """What a filter can name."""

    services: list[str]
    levels: list[str]
    labels: dict[str, list[str]]

    @classmethod
    def of(cls, tables: Tables) -> "Choices":
        found = tables.counts(None, Selection(), ("service", "level", "labels"))
        labels: dict[str, list[str]] = {}
        for key, value in sorted({pair for series in found for pair in series.labels}):
            labels.setdefault(key, []).append(value)
        services = sorted({series.service for series in found}, key=lambda name: (name.casefold(), name))
        return cls(services, sorted({series.level for series in found}, key=LEVELS.index, reverse=True), labels)


class Replica(Tables, Protocol):
    """Six requests: `counts`, `series`, `templates` and `sample`, and these."""

    def members(self) -> list[Member]:
        """Itself, or for a group every replica, with those that do not respond."""

    def search(self, text: str, span: TimeSpan | None, remarks: Mapping[str, str]) -> SearchMatches:
        """Among the live templates. `WordSearch` says what the other arguments are."""


class ModelRequests(Protocol):
    """What a command asks of the model of meaning in the daemon at --url. None if that is off."""

    def like(self, text: str, selection: Selection, span: TimeSpan | None) -> Likeness | None:
        """The templates with such events that are nearest in meaning."""

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]] | None:
        """How near in meaning each text is to each of the others."""
