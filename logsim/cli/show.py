"""`logsim show`"""

import textwrap
import time
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from math import ceil
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import click
import msgspec

from logsim.cli.deployment import deployment_of, print_notices, range_of, require_labels, unknown_values, url_option
from logsim.cli.labels import label_option
from logsim.cli.lines import names_brokers
from logsim.cli.log import start_logging
from logsim.cli.options import (
    broker_options,
    config_option,
    encoding_option,
    meaning_option,
    output_option,
    state_options,
)
from logsim.cli.output import SHORT_ID, one_line, print_json
from logsim.cli.template_report import ago, note
from logsim.cli.values import value_lines
from logsim.config.load import load_config
from logsim.daemon.kafka.log_reader import KafkaLogReader
from logsim.detection.marks import Surge
from logsim.detection.report import report_on_changes
from logsim.detection.store_queries import LANGUAGES, store_queries
from logsim.display import printable, timestamp
from logsim.errors import LogsimError
from logsim.query.deployment import URL_TIMEOUT, AtUrl
from logsim.query.examples import Example, Sources, sources_of
from logsim.query.group import Group
from logsim.query.line_query import as_a_request
from logsim.query.notices import Notice, lacks_counts
from logsim.query.reader import ViewReader
from logsim.query.remote import NoResponse, Server
from logsim.query.responses import Detail, UnknownTemplate, Values, View
from logsim.state.source import LabelPairs, Selection

BARS = " ▁▂▃▄▅▆▇█"


@click.command()
@click.argument("wanted", metavar="ID")
@click.option("--examples/--no-examples", default=True, help="Whether to read examples from Kafka.  [default: yes]")
@click.option("--values", is_flag=True, help="Also show what its slots and fields hold.")
@click.option("--since", metavar="TIME", default="", help="Show it from then: 15m, 03:10, or ISO 8601.")
@click.option("--until", metavar="TIME", default="", help="Show it up to then.")
@click.option("--query", type=click.Choice(list(LANGUAGES)), help="Print only a query that finds its lines.")
@label_option
@meaning_option
@output_option()
@url_option
@config_option
@state_options
@broker_options
@encoding_option
def show(
    wanted: str,
    examples: bool,
    values: bool,
    since: str,
    until: str,
    query: str | None,
    labels: LabelPairs,
    output: str,
    url: str | None,
    config_path: Path | None,
    **flags: object,
) -> None:
    """Show one of the daemon's templates, with real examples from Kafka.

    ID may be the start of an id, or the id of a template that has since been superseded. Give the daemon's
    configuration, so that examples are decoded and masked in the same way.

    \b
    Examples:
      logsim show 06876f
      logsim show 06876f --values --since 03:00 --until 03:30
      logsim show 06876f --query logql
      logsim show 06876ffd2f363a2a --config /etc/logsim/logsim.yaml
      logsim show 06876f --url http://logsim.example.com:9464
      logsim show 06876f --brokers kafka:9093 -X security.protocol=SSL --output json
    """
    config = load_config(config_path, flags)
    start_logging(config)
    deployment, now = deployment_of(config, url, flags), time.time()
    view = View(filter=Selection(labels=labels), range=range_of(since, until, config, now))
    hints: list[str] = []
    examples = examples and not (query and output == "table" and not values)
    asks_daemon = isinstance(deployment, AtUrl) and not names_brokers(config, flags)
    reads_examples = examples and not asks_daemon

    def ask(group: Group) -> tuple[Detail, list[int], Sources | None, Values | None, list[Notice]]:
        require_labels(group, labels)
        hints[:] = unknown_values(view.filter, group)
        own, _ = ViewReader(group, view, now).resolve(wanted)
        reader = ViewReader(group, view, now, lambda scope: report_on_changes(group, scope, now, own.id))
        detail = reader.detail(wanted, with_related=not query)
        sources, held = sources_of(reader, detail.id) if reads_examples else None, None
        if values and isinstance(deployment, AtUrl):  # only the daemon knows the names in its pins
            held = msgspec.convert(_about(deployment.server, detail.id, "values", view), Values)
        elif values:
            held = reader.values(own, config.mining)
        return detail, reader.activity([detail.id])[detail.id], sources, held, reader.notices

    try:
        template, minutes, sources, held, notices = deployment.ask(ask)
    except UnknownTemplate as error:
        print_notices(error.notices)
        raise as_a_request(error, [wanted]) from None
    fields: dict[str, object] = {"query": _query(template, query)} if query else {}
    if query and output == "table" and not values:
        click.echo(fields["query"])
        return print_notices(notices, hints)
    if output == "table":  # before Kafka is asked, which may take seconds
        period = "in the range" if since else "hour before" if until else "last hour"
        _print_details(template, wanted.strip().lower(), minutes, now, notices, period)
        _print_section("Query", str(fields.get("query", "")).splitlines())
    found = sources.read(KafkaLogReader(config.kafka, config.input, config.mining), deployment) if sources else []
    if examples and asks_daemon and isinstance(deployment, AtUrl):
        found = _remote_examples(deployment.server, template.id, view)
    if output == "json":
        fields |= {"values": held} if held else {}
        print_json(vars(template) | {"activity": minutes, "notices": notices, "examples": found} | fields)
    else:
        _print_section("Examples", [line for example in found for line in _example_lines(example)])
        if any(example.text for example in found):
            click.secho(f"  For more: logsim lines {template.id[:SHORT_ID]}", dim=True)
        _print_section("Values", list(value_lines(held)) if held else [])
        _print_relatives(template)
    print_notices(notices, hints)


def _query(template: Detail, language: str) -> str:
    if query := store_queries(template.patterns or [template.template])[language]:
        return query
    raise LogsimError(f"the template has no words of its own for {language} to find; try --query regex")


def _about(server: Server, template_id: str, what: str, view: View) -> Any:
    """Asks the API of the daemon at --url."""
    asked = view.range
    since = "all" if asked.is_whole else f"{asked.last}s" if asked.last else ""
    query = [
        ("since", since if asked.since is None else timestamp(asked.since)),
        ("until", "" if asked.until is None else timestamp(asked.until)),
        *(("label", f"{key}={value}") for key, value in view.filter.labels),
    ]
    return server.get(f"templates/{template_id}/{what}?{urlencode(query)}", URL_TIMEOUT)


def _remote_examples(server: Server, template_id: str, view: View) -> list[Example]:
    """For a user who has no access to Kafka."""
    try:
        return msgspec.convert(_about(server, template_id, "examples", view)["examples"], list[Example])
    except NoResponse as error:
        why = "http.examples is off there" if error.status == HTTPStatus.FORBIDDEN else printable(error.problem)
        click.echo(f"logsim: no examples from {server.address}: {why}; add --brokers to read them yourself", err=True)
        return []


def _named_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name or '-'} {count:,}" for name, count in counts.items())


def _sparkline(minutes: Sequence[int]) -> str:
    peak = max(minutes) or 1
    return "".join(BARS[ceil(events * (len(BARS) - 1) / peak)] for events in minutes)


def _surge(surge: Surge) -> str:
    since = timestamp(surge.since) if surge.exact else f"about {timestamp(surge.since)[:16]}Z"
    line = f"{surge.level} in {surge.service}" if surge.service else surge.level
    line = f"{surge.level} in {surge.services} services" if surge.services > 1 else line
    return f"{surge.per_minute:,.0f} a minute since {since}, against {surge.usual_per_minute:,.1f} ({line})"


def _print_details(
    template: Detail, wanted: str, minutes: Sequence[int], now: float, notices: list[Notice], period: str
) -> None:
    def counted(amount: int) -> str:
        return "unknown (none on the replicas that answer)" if not amount and lacks_counts(notices) else f"{amount:,}"

    facts = {
        "id": template.id if template.id.startswith(wanted) else f"{template.id}, which superseded {wanted}",
        "template": template.template,
        "name": template.name,
        "owner": template.owner,
        "runbook": template.runbook,
        "note": note(template),
        "surge": template.surge and _surge(template.surge),
        "where": template.where,
        "count": counted(template.count),
        "bytes": counted(template.bytes),
        period: counted(sum(minutes)) + (f" |{_sparkline(minutes)}|" if any(minutes) else ""),
        "levels": _named_counts(template.levels),
        "services": _named_counts(template.services),
        "first seen": f"{timestamp(template.first_seen)} ({ago(template.first_seen, now)})",
        "last seen": f"{timestamp(template.last_seen)} ({ago(template.last_seen, now)})",
        "fingerprint": template.fingerprint,
    }
    for name, value in facts.items():
        if value:
            click.echo(f"{click.style(name.ljust(12), bold=True)} {one_line(value)}")
    _print_section("Other patterns", list(map(one_line, template.patterns[1:])))


def _print_relatives(template: Detail) -> None:
    more = template.superseded_count - len(template.superseded)
    superseded = [f"{narrow.id}  {one_line(narrow.template)}" for narrow in template.superseded]
    _print_section("Superseded", superseded + ([f"and {more:,} more"] if more else []))
    nearest = [f"{near.id}  {near.distance:2} bits  {one_line(near.template)}" for near in template.neighbours]
    _print_section("Nearest by fingerprint", nearest)
    related = [f"{near.id}  {near.similarity:.2f}  {one_line(near.template)}" for near in template.related]
    _print_section("Related in meaning", related)
    if template.pin_yaml:  # not indented, so that it can be pasted
        click.secho("\nTo name it, add this to the configuration", bold=True)
        click.echo(printable(template.pin_yaml), nl=False)


def _example_lines(example: Example) -> list[str]:
    if example.topic is None:
        return [f"({example.problem})"]
    place = f"{example.topic}, partition {example.partition}, offset {example.offset}"
    when = f", {timestamp(example.time)}" if example.time else ""
    return [
        click.style(one_line(place + when), dim=True),
        textwrap.indent(example.text or f"({example.problem})", "  "),
    ]


def _print_section(title: str, lines: list[str]) -> None:
    if lines:
        click.secho(f"\n{title}", bold=True)
        click.echo(textwrap.indent("\n".join(lines), "  "))
