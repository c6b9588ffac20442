"""A request for lines, and its response."""

import re
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

import msgspec

from logsim.query.typed_times import parse_time
from logsim.state.source import Selection

USUAL_LIMIT = 500
MAX_LIMIT = 10_000
MAX_IDS = 50
_REQUEST_ID = re.compile(r"[!-~]{4,200}")


class Bounds(NamedTuple):
    """Of what one search reads."""

    seconds: float
    bytes: int


OVER_HTTP, IN_A_COMMAND = Bounds(15, 2 << 30), Bounds(60, 8 << 30)


class LineQuery(msgspec.Struct, frozen=True, kw_only=True):
    """A line must match every field that is set. With `since` the limit leaves the first lines, and else the last."""

    ids: tuple[str, ...] = ()  # of templates, or their starts
    request: str = ""
    since: float | None = None
    until: float | None = None  # which is not in the range
    filter: Selection = Selection()
    limit: int = USUAL_LIMIT

    def __post_init__(self) -> None:
        if self.request and not (_REQUEST_ID.fullmatch(self.request) and self.request.strip("-")):
            raise ValueError("a request's id has from 4 to 200 ASCII characters, and no space")
        if len(self.ids) > MAX_IDS:
            raise ValueError(f"give at most {MAX_IDS} templates")

    def holds(self, service: str, level: str, labels: dict[str, str]) -> bool:
        return self.filter.holds_names(service, level) and self.filter.holds_labels(tuple(labels.items()))


def parse_moments(since: str, until: str, now: float, zone: tzinfo | None, naming: str) -> tuple[float | None, ...]:
    """As `ranges.parse_range`, but not rounded to minutes."""

    def parsed(name: str, text: str, after: float = 0) -> float:
        try:
            return max(parse_time(text, now, zone, after), 0)
        except ValueError as error:
            raise ValueError(f"{naming.format(name)}: {error}") from None

    start = 0 if since == "all" else parsed("since", since) if since else None
    end = min(parsed("until", until, start or 0), now + 86400) if until else None
    if (start or 0) >= (now if end is None else min(end, now)):
        raise ValueError(f"{naming.format('since')} must be before {naming.format('until')}, and in the past")
    return start, end


@dataclass
class Line:
    time: float
    service: str
    level: str
    template_id: str | None  # None if no template that the state knows covers it
    message: str  # with its stack trace, on further lines
    request: str | None
    text: str  # as it was logged, with its header or its fields
    topic: str
    partition: int
    offset: int


@dataclass
class Lines:
    lines: list[Line] = field(default_factory=list)  # the oldest first
    complete: bool = True
    notices: list[str] = field(default_factory=list)
