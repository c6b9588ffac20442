"""The suspects that are worth naming, and what `changes` and `diff` say of them under their tables."""

import sys
from collections.abc import Sequence

import click

from logsim.cli.options import Decorator
from logsim.cli.output import one_line
from logsim.detection.suspects import Suspect

SHOWN = 3  # suspects
WORTH_SHOWING = 1 / 3  # of the first one's score

limit_option: Decorator = click.option(
    "--limit", metavar="N", type=click.IntRange(min=1), help="List only the N most important changes."
)


def likely(suspects: Sequence[Suspect]) -> list[Suspect]:
    return [suspect for suspect in suspects[:SHOWN] if suspect.score >= WORTH_SHOWING * suspects[0].score]


def print_suspects(suspects: Sequence[Suspect], left_out: int) -> None:
    """On standard error, so that a pipe gets only the table's rows. Where no event names a service, none is blamed."""
    sys.stdout.flush()
    if left_out:
        click.echo(f"logsim: {left_out:,} more left out by --limit", err=True)
    for suspect in likely(suspects):
        if suspect.service:
            word = "suspect" if suspect is suspects[0] else "or else"
            click.secho(f"{word}: {one_line(suspect.service)}", err=True, bold=True)
            for reason in suspect.reasons:
                click.echo(f"  - {one_line(reason)}", err=True)
