"""From log lines to notifications, faster than life.

First the daemon's pipeline, ledger and watchers run on a driven clock, and their metrics are recorded. Then a real
Prometheus scrapes those, and notifies a real Alertmanager. The durations in the rules and routes are divided by the
speed, and so are counters, which keeps rates.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from logsim.query.deployment import Replicas
from logsim.state.database import writing
from logsim.web.incident_watcher import IncidentWatcher
from logsim.web.problem_watcher import ProblemWatcher
from logsim.web.watcher import Watcher
from tests.support.alertmanager import alertmanager, answering, faster
from tests.support.books import Books
from tests.support.prometheus import Prometheus
from tests.support.scenario import RULES
from tests.support.waiting import wait_until

STEP, SCRAPE_INTERVAL = 5, 15  # seconds
PAGE = "https://logs.example"


class Recording(NamedTuple):
    scrapes: list[tuple[float, str]]
    busy_share: float  # of a core, that of the watcher of incidents


def record(
    folder: Path,
    lines_in: Callable[[float, float], Sequence[str]],
    times: tuple[float, int, int],
    pause: float | None = None,
    **settings: object,
) -> Recording:
    """`times` are when the backlog begins, when the daemon starts, and when it stops. `pause` is between looks."""
    first, start, end = times
    with writing(folder) as connection:
        books = Books(connection, start, **settings)
        problems = ProblemWatcher(folder, lambda: books.ledger.snapshot)
        incidents = IncidentWatcher(folder, Replicas(folder), lambda: books.ledger.snapshot)
        incidents.page = PAGE
        books.count(lines_in(first, start), start)
        books.ledger.set_baseline(start)
        due = dict[Watcher[Any], float].fromkeys((problems, incidents), start + SCRAPE_INTERVAL)
        scrapes, busy = [], 0.0
        for now in range(start + STEP, end, STEP):
            books.count(lines_in(now - STEP, now), now)
            is_scraped = not (now - start) % SCRAPE_INTERVAL
            if is_scraped or now >= min(due.values()):
                books.checkpoint(now)
            if is_scraped:  # before the looks, whose results take a moment
                scrapes.append((float(now), books.exposition(problems.findings, incidents.findings)))
            for watcher in (each for each in due if due[each] <= now):
                began, began_in_all = watcher.busy_time(), time.thread_time()
                watcher.look(now)
                due[watcher] = now + (pause or watcher.pause_after(watcher.busy_time() - began))
                busy += (time.thread_time() - began_in_all) * (watcher is incidents)
    return Recording(scrapes, busy / (end - start))


def _shifted(exposition: str, then: float, speed: float) -> Iterator[str]:
    """As if it had been scraped now, with each time as old as it was then."""
    for name, _, value in (line.rpartition(" ") for line in exposition.splitlines() if not line.startswith("#")):
        metric = name.partition("{")[0]
        shift = time.time() - then if metric.endswith("_timestamp_seconds") else 0
        yield f"{name} {float(value) / (speed if metric.endswith('_total') else 1) + shift}\n"


def play(
    folder: Path, scrapes: Sequence[tuple[float, str]], speed: float
) -> tuple[list[dict[str, str]], list[dict[str, Any]]]:
    """The alerts that fired, and the notifications, whose times `at` are by the logs' clock."""
    began: list[float] = []
    reached: list[float] = []

    def scrape(_: bytes) -> str:
        began.append(time.monotonic())
        place = round((began[-1] - began[0]) * speed / SCRAPE_INTERVAL)
        then, exposition = scrapes[min(place, len(scrapes) - 1)]
        reached.append(then)
        return "".join(_shifted(exposition, then, speed))

    (rules := folder / "rules.yaml").write_text(faster(RULES.read_text(), speed))
    with (
        alertmanager(folder, speed) as (address, notifications),
        answering(scrape) as target,
        Prometheus(folder, [target], [rules], [address], f"{1000 * SCRAPE_INTERVAL / speed:.0f}ms") as prometheus,
    ):
        wait_until(lambda: scrapes[-1][0] in reached, 120 + len(scrapes) * SCRAPE_INTERVAL / speed, "the last scrape")
        fired = prometheus.query('last_over_time(ALERTS{alertstate="firing"}[1h])')
    timed = [each | {"at": scrapes[0][0] + (each["at"] - began[0]) * speed} for each in notifications]
    return [labels for labels, _ in fired], timed
