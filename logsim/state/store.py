"""The daemon's reads and writes of its state. Writes belong inside `transaction`."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from logsim.events.labels import OTHER_SERVICE
from logsim.mining._shape import Template
from logsim.mining.miner import StoredTemplate
from logsim.pacing import Partition
from logsim.state.series import Series, SeriesKey

ACTIVITY_MINUTES = 60


class Position(NamedTuple):
    """The next offset to count in a partition, and what that offset belongs to."""

    offset: int
    cluster_id: str
    topic_id: str


_ADD_COUNT = """
    INSERT INTO counts VALUES (?1, ?2, ?3, ?4, {time}, ?5, NULL, NULL) ON CONFLICT DO UPDATE
    SET events = events + ?4, last_seen = max(last_seen, excluded.last_seen),
        example1 = ?5, example2 = example1, example3 = example2
"""
_ADD_ACTIVITY = "INSERT INTO activity VALUES (?1, {minute}, ?2) ON CONFLICT DO UPDATE SET events = events + ?2"
_MERGE_COUNTS = """
    INSERT INTO counts SELECT {template_id}, {service}, level, events, last_seen, example1, example2, example3
    FROM counts WHERE {chosen} ON CONFLICT DO UPDATE
    SET events = events + excluded.events, last_seen = max(last_seen, excluded.last_seen),
        example2 = excluded.example1, example3 = example2
"""
_MOVE_COUNTS = _MERGE_COUNTS.format(template_id="?2", service="service", chosen="template_id = ?1")
_OF_OLD_SERVICE = f"""service IN (
    SELECT service FROM counts WHERE service NOT IN ('', '{OTHER_SERVICE}')
    GROUP BY 1 ORDER BY max(last_seen) DESC, 1 LIMIT -1 OFFSET ?
)"""
_MOVE_TO_OTHER_SERVICE = _MERGE_COUNTS.format(
    template_id="template_id", service=f"'{OTHER_SERVICE}'", chosen=_OF_OLD_SERVICE
)
_MOVE_ACTIVITY = """
    INSERT INTO activity SELECT ?2, minute, events FROM activity WHERE template_id = ?1
    ON CONFLICT DO UPDATE SET events = events + excluded.events
"""


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._pruned_minute = 0

    def meta(self) -> dict[str, Any]:
        return dict(self._connection.execute("SELECT key, value FROM meta"))

    def templates(self) -> Iterator[StoredTemplate]:
        """For `MessageMiner.restore`: live templates first, the longest idle first."""
        rows = self._connection.execute("""
            SELECT id, text, first_seen, max(templates.last_seen, coalesce(max(counts.last_seen), 0)) AS seen,
                   coalesce(sum(events), 0), successor,
                   (SELECT service FROM counts WHERE template_id = id ORDER BY events DESC LIMIT 1)
            FROM templates LEFT JOIN counts ON template_id = id GROUP BY id ORDER BY successor IS NOT NULL, seen, id
        """)
        return map(StoredTemplate._make, rows)

    def series(self) -> dict[SeriesKey, Series]:
        return {row[:3]: Series(*row[3:]) for row in self._connection.execute("SELECT * FROM series")}

    def counters(self) -> Counter[tuple[str, str]]:
        return Counter({row[:2]: row[2] for row in self._connection.execute("SELECT * FROM counters")})

    def positions(self) -> dict[Partition, Position]:
        return {row[:2]: Position(*row[2:]) for row in self._connection.execute("SELECT * FROM offsets")}

    def pending_ends(self) -> dict[Partition, list[int]]:
        ends: dict[Partition, list[int]] = {}
        for row in self._connection.execute("SELECT topic, partition, next_offset FROM pending ORDER BY 1, 2, 3"):
            ends.setdefault(row[:2], []).append(row[2])
        return ends

    def transaction(self) -> AbstractContextManager[object]:
        return self._connection

    def add_pending(self, partition: Partition, end: int, time: float, rows: Mapping[str, Any]) -> None:
        packed = msgspec.msgpack.encode(rows)
        self._connection.execute("INSERT INTO pending VALUES (?, ?, ?, ?, ?)", (*partition, end, time, packed))

    def take_pending(self, partition: Partition, offset: int) -> list[tuple[int, float, dict[str, Any]]]:
        """Removes those that end at the offset or before. Returns (end, time, each sink's rows), the oldest first."""
        taken = self._connection.execute(
            "DELETE FROM pending WHERE (topic, partition) = (?, ?) AND next_offset <= ? "
            "RETURNING next_offset, time, rows",
            (*partition, offset),
        )
        return [(end, time, msgspec.msgpack.decode(packed)) for end, time, packed in sorted(taken)]

    def drop_pending(self, partition: Partition, after: int) -> None:
        self._connection.execute(
            "DELETE FROM pending WHERE (topic, partition) = (?, ?) AND next_offset > ?", (*partition, after)
        )

    def add_counts(self, counts: list[tuple[str, str, str, int, str | None]], time: float) -> None:
        """Each is a template's id, a service, a level, events and a pointer to an example."""
        # In the tables' order, so that each page is visited once: an hour of activity can outgrow SQLite's cache.
        counts = sorted(counts, key=itemgetter(0))
        self._connection.executemany(_ADD_COUNT.format(time=time), counts)
        self._connection.executemany(_ADD_ACTIVITY.format(minute=int(time // 60)), map(itemgetter(0, 3), counts))

    def write_series(self, changed: Mapping[SeriesKey, Series | None]) -> None:
        self._connection.executemany(
            "INSERT OR REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?, ?)",
            [(*key, s.events, s.held_until, s.last_active, s.score) for key, s in changed.items() if s],
        )
        self._connection.executemany(
            "DELETE FROM series WHERE (template_id, service, level) = (?, ?, ?)",
            [key for key, series in changed.items() if series is None],
        )

    def add_counters(self, amounts: Mapping[tuple[str, str], int]) -> None:
        self._connection.executemany(
            "INSERT INTO counters VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = value + ?3",
            [(*key, amount) for key, amount in amounts.items()],
        )

    def write_positions(self, positions: Mapping[Partition, Position]) -> None:
        self._connection.executemany(
            "INSERT OR REPLACE INTO offsets VALUES (?, ?, ?, ?, ?)",
            [(*partition, *position) for partition, position in positions.items()],
        )

    def write_meta(self, meta: Mapping[str, float | str]) -> None:
        self._connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", meta.items())

    def prune(self, now: float, most_services: int) -> None:
        """Names that keep changing, such as pods', would add rows for ever, so the longest silent become `other`."""
        minute = int(now // 60)
        if abs(minute - self._pruned_minute) < 5:  # the clock can step either way
            return
        self._connection.execute("DELETE FROM activity WHERE minute <= ?", [minute - ACTIVITY_MINUTES])
        if self._connection.execute(_MOVE_TO_OTHER_SERVICE, [most_services]).rowcount:
            self._connection.execute(f"DELETE FROM counts WHERE {_OF_OLD_SERVICE}", [most_services])
        self._pruned_minute = minute

    def _delete_counts(self, template_ids: list[tuple[str]]) -> None:
        self._connection.executemany("DELETE FROM counts WHERE template_id = ?", template_ids)
        self._connection.executemany("DELETE FROM activity WHERE template_id = ?", template_ids)

    def write_templates(self, templates: list[Template]) -> None:
        run = self._connection.executemany
        # A template can leave and come back between checkpoints. The stored counts are the first one's.
        firsts = {template.id: template for template in reversed(templates)}.values()
        self._delete_counts([(t.id,) for t in firsts if t.current.removed])
        moves = [(t.id, t.current.id) for t in firsts if t.successor and not t.current.removed]
        run(_MOVE_COUNTS, moves)
        run(_MOVE_ACTIVITY, moves)
        self._delete_counts([move[:1] for move in moves])
        run("DELETE FROM templates WHERE id = ?", [(template.id,) for template in templates if template.removed])
        run(
            "INSERT OR REPLACE INTO templates VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    t.id,
                    t.text,
                    t.name,
                    f"{t.shape.fingerprint:016x}",
                    t.first_seen,
                    t.last_seen,
                    t.successor and t.current.id,
                )
                for t in templates
                if not t.removed
            ],
        )
