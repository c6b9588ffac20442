"""The API's requests about templates, and its responses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from logsim.detection.marks import Lead, Surge
from logsim.errors import LogsimError
from logsim.query.meaning.ranking import MatchKind
from logsim.query.notices import Notice
from logsim.query.ranges import Range
from logsim.state.source import Selection

Sort = Literal[
    "notable", "count", "bytes", "recent", "first_seen", "last_seen", "level", "service", "template", "relevance"
]


class View(msgspec.Struct, frozen=True, kw_only=True):
    """The events that every response is about."""

    filter: Selection = Selection()
    range: Range = Range()
    search: str = ""
    by_meaning: bool = False  # the search also finds what is like it
    is_brief: bool = False  # leaves out what is costly in a large state, and that the page does not show
    new_for: float | None = None  # seconds; by default the range, or an hour if that is longer


class Listing(msgspec.Struct, frozen=True, kw_only=True):
    new: bool = False
    surging: bool = False
    sort: Sort = "count"
    reverse: bool = False


@dataclass
class Tallies:
    templates: int
    events: int
    new: int
    surging: int


@dataclass
class Summary:
    id: str
    template: str
    name: str | None
    owner: str | None
    runbook: str | None
    muted: bool
    count: int
    bytes: int
    level: str
    lead: Lead
    levels: dict[str, int]
    services: dict[str, int]
    first_seen: float
    last_seen: float
    new: bool
    new_since: float | None
    surge: Surge | None
    where: str | None
    match: MatchKind | None  # how a search by meaning found it


@dataclass
class Named:
    id: str
    template: str


@dataclass
class Relative(Named):
    distance: int


@dataclass
class Related(Named):
    similarity: float


@dataclass
class Detail(Summary):
    asked: Named | None  # the superseded template that led here
    fingerprint: str
    superseded: list[Relative]
    superseded_count: int
    neighbours: list[Relative]
    related: list[Related]
    patterns: list[str]  # a pin's
    pin_yaml: str | None  # None for a pin


@dataclass
class CountedValue:
    value: str
    count: int


@dataclass
class Held:
    """By a slot or a field."""

    name: str | None = None  # a field's, or a slot's in a pin
    distinct: int = 0  # of the values that the sample keeps
    values: list[CountedValue] = field(default_factory=list)
    others: int = 0  # the events that had some other value, which it does not keep
    unit: str | None = None  # of the quantiles
    quantiles: dict[str, float] | None = None
    # For each bin, where asked for: some quantiles, or else the shares of the commonest values.
    curves: dict[str, list[float | None]] | None = None


@dataclass
class Slot(Held):
    slot: str = ""
    pattern: str | None = None  # the pin's pattern that has the slot, unless the template's own text does


@dataclass
class Values:
    since: int = 0
    until: int = 0
    records: int = 0  # the template's events in the sample
    events: int = 0  # that those stand for
    slots: list[Slot] = field(default_factory=list)
    fields: list[Held] = field(default_factory=list)
    problem: str | None = None


class UnknownTemplate(LogsimError):
    """An id that names no template, or several."""

    def __init__(self, message: str, notices: Sequence[Notice] = (), candidates: Sequence[Named] = ()) -> None:
        super().__init__(message)
        self.notices, self.candidates = notices, candidates
