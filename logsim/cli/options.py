"""Options that several commands take. One named `section__key` sets that key of the configuration."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from logsim.rules.levels import LEVELS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _all_of(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def _parse_properties(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write it as key=value")
    return dict(pair.split("=", 1) for pair in pairs)


def output_option(*formats: str) -> Decorator:
    """`formats` are those besides the table and JSON."""
    choice = click.Choice(["table", "json", *formats])
    return click.option("--output", "-o", type=choice, default="table", show_default=True)


def utf8_text(argument: str) -> str:
    """In an ASCII locale, Python hands over an argument's UTF-8 as escaped bytes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def _like(argument: str) -> str:
    from logsim.query.search import MAX_SEARCH_LENGTH  # `mine` starts sooner without it

    if not 0 < len(text := utf8_text(argument).strip()) <= MAX_SEARCH_LENGTH:
        raise ValueError(f"it must have from 1 to {MAX_SEARCH_LENGTH:,} characters")
    return text


config_option: Decorator = click.option(
    "--config",
    "config_path",
    type=click.Path(path_type=Path),
    metavar="FILE",
    envvar="LOGSIM_CONFIG",
    help="A YAML configuration.",
)
encoding_option: Decorator = click.option(
    "--encoding", "input__encoding", metavar="NAME", help="The input's encoding.  [default: utf-8]"
)
like_option: Decorator = click.option(
    "--like", metavar="TEXT", type=_like, help="Only those like this, in meaning or words, the nearest first."
)
meaning_option: Decorator = click.option(
    "--meaning/--no-meaning",
    "meaning__enabled",
    default=None,
    help="Whether to compare templates by meaning.  [default: if the model is on this machine]",
)
filter_options = _all_of(
    click.option("--service", metavar="NAME", multiple=True, type=utf8_text, help="Only this service. Repeatable."),
    click.option(
        "--level", type=click.Choice(LEVELS, case_sensitive=False), multiple=True, help="Only this level. Repeatable."
    ),
)
state_options = _all_of(
    click.option("--group", "kafka__group", metavar="NAME", help="The consumer group.  [default: logsim]"),
    click.option(
        "--state", "state__directory", metavar="DIR", help="The state folder.  [default: one for each user and group]"
    ),
)
broker_options = _all_of(
    click.option(
        "--brokers", "kafka__brokers", metavar="HOST:PORT,...", help="Kafka's brokers.  [default: localhost:9092]"
    ),
    click.option(
        "-X",
        "kafka__properties",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_parse_properties,
        help="A librdkafka property.",
    ),
)
daemon_options = _all_of(
    config_option,
    broker_options,
    click.option(
        "--topic",
        "kafka__topics",
        metavar="NAME",
        multiple=True,
        help="A topic, or a regex that starts with ^. Repeatable.",
    ),
    state_options,
    click.option(
        "--start",
        "kafka__start",
        metavar="WHERE",
        help="Where a new group starts: earliest, latest, a time, or a duration such as 6h.  [default: earliest]",
    ),
    click.option(
        "--sharing-topic",
        "kafka__sharing_topic",
        metavar="NAME",
        help="A topic through which replicas share templates.",
    ),
    click.option(
        "--listen", "http__listen", metavar="HOST:PORT", help="Where to serve HTTP.  [default: 127.0.0.1:9464]"
    ),
    click.option(
        "--log-format",
        "log__format",
        type=click.Choice(["text", "json"]),
        help="The daemon's own log.  [default: text]",
    ),
    encoding_option,
)
