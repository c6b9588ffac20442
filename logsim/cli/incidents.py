"""`logsim incidents`"""

import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from logsim.cli.deployment import url_option
from logsim.cli.labels import label_option
from logsim.cli.options import config_option, encoding_option, output_option, state_options
from logsim.cli.output import one_line, print_json
from logsim.cli.suspect_report import likely
from logsim.cli.timed_source import Opened, TimedSource, ZonedClock, timezone_option
from logsim.config.load import load_config
from logsim.detection.incidents import MAX_INCIDENTS, Incident, IncidentReport, IncidentScope, find_incidents
from logsim.detection.story import effects_of
from logsim.display import in_whole_units, shortened
from logsim.errors import LogsimError
from logsim.query.notices import Notice
from logsim.state.source import DAY, HOUR, MINUTE, LabelPairs, Selection

STORIES = 5  # in the text, unless --limit asks for more
LINES, REASONS = 10, 3  # of a story
WIDEST = 200  # characters of a story's line in a pipe


@click.command()
@click.argument("names", metavar="[FILE...]", nargs=-1)
@click.option("--since", metavar="TIME", help="03:10, 2h, or ISO 8601.  [default: the last day, or all of the files]")
@click.option("--until", metavar="TIME", help="[default: the last event]")
@click.option("--id", "incident_id", metavar="ID", help="Tell all of this incident: every suspect and every effect.")
@click.option("--service", metavar="NAME", multiple=True, help="Only the incidents that touch this service.")
@label_option
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(min=1),
    help=f"The newest N.  [default: {STORIES}, or {MAX_INCIDENTS} in JSON]",
)
@timezone_option
@output_option()
@url_option
@config_option
@state_options
@encoding_option
def incidents(
    names: tuple[str, ...],
    since: str | None,
    until: str | None,
    incident_id: str | None,
    service: tuple[str, ...],
    labels: LabelPairs,
    limit: int | None,
    output: str,
    url: str | None,
    config_path: Path | None,
    **flags: object,
) -> None:
    """Tell what went wrong, when, and which service to look at first. The newest incident comes first.

    Reads the daemon's state, or files.

    \b
    Examples:
      logsim incidents
      logsim incidents --url http://logsim.example.com:9464 --since 3h
      logsim incidents --id 20270104-0815-c4e06a
      logsim incidents api.log worker.log postgres.log
    """
    timed = TimedSource(names, url, load_config(config_path, flags), flags)
    clock, most = timed.clock, limit or (MAX_INCIDENTS if output == "json" else STORIES)

    def find(opened: Opened) -> IncidentReport:
        source, coverage, start, end, _ = opened
        if start is None and not incident_id:
            start = 0 if names else min(end or time.time(), coverage.end) - DAY
        if start is not None and max(start, coverage.start) < coverage.minutes_from:
            minutes_from = clock.full(coverage.minutes_from)
            timed.hints.append(f"before {minutes_from} only hours are kept, which show no incidents")
        scope = IncidentScope(start, end, labels, service, incident_id, most)
        found = find_incidents(source, scope, lambda outline: outline.told(source, labels, clock.zone))
        timed.note_gaps(opened, found.since, found.until, labels, goes_on=not incident_id)
        return found

    with timed:
        found = timed.ask(find, since, until, Selection(services=service, labels=labels))
        if incident_id and not found.incidents:
            unknown = f"there is no incident {incident_id}" + " in the events with those labels" * bool(labels)
            raise LogsimError(found.caveat or f"{unknown}; `logsim incidents` lists them")
        if found.caveat:
            timed.notices.append(Notice("inexact", found.caveat))
        if output == "json":
            print_json({"timezone": clock.zone_name(found.until), "notices": timed.notices} | found.fields())
        else:
            click.echo(f"{clock.span(found.since, found.until)}: {_tally(found)}")
            _print_stories(found.incidents, clock, is_whole=bool(incident_id))


def _tally(report: IncidentReport) -> str:
    total, going_on, found = report.total, report.ongoing, report.incidents
    text = f"{total or 'no'} incident{'s' * (total != 1)}" + f", {going_on} still going on" * bool(going_on)
    return text + f"; here are the newest {len(found)}, and --limit gives more" * (total > len(found))


def _print_stories(found: Sequence[Incident], clock: ZonedClock, is_whole: bool) -> None:
    width = max(shutil.get_terminal_size().columns, 60) if sys.stdout.isatty() else WIDEST
    for incident in found:
        click.secho("\n" + one_line(incident.title), bold=True, fg=None if incident.end else "red")
        for label, text in _story(incident, clock, is_whole):
            line = f"  {label:8} {one_line(text)}"
            click.echo(line if is_whole or len(line) <= width else line[: width - 1] + "…")


def _story(incident: Incident, clock: ZonedClock, is_whole: bool) -> Iterator[tuple[str, str]]:
    """The lines under the title, each with its label."""
    lines = [("when", _when(incident, clock))]
    others = "" if is_whole else ", ".join(other.service for other in likely(incident.suspects)[1:])
    for suspect in incident.suspects[: None if is_whole else 1]:
        name, reasons = suspect.service or "the service itself, whose lines give it no name", suspect.reasons
        if suspect.thin and suspect is incident.suspects[0]:  # its last reason says so
            name, reasons = f"{name} (the evidence is thin)", reasons[:-1]
        lines.append(("suspect", name + f"; or else {others}" * bool(others)))
        lines += [("", f"- {reason}") for reason in reasons[: None if is_whole else REASONS]]
    effects = effects_of(incident.changes)
    shown = effects[: None if is_whole else LINES - 2 - len(lines)]
    for place, (services, text, template_id) in enumerate(shown):
        named = shortened(", ".join(filter(None, services)), 200 if is_whole else 40)
        lines.append(("" if place else "effects", f"{named}: " * bool(named) + text + f"  [{template_id}]" * is_whole))
    yield from lines
    if not is_whole:
        rest = len(effects) - len(shown)
        yield "more", f"--id {incident.id}" + f" tells all, with {rest} more effect{'s' * (rest > 1)}" * bool(rest)


def _when(incident: Incident, clock: ZonedClock) -> str:
    start = f"{clock.at(incident.start):%Y-%m-%d %H:%M:%S}"
    if incident.end is None:
        return f"since {start}, and still going on"
    seconds = incident.end - incident.start
    amount, unit = in_whole_units(seconds, {"h": HOUR, "min": MINUTE, "s": 1})
    length = f"{amount:.{1 if unit == 'h' else 0}f} {unit}"
    return f"{start} to {clock.at(incident.end):%H:%M:%S} ({length}), over" if seconds >= 1 else f"{start}, once"
