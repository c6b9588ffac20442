"""Where the responses come from: a state, its peers, or the daemon at a URL."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

from logsim.errors import LogsimError
from logsim.mining.settings import MiningSettings
from logsim.query.group import Group
from logsim.query.meaning.source import Meaning
from logsim.query.peers import Peers
from logsim.query.remote import NoResponse, Regrouped, Server, remote_replica
from logsim.query.replica import Health, Member, Replica
from logsim.query.search import Settings
from logsim.query.stored import StoredReplica
from logsim.reading.settings import InputSettings
from logsim.state.announced import announced_in
from logsim.state.database import querying

PEER_TIMEOUT = 5.0  # seconds for one request, of a peer that has just answered a probe
URL_TIMEOUT = 20.0  # the daemon there may itself be waiting for a peer
MAX_REGROUPINGS = 3

Result = TypeVar("Result")


class Deployment(Protocol):
    def ask(self, work: Callable[[Group], Result]) -> Result:
        """All of the work's requests go to the same replicas. If one drops out, the work starts again without it."""


class Replicas:
    """A state, peers, or both. Any thread may use it."""

    def __init__(
        self,
        folder: Path | None,
        settings: Callable[[], Settings] = lambda: (InputSettings(), MiningSettings()),
        peers: Peers | None = None,
        health: Callable[[], Health] = Health,
        meaning: Meaning | None = None,
    ) -> None:
        self.meaning = meaning
        self._folder, self.settings, self._peers, self.health = folder, settings, peers, health

    def alone(self) -> "Replicas":
        return Replicas(self._folder, self.settings, None, self.health)

    def ask(self, work: Callable[[Group], Result]) -> Result:
        lost: dict[str, str] = {}
        while True:
            try:
                with self._opened(lost) as group:
                    return work(group)
            except NoResponse as error:
                assert self._peers
                lost[error.address] = error.problem
                self._peers.leave_out(error.address, error.problem)
            except Regrouped as error:
                lost[error.address] = "it has just been replaced"

    @contextmanager
    def _opened(self, lost: dict[str, str]) -> Iterator[Group]:
        replicas: list[Replica] = []
        members: list[Member] = []
        with ExitStack() as stack:
            if self._folder:
                own = StoredReplica(stack.enter_context(querying(self._folder)), self.settings(), self.health())
                replicas, members = [own], own.members()
                members[0].announced = announced_in(self._folder)
            own_id = members[0].state_id if members else None
            for member in self._peers.discover(own_id, lost) if self._peers else ():
                if member.state_id == own_id:
                    members[0].health = member.health  # which a command cannot read from the state
                    continue
                members.append(member)
                if self._peers and member.address and not member.problem:
                    server = self._peers.server(member.address)
                    replicas.append(remote_replica(server, "replica", [member], PEER_TIMEOUT))
            if not replicas:
                problems = "; ".join(f"{member.address}: {member.problem}" for member in members)
                raise LogsimError(f"none of http.peers answers ({problems})")
            yield Group(replicas, members, self.meaning)


class AtUrl:
    """The daemon there answers for its whole group, whose other addresses may be out of the caller's reach."""

    def __init__(self, server: Server, meaning: Meaning | None = None) -> None:
        self.server, self._meaning = server, meaning

    def ask(self, work: Callable[[Group], Result], regroupings: int = MAX_REGROUPINGS) -> Result:
        members, _ = self.server.ask("group", "members", (), URL_TIMEOUT)
        remote = remote_replica(self.server, "group", members, URL_TIMEOUT)
        try:
            return work(Group([remote], members, self._meaning, remote))
        except Regrouped:
            if not regroupings:
                raise
            return self.ask(work, regroupings - 1)
