"""What a state can be asked, and the rows that it responds with. The responses of several states add up.

Times are seconds since 1970, by the events' own clocks. Counts are those of live templates, and include those of the
templates that they superseded.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, Protocol, get_args

import msgspec

from logsim.state.wrong_clocks import WrongClock

MINUTE, HOUR, DAY = 60, 3600, 86400
ALL_TIME = (0, 60 << 34)  # as edges

TimeSpan = tuple[int, int]  # whole minutes, from the first up to the second
LabelPairs = tuple[tuple[str, str], ...]  # sorted by key, and without empty values
SeriesColumn = Literal["template_id", "service", "level", "labels"]
SeriesField = Literal[SeriesColumn, "events", "bytes", "first_seen", "last_seen", "first_read"]
TemplateField = Literal[
    "text", "name", "fingerprint", "first_seen", "last_seen", "owner", "runbook", "muted", "patterns"
]
COLUMNS: tuple[SeriesColumn, ...] = get_args(SeriesColumn)
SERIES_FIELDS: tuple[SeriesField, ...] = get_args(SeriesField)
TEMPLATE_FIELDS: tuple[TemplateField, ...] = get_args(TemplateField)

# `complete` stops at the end of the coverage, after which only the faster partitions have been read. `latest` goes on.
# `seconds` is kept only for the last minutes, and not for events that came in a backlog.
Counting = Literal["complete", "latest", "seconds"]


class Series(msgspec.Struct, frozen=True, array_like=True, order=True, gc=False):
    """A column that counts were not grouped by is empty."""

    template_id: str = ""
    service: str = ""
    level: str = ""
    labels: LabelPairs = ()


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """A series must match every field that is set. Several services, levels or values of a label are alternatives."""

    template_ids: frozenset[str] | None = None
    services: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    labels: LabelPairs = ()
    request: int = 0  # the hash of its id; only the sample heeds it

    def __bool__(self) -> bool:
        return self != Selection()

    def among(self, template_ids: Iterable[str] | None) -> "Selection":
        return msgspec.structs.replace(self, template_ids=None if template_ids is None else frozenset(template_ids))

    def holds_names(self, service: str, level: str) -> bool:
        return service in (self.services or [service]) and level in (self.levels or [level])

    def holds_labels(self, labels: LabelPairs) -> bool:
        return {key for key, _ in self.labels} == {pair[0] for pair in self.labels if pair in labels}


class TemplateSelection(msgspec.Struct, frozen=True, kw_only=True):
    """A template must match every field that is set."""

    status: Literal["live", "superseded", "any"] = "live"
    template_ids: frozenset[str] | None = None  # for superseded templates, those of their successors
    prefix: str = ""  # of the id; only a few are given
    near: int | None = None  # a fingerprint; only the nearest few are given


class Coverage(msgspec.Struct, frozen=True):
    """The time for which counts are complete. After `end`, silence only means that events have not been read yet."""

    start: float
    end: float
    minutes_from: float  # a whole hour, or `start`; older events are counted by the hour


class SeriesRow(msgspec.Struct, array_like=True, gc=False):
    """One series in one state. Its times are those of its whole life, which may be longer than the coverage."""

    template_id: str = ""
    service: str = ""
    level: str = ""
    labels: LabelPairs = ()
    events: int = 0
    bytes: int = 0  # for a span of time, an estimate from the lifetime's
    first_seen: float = 0
    last_seen: float = 0
    first_read: float = 0  # by the clock; 0 if it came in a file or in the first backlog, or was known before

    @property
    def series(self) -> Series:
        return Series(self.template_id, self.service, self.level, self.labels)


class TemplateRow(msgspec.Struct, array_like=True, gc=False):
    id: str = ""
    successor: str | None = None
    text: str = ""
    name: str | None = None
    fingerprint: str = ""
    first_seen: float = 0
    last_seen: float = 0
    owner: str | None = None  # this and the rest are a pin's
    runbook: str | None = None
    muted: bool = False  # no change is reported for it
    patterns: tuple[str, ...] = ()


class Tables(Protocol):
    """A row has only the `fields` that were asked for, which matters where there are very many rows."""

    def counts(
        self,
        edges: Sequence[int] | None,
        selection: Selection,
        by: Collection[SeriesColumn] = COLUMNS,
        counting: Counting = "complete",
    ) -> dict[Series, list[int]]:
        """The events from each edge up to the next, for the series that have any. Without edges, one lifetime sum.

        Edges rise, are whole minutes, and may lie outside the coverage. Where only hours are kept, an hour counts in
        the span that holds its start. The detector gives at most 40 edges where it names no templates, and all but 15
        of them are whole hours. Where it wants more, up to 3,000, it names at most 300 templates, or groups by service
        or by level alone.
        """

    def series(
        self, selection: Selection, span: TimeSpan | None = None, fields: Collection[SeriesField] = SERIES_FIELDS
    ) -> list[SeriesRow]:
        """Those with events in the span, or ever. Every row has `template_id` and `events`."""

    def templates(
        self, selection: TemplateSelection, fields: Collection[TemplateField] = TEMPLATE_FIELDS
    ) -> list[TemplateRow]:
        """Every row has `id` and `successor`."""

    def sample(self, span: TimeSpan, selection: Selection, most_bytes: int) -> list[bytes]:
        """Packed rows, which `sample_rows.sample_of` reads."""


class Source(Tables, Protocol):
    """A state on disk or in memory, or a group of replicas."""

    def coverage(self) -> Coverage | None:
        """None if there are no events."""

    def wrong_clocks(self) -> list[WrongClock]:
        """The services whose times have been corrected."""


def texts_of(tables: Tables, ids: Collection[str], with_muted: bool = True) -> dict[str, str]:
    """Those of live templates, in the order of the ids."""
    rows = tables.templates(TemplateSelection(template_ids=frozenset(ids)), ("text", "muted"))
    texts = {row.id: row.text for row in rows if with_muted or not row.muted}
    return {key: texts[key] for key in ids if key in texts}


def events_by_template(rows: Iterable[SeriesRow]) -> dict[str, int]:
    events: dict[str, int] = {}
    for row in rows:
        events[row.template_id] = events.get(row.template_id, 0) + row.events
    return events


def busiest_first(rows: Iterable[SeriesRow]) -> list[str]:
    events = events_by_template(rows)
    return sorted(events, key=events.__getitem__, reverse=True)


def rows_by_template(rows: Iterable[SeriesRow]) -> defaultdict[str, list[SeriesRow]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.template_id].append(row)
    return grouped


def events_by(column: Literal["service", "level"], rows: Sequence[SeriesRow]) -> dict[str, int]:
    """The most first."""
    if len(rows) == 1:  # as for most of very many templates
        return {getattr(rows[0], column): rows[0].events}
    events: defaultdict[str, int] = defaultdict(int)
    for row in rows:
        events[getattr(row, column)] += row.events
    return dict(sorted(events.items(), key=lambda pair: (-pair[1], pair[0])))
