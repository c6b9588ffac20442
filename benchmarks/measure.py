"""Runs a command and measures it, and reports medians of ratios."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def peak_megabytes(pid: int) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def mine(*arguments: str | Path) -> Cost:
    """The whole process of `logsim mine`."""
    # A child's peak memory starts from its parent's, so a small process stands between.
    between = (
        "import os, sys; _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0);"
        "print(status, usage.ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-S", "-c", between, sys.executable, "-m", "logsim", "mine", *map(os.fspath, arguments)]
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    *_, status, kilobytes = done.stderr.split()
    if int(status):
        raise SystemExit(done.stderr.decode())
    return Cost(time.perf_counter() - started, int(kilobytes) * 1024 / 1e6)


def between(peer: Callable[[], float], ours: Callable[[], Result]) -> tuple[float, Result]:
    """The mean of the peer's rates before and after ours, since the machine's speed drifts; and our result."""
    before, result = peer(), ours()
    return (before + peer()) / 2, result


def medians(runs: int, measure: Callable[[], Iterable[float]]) -> list[float]:
    return [median(column) for column in zip(*(measure() for _ in range(runs)), strict=True)]


def report(workload: str, result: str) -> None:
    print(f"| {workload} | {result} |", flush=True)
