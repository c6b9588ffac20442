"""The bytes that `output.keep_per_minute` saves: python -m benchmarks.thinning TRAINTICKET_FOLDER

With --slow LOG, also how many of that log's slow requests it keeps.
"""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click
from confluent_kafka import Message
from xopen import xopen

from benchmarks.daemon import start_kafka
from tests.support.brokers import Broker, unique_name
from tests.support.daemon import DaemonProcess

QUOTAS = (100, 10, 1)
SLOW = 0.1  # seconds


def _is_trouble(value: bytes) -> bool:
    """By the line's own second field, and not by what logsim makes of it."""
    return json.loads(value)["log"].split()[1:2] in (["WARN"], ["ERROR"])


def _is_slow(value: bytes) -> bool:
    """By nginx's `rt` or a field `duration_ms`, and not by what logsim makes of the line."""
    found = re.search(rb' rt=([\d.]+)|"duration_ms": ?([\d.]+)', value)
    return bool(found and (float(found[1]) if found[1] else float(found[2]) / 1000) >= SLOW)


def _bytes(record: Message) -> int:
    return len(record.value()) + sum(len(name) + len(value) for name, value in record.headers())


def _measure(
    kafka: Broker, topic: str, values: list[bytes], keep: int, folder: Path, is_wanted: Callable[[bytes], bool]
) -> str:
    output = kafka.create_topic(1)
    config = {"output": {"topic": output, "keep_per_minute": keep}}
    with DaemonProcess(kafka.address, topic, folder / unique_name(), config=config) as daemon:
        daemon.wait_for(lambda: daemon.value("logsim_records_total") == len(values), "every record")
        daemon.stop()
    written = list(kafka.records(output))
    size, kept = sum(map(len, values)), [record.value() for record in written]
    wanted = Counter(filter(is_wanted, values))
    cells = (
        keep,
        f"{len(written):,}",
        f"{1 - sum(map(len, kept)) / size:.1%}",
        f"{1 - sum(map(_bytes, written)) / size:.1%}",
        f"{(wanted & Counter(kept)).total():,} of {wanted.total():,}",
        f"{sum(int(dict(record.headers())['logsim.weight']) for record in written):,} of {len(values):,}",
    )
    return " | ".join(map(str, cells))


@click.command(help=__doc__)
@click.argument("trainticket", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False)
@click.option("--slow", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(trainticket: Path | None, slow: Path | None) -> None:
    logs = {"slow requests": ([slow], _is_slow)} if slow else {}
    if trainticket:
        for name, pattern in (("the day without faults", "baseline.*"), ("the incidents", "incidents/*")):
            logs[name] = sorted(trainticket.glob(pattern)), _is_trouble
    titles = ["logs", "`keep_per_minute`", "records", "bytes saved", "counting logsim's headers"]
    print(f"| {' | '.join(titles)} | warnings and errors, or slow requests, kept | sum of weights |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory(prefix="logsim-benchmark-") as folder, start_kafka(Path(folder)) as kafka:
        for name, (paths, is_wanted) in logs.items():
            values = []
            for path in paths:
                with xopen(path, "rb") as file:
                    values += file.read().splitlines()
            kafka.produce(topic := kafka.create_topic(1), values)
            for keep in QUOTAS:
                print(f"| {name} | {_measure(kafka, topic, values, keep, Path(folder), is_wanted)} |", flush=True)


if __name__ == "__main__":
    main()
