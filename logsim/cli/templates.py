"""`logsim templates`"""

import re
import sys
import time
from pathlib import Path
from typing import get_args

import click

from logsim.cli.deployment import deployment_of, print_notices, range_of, require_labels, unknown_values, url_option
from logsim.cli.labels import label_option
from logsim.cli.options import config_option, filter_options, like_option, output_option, state_options, utf8_text
from logsim.cli.output import is_narrow, print_csv, print_json, print_table, table_id
from logsim.cli.template_report import ago, note
from logsim.config.load import load_config
from logsim.display import timestamp
from logsim.errors import LogsimError
from logsim.query.group import Group
from logsim.query.meaning.model_files import require_extra
from logsim.query.notices import Notice
from logsim.query.reader import ViewReader
from logsim.query.responses import Listing, Sort, Summary, View
from logsim.query.search import MAX_SEARCH_LENGTH
from logsim.section import Duration
from logsim.state.source import LabelPairs, Selection

ROWS_ON_A_TERMINAL = 100
CSV_COLUMNS = "id template count level services name first_seen last_seen new surging where bytes".split()
_LIKE_AN_ID = re.compile(r"(?=.*\d)[\w.:-]{8,}")


@click.command()
@click.argument("words", metavar="[TEXT]...", nargs=-1, type=utf8_text)
@like_option
@click.option("--since", metavar="TIME", default="", help="Count from then: 15m, 03:10, or ISO 8601.")
@click.option("--until", metavar="TIME", default="", help="Count up to then.")
@filter_options
@label_option
@click.option("--new-since", metavar="DURATION", type=Duration.parse, help="Only those that are new within, say, 1h.")
@click.option("--surging", is_flag=True, help="Only those still far above their usual rate.")
@click.option("--sort", type=click.Choice(get_args(Sort)), help="[default: count, or relevance with --like]")
@click.option("--reverse", is_flag=True, help="Turn the order round.")
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, 10**9),
    help=f"The most to list.  [default: all, but {ROWS_ON_A_TERMINAL} in a table on a terminal]",
)
@output_option("csv")
@url_option
@config_option
@state_options
def templates(
    words: tuple[str, ...],
    like: str | None,
    since: str,
    until: str,
    service: tuple[str, ...],
    level: tuple[str, ...],
    labels: LabelPairs,
    new_since: float | None,
    surging: bool,
    sort: Sort | None,
    reverse: bool,
    limit: int | None,
    output: str,
    url: str | None,
    config_path: Path | None,
    **flags: object,
) -> None:
    """List the daemon's templates, whether it is running or stopped.

    With TEXT, only those that have each of its words, or that a pasted log line belongs to.

    \b
    Examples:
      logsim templates --since 15m --limit 10
      logsim templates --level error --level fatal --new-since 1h
      logsim templates timeout --service checkout --label namespace=shop
      logsim templates --like "disk is full"
      logsim templates --url http://logsim.example.com:9464 --surging
      logsim templates --state /var/lib/logsim --output csv > templates.csv
    """
    if like and words:
        raise LogsimError("give TEXT or --like, not both; quote a text of several words")
    if like and not url:
        require_extra()
    config = load_config(config_path, flags | ({"meaning__enabled": True} if like else {}))
    sort = sort or ("relevance" if like else "count")
    is_interactive = output == "table" and sys.stdout.isatty()
    wanted = Selection(services=service, levels=level, labels=labels)
    period = range_of(since, until, config, now := time.time())
    view = View(filter=wanted, range=period, search=like or " ".join(words), by_meaning=bool(like), new_for=new_since)
    if len(view.search) > MAX_SEARCH_LENGTH:
        raise LogsimError(f"the search is longer than {MAX_SEARCH_LENGTH:,} characters")
    listing = Listing(new=new_since is not None, surging=surging, sort=sort, reverse=reverse)
    hints: list[str] = []

    def ask(group: Group) -> tuple[int, list[Summary], float | None, list[Notice]]:
        require_labels(group, labels)
        hints[:] = unknown_values(wanted, group)
        reader = ViewReader(group, view, now)
        ids, _ = reader.find(listing)
        shown = reader.summaries(ids[: limit or (ROWS_ON_A_TERMINAL if is_interactive else None)])
        return len(ids), shown, reader.baseline, reader.notices

    total, found, baseline, notices = deployment_of(config, url, flags).ask(ask)
    if output == "json":
        print_json({"total": total, "baseline": baseline, "notices": notices, "templates": found})
    elif output == "csv":
        print_csv(CSV_COLUMNS, map(_csv_row, found))
    else:
        _print_table(found, now, sort == "bytes", bool(like))
    if is_interactive:
        rest = "; --limit shows more" if len(found) < total else ""
        click.secho(f"{len(found):,} of {total:,} templates{rest}", dim=True)
    if new_since is not None and output == "table" and (baseline is None or baseline > now - new_since):
        when = "has yet to learn" if baseline is None else f"took until {timestamp(baseline)} to learn"
        click.echo(f"logsim: this state {when} what is usual; nothing seen before then is new", err=True)
    if not total:
        hints.insert(0, "no template matches" + " in that time" * bool(since or until))
        if _LIKE_AN_ID.fullmatch(view.search):
            hints.append(f"if that is a request's id, `logsim lines --request {view.search}` finds its lines")
    print_notices(notices, hints)


def _csv_row(template: Summary) -> dict[str, object]:
    return vars(template) | {
        "services": " ".join(filter(None, template.services)),
        "first_seen": timestamp(template.first_seen),
        "last_seen": timestamp(template.last_seen),
        "new": str(template.new).lower(),
        "surging": str(template.surge is not None).lower(),
    }


def _print_table(found: list[Summary], now: float, with_bytes: bool, with_match: bool) -> None:
    every = ["match", "count", "bytes", "level", "service", "first seen", "note", "id", "template"]
    is_shown = {"match": with_match, "bytes": with_bytes, "first seen": not is_narrow()}
    print_table([name for name in every if is_shown.get(name, True)], [_table_row(each, now) for each in found])
    sys.stdout.flush()


def _table_row(template: Summary, now: float) -> dict[str, object]:
    others = template.services.keys() - {template.lead.service}
    text = f"{template.name}: {template.template}" if template.name else template.template
    return vars(template) | {
        "id": table_id(template.id),
        "level": template.lead.level,
        "service": (template.lead.service or "-") + (f" +{len(others)}" if others else ""),
        "first seen": ago(template.first_seen, now),
        "note": note(template),
        "template": f"{text}  ({template.where})" if template.where else text,
    }
