"""The questions that every source of counts answers. The answers of several sources add up.

Times are seconds since 1970, by the events' own clocks. Ids are those of live templates, whose counts include those of
the templates that they superseded.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

import msgspec

from logsim.history.origins import Origins

MINUTE, HOUR, DAY = 60, 3600, 86400
ALL_TIME = (0, 60 << 34)  # as edges

LabelPairs = tuple[tuple[str, str], ...]  # sorted by key, and without empty values


class Series(msgspec.Struct, frozen=True, array_like=True, order=True, gc=False):
    template_id: str
    service: str
    level: str
    labels: LabelPairs = ()


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    """A series must match every field that is set. Several values of one label are alternatives."""

    template_ids: frozenset[str] | None = None
    labels: LabelPairs = ()

    def holds(self, series: Series) -> bool:
        is_wanted = self.template_ids is None or series.template_id in self.template_ids
        return is_wanted and self.holds_labels(series.labels)

    def holds_labels(self, labels: LabelPairs) -> bool:
        return {key for key, _ in self.labels} == {pair[0] for pair in self.labels if pair in labels}


class Coverage(msgspec.Struct, frozen=True):
    """The time for which counts are complete. After `end`, silence only means that events have not been read yet."""

    start: float
    end: float
    minutes_from: float  # a whole hour, or `start`; older events are counted by the hour


class Counts(msgspec.Struct, array_like=True, gc=False):
    series: Series
    events: list[int]  # one for each span


class Seen(msgspec.Struct, array_like=True):
    """A series' whole life, which may be longer than the coverage."""

    series: Series
    first: float
    last: float
    origins: Origins = msgspec.field(default_factory=Origins)
    first_read: float = 0  # by the clock; 0 if it came in a file or in the first backlog, or was known before


class Details(msgspec.Struct):
    id: str
    text: str
    name: str | None
    seen: list[Seen]
    muted: bool = False  # no change is reported for it


class Source(Protocol):
    def coverage(self) -> Coverage | None:
        """None if there are no events."""

    def counts(self, edges: Sequence[int], selection: Selection) -> list[Counts]:
        """The events from each edge up to the next, for each selected series that has any.

        Edges rise, are whole minutes, and may lie outside the coverage. Where only hours are kept, an hour counts in
        the span that holds its start. A caller that names no templates gives at most 40 edges, and all but 15 of them
        are whole hours. One that wants more, up to 3,000, names at most 300 templates.
        """

    def details(self, template_ids: Collection[str]) -> list[Details]:
        """Every series of these templates. Unknown ids are left out."""
