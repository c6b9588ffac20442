"""The real `logsim run`, as a subprocess on loopback."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import Any, Self

from msgspec import msgpack
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from logsim.state.database import reading
from tests.support import require
from tests.support.brokers import TIMEOUT, unique_name
from tests.support.http import get, status_of
from tests.support.waiting import free_port, frozen, wait_until

# A killed member keeps its partitions until its session ends, which by default takes 45 s.
QUICK_GROUP = {"session.timeout.ms": "6000", "heartbeat.interval.ms": "250"}

# With a name of its own, a member that was killed gets its partitions back without that wait.
STATIC_MEMBER = ("-X", "group.instance.id=one")
NEW_PROTOCOL = ("-X", "group.protocol=consumer")
EAGER = ("-X", "partition.assignment.strategy=range")
NO_HOLD = {"metrics": {"hold_new": 0}}


def total(samples: Iterable[Sample], name: str, /, **labels: str) -> float:
    """The sum of the samples with this name and at least these labels."""
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def lasting_counters(samples: Iterable[Sample]) -> dict[tuple, float]:
    """Those that must outlive the process."""
    return {
        (sample.name, *sorted(sample.labels.items())): sample.value
        for sample in samples
        if sample.name.startswith("logsim_pinned_")
        or (sample.name.startswith("logsim_") and sample.name.endswith("_total") and "seconds" not in sample.name)
    }


def assert_none_stepped_back(before: dict[tuple, float], after: dict[tuple, float]) -> None:
    assert {series: value for series, value in before.items() if after.get(series, -1) < value} == {}


class DaemonProcess:
    """`folder` is the state folder; the log and the configuration are kept in it too.

    The address, the group and the state stay the same through restarts, and the attributes may be changed between
    them. Every setting is at its default, but for `config` and for QUICK_GROUP. A `with` block starts and ends it.
    """

    def __init__(
        self,
        broker_address: str,
        topics: str | Iterable[str],
        folder: Path,
        group: str | None = None,
        args: Sequence[str] = (),
        config: dict[str, Any] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.broker_address = broker_address
        self.topics = [topics] if isinstance(topics, str) else list(topics)
        self.folder = Path(folder)
        self.group = group or unique_name()
        self.args, self.config, self.env = list(args), dict(config or {}), dict(env or {})
        self.program = [sys.executable, "-m", "logsim"]
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.kill()

    @property
    def log(self) -> str:
        """All that it has written since it was last started."""
        return (self.folder / "daemon.log").read_text(errors="replace")

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def patched(self, patch: str) -> Self:
        """Runs this code before logsim starts, to inject a failure that no broker gives on demand."""
        self.program = [sys.executable, "-c", f"{dedent(patch)}\nfrom logsim.cli.main import main; main()"]
        return self

    def start(self, wait: bool = True) -> Self:
        """Returns once it answers HTTP, which is before it has joined its group."""
        assert not self.running, "logsim is already running"
        self.folder.mkdir(parents=True, exist_ok=True)
        kafka = self.config.get("kafka", {})
        classic = "group.protocol=consumer" not in self.args and "group.protocol" not in kafka.get("properties", {})
        properties = (QUICK_GROUP if classic else {}) | kafka.get("properties", {})
        config_file = self.folder / "logsim.yaml"
        config_file.write_text(json.dumps(self.config | {"kafka": kafka | {"properties": properties}}))
        command = [*self.program, "run", "--config", config_file, "--brokers", self.broker_address]
        command += ["--group", self.group, "--state", self.folder, "--listen", self.address]
        command += [f"--topic={topic}" for topic in self.topics]
        env = {name: value for name, value in os.environ.items() if not name.startswith("LOGSIM_")} | self.env
        with (self.folder / "daemon.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*command, *self.args], stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=env
            )
        if wait:
            try:
                self.wait_for(lambda: self.status("/healthz") == 200, "it to serve")
            except BaseException:
                self.kill()
                raise
        return self

    def stop(self, signal_number: int = signal.SIGTERM) -> int:
        """Returns the exit code."""
        self.process.send_signal(signal_number)
        return self.wait_for_exit()

    def kill(self) -> None:
        if self.running:
            self.stop(signal.SIGKILL)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """It sees nothing of what happens in the block until the block has ended."""
        with frozen(self.process):
            yield

    def get(self, path: str) -> str:
        return get(self.url + path)

    def status(self, path: str) -> int:
        return status_of(self.url + path)

    def metrics(self) -> list[Sample]:
        """One scrape."""
        return [sample for family in text_string_to_metric_families(self.get("/metrics")) for sample in family.samples]

    def value(self, name: str, /, **labels: str) -> float:
        """The sum of the series with this name and at least these labels, and so 0 if there is none."""
        return total(self.metrics(), name, **labels)

    def templates(self) -> dict[str, str]:
        """The ids of the templates that have a series, by their text."""
        infos = [sample.labels for sample in self.metrics() if sample.name == "logsim_template_info"]
        return {labels["template"]: labels["template_id"] for labels in infos}

    def partitions(self) -> int:
        """How many it owned at its last checkpoint."""
        return sum(sample.name == "logsim_consumer_lag_records" for sample in self.metrics())

    def stored(self, query: str) -> list[tuple]:
        """The answer to a query on its state, whether or not it runs."""
        with reading(self.folder) as connection:
            return connection.execute(query).fetchall()

    def stored_events(self) -> int:
        return self.stored("SELECT coalesce(sum(value), 0) FROM counters WHERE name = 'events'")[0][0]

    def pending_events(self) -> int:
        """Those that it has stored, and Kafka has not confirmed."""
        pending = (msgpack.decode(rows) for (rows,) in self.stored("SELECT rows FROM pending"))
        return sum(row[6] for rows in pending for row in rows.get("counts", ()))

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status")
        require(status.exists(), "needs Linux, to read another process's peak memory")
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024

    def wait_for(self, probe, what: str = "the condition", timeout: float = TIMEOUT):
        """`wait_until` that gives up as soon as the daemon ends, and shows its log on failure."""
        __tracebackhide__ = True

        def while_running():
            assert self.running, f"logsim ended with {self.process.returncode} while waiting for {what}"
            return probe()

        try:
            return wait_until(while_running, timeout, what)
        except AssertionError as error:
            raise AssertionError(f"{error}. Its log:\n{self.log[-5000:]}") from None

    def wait_ready(self) -> None:
        self.wait_for(lambda: self.status("/readyz") == 200, "it to join its group")

    def wait_for_log(self, text: str) -> None:
        self.wait_for(lambda: text in self.log, f"{text!r} in its log")

    def wait_for_events(self, events: int) -> None:
        """Waits for that many events in all, and fails if there are then more."""
        __tracebackhide__ = True
        self.wait_for(lambda: self.value("logsim_events_total") >= events, f"{events} events")
        counted = self.value("logsim_events_total")
        assert counted == events, f"logsim counted {counted:.0f} events, not {events}. Its log:\n{self.log[-5000:]}"

    def wait_for_checkpoints(self, count: int) -> None:
        """Gives it the time to do something that it should not."""
        times = set()
        self.wait_for(lambda: times.add(self.value("logsim_checkpoint_timestamp_seconds")) or len(times) > count)

    def assert_not_repeated(self, text: str) -> None:
        """Trouble that lasts may be logged again after a minute, and a slow run can take that long."""
        times = [datetime.fromisoformat(line.split()[0]) for line in self.log.splitlines() if text in line]
        assert all((later - earlier).total_seconds() > 55 for earlier, later in pairwise(times)), self.log

    def wait_for_exit(self) -> int:
        try:
            return self.process.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise AssertionError(f"logsim did not end. Its log:\n{self.log[-5000:]}") from None
