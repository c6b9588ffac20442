"""What `changes` and `incidents` share: files as a source with times, and times as they are typed and shown."""

from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo

import click

from logsim.cli.file_mining import FileMining
from logsim.cli.files import LogFiles
from logsim.cli.options import Decorator
from logsim.config.schema import Config
from logsim.detection.window import floor_to
from logsim.errors import LogsimError
from logsim.query.typed_times import parse_time
from logsim.state.source import ALL_TIME, MINUTE, Coverage, LabelPairs, Selection, Source

timezone_option: Decorator = click.option(
    "--timezone",
    "input__timezone",
    metavar="ZONE",
    help="Of times that name none.  [default: UTC for files, else this machine's]",
)


def mine_files(names: Sequence[str], config: Config, labels: LabelPairs) -> Source:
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


def coverage_of(source: Source, labels: LabelPairs) -> Coverage:
    if coverage := source.coverage():
        return coverage
    if _events(source):
        raise LogsimError("no event has a date and a time; `logsim diff` compares two files without them")
    raise LogsimError("there are no events" + " with those labels" * bool(labels))


class Clock:
    """Reads and shows times in one zone. None is this machine's."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone

    def at(self, moment: float) -> datetime:
        return datetime.fromtimestamp(int(moment), UTC).astimezone(self._zone)

    def zone_name(self, moment: float) -> str:
        """With the offset, since `CST` alone could be Chicago or Shanghai."""
        shown = self.at(moment)
        name, offset = str(self._zone or shown.tzname()), "UTC" + shown.isoformat()[19:]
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
            start = parse_time(since, now, self._zone, 0) if since else None
            end = parse_time(until, now, self._zone, first if start is None else start) if until else None
        except ValueError as error:
            raise LogsimError(str(error)) from None
        if first and start is not None and end is not None and end <= start:
            raise LogsimError(
                f"--until ({self.full(end)}) must be after --since ({self.full(start)}); "
                "name the day, as in 'yesterday 23:50', or leave --until out"
            )
        return start, end
