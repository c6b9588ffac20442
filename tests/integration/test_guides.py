"""Follows the guides and the README against one demo, and compares what their commands print with what they show."""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, require_tool
from tests.support.alertmanager import faster
from tests.support.prometheus import Prometheus
from tests.support.waiting import free_port, wait_until

GUIDES = ROOT / "docs/guides.md"

NUMBER = r"\d[\d,]*(?:\.\d+)?(?:e\+\d+)?"
PARTS = re.compile(
    rf"(?P<fixed>\b[0-9a-f]{{16}}\b|\d+\.\d+\.\d+|\d+ (?:new|up|down|gone)\b|(?<!\d)0(?=[ /]))"
    rf"|(?P<time>\d+-\d\d-\d\d|\d\d:\d\d(?::[\d.]+)?|(?<=partition )\d|(?<=offset )\d+)"
    rf"|(?P<number>{NUMBER})|(?P<space> +)|(?P<gap>…)|."
)
VARYING = {"time": r"[\d:.-]+", "number": rf"(?=[\d.]*[1-9]){NUMBER}", "space": " +", "gap": ".*"}


def shows(shown: str, printed: str) -> bool:
    """Times and counts may differ, but 0 must stay 0, and a line that is only a number must be equal."""
    pattern = ""
    for line in map(str.strip, shown.splitlines()):
        if line == "…":
            pattern += r"(?:.*\n)*"
        else:
            loose = "".join(VARYING.get(part.lastgroup) or re.escape(part[0]) for part in PARTS.finditer(line))
            pattern += rf" *{line if line.isdigit() else loose} *\n"
    return bool(re.fullmatch(pattern, printed))


def blocks(page: Path) -> Iterator[tuple[str, str]]:
    return (found.groups() for found in re.finditer(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8")))


def merged(old, new):
    return old | {key: merged(old.get(key), value) for key, value in new.items()} if isinstance(old, dict) else new


class Reader:
    """Someone at the top of the repository, who adds each YAML block to the file that its first line names."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.ports = folder, {"9464": str(free_port())}
        (folder / "deploy").symlink_to(ROOT / "deploy")
        programs = [sys.executable, *map(require_tool, ("promtool", "amtool", "curl"))]
        self.environment = {
            "PATH": os.pathsep.join([*(str(Path(each).parent) for each in programs), *os.get_exec_path()]),
            "HOME": str(folder),
            "PYTHONPATH": str(ROOT),
            # A window across midnight is printed with more dates. This zone is called UTC, but it is about noon there.
            "TZ": f"UTC{time.gmtime().tm_hour - 12}",
        }

    def on_our_ports(self, text: str) -> str:
        return re.sub(r"(?<=:)\d{4}\b", lambda port: self.ports.get(port[0], port[0]), text)

    def save(self, block: str) -> None:
        path = self.folder / block.splitlines()[0].removeprefix("# ")
        old = yaml.safe_load(path.read_text()) if path.exists() else {}
        path.write_text(yaml.safe_dump(merged(old, yaml.safe_load(block))))

    def run(self, command: str, shown: str) -> None:
        """Tries again until the daemon and Prometheus have come as far as the guide."""

        def check() -> bool:
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", self.on_our_ports(command)],
                cwd=self.folder,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=120,
            )
            if done.returncode or not shows(shown, done.stdout):
                time.sleep(1)
                raise ValueError(f"status {done.returncode}:\n{done.stdout}")
            return True

        wait_until(check, 120, f"`{command}` to print:\n{shown}", ignoring=ValueError)

    def follow(self, page: Path) -> None:
        sessions = 0
        for language, block in blocks(page):
            if language == "yaml":
                self.save(block)
            elif language == "console":
                sessions += 1
                for step in re.split(r"(?m)^\$ ", block)[1:]:
                    self.run(*step.split("\n", 1))
        assert sessions, f"{page.name} shows no command"


@pytest.mark.parametrize(
    ("printed", "is_shown"),
    [
        ("2 new\nx\nnew  09:00:00  0  1,207  06876ffd2f363a2a  paid\n1\n", True),
        ("3 new\nnew 18:47:43 0 42 06876ffd2f363a2a paid\n1\n", False),
        ("2 new\nnew 18:47:43 7 42 06876ffd2f363a2a paid\n1\n", False),
        ("2 new\nnew 18:47:43 0 0 06876ffd2f363a2a paid\n1\n", False),
        ("2 new\nnew 18:47:43 0 42 16876ffd2f363a2a paid\n1\n", False),
        ("2 new\nnew 18:47:43 0 42 06876ffd2f363a2a paid\n2\n", False),
        ("2 new\nnew 18:47:43 0 42 06876ffd2f363a2a paid\n1\nmore\n", False),
    ],
)
def test_only_times_and_counts_may_differ(printed, is_shown):
    assert shows("2 new\n…\nnew 18:47:43 0 42 06876ffd2f363a2a paid\n1\n", printed) == is_shown


def test_the_commands_print_what_the_guides_show(tmp_path):
    reader, ((_, configuration), (_, start), *_) = Reader(tmp_path), blocks(GUIDES)
    reader.save(configuration)
    rules = tmp_path / "rules.yaml"
    rules.write_text(faster((ROOT / "deploy/prometheus/alerts.yaml").read_text(), 30))
    (server := tmp_path / "server").mkdir()
    command = shlex.split(reader.on_our_ports(start))
    with subprocess.Popen(command, cwd=tmp_path, env=reader.environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            with Prometheus(server, [reader.on_our_ports("127.0.0.1:9464")], [rules]) as prometheus:
                reader.ports["9090"] = prometheus.address.rpartition(":")[2]
                assert any(line.startswith("Page:") for line in demo.stdout)
                reader.follow(ROOT / "README.md")
                reader.follow(GUIDES)
        finally:
            demo.terminate()
            demo.communicate(timeout=120)
    assert demo.returncode == 0
