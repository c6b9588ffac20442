"""The ways to break a service. Each lasts for the seconds that it is given, and then mends what it broke."""

import signal
import socket
import time
from contextlib import suppress
from random import Random

import psutil

from benchmarks.outages.system import CALLS, PORTS, SECRET, System

TARGETS = [service for service in PORTS if service != "gateway"]
HALVES = ("seen", "unseen")


def kill(system: System, service: str, seconds: float) -> None:
    system.kill(service)
    time.sleep(seconds)
    system.start(service)


def freeze(system: System, service: str, seconds: float) -> None:
    _pause(system.processes(service), seconds)


def slow(system: System, service: str, seconds: float) -> None:
    """Lets it run for a tenth of the time, as a tight limit on its processor would."""
    processes, end = system.processes(service), time.monotonic() + seconds
    while time.monotonic() < end:
        _pause(processes, 0.45)
        time.sleep(0.05)


def misaddress(system: System, service: str, seconds: float) -> None:
    """Deploys a caller with the wrong port for it."""
    caller = callers(service)[0]
    with socket.socket() as closed:  # bound but not listening, so that nothing else can answer there
        closed.bind((system.hosts[service], 0))
        system.stop(caller)
        system.start(caller, wrong_ports={service: closed.getsockname()[1]})
        time.sleep(seconds)
        system.stop(caller)
    system.start(caller)


def lock_out(system: System, service: str, seconds: float) -> None:
    """Changes its password without telling its callers."""
    _change_secret(system, service, SECRET, "second-secret")
    time.sleep(seconds)
    _change_secret(system, service, "second-secret", SECRET)


FAULTS = {fault.__name__: fault for fault in (kill, freeze, slow, misaddress, lock_out)}


def callers(service: str) -> list[str]:
    return [caller for caller, callees in CALLS.items() if service in callees]


def to_blame(kind: str, service: str) -> list[str]:
    """Where two services disagree on a port or a password, logs cannot say which is wrong, and either can mend it."""
    others = {"misaddress": callers(service)[:1], "lock_out": callers(service)}
    return [service, *others.get(kind, [])]


def plan(half: str) -> list[tuple[str, str]]:
    """The squares of one colour on a chessboard of kinds and services, in a fixed shuffled order."""
    squares = [
        (kind, service)
        for row, kind in enumerate(FAULTS)
        for column, service in enumerate(TARGETS)
        if HALVES[(row + column) % 2] == half
    ]
    return Random(half).sample(squares, len(squares))


def _pause(processes: list[psutil.Process], seconds: float) -> None:
    _send(processes, signal.SIGSTOP)
    time.sleep(seconds)
    _send(processes, signal.SIGCONT)


def _send(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _change_secret(system: System, service: str, old: str, new: str) -> None:
    if service == "postgres":
        system.sql(f"ALTER ROLE shop PASSWORD '{new}'")
        system.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'shop'")
    elif service == "redis":
        client = ("redis-cli", "-h", system.hosts[service], "--no-auth-warning", "-a")
        system.run(*client, old, "CONFIG", "SET", "requirepass", new)
        system.run(*client, new, "CLIENT", "KILL", "TYPE", "normal")
    else:
        (system.folder / f"{service}.key").write_text(new)
