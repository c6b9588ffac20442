"""Waiting for servers, freezing them, and finding them ports."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

# Below the range that the system gives to outgoing connections, one of which could otherwise take the port of a
# server that has not started yet. Shuffled, so that parallel test processes keep out of each other's way.
_ports = iter(random.SystemRandom().sample(range(12_000, 32_000), 20_000))


def free_port() -> int:
    """A loopback port that nothing is bound to, and that this process has not been given before."""
    for port in _ports:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port
    raise RuntimeError("no free port is left")


@contextmanager
def frozen(process: subprocess.Popen[bytes]) -> Iterator[None]:
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def wait_until(
    probe: Callable[[], T | None],
    timeout: float = 30,
    what: str = "the condition",
    ignoring: type[Exception] | tuple[type[Exception], ...] = OSError,
) -> T:
    """Returns the first true value of `probe()`. A refused connection, or whatever is in `ignoring`, means not yet."""
    __tracebackhide__ = True
    started = time.monotonic()
    while True:
        try:
            if value := probe():
                return value
            outcome = f"returned {value!r}"
        except ignoring as error:
            outcome = f"raised {error!r}"
        if (waited := time.monotonic() - started) >= timeout:
            raise AssertionError(f"waited {timeout:g} s for {what}; the last try {outcome}")
        time.sleep(min(0.1 + waited / 10, 0.4))  # a probe costs both sides some processor time
