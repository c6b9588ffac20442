"""`logsim lines`"""

import sys
import time
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode

import click
import msgspec

from logsim.cli.deployment import deployment_of, print_notices, require_labels, unknown_values, url_option
from logsim.cli.labels import label_option
from logsim.cli.log import start_logging
from logsim.cli.options import (
    broker_options,
    config_option,
    encoding_option,
    filter_options,
    output_option,
    state_options,
)
from logsim.cli.output import SHORT_ID, one_line, print_json
from logsim.config.kafka import KafkaSettings
from logsim.config.load import load_config
from logsim.config.schema import Config
from logsim.daemon.kafka.log_reader import KafkaLogReader
from logsim.display import printable, timestamp
from logsim.errors import LogsimError
from logsim.query.deployment import AtUrl
from logsim.query.line_query import (
    IN_A_COMMAND,
    OVER_HTTP,
    USUAL_LIMIT,
    FoundLine,
    LineQuery,
    Lines,
    as_a_request,
)
from logsim.query.ranges import parse_moments
from logsim.query.reader import ViewReader
from logsim.query.remote import NoResponse
from logsim.query.responses import UnknownTemplate, View
from logsim.state.source import LabelPairs, Selection

_COLOURS = {"fatal": "red", "error": "red", "warn": "yellow"}


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--request", metavar="ID", help="Only this request's, in all services.")
@click.option("--since", metavar="TIME", default="", help="From then: 15m, 03:10:20, or ISO 8601.")
@click.option("--until", metavar="TIME", default="", help="Up to then.")
@click.option(
    "--timezone", metavar="ZONE", help="Of --since and --until, if they name none.  [default: this machine's]"
)
@filter_options
@label_option
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    default=USUAL_LIMIT,
    help=f"The first N with --since, and else the last N.  [default: {USUAL_LIMIT}]",
)
@output_option()
@url_option
@config_option
@state_options
@broker_options
@encoding_option
def lines(
    ids: tuple[str, ...],
    request: str | None,
    since: str,
    until: str,
    timezone: str | None,
    service: tuple[str, ...],
    level: tuple[str, ...],
    labels: LabelPairs,
    limit: int,
    output: str,
    url: str | None,
    config_path: Path | None,
    **flags: object,
) -> None:
    """Read lines from Kafka: a template's, a service's, or a request's, in order of time.

    ID is a template's id, or the start of one. Give the daemon's configuration, or --url, so that lines are decoded
    and masked in the same way.

    \b
    Examples:
      logsim lines 06876f --since 03:10 --until 03:15
      logsim lines --service payments --since 03:10:20 --limit 50
      logsim lines --request 4bf92f3577b34da6a3ce929d0e0e4736
      logsim lines --level error --url http://logsim.example.com:9464
    """
    config = load_config(config_path, flags)
    start_logging(config)
    wanted = Selection(services=service, levels=level, labels=labels)
    if request is not None and not request.strip():  # as from an empty variable
        raise LogsimError("--request needs an id")
    # Records must still be read in the daemon's zone.
    typed_in = load_config(config_path, flags | {"input__timezone": timezone}) if timezone else config
    try:
        start, end = parse_moments(since, until, time.time(), typed_in.input.zone, "--{}")
        query = LineQuery(ids=ids, request=(request or "").strip(), since=start, until=end, filter=wanted, limit=limit)
    except ValueError as error:
        raise LogsimError(str(error)) from None
    deployment, progress = deployment_of(config, url, flags), _Progress()
    deployment.ask(lambda group: require_labels(group, labels))
    try:
        if isinstance(deployment, AtUrl) and not names_brokers(config, flags):
            found = _through_daemon(deployment, query)
        else:
            reader = KafkaLogReader(config.kafka, config.input, config.mining)
            found = reader.lines(deployment, query, IN_A_COMMAND, progress.show)
    except UnknownTemplate as error:
        raise as_a_request(error, ids) from None
    finally:
        progress.clear()
    if output == "json":
        print_json(found)
    else:
        _print(found.lines)
    if not found.lines:
        hints = deployment.ask(lambda group: unknown_values(wanted, group))
        print_notices([], hints or ["no line matches"] * found.complete)
    print_notices([], found.notices)


def names_brokers(config: Config, flags: Mapping[str, object]) -> bool:
    is_given = bool(flags.get("kafka__brokers") or config.kafka.properties)
    return is_given or config.kafka.brokers != KafkaSettings().brokers


def _through_daemon(deployment: AtUrl, query: LineQuery) -> Lines:
    server = deployment.server
    moments = {"since": query.since, "until": query.until}
    asked = {
        **{name: f"{moment:.6f}" if moment >= 1e8 else "all" for name, moment in moments.items() if moment is not None},
        "id": query.ids,
        "request": query.request,
        "service": query.filter.services,
        "level": query.filter.levels,
        "label": [f"{key}={value}" for key, value in query.filter.labels],
        "limit": query.limit,
    }
    try:
        return msgspec.convert(server.get(f"lines?{urlencode(asked, doseq=True)}", 3 * OVER_HTTP.seconds), Lines)
    except NoResponse as error:
        if error.status is None:
            raise
        if error.status == HTTPStatus.NOT_FOUND:  # for its words, and its candidates
            deployment.ask(lambda group: [ViewReader(group, View(), time.time()).resolve(each) for each in query.ids])
        is_off = error.status == HTTPStatus.FORBIDDEN
        why = "http.examples is off there; add --brokers to read them yourself" if is_off else error.problem
        raise LogsimError(f"no lines from {server.address}: {why}") from None


class _Progress:
    """On a terminal it rewrites one line. Elsewhere it adds one now and then."""

    def __init__(self) -> None:
        self._is_live = sys.stderr.isatty()
        self._interval = 0.2 if self._is_live else 2
        self._due = time.monotonic() + self._interval

    def show(self, records: int, found: int) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due, text = now + self._interval, f"logsim: {records:,} records read, {found:,} lines found"
            click.echo(f"\r{text}" if self._is_live else text, err=True, nl=not self._is_live)

    def clear(self) -> None:
        if self._is_live:
            click.echo("\r\x1b[K", err=True, nl=False)


def _print(found: list[FoundLine]) -> None:
    width = max((len(line.service) for line in found), default=0)
    for line in found:
        when = timestamp(round(line.time, 3), "milliseconds")
        level = click.style(f"{line.level:7}", fg=_COLOURS.get(line.level))
        template = click.style((line.template_id or "-")[:SHORT_ID].ljust(SHORT_ID), dim=True)
        first, *below = line.message.split("\n")
        request = (
            click.style(f"  request={line.request}", dim=True) if line.request and line.request not in first else ""
        )
        click.echo(f"{when}  {level}  {one_line(line.service or '-'):{width}}  {template}  {printable(first)}{request}")
        for text in below:  # indented, so that none can pass for a line of its own
            click.echo(f"    {printable(text)}")
