"""`logsim changes`"""

from pathlib import Path

import click

from logsim.cli.change_report import last_cells, last_columns, tally_of_kinds
from logsim.cli.deployment import url_option
from logsim.cli.labels import label_option, parse_pairs
from logsim.cli.options import (
    config_option,
    encoding_option,
    filter_options,
    meaning_option,
    output_option,
    state_options,
)
from logsim.cli.output import print_csv, print_json, print_table
from logsim.cli.suspect_report import limit_option, print_suspects
from logsim.cli.timed_source import Opened, TimedSource, ZonedClock, timezone_option
from logsim.config.load import load_config
from logsim.detection.change import Change
from logsim.detection.importance import by_onset
from logsim.detection.report import changes_in
from logsim.detection.suspects import Suspect
from logsim.detection.window import NothingToCompare, Window
from logsim.detection.wording import fields, where
from logsim.display import in_whole_units
from logsim.errors import LogsimError
from logsim.query.meaning.rewording import with_rewordings
from logsim.query.notices import Notice
from logsim.state.source import LabelPairs, Selection

CSV_COLUMNS = """
    change id template service level onset end before after before_rate after_rate where importance rewording_of exact
    field before_value after_value what
""".split()


@click.command()
@click.argument("names", metavar="[FILE...]", nargs=-1)
@click.option("--since", metavar="TIME", help="The window's start: 03:10, 2h, or ISO 8601.  [default: its last hour]")
@click.option("--until", metavar="TIME", help="The window's end.  [default: the last event]")
@click.option(
    "--by",
    metavar="KEY=VALUE",
    multiple=True,
    callback=parse_pairs,
    help="Compare the events that have this label with the others, not with the past.",
)
@filter_options
@label_option
@meaning_option
@click.option("--sort", type=click.Choice(["importance", "onset"]), default="importance", show_default=True)
@limit_option
@timezone_option
@output_option("csv")
@url_option
@config_option
@state_options
@encoding_option
def changes(
    names: tuple[str, ...],
    since: str | None,
    until: str | None,
    by: LabelPairs,
    service: tuple[str, ...],
    level: tuple[str, ...],
    labels: LabelPairs,
    sort: str,
    limit: int | None,
    output: str,
    url: str | None,
    config_path: Path | None,
    **flags: object,
) -> None:
    """List what is new, up, down, gone, slower or shifted in a window of time, the likely culprit first.

    Reads the daemon's state, or files, and compares the window with the history before it.

    \b
    Examples:
      logsim changes
      logsim changes --since 03:00 --until 04:00 --sort onset
      logsim changes --url http://logsim.example.com:9464 --since 30m --service payments
      logsim changes app.log.1.gz app.log --since 30m
      logsim changes --by version=1.5.0 --label namespace=shop
    """
    timed = TimedSource(names, url, load_config(config_path, flags), flags)
    clock, wanted = timed.clock, Selection(services=service, levels=level, labels=labels)

    def compare(opened: Opened) -> tuple[Window, Window, list[Change], list[Suspect]]:
        """The window that was asked for, the one that was compared, its changes and its suspects."""
        source, coverage, start, end, cosines = opened
        start = coverage.start if by and names and start is None else start
        try:
            asked = Window.within(coverage, start, end)
            window, evidence = changes_in(source, asked, labels, by)
        except NothingToCompare as error:
            raise LogsimError(f"{error} (the events run from {clock.span(coverage.start, coverage.end)})") from None
        timed.note_gaps(opened, window.since, window.until, labels)
        return asked, window, with_rewordings(evidence.changes, cosines), evidence.suspects(clock.zone)

    with timed:
        asked, window, found, suspects = timed.ask(compare, since, until, wanted, by)
        # Only now, since a service is judged and ranked against the others.
        found = [change for change in found if wanted.holds_names(change.service, change.level)]
        if window.since != asked.since:
            start = clock.full(window.since)
            click.echo(f"logsim: no events come before the window, so it starts at {start}", err=True)
        shown = by_onset(found[:limit]) if sort == "onset" else found[:limit]
        _print(output, found, shown, suspects, window, by, clock, timed.notices)


def _print(
    output: str,
    found: list[Change],
    shown: list[Change],
    suspects: list[Suspect],
    window: Window,
    by: LabelPairs,
    clock: ZonedClock,
    notices: list[Notice],
) -> None:
    if output == "json":
        compared = {"by": [f"{key}={value}" for key, value in by]} if by else {"baseline_since": window.baseline_since}
        span = {"since": window.since, "until": window.until, "timezone": clock.zone_name(window.since)}
        print_json(
            span
            | compared
            | {"notices": notices, "suspects": suspects, "total": len(found), "changes": list(map(fields, shown))}
        )
    elif output == "csv":
        print_csv(CSV_COLUMNS, (_csv_row(change, clock) for change in shown))
    else:
        if by:
            against = f"{' and '.join(map('='.join, by))} against the rest"
        else:
            against = f"against the time since {clock.at(window.baseline_since):%Y-%m-%d %H:%M}"
        click.echo(f"{clock.span(window.since, window.until)}, {against}: {tally_of_kinds(found)}")
        if found:
            amounts = ["rest/min", "chosen/min"] if by else ["lasted", "was/min", "is/min"]
            columns = ["change", "onset", *amounts, *last_columns(shown)]
            is_one_day = all(clock.at(c.start).date() == clock.at(window.since).date() for c in shown)
            form = "%H:%M" if is_one_day else "%m-%d %H:%M"
            print_table(columns, [_table_row(change, clock, form) for change in shown])
            print_suspects(suspects, len(found) - len(shown))


def _csv_row(change: Change, clock: ZonedClock) -> dict[str, object]:
    times = {"onset": change.onset, "end": change.end}
    shown = {name: "" if moment is None else clock.at(moment).isoformat() for name, moment in times.items()}
    return (
        fields(change)
        | shown
        | {"where": where(change), "rewording_of": change.rewording_of.id if change.rewording_of else ""}
    )


def _table_row(change: Change, clock: ZonedClock, form: str) -> dict[str, object]:
    before, after = _rate(change.before_rate), _rate(change.after_rate)
    return {
        "change": change.change,
        "onset": clock.at(change.start).strftime(form + ":%S" * change.exact),
        "lasted": _lasted(change),
        "was/min": before,
        "is/min": after,
        "rest/min": before,
        "chosen/min": after,
        **last_cells(change),
    }


def _lasted(change: Change) -> str:
    if change.end is None:
        return "still"
    if change.after == 1:
        return "once"
    units = {"h": 3600, "m": 60} | ({"s": 1} if change.exact else {})
    amount, unit = in_whole_units(change.end - change.start, units)
    return f"{max(amount, 1):.0f}{unit}"


def _rate(rate: float | None) -> str:
    if rate is None:  # a step between a request's lines has none
        return "-"
    return f"{rate:,.0f}" if rate >= 10 or not rate else "<0.01" if rate < 0.01 else f"{rate:.2g}"
