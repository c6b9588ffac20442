"""A template's examples: the latest records that the sample points to, or else what a short search for lines finds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import compress, pairwise
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from logsim.detection.window import floor_to
from logsim.errors import LogsimError
from logsim.query.deployment import Deployment
from logsim.query.line_query import OVER_HTTP, Bounds, LineQuery, Lines, Progress
from logsim.query.ranges import bins_of
from logsim.query.reader import ViewReader
from logsim.state.sample_rows import sample_of
from logsim.state.source import HOUR, MINUTE, Selection, Series, Tables, TemplateRow, TimeSpan

MAX_EXAMPLES = 3
MAX_BINS_READ = 3
FOR_EXAMPLES = OVER_HTTP._replace(seconds=4)


class Pointer(NamedTuple):
    """To a record."""

    topic: str
    partition: int
    offset: int


@dataclass
class Example:
    """Has either a problem, or the event's message and the text that it was logged as."""

    topic: str | None  # None if not even its place is known
    partition: int | None
    offset: int | None
    time: float | None = None
    message: str | None = None
    text: str | None = None
    problem: str | None = None


class LogReader(Protocol):
    """Reads from Kafka."""

    def examples_at(self, template: TemplateRow, pointers: Sequence[Pointer]) -> list[Example]:
        """One for each pointer."""

    def lines(self, deployment: Deployment, query: LineQuery, bounds: Bounds, on_progress: Progress = ...) -> Lines: ...


class Sources(NamedTuple):
    """Where a template's examples are to be had. Ask the state for this, and close it before Kafka is asked."""

    template: TemplateRow
    pointers: list[Pointer]
    query: LineQuery | None  # None if it has no event in the view

    def read(self, log_reader: LogReader, deployment: Deployment) -> list[Example]:
        if self.pointers or not self.query:
            return log_reader.examples_at(self.template, self.pointers)
        try:
            found = log_reader.lines(deployment, self.query, FOR_EXAMPLES)
        except LogsimError as error:
            found = Lines(notices=[str(error)])
        examples = [
            Example(line.topic, line.partition, line.offset, line.time, line.message.partition("\n")[0], line.text)
            for line in reversed(found.lines)
        ]
        return examples or [Example(None, None, None, problem=notice) for notice in found.notices[:1]]


def sources_of(reader: ViewReader, prefix: str) -> Sources:
    """Raises UnknownTemplate."""
    template, group, span = reader.resolve(prefix)[0], reader.group, reader.bins.span
    selection = reader.view.filter.among([template.id])
    if not (rows := group.series(selection, span, ["last_seen"])):
        return Sources(template, [], None)
    since, until = span or (0, reader.bins.edges[-1])
    latest = nlargest(MAX_EXAMPLES, (row.last_seen for row in rows))
    minutes = list(dict.fromkeys(min(floor_to(moment, MINUTE), until - MINUTE) for moment in latest))
    asked = replace(reader.view.range, is_whole=not since, until=until)
    pointers = _sampled_pointers(group, selection, minutes, bins_of(asked, group.coverage(), until, until).edges)
    query = LineQuery(
        ids=(template.id,),
        since=since or (minutes[0] - HOUR if latest[0] < until else None),  # a start lets it look beyond the history
        until=minutes[0] + MINUTE,
        filter=reader.view.filter,
        limit=MAX_EXAMPLES,
        wants_latest=True,
    )
    return Sources(template, pointers, query)


def _sampled_pointers(tables: Tables, selection: Selection, minutes: list[int], edges: Sequence[int]) -> list[Pointer]:
    """Of those minutes, and if need be of the last bins that have events. Takes each service and level in turn."""
    taken: Counter[tuple[str, str]] = Counter()
    turns: dict[Pointer, int] = {}

    def take(span: TimeSpan) -> None:
        sample = sample_of(tables, span, selection)
        rows = sample.events[["time", "offset", "topic", "partition", "service", "level"]].tolist()
        for _, offset, topic, partition, service, level in sorted(rows, reverse=True):
            if (pointer := Pointer(sample.words[topic], partition, offset)) not in turns:
                taken[series := (sample.words[service], sample.words[level])] += 1
                turns[pointer] = taken[series]

    for minute in minutes:
        take((minute, minute + MINUTE))
    if len(turns) < MAX_EXAMPLES:
        activity = tables.counts(edges, selection, (), "latest").get(Series(), [])
        for span in reversed(list(compress(pairwise(edges), activity))[-MAX_BINS_READ:]):
            take(span)
    return sorted(turns, key=turns.__getitem__)[:MAX_EXAMPLES]
