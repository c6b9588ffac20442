"""A request for lines, and its response."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from logsim.query.responses import UnknownTemplate
from logsim.state.source import Selection

USUAL_LIMIT = 500
MAX_IDS = 50
REQUEST_ID = re.compile(r"(?=.*[A-Za-z0-9])[!-~]{4,200}")

Progress = Callable[[int, int], None]  # gets the records that have been read, and the lines found


class Bounds(NamedTuple):
    """Of one search."""

    seconds: float
    read_bytes: int
    lines: int
    text_bytes: int  # that it holds of them


OVER_HTTP = Bounds(15, 2 << 30, 10_000, 12 << 20)
IN_A_COMMAND = Bounds(60, 8 << 30, 100_000, 128 << 20)


class LineQuery(msgspec.Struct, frozen=True, kw_only=True):
    """A line must match every field that is set. With `since` the limit leaves the first lines, and else the last."""

    ids: tuple[str, ...] = ()  # of templates, or their starts
    request: str = ""
    since: float | None = None
    until: float | None = None  # which is not in the range
    filter: Selection = Selection()
    limit: int = USUAL_LIMIT
    wants_latest: bool = False  # even with `since`

    def __post_init__(self) -> None:
        if self.request and not REQUEST_ID.fullmatch(self.request):
            raise ValueError("a request's id has from 4 to 200 ASCII characters, and no space")
        if len(self.ids) > MAX_IDS:
            raise ValueError(f"give at most {MAX_IDS} templates")

    def holds(self, service: str, level: str, labels: dict[str, str]) -> bool:
        return self.filter.holds_names(service, level) and self.filter.holds_labels(tuple(labels.items()))


def as_a_request(error: UnknownTemplate, ids: Sequence[str]) -> UnknownTemplate:
    """With a hint, where a request's id may have been given for a template's."""
    if (
        error.candidates
        or len(ids) != 1
        or not re.fullmatch(r"(?=.*\d)[\w-]{6,200}", given := ids[0].strip(), re.ASCII)
    ):
        return error
    return UnknownTemplate(f"{error}. If it is a request's id, try `logsim lines --request {given}`", error.notices)


@dataclass
class FoundLine:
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
    is_coarse: bool = False  # such lines are stamped in whole seconds, and in a request each comes last in its own


@dataclass
class Lines:
    lines: list[FoundLine] = field(default_factory=list)  # the oldest first
    complete: bool = True
    notices: list[str] = field(default_factory=list)
    is_cut: bool = False  # there are more lines than fit, as the first notice then says
