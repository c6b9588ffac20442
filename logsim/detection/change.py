"""What the detector reports."""

import dataclasses
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from logsim.detection.severity import effective_level
from logsim.rules.levels import LEVELS
from logsim.state.source import SeriesColumn

ChangeKind = Literal["new", "up", "down", "gone", "slower", "faster", "shifted", "diverged", "stopped", "restarted"]
KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)
COUNTED_KINDS = ("new", "up", "down", "gone")  # the sample shows the others


class Signal(NamedTuple):
    """What is judged: a template in one service at one level, whatever its labels."""

    template_id: str
    service: str
    level: str


SIGNAL: tuple[SeriesColumn, ...] = ("template_id", "service", "level")  # to group counts by


@dataclass(frozen=True)
class Place:
    """At least `share` of a change's events have this value, though the rest of the service's events do not."""

    key: str
    value: str
    share: float


@dataclass(frozen=True)
class Share:
    """Of the events that have this value in the field that shifted. None stands for the values that do not recur."""

    value: str | None
    before: float
    after: float


@dataclass(frozen=True)
class Reworded:
    id: str
    template: str


@dataclass(frozen=True)
class Blame:
    """The service that a change in a step points to, which may be neither of its ends."""

    service: str
    weight: float  # up to 1, which is as telling as a new error of its own
    reason: str


@dataclass(kw_only=True)
class Change:
    change: ChangeKind
    id: str
    template: str
    service: str
    level: str
    onset: float | None = None
    exact: bool = False  # or else the onset is only good to the minute
    end: float | None = None  # None while it lasts
    before: int  # events in the baseline
    after: int  # events in the window
    before_rate: float | None = None  # events a minute
    after_rate: float | None = None  # the same, while the change lasted
    field: str | None = None  # the slot or field that is slower, faster or shifted
    before_value: float | str | None = None  # durations are in seconds
    after_value: float | str | None = None
    statistic: Literal["median", "tail"] | None = None  # which part of a duration moved
    unit: Literal["seconds"] | None = None  # of the two values, if it is known
    shares: list[Share] = dataclasses.field(default_factory=list)  # of a shift; the one that tells of it is first
    step_to: Signal | None = None  # for a change in a step of requests, where the step from this signal ends
    blame: Blame | None = None
    whole_service: bool = False  # the service's other signals moved with this one
    scattered: bool = False  # the counts are of its service's many rare errors, of which this is an example
    confined: list[Place] = dataclasses.field(default_factory=list)
    rewording_of: Reworded | None = None  # a gone template that this new one resembles in meaning
    surprise: float  # about -ln of the probability that chance would do this
    importance: float = 0

    @classmethod
    def of(cls, kind: ChangeKind, signal: Signal, text: str, before: int, after: int, surprise: float) -> "Change":
        key, service, level = signal
        return cls(
            change=kind,
            id=key,
            template=text,
            service=service,
            level=level,
            before=before,
            after=after,
            surprise=surprise,
        )

    def reaches(self, level: str) -> bool:
        """Without a level of its own, it goes by its words."""
        return LEVELS.index(effective_level(self.level, self.template)) >= LEVELS.index(level)

    @property
    def start(self) -> float:
        """Its onset, or 0 if its events have no times."""
        return self.onset or 0

    @property
    def family(self) -> ChangeKind:
        """Its kind, but `up` for `new` and `down` for `gone`. Which of those it is depends on the window."""
        return "up" if self.change == "new" else "down" if self.change == "gone" else self.change

    @property
    def is_service_fall(self) -> bool:
        return self.whole_service and self.family == "down"

    @property
    def signal(self) -> Signal:
        return Signal(self.id, self.service, self.level)
