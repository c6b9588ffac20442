"""What the detector reports."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Kind = Literal["new", "up", "down", "gone"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Line(NamedTuple):
    """What is judged: a template in one service at one level, whatever its labels."""

    template_id: str
    service: str
    level: str


@dataclass(frozen=True)
class Place:
    """At least `share` of a change's events have this value, though the rest of the service's events do not."""

    key: str
    value: str
    share: float


@dataclass(frozen=True)
class Reworded:
    id: str
    template: str


@dataclass(kw_only=True)
class Change:
    change: Kind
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
    whole_service: bool = False  # the service's other lines moved with this one
    confined: list[Place] = field(default_factory=list)
    rewording_of: Reworded | None = None  # a gone template that this new one resembles in meaning
    surprise: float  # about -ln of the probability that chance would do this
    importance: float = 0

    @classmethod
    def of(cls, kind: Kind, line: Line, text: str, before: int, after: int, surprise: float) -> "Change":
        key, service, level = line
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

    @property
    def line(self) -> Line:
        return Line(self.id, self.service, self.level)
