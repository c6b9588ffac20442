"""A state as a replica. It only reads."""

import socket
import sqlite3
from collections.abc import Mapping

from logsim.query.replica import Health, Member, SearchMatches
from logsim.query.search import Settings, WordSearch
from logsim.state.membership import Membership
from logsim.state.source import TimeSpan
from logsim.state.store import positions_in
from logsim.state.stored import StoredSource


class StoredReplica(StoredSource):
    def __init__(self, connection: sqlite3.Connection, settings: Settings, health: Health | None = None) -> None:
        """`settings` say how a pasted line is read."""
        super().__init__(connection)
        self._settings, self._health = settings, health or Health()

    def members(self) -> list[Member]:
        meta = dict(self._connection.execute("SELECT key, value FROM meta"))
        member = Member(
            name=socket.gethostname(),
            state_id=meta["state_id"],
            health=self._health,
            coverage=self.coverage(),
            is_waiting=self._bounds["newest_event"] > self._bounds["covered_until"],
            rules_changed=meta.get("rules_changed"),
            membership=Membership.stored_in(meta),
            secrets=meta.get("secrets"),
            wrong_clocks=self.wrong_clocks(),
            positions=positions_in(self._connection),
        )
        return [member]

    def search(self, text: str, span: TimeSpan | None, remarks: Mapping[str, str]) -> SearchMatches:
        return WordSearch(self, self._settings, span, remarks).find(text)
