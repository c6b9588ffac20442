"""A real Alertmanager with the shipped route, and the webhook that it notifies. Both are on loopback."""

import json
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml

from logsim.section import Duration
from tests.support import ROOT, require_tool
from tests.support.http import status_of
from tests.support.waiting import free_port, wait_until

FOLDER = ROOT / "deploy/alertmanager"
DEFAULT_TIMES = "{group_wait: 30s, group_interval: 5m, repeat_interval: 4h}"  # Alertmanager's, for routes that set none


def faster(text: str, speed: float) -> str:
    """Divides the durations in a file of rules or routes."""
    duration = r"(\[|offset |for: |interval: |group_wait: )(\d+[smhd])\b"
    return re.sub(duration, lambda found: f"{found[1]}{Duration.parse(found[2]) * 1000 / speed:.0f}ms", text)


@contextmanager
def answering(answer: Callable[[bytes], str]) -> Iterator[str]:
    """The address of a server that passes each request's body to `answer`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = answer(self.rfile.read(int(self.headers.get("Content-Length", 0)))).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def alertmanager(folder: Path, speed: float) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Its address, and the list that its notifications join. Each has a `title`, `text`, `fallback` and time `at`."""
    notifications: list[dict[str, Any]] = []

    def receive(body: bytes) -> str:
        notifications.extend(each | {"at": time.monotonic()} for each in json.loads(body)["attachments"])
        return "ok"

    address = f"127.0.0.1:{free_port()}"
    command = [
        require_tool("prometheus-alertmanager"),
        "--config.file=alertmanager.yaml",
        "--storage.path=silences",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]
    with answering(receive) as webhook, (folder / "alertmanager.log").open("wb") as log:
        config = yaml.safe_load(faster((FOLDER / "alertmanager.yaml").read_text(), speed))
        config["route"] = yaml.safe_load(faster(DEFAULT_TIMES, speed)) | config["route"]
        # Slack's format, since a plain webhook is sent no rendered template.
        parts = {"title": "logsim.title", "text": "logsim.slack", "fallback": "logsim.text"}
        slack = {part: f'{{{{ template "{name}" . }}}}' for part, name in parts.items()}
        config["receivers"][-1]["slack_configs"] = [{"api_url": f"http://{webhook}/", **slack}]
        (folder / "alertmanager.yaml").write_text(json.dumps(config))
        shutil.copy(FOLDER / "logsim.tmpl", folder)
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
            try:
                wait_until(lambda: process.poll() or status_of(f"http://{address}/-/ready") == 200, 60, "Alertmanager")
                assert process.poll() is None, (folder / "alertmanager.log").read_text()
                yield address, notifications
            finally:
                process.kill()
