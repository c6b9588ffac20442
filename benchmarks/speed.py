"""Speed and memory, beside logdrain, Drain3 and a bare consume loop: python -m benchmarks.speed LOGHUB_FOLDER"""

import compileall
import tempfile
from functools import partial
from pathlib import Path

import click

import logsim
from benchmarks import daemon, files, history, listing, pins, sample
from benchmarks.loghub import read_systems

PARTS = {
    part.__name__: part
    for part in (
        files.against_logdrain,
        files.loghub_lines,
        files.formats,
        files.options,
        pins.named_slots,
        files.repetition,
        files.scaling,
        files.cache_misses,
        files.full_index,
        daemon.real_records,
        daemon.plain_records,
        daemon.plain_variants,
        daemon.json_records,
        daemon.output_topic,
        daemon.output_events,
        daemon.exception_storm,
        daemon.full_state,
        sample.sample_cost,
        history.full_history,
        listing.template_list,
    )
}


@click.command(help=__doc__)
@click.argument("loghub", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--runs", type=click.IntRange(1), default=5, show_default=True, help="Figures are medians of this many.")
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
@click.option(
    "--records",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="A file of real records, one to a line. Only `against_logdrain` reads any but the first, which is JSON.",
)
def main(loghub: Path, runs: int, only: tuple[str, ...], records: tuple[Path, ...]) -> None:
    compileall.compile_dir(logsim.__path__[0], quiet=1)  # as installing does; a source tree may have no bytecode
    systems, first = read_systems(loghub), records[0] if records else None
    parts = PARTS | {name: partial(PARTS[name], real=first) for name in ("formats", "real_records", "sample_cost")}
    parts["against_logdrain"] = partial(files.against_logdrain, real=records)
    print("| workload | measured |\n|---|---|")
    for name in only or PARTS:
        with tempfile.TemporaryDirectory(prefix="logsim-benchmark-") as folder:
            parts[name](systems, Path(folder), runs)


if __name__ == "__main__":
    main()
