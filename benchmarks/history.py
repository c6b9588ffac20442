"""What a full history costs: 5,000 series with events in every minute, kept for as long as the defaults say."""

import json
import random
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks import workloads
from benchmarks.daemon import checkpoint_share, start_kafka
from benchmarks.loghub import System
from benchmarks.measure import report
from logsim.detection.detector import find_changes
from logsim.detection.window import Window
from logsim.kernel.counting import added
from logsim.state.database import querying, writing
from logsim.state.source import DAY, HOUR, MINUTE, Selection, Source
from logsim.state.stored import StoredSource
from tests.support.books import Books
from tests.support.daemon import DaemonProcess

SERIES, SERVICES, PODS = 5000, 100, 3
ROUNDS = 400  # of a record from each pod for each series
DISTINCT_SLOTS = 97


def _records() -> list[bytes]:
    lines = enumerate(workloads.never_seen(SERIES, 1))
    return [
        json.dumps({"msg": line.decode(), "service": service, "pod": f"{service}-{pod}", "version": "1.5.0"}).encode()
        for number, line in lines
        for service in [f"service-{number % SERVICES}"]
        for pod in range(PODS)
    ]


def fill(state: Path, now: float) -> None:
    """The rates run from 1 to 10,000 events a minute, with the scatter of independent events."""
    draw = random.Random(0)
    with writing(state) as connection:
        books = Books(connection, now)
        for moment in (now - 30 * DAY, now):
            records = _records()
            books.count(records, now, times=[moment] * len(records))
            books.checkpoint(now)
        rates = {number: 10 ** draw.uniform(0, 4) for (number,) in connection.execute("SELECT number FROM counts")}
        assert len(rates) == SERIES
        for step, kept in ((MINUTE, 2 * DAY), (HOUR, 30 * DAY)):
            means = {number: rate * step / MINUTE for number, rate in rates.items()}
            slots = [
                added(b"", {number: max(round(draw.gauss(mean, mean**0.5)), 1) for number, mean in means.items()})
                for _ in range(DISTINCT_SLOTS)
            ]
            starts = range(int((now - kept) // HOUR) * HOUR, int(now // step) * step + 1, step)
            rows = ((step, start, draw.choice(slots)) for start in starts)
            with connection:
                connection.executemany("INSERT OR REPLACE INTO history VALUES (?, ?, ?)", rows)


def time_queries(state: Path, now: float, runs: int, clock: Callable[[], float] = time.perf_counter) -> None:
    end = int(now // HOUR) * HOUR
    with querying(state) as connection:
        some = frozenset(key for (key,) in connection.execute("SELECT id FROM templates LIMIT 300"))

    def changes(source: Source, seconds: int) -> object:
        return find_changes(source, Window.within(source.coverage(), end - seconds, end))

    for name, ask in {
        "every series by the hour, over a day": lambda s: s.counts(range(end - DAY, end + 1, HOUR), Selection()),
        "300 templates by the minute, over a day": lambda s: s.counts(
            range(end - DAY, end + 1, MINUTE), Selection(template_ids=some)
        ),
        "the changes in an hour": lambda s: changes(s, HOUR),
        "the changes in a day": lambda s: changes(s, DAY),
    }.items():
        seconds = []
        for _ in range(runs):
            started = clock()
            with querying(state) as connection:
                ask(StoredSource(connection))
            seconds.append(clock() - started)
        report(f"history: {name}", f"{median(seconds):.2f} s", "1 s")


def full_history(systems: list[System], folder: Path, runs: int) -> None:
    state, now = folder / "state", time.time() // HOUR * HOUR
    fill(state, now)
    size = sum(path.stat().st_size for path in state.iterdir())
    report(f"history: the state, with {SERIES:,} series", f"{size / 1e6:.0f} MB", "500 MB")
    time_queries(state, now, runs)
    with start_kafka(folder) as kafka:
        topic, records = kafka.create_topic(), _records()
        kafka.produce(topic, chain(*[records] * ROUNDS))
        daemon = DaemonProcess(kafka.address, topic, state)
        try:
            share = checkpoint_share(daemon, (ROUNDS + 2) * len(records))
        finally:
            daemon.kill()
    report("history: checkpoints, all series active", f"{share:.1%} of the loop's time", "5%")
