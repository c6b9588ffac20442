"""Whether two replicas that share templates agree on ids: python -m benchmarks.replicas LOGHUB_FOLDER"""

import random
import tempfile
from pathlib import Path
from statistics import mean

import click

from benchmarks.loghub import System, read_systems
from logsim import InputSettings, MiningSettings
from logsim.mining.pipeline import Pipeline
from logsim.state.database import reading
from logsim.state.store import Store
from tests.support.brokers import ApacheKafka, Broker, unique_name
from tests.support.daemon import DaemonProcess


def ids_given_by(replica: DaemonProcess, lines: list[str]) -> list[str | None]:
    pipeline = Pipeline(InputSettings(), MiningSettings())
    with reading(replica.folder) as connection:
        pipeline.miner.restore(Store(connection).templates())
    batch = pipeline.decoder.decode_records([line.encode() for line in lines])
    return [template and template.id for template in map(pipeline.miner.match, batch.messages())]


def agreement(broker: Broker, system: System, folder: Path, sharing: bool) -> float:
    """One replica gets the first half in order and the other the second half shuffled, at the same moment."""
    middle = len(system.lines) // 2
    halves = [system.lines[:middle], random.Random(0).sample(system.lines[middle:], len(system.lines) - middle)]
    arguments = ["--sharing-topic", unique_name()] if sharing else []
    one, other = (
        DaemonProcess(broker.address, broker.create_topic(1), folder / unique_name(), args=arguments) for _ in halves
    )
    with one, other:
        for replica in (one, other):
            replica.wait_ready()
        with one.frozen(), other.frozen():  # so that neither learns from the other first
            for replica, half in zip((one, other), halves, strict=True):
                broker.produce(replica.topics[0], half)
        for replica, half in zip((one, other), halves, strict=True):
            replica.wait_for_events(len(half))
        one.wait_for_checkpoints(3 * sharing)
    ids = zip(ids_given_by(one, system.lines), ids_given_by(other, system.lines), strict=True)
    return mean(first is not None and first == second for first, second in ids)


@click.command(help=__doc__)
@click.argument("loghub", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(loghub: Path) -> None:
    print("| system | lines with the same id on both, sharing | not sharing |\n|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="logsim-benchmark-") as name, ApacheKafka(Path(name) / "kafka") as kafka:
        for system in read_systems(loghub):
            shared, alone = (agreement(kafka, system, Path(name), sharing) for sharing in (True, False))
            print(f"| {system.name} | {shared:.2%} | {alone:.2%} |", flush=True)


if __name__ == "__main__":
    main()
