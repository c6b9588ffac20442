"""How soon the API answers with 50,000 templates, from one replica and from three that each have them all, and
what an open page costs a daemon that is consuming as fast as it can."""

import json
import random
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import quote

from confluent_kafka import Producer

from benchmarks import workloads
from benchmarks.daemon import start_kafka
from benchmarks.loghub import System
from benchmarks.measure import medians, report
from logsim.kernel.counting import added
from logsim.state.database import FILE_NAME, writing
from logsim.state.source import HOUR, MINUTE
from tests.support.books import Books
from tests.support.brokers import Broker
from tests.support.daemon import DaemonProcess

TEMPLATES, SERVICES, PODS = 50_000, 100, 3
HOURS = 24
PAGE = "/api/templates?sort=notable&since=1h&brief=true&hurry=true"
OVERVIEW = "/api/overview?brief=true"
TABS = {  # what each asks for, beside the overview
    "templates": (PAGE, "/api/activity?since=1h&hurry=true"),
    "incidents": ("/api/incidents?since=24h&hurry=true", "/api/activity?since=24h&hurry=true"),
}
REFRESH, MAX_REFRESH, REST_PER_WORK = 2, 30, 10  # as in the page's main.js
BACKLOG, ACTIVE = 80_000_000, 500  # records, and their templates
CLOSED, OPEN = 6, 30  # seconds


def fill(state: Path, now: float) -> list[str]:
    """A day in which rates run from one event in 100 minutes to 100 a minute. Returns a record of each template."""
    draw, lines = random.Random(0), [line.decode() for line in workloads.never_seen(TEMPLATES, 1)]
    records = [
        json.dumps({"msg": line, "service": f"service-{n % SERVICES}", "pod": f"pod-{n % PODS}", "level": "info"})
        for n, line in enumerate(lines)
    ]
    with writing(state) as connection:
        books = Books(connection, now)
        for moment in (now - HOURS * HOUR, now):
            books.count(records, now, times=[moment] * len(records))
            books.checkpoint(now)
        rates = {number: 10 ** draw.uniform(-2, 2) for (number,) in connection.execute("SELECT number FROM counts")}
        assert len(rates) == TEMPLATES
        hour = int(now // HOUR) * HOUR
        minutes = [{number: int(rate + draw.random()) for number, rate in rates.items()} for _ in range(60)]
        slots = {(MINUTE, n * MINUTE): cells for n, cells in enumerate(minutes)}
        slots[HOUR, 0] = {number: sum(minute[number] for minute in minutes) for number in rates}
        with connection:
            for (step, offset), cells in slots.items():
                packed = added(b"", cells)
                starts = range(hour - HOURS * HOUR + offset, int(now) + 1, HOUR)
                connection.executemany("REPLACE INTO history VALUES (?, ?, ?)", ((step, at, packed) for at in starts))
    return records


def _seconds(daemon: DaemonProcess, path: str, replicas: int) -> float:
    started = time.perf_counter()
    answer = json.loads(daemon.get(path))
    assert [each["answers"] for each in answer["replicas"]] == [True] * replicas and answer["templates"]
    return time.perf_counter() - started


def _measure(daemon: DaemonProcess, replicas: int, line: str, runs: int) -> None:
    name = f"the list of {TEMPLATES:,} templates, {'one replica' if replicas == 1 else f'{replicas} replicas'}"
    first, rest = _seconds(daemon, PAGE, replicas), _seconds(daemon, "/api/templates", replicas)
    report(f"{name}: the page's first request", f"{first:.2f} s, and {first + rest:.1f} s until it has marks")
    sorts = ("count", "bytes", "recent", "first_seen", "last_seen", "level", "service", "template")
    for kind, paths in {
        "as the page asks": [PAGE],
        "the slowest sort": [f"{PAGE}&sort={sort}" for sort in sorts],
        "the slowest search": [f"{PAGE}&search={quote(text)}" for text in (line.split()[0], "service-7 info", line)],
        "over a day": [f"{PAGE}&since=1d"],
    }.items():
        daemon.get(paths[0].replace("hurry=true", "hurry=false"))
        slowest = max(median(_seconds(daemon, path, replicas) for _ in range(runs)) for path in paths)
        report(f"{name}: {kind}", f"{slowest:.2f} s")


def backlog_of(broker: Broker, records: list[str]) -> str:
    topic, batch = broker.create_topic(), [{"value": record.encode()} for record in records[:ACTIVE]]
    producer = Producer({"bootstrap.servers": broker.address, "compression.type": "zstd", "linger.ms": 20})
    for number in range(BACKLOG // ACTIVE):
        producer.produce_batch(topic, batch, partition=number // 50 % 4)
        while len(producer) > 50_000:
            producer.poll(0.001)
    producer.flush()
    return topic


def _keep_page_open(daemon: DaemonProcess, tab: str, closed: threading.Event) -> float:
    """Asks as the page does. Returns the seconds until it had its overview, and then its rows and its chart."""
    with ThreadPoolExecutor() as threads:

        def seconds_for(*paths: str) -> float:
            started = time.perf_counter()
            list(threads.map(daemon.get, paths))
            return time.perf_counter() - started

        first, work = seconds_for(OVERVIEW) + seconds_for(*TABS[tab]), 0.0
        while not closed.wait(min(max(REFRESH, REST_PER_WORK * work), MAX_REFRESH)):
            work = seconds_for(OVERVIEW, *TABS[tab])
    return first


def _consuming_rate(daemon: DaemonProcess, seconds: float) -> float:
    """From one checkpoint to another."""

    def next_checkpoint() -> tuple[int, float]:
        before = daemon.stored_events()
        daemon.wait_for(lambda: daemon.stored_events() > before, "a checkpoint; this machine needs a longer backlog")
        return daemon.stored_events(), time.perf_counter()

    first, start = next_checkpoint()
    time.sleep(seconds)
    last, end = next_checkpoint()
    return (last - first) / (end - start)


def while_consuming(broker: Broker, topic: str, tab: str, state: Path, copy: Path) -> list[float]:
    """The seconds to the first answer, and the rate with the page open, as a share of that before and after."""
    shutil.rmtree(copy, ignore_errors=True)
    with DaemonProcess(broker.address, topic, shutil.copytree(state, copy)) as daemon, ThreadPoolExecutor() as threads:
        daemon.wait_ready()
        before, closed = _consuming_rate(daemon, CLOSED), threading.Event()
        first = threads.submit(_keep_page_open, daemon, tab, closed)
        try:
            during = _consuming_rate(daemon, OPEN)
        finally:
            closed.set()
        return [first.result(), 2 * during / (before + _consuming_rate(daemon, CLOSED))]


def template_list(systems: list[System], folder: Path, runs: int) -> None:
    states = [folder / name for name in "abc"]
    records = fill(states[0], time.time())
    line = json.loads(records[TEMPLATES // 2])["msg"]
    for state in states[1:]:
        shutil.copytree(states[0], state)
        with closing(sqlite3.connect(state / FILE_NAME)) as connection, connection:
            connection.execute("UPDATE meta SET value = ? WHERE key = 'state_id'", [state.name])
    with start_kafka(folder) as kafka:
        backlog = backlog_of(kafka, records)
        for tab in TABS:
            first, share = medians(runs, partial(while_consuming, kafka, backlog, tab, states[0], folder / "consuming"))
            report(f"the tab of {tab}, first answer while consuming", f"{first:.2f} s")
            report("consuming while it stays open", f"{share:.0%} of its rate")
        topic = kafka.create_topic()
        for replicas in (1, 3):
            daemons = [DaemonProcess(kafka.address, topic, state, f"of-{replicas}") for state in states[:replicas]]
            with ExitStack() as running:
                for daemon in daemons:
                    daemon.config = {"http": {"peers": [each.address for each in daemons]}}
                    running.enter_context(daemon)
                for daemon in daemons:
                    daemon.wait_ready()
                _measure(daemons[0], replicas, line, runs)
