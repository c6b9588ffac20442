"""`logsim templates`"""

import shutil
import sys
import time
from pathlib import Path
from typing import get_args

import click

from logsim.analysis.marks import find_marks, say_where
from logsim.cli.labels import label_option
from logsim.cli.options import config_option, state_options
from logsim.cli.output import print_csv, print_json, print_table
from logsim.cli.stored import ago, note, timestamp
from logsim.config.load import load_config
from logsim.events.levels import LEVELS
from logsim.history.source import LabelPairs
from logsim.section import Duration
from logsim.state.marks import NEW_FOR
from logsim.state.query import Query, Sort
from logsim.state.reader import Summary, opened

ROWS_ON_A_TERMINAL = 100
CSV_COLUMNS = "id template count level services name first_seen last_seen new surging where".split()


def _text(argument: str) -> str:
    """In an ASCII locale, Python hands over an argument's UTF-8 as escaped bytes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


@click.command()
@click.argument("words", metavar="[TEXT]...", nargs=-1, type=_text)
@click.option("--service", metavar="NAME", multiple=True, type=_text, help="Count only this service. Repeatable.")
@click.option("--level", type=click.Choice(LEVELS), multiple=True, help="Count only this level. Repeatable.")
@label_option
@click.option("--new-since", metavar="DURATION", type=Duration.parse, help="Only those that are new within, say, 1h.")
@click.option("--surging", is_flag=True, help="Only those still far above their usual rate.")
@click.option("--sort", type=click.Choice(get_args(Sort)), default="count", show_default=True)
@click.option("--reverse", is_flag=True, help="Turn the order round.")
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, 10**9),
    help=f"The most to list.  [default: all, but {ROWS_ON_A_TERMINAL} in a table on a terminal]",
)
@click.option("--output", "-o", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)
@config_option
@state_options
def templates(
    words: tuple[str, ...],
    service: tuple[str, ...],
    level: tuple[str, ...],
    labels: LabelPairs,
    new_since: float | None,
    surging: bool,
    sort: Sort,
    reverse: bool,
    limit: int | None,
    output: str,
    config_path: Path | None,
    **flags: object,
) -> None:
    """List the daemon's templates, whether it is running or stopped.

    With TEXT, only those that hold each of its words, in either case.

    \b
    Examples:
      logsim templates --level error --level fatal --new-since 1h
      logsim templates timeout --service checkout --label namespace=shop
      logsim templates --state /var/lib/logsim --output csv > templates.csv
    """
    config = load_config(config_path, flags)
    for_a_person = output == "table" and sys.stdout.isatty()
    query = Query(
        search=" ".join(words),
        service=service,
        level=level,
        labels=labels,
        new_since=new_since,
        surging=surging,
        sort=sort,
        reverse=reverse,
        limit=limit or (ROWS_ON_A_TERMINAL if for_a_person else None),
    )
    with opened(config.state.folder(config.kafka.group), now := time.time()) as reader:
        reader.history.require_labels(labels)
        reader.marks = find_marks(reader.history, now, labels, NEW_FOR if new_since is None else new_since)
        (total, found), baseline = reader.find(query), reader.marks.baseline
        say_where(reader.history, found, now, labels)
    if output == "json":
        print_json({"total": total, "baseline": baseline, "templates": found})
    elif output == "csv":
        print_csv(CSV_COLUMNS, map(_csv_row, found))
    else:
        _print_table(found, now)
    if for_a_person:
        rest = "; --limit shows more" if len(found) < total else ""
        click.secho(f"{len(found):,} of {total:,} templates{rest}", dim=True)
    if new_since is not None and output == "table" and (baseline is None or baseline > now - new_since):
        when = "has yet to learn" if baseline is None else f"took until {timestamp(baseline)} to learn"
        click.echo(f"logsim: this state {when} what is usual; nothing seen before then is new", err=True)


def _csv_row(template: Summary) -> dict[str, object]:
    return vars(template) | {
        "services": " ".join(filter(None, template.services)),
        "first_seen": timestamp(template.first_seen),
        "last_seen": timestamp(template.last_seen),
        "new": str(template.new).lower(),
        "surging": str(template.surge is not None).lower(),
    }


def _print_table(found: list[Summary], now: float) -> None:
    columns = ["count", "level", "service", "first seen", "note", "id", "template"]
    rows = [_table_row(template, now) for template in found]
    if sys.stdout.isatty() and shutil.get_terminal_size().columns < 120:  # leave the room to the template
        columns.remove("first seen")
        rows = [row | {"id": str(row["id"])[:8]} for row in rows]
    print_table(columns, rows)
    sys.stdout.flush()


def _table_row(template: Summary, now: float) -> dict[str, object]:
    busiest, *others = template.services
    text = f"{template.name}: {template.template}" if template.name else template.template
    return vars(template) | {
        "service": (busiest or "-") + (f" +{len(others)}" if others else ""),
        "first seen": ago(template.first_seen, now),
        "note": note(template),
        "template": f"{text}  ({template.where})" if template.where else text,
    }
