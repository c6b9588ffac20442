"""What the sample costs the daemon, in processor time."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from xopen import xopen

from benchmarks import workloads
from benchmarks.daemon import BACKLOG, REAL_RECORDS, _daemon, _progress, _topic_of, start_kafka
from benchmarks.loghub import System
from benchmarks.measure import medians, report
from tests.support.brokers import Broker
from tests.support.daemon import DaemonProcess

WARM_UP = 1_000_000
WITHOUT_SAMPLE = """
from logsim.state.sample import SampleSink
SampleSink.add = lambda self, mined: None
"""


def _cost(daemon: DaemonProcess) -> tuple[float, float]:
    """Processor seconds, with Kafka's threads: in all, and for each record after the first million."""
    with daemon:
        warm, last = (_progress([daemon], events)[-1] for events in (WARM_UP, REAL_RECORDS))
    return last.processor_seconds, (last.processor_seconds - warm.processor_seconds) / (last.events - warm.events)


def _report_cost(broker: Broker, name: str, records: Sequence[bytes], folder: Path, runs: int) -> None:
    for when, seconds in (("live", 10), ("catching up on six hours", BACKLOG)):

        def measure(seconds: int = seconds) -> list[float]:
            dated = workloads.dated(records, REAL_RECORDS, time.time() - seconds, seconds)
            topic = _topic_of(broker, dated, run=50_000)
            daemons = (_daemon(broker, topic, folder).patched(patch) for patch in ("", WITHOUT_SAMPLE))
            with ThreadPoolExecutor() as threads:  # side by side, since the machine's speed drifts
                (with_it, each_with_it), (without, each_without) = threads.map(_cost, daemons)
            broker.delete_topic(topic)
            return [1 - each_without / each_with_it, with_it, without]

        share, with_it, without = medians(runs, measure)
        result = f"{share:.0%} of the rate; {with_it:.1f} s in all, and {without:.1f} s without"
        report(f"the sample, {name}, {when}", result)


def sample_cost(systems: list[System], folder: Path, runs: int, real: Path | None = None) -> None:
    with start_kafka(folder) as kafka:
        _report_cost(kafka, "JSON requests", list(workloads.json_requests(200_000)), folder, runs)
        if real:
            with xopen(real, "rb") as file:
                _report_cost(kafka, "real records", list(islice(map(bytes.rstrip, file), REAL_RECORDS)), folder, runs)
