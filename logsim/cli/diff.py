"""`logsim diff`"""

from pathlib import Path
from typing import Any

import click

from logsim.cli.change_report import last_cells, last_columns, tally_of_kinds
from logsim.cli.file_mining import FileMining
from logsim.cli.files import STANDARD_INPUT, LogFiles
from logsim.cli.labels import label_option, with_labels
from logsim.cli.options import config_option, encoding_option, output_option
from logsim.cli.output import print_csv, print_json, print_table
from logsim.cli.suspect_report import limit_option, print_suspects
from logsim.config.load import load_config
from logsim.detection.change import KINDS, Change
from logsim.detection.cohorts import Cohort
from logsim.detection.comparison import by_signal
from logsim.detection.importance import SILENT, silences
from logsim.detection.lives import is_loop
from logsim.detection.novelty import is_stray
from logsim.detection.report import differences
from logsim.detection.significance import least_surprise
from logsim.detection.suspects import Suspect
from logsim.detection.wording import fields
from logsim.errors import LogsimError
from logsim.rules.levels import LEVELS
from logsim.state.source import LabelPairs

EXIT_FOUND = 1
CHECKS = (*KINDS, "outage", "any", "none")
KINDS_OF_ROUTINE_LINES = {"slower", "faster", "shifted", "diverged"}
CSV_COLUMNS = """
    change id template level before after before_share after_share fails service field before_value after_value what
""".split()


def _parse_kinds(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> set[str]:
    kinds = {kind.strip() for value in given for kind in value.split(",")}
    if unknown := kinds.difference(CHECKS):
        raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(CHECKS)}")
    return kinds


@click.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--fail-on",
    metavar="KIND,...",
    multiple=True,
    default=["new,up,outage"],
    show_default=True,
    callback=_parse_kinds,
    help=f"The changes that make it exit with 1: {', '.join(CHECKS)}. "
    "An outage is a service that falls silent or keeps restarting, at any level.",
)
@click.option(
    "--fail-level",
    type=click.Choice(LEVELS[1:], case_sensitive=False),
    help="The lowest level that fails. A line with no level counts as warn, or higher if it states a failure.  "
    "[default: warn, but any level for slower, faster, shifted or diverged if --fail-on names them]",
)
@click.option(
    "--factor",
    metavar="X",
    type=click.FloatRange(min=1),
    default=2,
    show_default=True,
    help="By how many times a share must grow or shrink.",
)
@click.option(
    "--min-count", metavar="N", type=click.IntRange(min=1), default=1, help="Leave out changes with fewer events."
)
@limit_option
@label_option
@output_option("csv")
@config_option
@encoding_option
def diff(
    old: str,
    new: str,
    fail_on: set[str],
    fail_level: str | None,
    factor: float,
    min_count: int,
    limit: int | None,
    labels: LabelPairs,
    output: str,
    config_path: Path | None,
    **flags: object,
) -> None:
    """List the templates that are new, gone, or changed in share between two files, the likely culprit first.

    Exits with 1 if a warning or an error is new or up, or a service falls silent or keeps restarting. Otherwise it
    exits with 0, or with 2 on trouble. One of the files may be `-`, for standard input.

    \b
    Examples:
      logsim diff before.log after.log
      logsim diff before.log.gz after.log --fail-on new --fail-level error
      kubectl logs deploy/web | logsim diff last-release.log - --output json
    """
    if old == new == STANDARD_INPUT:
        raise LogsimError("only one of the two files can be standard input")
    config = with_labels(load_config(config_path, flags), labels)
    with LogFiles([old, new], config.input.encoding) as files:
        mining = FileMining(config, files, labels)
        states = mining.read([old]), mining.read([new])
    mining.report_input_trouble()
    before, after = (Cohort.whole(state.source()) for state in states)
    for name, cohort in ((old, before), (new, after)):
        if not cohort.counts:  # a check that passed because its log was lost would be worse than none
            raise LogsimError(f"{'standard input' if name == STANDARD_INPUT else name} holds no events to compare")
    evidence = differences(before, after, factor, however_rare=True)
    changes = [change for change in evidence.changes if max(change.before, change.after) >= min_count]
    outages = _outages(changes, before, after, factor) if fail_on & {"outage", "any"} else []
    rows = [
        fields(change)
        | {"before_share": change.before / before.events, "after_share": change.after / after.events}
        | {"fails": change in outages or _fails(change, fail_on, fail_level)}
        for change in changes
    ]
    _print(output, changes, rows, evidence.suspects(), limit, before.events, after.events)
    if any(row["fails"] for row in rows):
        click.get_current_context().exit(EXIT_FOUND)


def _outages(changes: list[Change], before: Cohort, after: Cohort, factor: float) -> list[Change]:
    """Not a service that logs too seldom to be missed, nor one that a test restarts in both files."""
    old, new = by_signal(before.counts), by_signal(after.counts)
    silent = [
        change
        for change in silences(changes).values()
        if change.surprise > least_surprise(1) and change.after / after.events <= SILENT * change.before / before.events
    ]
    loops = filter(is_loop, changes)
    return silent + [loop for loop in loops if sum(new[loop.signal]) > factor * sum(old.get(loop.signal, ()))]


def _fails(change: Change, kinds: set[str], level: str | None) -> bool:
    if level is None and change.change in kinds & KINDS_OF_ROUTINE_LINES:
        return True
    return not kinds.isdisjoint({change.change, "any"}) and change.reaches(level or "warn") and not is_stray(change)


def _percent(share: float) -> str:
    return "-" if not share else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _print(
    output: str,
    changes: list[Change],
    rows: list[dict[str, Any]],
    suspects: list[Suspect],
    limit: int | None,
    old_events: int,
    new_events: int,
) -> None:
    failing = sum(row["fails"] for row in rows)
    if output == "json":
        totals = {"events": {"before": old_events, "after": new_events}, "failing": failing, "total": len(rows)}
        print_json(totals | {"suspects": suspects, "changes": rows[:limit]})
    elif output == "csv":
        print_csv(CSV_COLUMNS, (row | {"fails": str(row["fails"]).lower()} for row in rows[:limit]))
    else:
        if rows:
            columns = ["change", "before", "after", "was", "is", *last_columns(changes)]
            print_table(columns, map(_table_row, changes, rows[:limit]))
            print_suspects(suspects, len(rows[limit:]) if limit else 0)
        failure = f"; the check fails on the {failing:,} marked !" if failing else ""
        summary = f"{old_events:,} events before, {new_events:,} after: {tally_of_kinds(changes)}{failure}"
        click.echo(f"logsim: {summary}", err=True)


def _table_row(change: Change, row: dict[str, Any]) -> dict[str, object]:
    return {
        "change": change.change + "!" * row["fails"],
        "before": change.before,
        "after": change.after,
        "was": _percent(row["before_share"]),
        "is": _percent(row["after_share"]),
        **last_cells(change),
    }
