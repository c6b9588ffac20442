"""What a full history costs: 5,000 series with events in every minute, kept for as long as the defaults say."""

import json
import random
import sqlite3
import time
import zlib
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import workloads
from benchmarks.daemon import checkpoint_share, start_kafka
from benchmarks.loghub import System
from benchmarks.measure import report
from logsim.detection.incidents import outlines_in
from logsim.detection.report import changes_in
from logsim.detection.window import Window
from logsim.kernel.counting import added
from logsim.state.database import querying, writing
from logsim.state.sample_rows import SampleRows
from logsim.state.sample_table import FULL, FULL_KEPT, THIN, THINNEST
from logsim.state.source import DAY, HOUR, MINUTE, Selection, Source
from logsim.state.stored import StoredSource
from tests.support.books import Books
from tests.support.daemon import DaemonProcess

SERIES, SERVICES, PODS = 5000, 100, 3
ROUNDS = 400  # of a record from each pod for each series
DISTINCT_SLOTS, DISTINCT_MINUTES = 97, 13
REQUESTS, LINES_OF_A_REQUEST = 5000, 5  # in a minute of the sample


def _records() -> list[bytes]:
    lines = enumerate(workloads.never_seen(SERIES, 1))
    return [
        json.dumps({"msg": line.decode(), "service": service, "pod": f"{service}-{pod}", "version": "1.5.0"}).encode()
        for number, line in lines
        for service in [f"service-{number % SERVICES}"]
        for pod in range(PODS)
    ]


def _requests(records: list[bytes], draw: random.Random) -> list[tuple[float, bytes]]:
    """A minute's records, each with its second. A request goes through neighbouring series; some kinds are common."""
    kinds = range(0, SERIES, LINES_OF_A_REQUEST)
    lines = []
    for first in draw.choices(kinds, [1 / (10 + kind) for kind in kinds], k=REQUESTS):
        second, trace = draw.uniform(0, 59), draw.randbytes(16).hex()
        for series in range(first, first + LINES_OF_A_REQUEST):
            took, region = draw.lognormvariate(3, 0.5), draw.choice(["north", "south", "west"])
            fields = f', "trace_id": "{trace}", "took_ms": {took:.1f}, "region": "{region}"}}'
            lines.append(
                (second := second + took / 1000, records[PODS * series + draw.randrange(PODS)][:-1] + fields.encode())
            )
    return sorted(lines)


def _fill_sample(books: Books, connection: sqlite3.Connection, now: float, draw: random.Random) -> None:
    """The daemon chooses and thins a few minutes, whose copies then stand for all the others."""
    records = _records()
    for start in range(int(now), int(now) + (DISTINCT_MINUTES + 1) * MINUTE, MINUTE):
        seconds, lines = zip(*_requests(records, draw), strict=True)
        books.count(lines, start + MINUTE, times=[start + second for second in seconds])
        books.checkpoint(start + MINUTE)
    stored = connection.execute("SELECT tier, start, rows FROM sample WHERE start > ?", [now]).fetchall()
    with connection:
        connection.execute("DELETE FROM sample")
        for tier, kept in ((FULL, FULL_KEPT), (THIN, 2 * DAY), (THINNEST, 30 * DAY)):
            copies = [(at, SampleRows.unpacked(zlib.decompress(rows))) for own, at, rows in stored if own == tier]
            for start in range(int(now) - kept, int(now), MINUTE):
                at, copy = draw.choice(copies)
                events, values = copy.events.copy(), copy.values.copy()
                for name, column in (("took_ms", "number"), ("region", "word")):
                    is_drawn = values["name"] == copy.words.index(name)
                    values[column][is_drawn] = np.random.default_rng(start).permutation(values[column][is_drawn])
                events["time"] += start - at
                events["request"] ^= start
                rows = zlib.compress(SampleRows(copy.words, events, values).packed(), 1)
                connection.execute("INSERT INTO sample VALUES (?, ?, ?, ?)", [tier, start, copy.size, rows])


def fill(state: Path, now: float) -> None:
    """The rates run from 1 to 10,000 events a minute, with the scatter of independent events."""
    draw = random.Random(0)
    with writing(state) as connection:
        books = Books(connection, now)
        for moment in (now - 30 * DAY, now):
            records = _records()
            books.count(records, now, times=[moment] * len(records))
            books.checkpoint(now)
        _fill_sample(books, connection, now, draw)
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
        return changes_in(source, Window.within(source.coverage(), end - seconds, end), ())

    for name, ask in {
        "every series by the hour, over a day": lambda s: s.counts(range(end - DAY, end + 1, HOUR), Selection()),
        "300 templates by the minute, over a day": lambda s: s.counts(
            range(end - DAY, end + 1, MINUTE), Selection(template_ids=some)
        ),
        "the changes in an hour": lambda s: changes(s, HOUR),
        "the changes in a day": lambda s: changes(s, DAY),
        "the incidents of the last five minutes": lambda s: outlines_in(s, end - 5 * MINUTE, end),
        "the incidents of a day": lambda s: outlines_in(s, end - DAY, end),
    }.items():
        seconds = []
        for _ in range(runs):
            started = clock()
            with querying(state) as connection:
                ask(StoredSource(connection))
            seconds.append(clock() - started)
        report(f"history: {name}", f"{median(seconds):.2f} s")


def full_history(systems: list[System], folder: Path, runs: int) -> None:
    state, now = folder / "state", time.time() // HOUR * HOUR
    fill(state, now)
    size = sum(path.stat().st_size for path in state.iterdir())
    report(f"history: the state, with {SERIES:,} series", f"{size / 1e6:.0f} MB")
    time_queries(state, now, runs)
    with start_kafka(folder) as kafka:
        topic, records = kafka.create_topic(), _records()
        kafka.produce(topic, chain(*[records] * ROUNDS))
        daemon = DaemonProcess(kafka.address, topic, state)
        try:
            share = checkpoint_share(daemon, daemon.stored_events() + ROUNDS * len(records))
        finally:
            daemon.kill()
    report("history: checkpoints, all series active", f"{share:.1%} of the loop's time")
