"""What `changes` and `incidents` share: files or the daemon over a range of time, and times as typed and shown."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from math import inf
from typing import NamedTuple, Self, TypeVar

import click

from logsim.cli.deployment import deployment_of, print_notices, require_labels, unknown_values
from logsim.cli.file_mining import FileMining
from logsim.cli.files import LogFiles
from logsim.cli.labels import with_labels
from logsim.cli.options import Decorator
from logsim.config.schema import Config
from logsim.detection.window import floor_to
from logsim.errors import LogsimError
from logsim.query.group import Group
from logsim.query.meaning.local import LocalMeaning
from logsim.query.meaning.rewording import Cosines
from logsim.query.notices import Notice, about_gaps, notices_about
from logsim.query.typed_times import parse_time
from logsim.state.source import ALL_TIME, MINUTE, Coverage, LabelPairs, Selection, Source

Result = TypeVar("Result")

timezone_option: Decorator = click.option(
    "--timezone",
    "input__timezone",
    metavar="ZONE",
    help="Of times that name none.  [default: UTC for files, else this machine's]",
)


class Opened(NamedTuple):
    source: Source
    coverage: Coverage
    since: float | None  # these two as the user gave them
    until: float | None
    cosines: Cosines


class TimedSource:
    """The files, or else the daemon. On the way out of a `with`, it prints its notices and hints."""

    def __init__(self, names: Sequence[str], url: str | None, config: Config, flags: Mapping[str, object]) -> None:
        if names and url:
            raise LogsimError("give --url or files, not both")
        self._names, self._url, self._config, self._flags = names, url, config, flags
        self.clock = ZonedClock(config.input.zone or (UTC if names else None))
        self.notices: list[Notice] = []
        self.hints: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        print_notices(self.notices, self.hints)

    def ask(
        self,
        work: Callable[[Opened], Result],
        since: str | None,
        until: str | None,
        wanted: Selection,
        by: LabelPairs = (),
    ) -> Result:
        """`by` are further labels that the work needs. It runs again if a replica drops out."""
        self.clock.range(since, until, time.time(), 0)  # a mistyped time should not wait for the files to be mined
        config, labels = self._config, by + wanted.labels

        def opened(source: Source, cosines: Cosines) -> Opened:
            self.hints = unknown_values(wanted, source)
            coverage = _coverage_of(source, wanted.labels)
            now = coverage.end if self._names else time.time()
            return Opened(source, coverage, *self.clock.range(since, until, now, coverage.start), cosines)

        def of_daemon(group: Group) -> Result:
            self.notices = notices_about(group.members(), time.time())
            require_labels(group, labels)
            if not group.coverage() and any(member.is_waiting for member in group.members()):
                raise LogsimError("the daemon has yet to read some of its partitions; try again in a moment")
            return work(opened(group, group.cosines))

        if not self._names:
            return deployment_of(config, self._url, self._flags).ask(of_daemon)
        source = _mine_files(self._names, with_labels(config, labels), wanted.labels)
        return work(opened(source, LocalMeaning(config.meaning).cosines))

    def note_gaps(self, opened: Opened, since: float, until: float, labels: LabelPairs, goes_on: bool = True) -> None:
        """In the time that was judged. If the question `goes_on` past it, a daemon's logs may have stopped since."""
        if goes_on and not self._names:
            until = min(opened.until or inf, time.time())
        self.notices += about_gaps(opened.source, since, until, labels, self.notices)


def _mine_files(names: Sequence[str], config: Config, labels: LabelPairs) -> Source:
    with LogFiles(names, config.input.encoding) as files:
        mining = FileMining(config, files, labels)
        source = mining.read(names).source()
    mining.report_input_trouble()
    if (coverage := source.coverage()) and (left_out := _events(source) - _events(source, coverage)):
        click.echo(f"logsim: events with no time, or one far from all others, left out: {left_out:,}", err=True)
    return source


def _events(source: Source, coverage: Coverage | None = None) -> int:
    edges = [floor_to(coverage.start, MINUTE), floor_to(coverage.end, MINUTE) + MINUTE] if coverage else ALL_TIME
    return sum(events for (events,) in source.counts(edges, Selection(), ["level"]).values())


def _coverage_of(source: Source, labels: LabelPairs) -> Coverage:
    if coverage := source.coverage():
        return coverage
    if _events(source):
        raise LogsimError("no event has a date and a time; `logsim diff` compares two files without them")
    raise LogsimError("there are no events" + " with those labels" * bool(labels))


class ZonedClock:
    """Reads and shows times in one zone. None is this machine's."""

    def __init__(self, zone: tzinfo | None) -> None:
        self.zone = zone

    def at(self, moment: float) -> datetime:
        return datetime.fromtimestamp(int(moment), UTC).astimezone(self.zone)

    def zone_name(self, moment: float) -> str:
        """With the offset, since `CST` alone could be Chicago or Shanghai."""
        shown = self.at(moment)
        name, offset = str(self.zone or shown.tzname()), "UTC" + shown.isoformat()[19:]
        return name if name in ("UTC", offset) else f"{name} ({offset})"

    def full(self, moment: float) -> str:
        return f"{self.at(moment):%Y-%m-%d %H:%M} {self.zone_name(moment)}"

    def span(self, start: float, end: float) -> str:
        day = f"{self.at(start):%Y-%m-%d}"
        return f"{day} {self.at(start):%H:%M} to {self.full(end).removeprefix(f'{day} ')}"

    def range(
        self, since: str | None, until: str | None, now: float, first: float
    ) -> tuple[float | None, float | None]:
        """The times of --since and --until. `first` is the first event's, or 0 to check only their spelling."""
        try:
            start = parse_time(since, now, self.zone, 0) if since else None
            end = parse_time(until, now, self.zone, first if start is None else start) if until else None
        except ValueError as error:
            raise LogsimError(str(error)) from None
        if first and start is not None and end is not None and end <= start:
            raise LogsimError(
                f"--until ({self.full(end)}) must be after --since ({self.full(start)}); "
                "name the day, as in 'yesterday 23:50', or leave --until out"
            )
        return start, end
