"""Finds the replicas that `http.peers` names, and remembers those that have answered."""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from logsim.query.remote import NoResponse, Server
from logsim.query.replica import Member
from logsim.query.threads import in_background
from logsim.state.membership import REMEMBERED_FOR

PROBE_TIMEOUT = 2.0  # seconds, and as much for the name's look-up
DISCOVERY_INTERVAL = 10
LEFT_OUT_FOR = 10  # seconds after a failed request; long enough for a command to ask all of its own
SILENT_WAIT = 0.1  # for one that did not answer last time; a late answer has it waited for again

Result = TypeVar("Result")


class _Known(NamedTuple):
    name: str
    address: str
    last_answer: float


class _Attempts(Generic[Result]):
    """Makes one attempt at a time for each name, and does not wait long for one whose last attempt failed."""

    def __init__(self, attempt: Callable[[str], Result]) -> None:
        self._attempt = attempt
        self._lock = threading.Lock()
        self._latest: dict[str, Future[Result]] = {}
        self._problems: dict[str, str] = {}

    def results(self, names: Sequence[str]) -> tuple[dict[str, Result], dict[str, str]]:
        """The results, and the problems of the other names."""
        with self._lock:
            running = {name: attempt for name, attempt in self._latest.items() if not attempt.done()}
            for name, attempt in self._latest.items():
                if name not in running and not attempt.exception():
                    self._problems.pop(name, None)
            attempts = self._latest = {name: running.get(name) or in_background(self._attempt, name) for name in names}
            before = self._problems.copy()
        wait([attempts[name] for name in names if name not in before], PROBE_TIMEOUT)
        wait([attempts[name] for name in names if name in before], SILENT_WAIT)
        results, problems = {}, {}
        for name, attempt in attempts.items():
            try:
                results[name] = attempt.result(timeout=0)
            except NoResponse as error:
                problems[name] = error.problem
            except TimeoutError:
                problems[name] = before.get(name, f"timed out after {PROBE_TIMEOUT:g} s")
        with self._lock:
            self._problems = problems.copy()
        return results, problems


class Peers:
    """Any thread may use it."""

    def __init__(self, names: Sequence[str], token: str | None) -> None:
        self._names, self._token = names, token
        self._lock = threading.Lock()
        self._known: dict[str, _Known] = {}  # by state id
        self._failed: dict[str, tuple[float, str]] = {}  # by address: until when it is left out, and why
        self._lookups = _Attempts(_addresses_of)
        self._probes = _Attempts(self._probe)

    def server(self, address: str) -> Server:
        return Server(f"http://{address}", self._token, address)

    def leave_out(self, address: str, problem: str) -> None:
        """For one that answers probes, but not requests."""
        now = time.monotonic()
        with self._lock:
            lasting = {key: failure for key, failure in self._failed.items() if failure[0] > now}
            self._failed = lasting | {address: (now + LEFT_OUT_FOR, problem)}

    def discover(self, own_id: str | None, lost: Mapping[str, str]) -> list[Member]:
        """Each replica once, with a problem if it does not answer. `lost` gives known problems by address."""
        lost = {key: why for key, (until, why) in self._failed.items() if until > time.monotonic()} | dict(lost)
        addresses, unresolved = self._lookups.results(self._names)
        every = sorted({address for found in addresses.values() for address in found})
        answered, problems = self._probes.results([address for address in every if address not in lost])
        problems |= {address: lost[address] for address in every if address in lost}
        # A replica listens on IPv4 or on IPv6, and a name such as `localhost` has addresses of both.
        expected = {
            address
            for found in addresses.values()
            for families in [{address.startswith("[") for address in found if address in answered}]
            for address in found
            if not families or address.startswith("[") in families
        }
        problems = unresolved | {address: problem for address, problem in problems.items() if address in expected}
        answering = {member.state_id: member for member in answered.values()}
        missing = self._missing(answering, problems, own_id)
        return [*answering.values(), *missing]

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Probes the peers now and then, so that a replica is reported missing even if nobody asked while it ran."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(DISCOVERY_INTERVAL):
                self.discover(None, {})

        in_background(watch)
        try:
            yield
        finally:
            done.set()

    def _probe(self, address: str) -> Member:
        member: Member = self.server(address).ask("replica", "members", (), PROBE_TIMEOUT)[0][0]
        member.address = address
        return member

    def _missing(self, answering: Mapping[str, Member], problems: dict[str, str], own_id: str | None) -> list[Member]:
        """A pod that has been deleted has no address any more, but its counts are still missing."""
        now = time.time()
        present = {key: _Known(member.name, member.address or "", now) for key, member in answering.items()}
        places = {_place(known) for known in present.values()}
        with self._lock:
            gone = {
                key: known
                for key, known in self._known.items()
                if key not in present and _place(known) not in places and now - known.last_answer < REMEMBERED_FOR
            }
            self._known = gone | present
        missing = [
            Member(name=name, address=address, state_id=key, problem=problem, last_answer=last_answer)
            for key, (name, address, last_answer) in gone.items()
            if (problem := problems.pop(address, "http.peers no longer leads to it")) and key != own_id
        ]
        return missing + [Member(name=address, address=address, problem=why) for address, why in problems.items()]


def _place(known: _Known) -> tuple[str, str]:
    """A new state on the same host and port has replaced the old one for good."""
    return known.name, known.address.rpartition(":")[2]


def _addresses_of(peer: str) -> list[str]:
    host, _, port = peer.rpartition(":")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NoResponse(peer, "the name has no address") from None
    return [f"[{ip}]:{port}" if family == socket.AF_INET6 else f"{ip}:{port}" for family, *_, (ip, *_) in found]
