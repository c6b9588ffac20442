"""The daemon's speed on Apache Kafka, on default settings."""

import threading
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median, quantiles

from confluent_kafka import Producer
from xopen import xopen

from benchmarks import workloads
from benchmarks.loghub import System
from benchmarks.measure import between, medians, peak_megabytes, report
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
BACKLOG = 6 * 3600  # seconds


def start_kafka(folder: Path) -> ApacheKafka:
    return ApacheKafka(folder / unique_name(), java_options=["-Xmx1g"])


def _daemon(broker: Broker, topic: str, folder: Path, group: str | None = None, **config: dict) -> DaemonProcess:
    return DaemonProcess(broker.address, topic, folder / unique_name(), group, config=config)


def _topic_of(broker: Broker, records: Iterator[bytes], run: int = 250_000) -> str:
    topic = broker.create_topic()
    for partition in cycle(range(4)):
        if not (values := list(islice(records, run))):
            break
        broker.produce(topic, values, partition)
    return topic


def _progress(daemons: Sequence[DaemonProcess], events: int) -> list[tuple[float, int]]:
    """(time, events visible) at each checkpoint until all are counted. Scrapes as Prometheus would."""
    steps, next_scrape = [(time.perf_counter(), 0)], time.perf_counter() + 3
    while steps[-1][1] < events:
        time.sleep(0.02)
        if not all(daemon.running for daemon in daemons):
            raise SystemExit(daemons[0].log)
        if (counted := sum(daemon.stored_events() for daemon in daemons)) > steps[-1][1]:
            steps.append((time.perf_counter(), counted))
        if time.perf_counter() > next_scrape:
            next_scrape += SCRAPE_INTERVAL
            for daemon in daemons:
                threading.Thread(target=daemon.get, args=["/metrics"]).start()
    return steps[1:]


def _rate(
    broker: Broker, topic: str, folder: Path, events: int, processes: int = 1, **config: dict
) -> tuple[float, float]:
    """Records a second between the first checkpoint and the last before the end, and a process's peak memory."""
    group = unique_name()
    with ExitStack() as stack:
        daemons = [_daemon(broker, topic, folder, group, **config).start(wait=False) for _ in range(processes)]
        for daemon in daemons:
            stack.callback(daemon.kill)
            daemon.wait_ready()
        if len(steps := _progress(daemons, events)) < 3:
            raise SystemExit("the topic was read within two checkpoints; this machine needs a longer one")
        (start, first), *_, (end, last), _ = steps
        return (last - first) / (end - start), peak_megabytes(daemons[0].process.pid)


def _against_bare_loop(broker: Broker, topic: str, folder: Path, events: int, **config: dict) -> list[float]:
    bare, (rate, memory) = between(
        lambda: bare_consume_rate(broker.address, topic, events), lambda: _rate(broker, topic, folder, events, **config)
    )
    return [rate / bare, rate, bare, memory]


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
    delays = [steps[bisect_left(steps, count, key=lambda step: step[1])][0] - sent for count, sent in produced]
    reached = len(records) / (produced[-1][1] - produced[0][1])
    result = f"median {median(delays):.2f} s, 99th percentile {quantiles(delays, n=100)[-1]:.2f} s"
    report("produce to visible count, at half load", f"{result} ({reached:,.0f} records/s)")


def plain_records(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, redrawn(lines, PLAIN_RECORDS))

        def measure() -> list[float]:
            alone = _against_bare_loop(kafka, topic, folder, PLAIN_RECORDS)
            return [*alone, _rate(kafka, topic, folder, PLAIN_RECORDS, processes=2)[0] / alone[1]]

        ratio, rate, bare, memory, of_two = medians(runs, measure)
        report("daemon, plain lines", f"{ratio:.0%} of a bare loop ({rate:,.0f} and {bare:,.0f} records/s)", "55%")
        report("daemon's memory on them", f"{memory:.0f} MB", "200 MB")
        report("two daemons in a group", f"{of_two:.2f} × one, with the broker on the same cores")
        _delay(kafka, folder, lines, rate / 2)


def with_meaning(systems: list[System], folder: Path, runs: int) -> None:
    """Each daemon starts with an empty cache, so it encodes templates while it reads."""
    lines = [line for system in systems for line in system.lines]
    fetch_model(DEFAULT_MODEL)
    with start_kafka(folder) as kafka:
        rate = partial(_rate, kafka, _topic_of(kafka, redrawn(lines, PLAIN_RECORDS)), folder, PLAIN_RECORDS)

        def measure() -> list[float]:
            without, (with_it, _) = between(lambda: rate()[0], lambda: rate(meaning={"enabled": True}))
            return [with_it / without]

        report("daemon with `meaning.enabled`", f"{medians(runs, measure)[0]:.0%} of its rate without")


def json_records(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, workloads.in_kubernetes_json(redrawn(lines, JSON_RECORDS)))
        ratio, rate, bare, _ = medians(runs, lambda: _against_bare_loop(kafka, topic, folder, JSON_RECORDS))
        report("daemon, 1 KB JSON", f"{ratio:.0%} of a bare loop ({rate:,.0f} and {bare:,.0f} records/s)", "35%")


def real_records(systems: list[System], folder: Path, runs: int, real: Path | None = None) -> None:
    """`real` is a file of a shipper's JSON with a `time`, a pod and a host."""
    if not real:
        return
    with xopen(real, "rb") as file:
        records = file.read().splitlines()
    labelled = {"input": {"labels": ["pod", "host"]}}
    with start_kafka(folder) as kafka:
        live, backlog = (
            _topic_of(kafka, workloads.dated(records, REAL_RECORDS, time.time() - seconds, seconds), run=50_000)
            for seconds in (10, BACKLOG)
        )

        def measure() -> list[float]:
            ratio, rate, bare, memory = _against_bare_loop(kafka, live, folder, REAL_RECORDS, **labelled)
            catching_up, its_memory = _rate(kafka, backlog, folder, REAL_RECORDS, **labelled)
            return [ratio, rate, bare, catching_up / rate, max(memory, its_memory)]

        ratio, rate, bare, of_live, memory = medians(runs, measure)
        result = f"{ratio:.0%} of a bare loop ({rate:,.0f} and {bare:,.0f} records/s)"
        report("daemon, real records with two labels", result, "35%")
        report("the same, catching up on six hours", f"{of_live:.0%} of that rate", "80%")
        report("daemon's memory on them", f"{memory:.0f} MB", "200 MB")


def output_topic(systems: list[System], folder: Path, runs: int) -> None:
    lines = [line for system in systems for line in system.lines]
    with start_kafka(folder) as kafka:
        topic = _topic_of(kafka, redrawn(lines, OUTPUT_RECORDS))

        def measure(**settings: object) -> list[float]:
            output = kafka.create_topic()
            bare, (rate, memory) = between(
                lambda: bare_copy_rate(kafka.address, topic, output, OUTPUT_RECORDS),
                lambda: _rate(kafka, topic, folder, OUTPUT_RECORDS, output={"topic": output, **settings}),
            )
            kafka.delete_topic(output)
            return [rate / bare, rate, bare, memory]

        for name, settings, goal in (
            ("daemon with an output topic", {}, "50%"),
            ("the same, as events", {"format": "event"}, ""),
        ):
            ratio, rate, bare, memory = medians(runs, partial(measure, **settings))
            result = f"{ratio:.0%} of a loop that copies ({rate:,.0f} and {bare:,.0f} records/s); {memory:.0f} MB"
            report(name, result, goal)
        copy = partial(bare_copy_rate, kafka.address, topic, kafka.create_topic(), OUTPUT_RECORDS)
        (ratio,) = medians(runs, lambda: [copy(tags=True) / copy()])
        report("that loop with five headers and delivery reports, and no logsim", f"{ratio:.0%} of itself without")


def exception_storm(systems: list[System], folder: Path, runs: int) -> None:
    with start_kafka(folder) as kafka, _daemon(kafka, storm_topic(kafka, STORM_RECORDS), folder) as daemon:
        _progress([daemon], STORM_RECORDS)
        report("daemon's memory in an exception storm", f"{peak_megabytes(daemon.process.pid):.0f} MB", "500 MB")


def checkpoint_share(daemon: DaemonProcess, events: int) -> float:
    daemon.start().wait_ready()
    started, before = time.perf_counter(), daemon.value("logsim_checkpoint_seconds_total")
    _progress([daemon], events)
    return (daemon.value("logsim_checkpoint_seconds_total") - before) / (time.perf_counter() - started)


def _seconds(action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def full_state(systems: list[System], folder: Path, runs: int) -> None:
    """50,000 templates, and every series of the budget in use."""
    known = list(workloads.never_seen(48_000, 1))
    stream = [line for system in systems for line in system.lines]
    with start_kafka(folder) as kafka:
        filling = [*redrawn(workloads.CHINESE, 100), *known, *known, *workloads.never_seen(4_000, 2)]
        topic = _topic_of(kafka, iter(filling))
        with _daemon(kafka, topic, folder) as daemon:
            _progress([daemon], len(filling))
            scrape = median(_seconds(lambda: daemon.get("/metrics")) for _ in range(3 * runs))
            result = f"{scrape * 1000:.0f} ms, at most {scrape / SCRAPE_INTERVAL:.1%} of the consumer's time"
            report(f"a scrape of {daemon.value('logsim_series'):,.0f} series", result, "250 ms; 3%")
            report("daemon, a full index and jieba", f"{peak_megabytes(daemon.process.pid):.0f} MB", "500 MB")
            daemon.stop()
            start_up = medians(runs, lambda: [_seconds(daemon.start), daemon.stop()])[0]
            report("start-up with 50,000 templates", f"{start_up:.1f} s", "5 s")
            events = len(filling)
            for active, records in (("Loghub's", redrawn(stream, PLAIN_RECORDS)), ("all", chain(*[known] * 400))):
                records = list(records)
                kafka.produce(topic, records)
                events += len(records)
                share = checkpoint_share(daemon, events)
                report(f"checkpoints, 50,000 templates, {active} active", f"{share:.1%} of the loop's time", "5%")
                daemon.stop()
