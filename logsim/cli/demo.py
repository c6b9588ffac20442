"""`logsim demo`"""

import shlex
import sys
import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import click
import msgspec
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from logsim.cli.log import start_logging
from logsim.cli.output import rich_table
from logsim.cli.template_report import note
from logsim.config.load import load_config
from logsim.config.reloading import Reloader
from logsim.config.schema import Config
from logsim.daemon.loop import Daemon, started
from logsim.daemon.signals import stop_on_signals
from logsim.demo.broker import EmbeddedBroker
from logsim.demo.past import LENGTH, produce_past
from logsim.demo.stream import feed
from logsim.query.remote import NoResponse, Server
from logsim.query.responses import Summary

TOPIC = "logs"
COLUMNS = ("count", "level", "service", "note", "template")


class _Listing(msgspec.Struct):
    templates: list[Summary]


def _top_rows(url: str, limit: int) -> list[dict[str, object]]:
    """Asks the daemon's own API, so that the terminal and the page agree."""
    listing = msgspec.convert(Server(url, None).get(f"templates?sort=notable&limit={limit}", timeout=2), _Listing)
    return [vars(row) | vars(row.lead) | {"note": note(row)} for row in listing.templates]


def _watch(daemon: Daemon, folder: str, stop: threading.Event, seconds: float | None) -> None:
    console = Console(width=None if sys.stdout.isatty() else 160, highlight=False)
    console.print(f"Metrics: {daemon.url}/metrics\nPage:    {daemon.url}/", markup=False)
    console.print("\nThree things have gone wrong in the shop. For their stories, run this in another terminal:")
    command = [sys.executable, "-m", "logsim", "incidents", "--state", folder]
    if sys.argv[0].endswith("logsim"):  # it may not be on the PATH
        command[:3] = [str(Path(sys.argv[0]).absolute())]
    console.print(f"  {shlex.join(command)}\n", markup=False, soft_wrap=True)
    console.print("Watch here for a new error, and then a surge. Ctrl-C ends.\n")
    deadline = time.monotonic() + (seconds or float("inf"))
    with Live(console=console, auto_refresh=False) as live:
        while time.monotonic() < deadline and not stop.wait(min(0.5, deadline - time.monotonic())):
            with suppress(NoResponse):  # it is busy with the page
                table = rich_table(COLUMNS, _top_rows(daemon.url, min(max(console.height - 12, 5), 100)), wrap=False)
                snapshot = daemon.read().snapshot
                totals = f"{snapshot.counters['events', '']:,} events, {snapshot.index_size:,} templates"
                status = Text(totals if daemon.has_joined() else "joining the group…", "dim")
                live.update(Group(table, status), refresh=True)


def demo_config(path: Path | None, flags: dict[str, object]) -> Config:
    """The file says only how logs are read, grouped and passed on, so the demo never reaches the cluster it names."""
    own = load_config(None, flags, environ={})
    if not path:
        return own
    given = load_config(path, flags)
    return msgspec.structs.replace(own, input=given.input, mining=given.mining, output=given.output)


@click.command()
@click.option("--seconds", type=click.FloatRange(min=0, min_open=True), metavar="N", help="End after this long.")
@click.option(
    "--listen", metavar="HOST:PORT", default="127.0.0.1:0", help="Where to serve HTTP.  [default: a free port]"
)
@click.option(
    "--config",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use this file's input, mining and output sections, and reload its rules when it changes.",
)
@click.option("--save", type=click.File("wb", lazy=False), metavar="FILE", help="Also write the backlog to this file.")
def demo(seconds: float | None, listen: str, path: Path | None, save: BinaryIO | None) -> None:
    """Run the daemon on an embedded broker and a made-up shop's logs.

    \b
    Example:
      logsim demo --seconds 30
    """
    stop = stop_on_signals()
    with EmbeddedBroker() as broker, tempfile.TemporaryDirectory(prefix="logsim-demo-") as folder:
        flags: dict[str, object] = {
            "kafka__brokers": broker.address,
            "kafka__topics": [TOPIC],
            "state__directory": folder,
            "metrics__hold_new": 0,
            "http__listen": listen,
            "http__page": True,
            "http__examples": True,
            "log__level": "error",
        }
        reloader = Reloader(path, lambda: demo_config(path, flags))
        start_logging(reloader.config)
        if output_topic := reloader.config.output.topic:
            broker.create_topic(output_topic)
        click.echo(f"Writing {LENGTH // 60} minutes of made-up logs to an embedded broker…")
        produce_past(broker.address, TOPIC, time.time(), save)
        with started(reloader, stop) as daemon, ThreadPoolExecutor() as threads:
            jobs: list[Future[Any]] = [threads.submit(daemon.run), threads.submit(feed, broker.address, TOPIC, stop)]
            for job in jobs:
                job.add_done_callback(lambda _: stop.set())
            try:
                _watch(daemon, folder, stop, seconds)
            finally:
                stop.set()
            for job in jobs:
                job.result()
