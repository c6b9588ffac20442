"""The daemon's speed on Apache Kafka, on default settings."""

import os
import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from confluent_kafka import Producer
from xopen import xopen

from benchmarks import workloads
from benchmarks.loghub import System, lines_of
from benchmarks.measure import between, medians, peak_megabytes, processor_seconds, report
from benchmarks.peers import bare_consume_rate, bare_copy_rate
from benchmarks.workloads import redrawn
from logsim.query.meaning.model_files import fetch_model
from logsim.query.meaning.settings import DEFAULT_MODEL
from tests.support.brokers import ApacheKafka, Broker, unique_name
from tests.support.daemon import DaemonProcess
from tests.support.storm import storm_topic

SCRAPE_INTERVAL = 15
PLAIN_RECORDS, JSON_RECORDS, REAL_RECORDS = 12_000_000, 4_000_000, 5_000_000
OUTPUT_RECORDS, STORM_RECORDS = 4_000_000, 80_000
ROUNDS = 600  # of a line for each template; enough for several checkpoints
BACKLOG = 6 * 3600  # seconds


class Step(NamedTuple):
    """A checkpoint, as it became visible."""

    time: float
    events: int
    processor_seconds: float  # of the first daemon, with all its threads


class Speed(NamedTuple):
    rate: float  # records a second
    processor_rate: float  # records for each second of processor time
    megabytes: float = 0


def start_kafka(folder: Path) -> ApacheKafka:
    return ApacheKafka(folder / unique_name(), java_options=["-Xmx1g"])


def _daemon(broker: Broker, topic: str, folder: Path, group: str | None = None, **config: dict) -> DaemonProcess:
    return DaemonProcess(broker.address, topic, folder / unique_name(), group, config=config)


def _fill(broker: Broker, topic: str, records: Iterator[bytes], run: int = 250_000) -> None:
    producer = Producer({"bootstrap.servers": broker.address, "queue.buffering.max.messages": run})
    for partition in cycle(range(4)):
        if not (messages := [{"value": value} for value in islice(records, run)]):
            break
        assert producer.produce_batch(topic, messages, partition) == len(messages)
        producer.flush()


def _topic_of(broker: Broker, records: Iterator[bytes], run: int = 250_000) -> str:
    _fill(broker, topic := broker.create_topic(), records, run)
    os.sync()  # so that the disk is not still being written while something is timed
    return topic


def _progress(daemons: Sequence[DaemonProcess], events: int) -> list[Step]:
    """Each checkpoint until all are counted. Scrapes as Prometheus would."""
    steps, next_scrape = [Step(0, 0, 0)], time.perf_counter() + 3
    while steps[-1].events < events:
        time.sleep(0.02)
        if not all(daemon.running for daemon in daemons):
            raise SystemExit(daemons[0].log)
        if (counted := sum(daemon.stored_events() for daemon in daemons)) > steps[-1].events:
            steps.append(Step(time.perf_counter(), counted, processor_seconds(daemons[0].process.pid)))
        if time.perf_counter() > next_scrape:
            next_scrape += SCRAPE_INTERVAL
            for daemon in daemons:
                threading.Thread(target=daemon.get, args=["/metrics"]).start()
    return steps[1:]


def _speed(broker: Broker, topic: str, folder: Path, events: int, processes: int = 1, **config: dict) -> Speed:
    """Between the first checkpoint and the last before the end. The memory is a process's peak."""
    group = unique_name()
    with ExitStack() as stack:
        daemons = [_daemon(broker, topic, folder, group, **config).start(wait=False) for _ in range(processes)]
        for daemon in daemons:
            stack.callback(daemon.kill)
            daemon.wait_ready()
        if len(steps := _progress(daemons, events)) < 3:
            raise SystemExit("the topic was read within two checkpoints; this machine needs a longer one")
        seconds, counted, spent = (last - first for first, last in zip(steps[0], steps[-2], strict=True))
        return Speed(counted / seconds, counted / spent, peak_megabytes(daemons[0].process.pid))


def _compared(bare_rate: Callable[[], float], records: int, ours: Callable[[], Speed]) -> list[float]:
    """The bare loop runs before the daemon and after it, since the machine's speed drifts."""

    def bare() -> Speed:
        began = time.process_time()
        return Speed(bare_rate(), records / (time.process_time() - began))

    before, speed, after = bare(), ours(), bare()
    rate, processor_rate = (before.rate + after.rate) / 2, (before.processor_rate + after.processor_rate) / 2
    return [speed.rate / rate, speed.processor_rate / processor_rate, rate, processor_rate, *speed]


def _report_comparison(name: str, figures: Sequence[float], peer: str = "a bare loop") -> Speed:
    """Takes what `_compared` returns."""
    ratio, processor_ratio, rate, processor_rate, *ours = figures
    speed = Speed(*ours)
    report(f"{name}, by the wall clock", f"{ratio:.0%} of {peer} ({speed.rate:,.0f} and {rate:,.0f} records/s)")
    rates = f"{speed.processor_rate:,.0f} and {processor_rate:,.0f} records/s"
    report("the same, by processor time", f"{processor_ratio:.0%} of {peer} ({rates})")
    report("its memory", f"{speed.megabytes:.0f} MB")
    return speed


def _against_bare_loop(
    name: str, broker: Broker, topic: str, folder: Path, events: int, runs: int, **config: dict
) -> Speed:
    bare = partial(bare_consume_rate, broker.address, topic, events)
    ours = partial(_speed, broker, topic, folder, events, **config)
    return _report_comparison(name, medians(runs, lambda: _compared(bare, events, ours)))


@contextmanager
def _steady_load(broker: Broker, topic: str, records: list[bytes], rate: float) -> Iterator[list[tuple[int, float]]]:
    """Yields a list that fills with (records produced, time)."""
    produced: list[tuple[int, float]] = []

    def produce() -> None:
        producer, step, started = Producer({"bootstrap.servers": broker.address}), 2_000, time.perf_counter()
        for count in range(step, len(records) + 1, step):
            time.sleep(max(started + count / rate - time.perf_counter(), 0))
            produced.append((count, time.perf_counter()))
            producer.produce_batch(topic, [{"value": record} for record in records[count - step : count]])
            while len(producer) > 50_000:
                producer.poll(0.001)
            producer.poll(0)
        producer.flush()

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    yield produced
    thread.join()


def _delay(broker: Broker, folder: Path, lines: list[str], rate: float) -> None:
    topic, records = broker.create_topic(), list(redrawn(lines, int(rate * 15) // 2_000 * 2_000))
    with _daemon(broker, topic, folder) as daemon:
        daemon.wait_ready()
        with _steady_load(broker, topic, records, rate) as produced:
            steps = _progress([daemon], len(records))
    delays = [steps[bisect_left(steps, count, key=lambda step: step.events)].time - sent for count, sent in produced]
    reached = len(records) / (produced[-1][1] - produced[0][1])
    result = f"median {median(delays):.2f} s, 99th percentile {quantiles(delays, n=100)[-1]:.2f} s"
    report("produce to visible count, at half load", f"{result} ({reached:,.0f} records/s)")


def plain_records(systems: list[System], folder: Path, runs: int) -> None:
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, redrawn(lines_of(systems), PLAIN_RECORDS))
        speed = _against_bare_loop("daemon, plain lines", kafka, topic, folder, PLAIN_RECORDS, runs)
        _delay(kafka, folder, lines_of(systems), speed.rate / 2)


def plain_variants(systems: list[System], folder: Path, runs: int) -> None:
    """With search by meaning, each daemon starts with an empty cache, so it encodes templates while it reads."""
    fetch_model(DEFAULT_MODEL)
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, redrawn(lines_of(systems), PLAIN_RECORDS))
        speed = partial(_speed, kafka, topic, folder, PLAIN_RECORDS)

        def measure() -> list[float]:
            usual, others = between(lambda: speed().rate, lambda: [speed(2), speed(meaning={"enabled": True})])
            return [other.rate / usual for other in others]

        of_two, with_meaning = medians(runs, measure)
        report("two daemons in a group", f"{of_two:.2f} × one, with the broker on the same cores")
        report("daemon with `meaning.enabled`", f"{with_meaning:.0%} of its rate without")


def json_records(systems: list[System], folder: Path, runs: int) -> None:
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, workloads.in_kubernetes_json(redrawn(lines_of(systems), JSON_RECORDS)))
        _against_bare_loop("daemon, 1 KB JSON", kafka, topic, folder, JSON_RECORDS, runs)


def real_records(systems: list[System], folder: Path, runs: int, real: Path | None = None) -> None:
    """`real` is a file of a shipper's JSON with a `time`, a pod and a host."""
    if not real:
        return
    with xopen(real, "rb") as file:
        records = file.read().splitlines()
    labelled = {"input": {"labels": ["pod", "host"]}}
    with start_kafka(folder) as kafka:

        def topic_of_the_last(seconds: float) -> str:
            return _topic_of(kafka, workloads.dated(records, REAL_RECORDS, time.time() - seconds, seconds), 50_000)

        name = "daemon, real records with two labels"
        live = _against_bare_loop(name, kafka, topic_of_the_last(10), folder, REAL_RECORDS, runs, **labelled)
        backlog = partial(_speed, kafka, topic_of_the_last(BACKLOG), folder, REAL_RECORDS, **labelled)
        rate, _, memory = medians(runs, backlog)
        report("the same, catching up on six hours", f"{rate / live.rate:.0%} of that rate; {memory:.0f} MB")


def _against_copying(name: str, systems: list[System], folder: Path, runs: int, **settings: object) -> None:
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, redrawn(lines_of(systems), OUTPUT_RECORDS))

        def measure() -> list[float]:
            output = kafka.create_topic()
            bare = partial(bare_copy_rate, kafka.address, topic, output, OUTPUT_RECORDS)
            ours = partial(_speed, kafka, topic, folder, OUTPUT_RECORDS, output={"topic": output, **settings})
            figures = _compared(bare, OUTPUT_RECORDS, ours)
            kafka.delete_topic(output)
            return figures

        _report_comparison(name, medians(runs, measure), "a loop that copies")


def output_topic(systems: list[System], folder: Path, runs: int) -> None:
    _against_copying("daemon with an output topic", systems, folder, runs)


def output_events(systems: list[System], folder: Path, runs: int) -> None:
    _against_copying("daemon with an output topic of events", systems, folder, runs, format="event")


def exception_storm(systems: list[System], folder: Path, runs: int) -> None:
    with start_kafka(folder) as kafka, _daemon(kafka, storm_topic(kafka, STORM_RECORDS), folder) as daemon:
        _progress([daemon], STORM_RECORDS)
        report("daemon's memory in an exception storm", f"{peak_megabytes(daemon.process.pid):.0f} MB")


def checkpoint_share(daemon: DaemonProcess, events: int) -> float:
    """From the second checkpoint on, by when the daemon knows their cost and spaces them out."""

    def once_counted(so_many: int) -> tuple[float, float]:
        _progress([daemon], so_many)
        time.sleep(0.5)  # the counts are visible just before the checkpoint ends
        return time.perf_counter(), daemon.value("logsim_checkpoint_seconds_total")

    stored = daemon.stored_events()
    daemon.start().wait_ready()
    if (first := _progress([daemon], stored + 1)[-1].events) == events:
        raise SystemExit("the topic was read within one checkpoint; this machine needs a longer one")
    (started, before), (ended, after) = once_counted(first + 1), once_counted(events)
    return (after - before) / (ended - started)


def _seconds(action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def full_state(systems: list[System], folder: Path, runs: int) -> None:
    """50,000 templates, and every series of the budget in use."""
    known = list(workloads.never_seen(48_000, 1))
    with start_kafka(folder) as kafka:
        filling = [*redrawn(workloads.CHINESE, 100), *known, *known, *workloads.never_seen(4_000, 2)]
        topic = _topic_of(kafka, iter(filling))
        with _daemon(kafka, topic, folder) as daemon:
            _progress([daemon], len(filling))
            scrape = median(_seconds(lambda: daemon.get("/metrics")) for _ in range(3 * runs))
            result = f"{scrape * 1000:.0f} ms, at most {scrape / SCRAPE_INTERVAL:.1%} of the consumer's time"
            report(f"a scrape of {daemon.value('logsim_series'):,.0f} series", result)
            report("daemon, a full index and jieba", f"{peak_megabytes(daemon.process.pid):.0f} MB")
            daemon.stop()
            start_up = medians(runs, lambda: [_seconds(daemon.start), daemon.stop()])[0]
            report("start-up with 50,000 templates", f"{start_up:.1f} s")
            _fill(kafka, topic, chain(*[known] * ROUNDS), run=len(known) // 4)
            share = checkpoint_share(daemon, len(filling) + ROUNDS * len(known))
            report("checkpoints, with 50,000 templates active", f"{share:.1%} of the loop's time")
            report("daemon's memory with them", f"{peak_megabytes(daemon.process.pid):.0f} MB")
