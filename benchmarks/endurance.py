"""A daemon's memory and disk over time, under a steady load and with readers of its API in tight loops."""

import json
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path
from random import Random
from urllib.parse import quote

import click

from logsim.demo.past import produce_past
from logsim.demo.stream import feed
from logsim.state.database import FILE_NAME
from tests.support.brokers import best_broker
from tests.support.daemon import DaemonProcess


def _paths(template: dict[str, str], incident: str, random: Random) -> list[str]:
    """Each kind of request, with searches and ranges that keep changing, so that no cache answers them all."""
    one, since = f"/api/templates/{template['id']}", f"since={random.randint(5, 80)}m"
    pasted = quote(template["template"].replace("<NUM>", str(random.randrange(1000))))
    return [
        *("/metrics", "/api/overview", "/api/templates?sort=notable", "/api/changes", f"/api/changes?{since}"),
        *("/api/incidents", f"/api/incidents?{since}", f"/api/incidents?incident={incident}&charts=true"),
        *(f"/api/lines?id={template['id']}&{since}", f"/api/lines?request={random.getrandbits(128):032x}"),
        *(f"/api/activity?{since}", f"/api/templates?search={pasted}", f"/api/ids?search=not+{random.random()}"),
        *(one, f"{one}/examples", f"{one}/values", f"{one}/values?charts=true&{since}", f"{one}/queries"),
    ]


def _ask(daemon: DaemonProcess, seed: int, statuses: Counter[int], stop: threading.Event) -> None:
    random, templates = Random(seed), json.loads(daemon.get("/api/templates"))["templates"]
    incidents = [each["id"] for each in json.loads(daemon.get("/api/incidents"))["incidents"]]
    while not stop.is_set():
        paths = _paths(random.choice(templates), random.choice(incidents), random)
        try:
            statuses[daemon.status(random.choice(paths))] += 1
        except TimeoutError:
            statuses[HTTPStatus.REQUEST_TIMEOUT.value] += 1


def _row(daemon: DaemonProcess, minute: float, statuses: Counter[int]) -> str:
    sizes = [
        daemon.value("process_resident_memory_bytes"),
        *((daemon.folder / name).stat().st_size for name in (FILE_NAME, f"{FILE_NAME}-wal")),
    ]
    counts = [daemon.value("process_open_fds"), daemon.value("logsim_events_total"), statuses.total()]
    cells = [f"{minute:g}", *(f"{size / 1e6:.1f}" for size in sizes), *(f"{count:,.0f}" for count in counts)]
    return f"| {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.option("--minutes", default=60, show_default=True)
@click.option("--readers", default=3, show_default=True)
@click.option("--rate", default=500, show_default=True, help="Records a second.")
def main(minutes: int, readers: int, rate: int) -> None:
    stop, statuses = threading.Event(), Counter[int]()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="logsim-benchmark-")))
        broker = stack.enter_context(best_broker(folder / "kafka"))
        past = produce_past(broker.address, topic := broker.create_topic(), time.time())
        daemon = DaemonProcess(broker.address, topic, folder / "state", config={"http": {"examples": True}})
        stack.enter_context(daemon).wait_for_events(past)
        threads = stack.enter_context(ThreadPoolExecutor(readers + 1))
        stack.callback(stop.set)
        jobs = [threads.submit(_ask, daemon, seed, statuses, stop) for seed in range(readers)]
        fed = threads.submit(feed, broker.address, topic, stop, rate)
        print("| minute | memory, MB | state, MB | its log, MB | open files | events | requests |\n" + "|---" * 7 + "|")
        started = time.monotonic()
        for minute in (minutes * step / 12 for step in range(13)):
            time.sleep(max(started + 60 * minute - time.monotonic(), 0))
            print(_row(daemon, round(minute, 1), statuses), flush=True)
        stop.set()
        for job in jobs:
            job.result()
        daemon.wait_for_events(past + fed.result())
        print(f"\nThe counts are exact. Peak memory: {daemon.peak_bytes() / 1e6:.0f} MB. Statuses: {dict(statuses)}")
        if daemon.stop() or "Traceback" in daemon.log:
            raise SystemExit(daemon.log)


if __name__ == "__main__":
    main()
