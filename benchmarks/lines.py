"""How long `logsim lines` takes on a topic with 10,000 records a second: python -m benchmarks.lines"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

import click

from benchmarks.measure import medians, report
from logsim.kernel.mining import template_id
from tests.support.brokers import ApacheKafka, Broker
from tests.support.daemon import DaemonProcess

RATE, SECONDS, PARTITIONS = 10_000, 180, 8
SERVICES = ("gateway", "cart", "stock", "payments", "mail")
USUAL = ("Request served in {} ms", "Cart {} saved", "Reserved {} units", "Payment {} captured", "Letter {} queued")
RARE = "Card {} declined"  # one line in 2,000


def request_id(number: int) -> str:
    return random.Random(number // len(SERVICES)).randbytes(16).hex()


def records(start: float) -> Iterator[dict[str, object]]:
    """JSON of about 200 bytes. A request has a line in each service, and a record is stamped a second late."""
    for number in range(RATE * SECONDS):
        at, step = start + number / RATE, number % len(SERVICES)
        if not step:
            stamp, request = datetime.fromtimestamp(at, UTC).isoformat(), request_id(number)
        level, text = ("error", RARE) if number % 2000 == 3 else ("info", USUAL[step])
        fields = f'"level":"{level}","service":"{SERVICES[step]}","pod":"{SERVICES[step]}-{number % 7}"'
        value = f'{{"time":"{stamp}",{fields},"msg":"{text.format(number % 9973)}","trace_id":"{request}"}}'
        yield {"value": value, "timestamp": int(1000 * at) + 1000}


def filled(broker: Broker, start: float) -> str:
    topic = broker.create_topic(PARTITIONS)
    broker.produce(topic, records(start), properties={"compression.type": "lz4", "linger.ms": 50})
    return topic


def searches(start: float) -> dict[str, list[str]]:
    def minute(second: int) -> list[str]:
        return ["--since", str(int(start + second)), "--until", str(int(start + second + 60))]

    rare, request = template_id(RARE.format("<NUM>")), request_id(90 * RATE)
    return {
        "a rare template, in a minute of the clock": [rare, *minute(60)],
        "the same, in a minute from half past": [rare, *minute(30)],
        "a request, in a minute": ["--request", request, *minute(60)],
        "a request, with no time given": ["--request", request],
        "a service's first 500 lines after a moment": ["--service", "cart", *minute(75)],
        "a busy template's last 500 lines": [template_id(USUAL[1].format("<NUM>"))],
        "10,000 lines of all services": ["--limit", "10000", *minute(60)],
    }


def time_searches(start: float, source: Sequence[str], runs: int) -> None:
    for name, arguments in searches(start).items():

        def run(arguments: list[str] = arguments) -> tuple[float, int]:
            began = time.perf_counter()
            command = [sys.executable, "-m", "logsim", "lines", *arguments, *source, "--output", "json"]
            found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            return time.perf_counter() - began, len(found["lines"])

        seconds, count = medians(runs, run)
        report(name, f"{seconds:.2f} s, {count:,.0f} lines")


@click.command(help=__doc__)
@click.option("--runs", default=3, show_default=True)
def main(runs: int) -> None:
    start = time.time() // 60 * 60 - SECONDS
    with (
        tempfile.TemporaryDirectory(prefix="logsim-benchmark-") as name,
        ApacheKafka(Path(name) / "kafka") as kafka,
        DaemonProcess(kafka.address, filled(kafka, start), Path(name) / "state") as daemon,
    ):
        daemon.wait_for_events(RATE * SECONDS)
        time_searches(start, ["--url", daemon.url, "--brokers", kafka.address], runs)


if __name__ == "__main__":
    main()
