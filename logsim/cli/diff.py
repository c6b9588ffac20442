"""`logsim diff`"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from logsim.cli.file_mining import FileMining, Totals
from logsim.cli.files import STANDARD_INPUT, LogFiles
from logsim.cli.options import config_option, encoding_option
from logsim.cli.output import print_csv, print_json, print_table
from logsim.cli.shares import changed_shares
from logsim.config.load import load_config
from logsim.errors import LogsimError
from logsim.events.levels import LEVELS
from logsim.mining._shape import Template

KINDS = ("new", "up", "down", "gone")
EXIT_FOUND = 1

Side = dict[str, Counter[str]]  # one file's events, by template id and level


@dataclass
class Change:
    change: str
    id: str
    template: str
    level: str
    before: int
    after: int
    before_share: float
    after_share: float
    fails: bool = False


def _parse_kinds(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> set[str]:
    kinds = {kind.strip() for value in given for kind in value.split(",")}
    if unknown := kinds - {*KINDS, "any", "none"}:
        raise click.BadParameter(f"{min(unknown)!r} is not one of {', '.join(KINDS)}, any, none")
    return set(KINDS) if "any" in kinds else kinds


@click.command()
@click.argument("old")
@click.argument("new")
@click.option(
    "--fail-on",
    metavar="KIND,...",
    multiple=True,
    default=["new,up"],
    show_default=True,
    callback=_parse_kinds,
    help="The changes that make it exit with 1: new, up, down, gone, any or none.",
)
@click.option(
    "--fail-level",
    type=click.Choice(LEVELS[1:]),
    default="warn",
    show_default=True,
    help="The lowest level at which they do. Lines with no level count as warn.",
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
@click.option("--output", "-o", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)
@config_option
@encoding_option
def diff(
    old: str,
    new: str,
    fail_on: set[str],
    fail_level: str,
    factor: float,
    min_count: int,
    output: str,
    config_path: Path | None,
    **flags: object,
) -> None:
    """List the templates that are new, gone, or changed in share between two files.

    Exits with 1 if a warning or an error is new or up, with 0 if none is, and with 2 on trouble. One of the files
    may be `-`, for standard input.

    \b
    Examples:
      logsim diff before.log after.log
      logsim diff before.log.gz after.log --fail-on new --fail-level error
      kubectl logs deploy/web | logsim diff last-release.log - --output json
    """
    if old == new == STANDARD_INPUT:
        raise LogsimError("only one of the two files can be standard input")
    config = load_config(config_path, flags)
    mining = FileMining(config)
    with LogFiles([old, new], config.input.encoding) as files:
        mined = [_mine(mining, files, name) for name in files.names]
    mining.report_input_trouble(files)
    for name, totals in zip(files.names, mined, strict=True):
        if not totals:  # a check that passed because its log was lost would be worse than none
            raise LogsimError(f"{'standard input' if name == STANDARD_INPUT else name} holds no events to compare")
    texts = {template.current.id: template.current.text for totals in mined for template in totals}
    before, after = map(_by_final_id, mined)
    changes = [found for found in _changes(before, after, texts, factor) if max(found.before, found.after) >= min_count]
    for found in changes:
        found.fails = found.change in fail_on and _severity(found.level) >= _severity(fail_level)
    changes.sort(key=lambda c: (KINDS.index(c.change), -_severity(c.level), -max(c.before, c.after), c.id, c.level))
    _print(output, changes, _events(before), _events(after))
    if any(found.fails for found in changes):
        click.get_current_context().exit(EXIT_FOUND)


def _mine(mining: FileMining, files: LogFiles, name: str) -> dict[Template, Totals]:
    for _ in mining.batches(files, name):
        pass
    return mining.take_totals()


def _by_final_id(mined: dict[Template, Totals]) -> Side:
    """The second file may have widened a template of the first."""
    side: Side = defaultdict(Counter)
    for template, totals in mined.items():
        side[template.current.id].update(totals.by_level)
    return dict(side)


def _events(side: Side) -> int:
    return sum(levels.total() for levels in side.values())


def _severity(level: str) -> int:
    return LEVELS.index("warn" if level == "unknown" else level)


def _changes(before: Side, after: Side, texts: dict[str, str], factor: float) -> Iterator[Change]:
    old_events, new_events = _events(before), _events(after)

    def change(kind: str, key: str, level: str, old: int, new: int) -> Change:
        return Change(kind, key, texts[key], level, old, new, old / old_events, new / new_events)

    for key in after.keys() - before.keys():
        yield change("new", key, max(after[key], key=LEVELS.index), 0, after[key].total())
    for key in before.keys() - after.keys():
        yield change("gone", key, max(before[key], key=LEVELS.index), before[key].total(), 0)
    # Each level apart: a request that now fails with 503 keeps its template, and changes only its level.
    common = {
        (key, level): (before[key][level], after[key][level])
        for key in before.keys() & after.keys()
        for level in before[key] | after[key]
    }
    for (key, level), kind in changed_shares(common, new_events / old_events, factor):
        yield change(kind, key, level, *common[key, level])


def _percent(share: float) -> str:
    return "-" if not share else "<0.1%" if share < 0.001 else f"{share:.1%}"


def _print(output: str, changes: list[Change], old_events: int, new_events: int) -> None:
    failing = sum(found.fails for found in changes)
    if output == "json":
        print_json({"events": {"before": old_events, "after": new_events}, "failing": failing, "changes": changes})
    elif output == "csv":
        print_csv(list(Change.__annotations__), (vars(c) | {"fails": str(c.fails).lower()} for c in changes))
    else:
        rows = [
            vars(c)
            | {"change": c.change + "!" * c.fails, "was": _percent(c.before_share), "is": _percent(c.after_share)}
            for c in changes
        ]
        if rows:
            ids = [] if sys.stdout.isatty() else ["id"]  # a terminal needs the room for the template
            print_table(["change", "before", "after", "was", "is", "level", *ids, "template"], rows)
            sys.stdout.flush()
        kinds = Counter(found.change for found in changes)
        summary = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()) or "no changes"
        verdict = f"; the check fails on the {failing:,} marked !" if failing else ""
        click.echo(f"logsim: {old_events:,} events before, {new_events:,} after: {summary}{verdict}", err=True)
