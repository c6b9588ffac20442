from pathlib import Path

import click

from benchmarks.outages.faults import HALVES
from benchmarks.outages.record import record
from benchmarks.outages.score import score


@click.group()
def main() -> None:
    """Whether logsim blames the right service when real programs are broken in turn."""


@main.command("record")
@click.argument("half", type=click.Choice(HALVES))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def record_command(half: str, folder: Path) -> None:
    """Cause half of the faults, and write recording.jsonl and faults.json in FOLDER. It takes 15 minutes."""
    record(half, folder)


@main.command("score")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def score_command(folder: Path) -> None:
    """Print whom logsim blames for each fault that was recorded in FOLDER."""
    score(folder)


if __name__ == "__main__":
    main()
