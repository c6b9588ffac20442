"""Whom `templates`, `show` and `changes` ask: the daemon at --url, the configured peers, or a state alone."""

import re
import sys
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from urllib.parse import urlsplit

import click

from logsim.cli.options import Decorator
from logsim.config.schema import Config
from logsim.display import printable, timestamp
from logsim.errors import LogsimError
from logsim.query.deployment import AtUrl, Replicas
from logsim.query.group import Group
from logsim.query.meaning.local import LocalMeaning
from logsim.query.notices import Notice
from logsim.query.peers import Peers
from logsim.query.ranges import Range, parse_range
from logsim.query.remote import Server
from logsim.query.replica import Choices
from logsim.reading.settings import InputSettings
from logsim.state.database import FILE_NAME
from logsim.state.source import LabelPairs, Selection, Source

MAX_NAMED = 20  # of the known services, or of a label's values


def _parse_url(ctx: click.Context, param: click.Parameter, given: str | None) -> str | None:
    """The errors do not quote the URL, since it may hold a password."""
    if given is None:
        return None
    try:
        parts = urlsplit(given if "://" in given else f"http://{given}")
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if "@" in given:
        raise click.BadParameter("it must hold no password; put the token in LOGSIM_HTTP_TOKEN or http.token")
    if not is_valid or re.search(r"[\0- ]", parts.netloc):
        raise click.BadParameter("write it as the page's address, such as http://logsim.example.com:9464")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/metrics')}"


url_option: Decorator = click.option(
    "--url",
    metavar="URL",
    callback=_parse_url,
    help="Ask the daemon there, for its whole group. LOGSIM_HTTP_TOKEN gives its token.",
)


def deployment_of(config: Config, url: str | None, flags: Mapping[str, object]) -> AtUrl | Replicas:
    is_one_state = bool(flags.get("state__directory"))
    if url and is_one_state:
        raise LogsimError("give --url or --state, not both")
    if url:
        return AtUrl(Server(url, config.http.token), LocalMeaning(config.meaning))
    folder = config.state.folder(config.kafka.group)
    peers = Peers(config.http.peers, config.http.token) if config.http.peers and not is_one_state else None
    if not (has_own := (folder / FILE_NAME).exists()) and not peers:
        raise LogsimError(
            f"there is no state in {folder}; ask a running daemon with --url, such as --url localhost:9464, "
            "or name its state with --state, --group or --config"
        )
    return Replicas(
        folder if has_own else None,
        lambda: (config.input, config.mining),
        peers,
        meaning=LocalMeaning(config.meaning, folder),
    )


def range_of(since: str, until: str, config: Config, now: float) -> Range:
    try:
        return parse_range(since, until, now, config.input.zone, "--{}")
    except ValueError as error:
        raise LogsimError(str(error)) from None


def require_labels(group: Group, labels: LabelPairs) -> None:
    """An unknown label key is an error: an empty answer would hide that the daemon does not keep that label."""
    if labels and (key := min(dict(labels).keys() - Choices.of(group).labels.keys(), default=None)):
        advice = "name it in the daemon's input.labels"
        try:
            InputSettings(labels=({key: key},))
        except ValueError as error:
            advice = f"the daemon cannot keep it as it is (input.{error})"
        raise LogsimError(f"no event in this state has the label {key!r}; {advice}")


def unknown_values(wanted: Selection, source: Source) -> list[str]:
    """A hint for each service or label value that no event has. It names the known ones, the most alike first."""
    if not (wanted.services or wanted.labels):
        return []
    choices, hints = Choices.of(source), []
    for key, value in (*(("service", name) for name in wanted.services), *wanted.labels):
        known = choices.services if key == "service" else choices.labels.get(key, [])
        if value not in known:
            named = ", ".join(map(repr, get_close_matches(value, known, MAX_NAMED, cutoff=0))) or "none"
            more = f" and {len(known) - MAX_NAMED:,} more" if len(known) > MAX_NAMED else ""
            hints.append(f"no event has the {key} {value!r}; known: {named}{more}")
    return hints


def print_notices(notices: Sequence[Notice], hints: Sequence[str] = ()) -> None:
    """Call it after the output, so that a long table does not scroll the notices away."""
    sys.stdout.flush()
    for hint in hints:
        click.echo(f"logsim: {printable(hint)}", err=True)
    for notice in notices:
        since = f" (since {timestamp(notice.since)})" if notice.since else ""
        click.secho(f"logsim: {printable(notice.text)}{since}", err=True, fg="yellow")
