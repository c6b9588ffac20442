"""The bytes that `output.keep_per_minute` saves: python -m benchmarks.thinning TRAINTICKET_FOLDER"""

import json
import tempfile
from collections import Counter
from pathlib import Path

import click
from confluent_kafka import Message
from xopen import xopen

from benchmarks.daemon import start_kafka
from tests.support.brokers import Broker, unique_name
from tests.support.daemon import DaemonProcess

QUOTAS = (100, 10, 1)


def _is_trouble(value: bytes) -> bool:
    """By the line's own second field, and not by what logsim makes of it."""
    return json.loads(value)["log"].split()[1:2] in (["WARN"], ["ERROR"])


def _bytes(record: Message) -> int:
    return len(record.value()) + sum(len(name) + len(value) for name, value in record.headers())


def _measure(kafka: Broker, topic: str, values: list[bytes], keep: int, folder: Path) -> str:
    output = kafka.create_topic(1)
    config = {"output": {"topic": output, "keep_per_minute": keep}}
    with DaemonProcess(kafka.address, topic, folder / unique_name(), config=config) as daemon:
        daemon.wait_for(lambda: daemon.value("logsim_records_total") == len(values), "every record")
        daemon.stop()
    written = list(kafka.records(output))
    size, kept = sum(map(len, values)), [record.value() for record in written]
    trouble = Counter(filter(_is_trouble, values))
    cells = (
        keep,
        f"{len(written):,}",
        f"{1 - sum(map(len, kept)) / size:.1%}",
        f"{1 - sum(map(_bytes, written)) / size:.1%}",
        f"{(trouble & Counter(kept)).total():,} of {trouble.total():,}",
        f"{sum(int(dict(record.headers())['logsim.weight']) for record in written):,} of {len(values):,}",
    )
    return " | ".join(map(str, cells))


@click.command(help=__doc__)
@click.argument("trainticket", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(trainticket: Path) -> None:
    titles = ["logs", "`keep_per_minute`", "records", "bytes saved", "counting logsim's headers"]
    print(f"| {' | '.join(titles)} | warnings and errors kept | sum of weights |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory(prefix="logsim-benchmark-") as folder, start_kafka(Path(folder)) as kafka:
        for name, pattern in (("the day without faults", "baseline.*"), ("the incidents", "incidents/*")):
            values = []
            for path in sorted(trainticket.glob(pattern)):
                with xopen(path, "rb") as file:
                    values += file.read().splitlines()
            kafka.produce(topic := kafka.create_topic(1), values)
            for keep in QUOTAS:
                print(f"| {name} | {_measure(kafka, topic, values, keep, Path(folder))} |", flush=True)


if __name__ == "__main__":
    main()
