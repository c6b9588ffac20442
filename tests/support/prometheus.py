"""A real Prometheus server on loopback."""

import json
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self
from urllib.error import HTTPError
from urllib.parse import urlencode

from tests.support import require_tool
from tests.support.http import get, status_of
from tests.support.waiting import free_port, wait_until

Labels = dict[str, str]


class Prometheus:
    """Scrapes `targets` (host:port) as the job `logsim`, and evaluates the rules, every second by default.

    It runs while the `with` block does. Prometheus takes about five seconds to make its first scrape.
    """

    def __init__(
        self,
        folder: Path,
        targets: Iterable[str],
        rule_files: Iterable[Path | str] = (),
        alertmanagers: Iterable[str] = (),
        interval: str = "1s",
    ) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        self._folder = folder
        self._config = {
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": list(alertmanagers)}]}]},
            "rule_files": [str(Path(file).resolve()) for file in rule_files],
            "scrape_configs": [{"job_name": "logsim", "static_configs": [{"targets": list(targets)}]}],
        }

    def __enter__(self) -> Self:
        (self._folder / "prometheus.yml").write_text(json.dumps(self._config))
        with (self._folder / "prometheus.log").open("wb") as log:
            command = [
                require_tool("prometheus"),
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=data",
                f"--web.listen-address={self.address}",
            ]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            wait_until(self._ready, 60, "Prometheus to start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()

    def query(self, expr: str, at: float | None = None) -> list[tuple[Labels, float]]:
        """The value of each series, now or at a Unix time. A scalar is one series without labels."""
        answer = self.api("query", query=expr, time=at or time.time())
        if answer["resultType"] == "scalar":
            return [({}, float(answer["result"][1]))]
        return [(series["metric"], float(series["value"][1])) for series in answer["result"]]

    def query_range(
        self, expr: str, start: float, end: float | None = None, step: float = 1
    ) -> list[tuple[Labels, list[tuple[float, float]]]]:
        """The (Unix time, value) points of each series, until `end` or now."""
        answer = self.api("query_range", query=expr, start=start, end=end or time.time(), step=step)
        return [(series["metric"], [(at, float(v)) for at, v in series["values"]]) for series in answer["result"]]

    def api(self, path: str, **parameters: object) -> Any:
        """The `data` of /api/v1/`path`. Raises ValueError with Prometheus's reason for refusing."""
        try:
            return json.loads(get(f"http://{self.address}/api/v1/{path}?{urlencode(parameters)}"))["data"]
        except HTTPError as error:
            raise ValueError(f"Prometheus refused {path} {parameters}: {error.read().decode()}") from None

    def _ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"Prometheus ended while starting:\n{(self._folder / 'prometheus.log').read_text()}")
        return status_of(f"http://{self.address}/-/ready") == 200
