"""The daemon's reads and writes of its state. Writes belong inside `transaction`."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import msgspec

from logsim.kernel.mining import Template
from logsim.mining.miner import StoredTemplate
from logsim.mining.pin_syntax import Pin
from logsim.mining.slicing import Partition
from logsim.state.history import History
from logsim.state.labels import label_pairs, label_text
from logsim.state.series import ExportedSeries
from logsim.state.settings import StateSettings
from logsim.state.source import Series
from logsim.state.state_file import StateFile
from logsim.state.totals import Totals


class Position(NamedTuple):
    """The next offset to count in a partition, and what that offset belongs to."""

    offset: int
    cluster_id: str
    topic_id: str
    origin: str = ""  # of the group's commits, which `daemon/kafka/offsets.py` explains


def positions_in(connection: sqlite3.Connection) -> dict[Partition, Position]:
    rows = connection.execute("SELECT * FROM offsets")
    return {(topic, number): Position(*position) for topic, number, *position in rows}


class Store:
    def __init__(self, connection: sqlite3.Connection, settings: StateSettings | None = None) -> None:
        self.file = StateFile(connection)
        self.totals = Totals(connection)
        self.history = History(connection, settings or StateSettings())
        self.settings = settings
        self.connection = connection

    def meta(self) -> dict[str, Any]:
        return dict(self.connection.execute("SELECT key, value FROM meta"))

    def templates(self) -> Iterator[StoredTemplate]:
        """For `MessageMiner.restore`: live templates first, the longest idle first."""
        rows = self.connection.execute("""
            SELECT id, text, templates.first_seen, max(templates.last_seen, coalesce(max(last_counted), 0)) AS seen,
                   coalesce(sum(events), 0), successor,
                   (SELECT service FROM counts WHERE template_id = id ORDER BY events DESC LIMIT 1), name
            FROM templates LEFT JOIN counts ON template_id = id GROUP BY id ORDER BY successor IS NOT NULL, seen, id
        """)
        return map(StoredTemplate._make, rows)

    def series(self) -> dict[Series, ExportedSeries]:
        rows = self.connection.execute("SELECT * FROM series")
        return {
            Series(key, service, level, label_pairs(text)): ExportedSeries(*rest)
            for key, service, level, text, *rest in rows
        }

    def pinned_values(self) -> list[Any]:
        return self.connection.execute("SELECT * FROM pinned_values").fetchall()

    def counters(self) -> Counter[tuple[str, str]]:
        rows = self.connection.execute("SELECT * FROM counters")
        return Counter({(name, reason): value for name, reason, value in rows})

    def pending_ends(self) -> dict[Partition, list[int]]:
        ends: dict[Partition, list[int]] = {}
        rows = self.connection.execute("SELECT topic, partition, next_offset FROM pending ORDER BY 1, 2, 3")
        for topic, number, end in rows:
            ends.setdefault((topic, number), []).append(end)
        return ends

    def transaction(self) -> AbstractContextManager[object]:
        return self.file.transaction()

    def add_pending(self, partition: Partition, end: int, time: float, rows: Mapping[str, Any]) -> None:
        packed = msgspec.msgpack.encode(rows)
        self.connection.execute("INSERT INTO pending VALUES (?, ?, ?, ?, ?)", (*partition, end, time, packed))

    def take_pending(self, partition: Partition, offset: int) -> list[tuple[int, float, dict[str, Any]]]:
        """Removes those that end at the offset or before. Returns (end, time, each sink's rows), the oldest first."""
        due, values = "FROM pending WHERE (topic, partition) = (?, ?) AND next_offset <= ?", (*partition, offset)
        taken = self.connection.execute(f"SELECT next_offset, time, rows {due} ORDER BY 1", values).fetchall()
        self.connection.execute(f"DELETE {due}", values)
        return [(end, time, msgspec.msgpack.decode(packed)) for end, time, packed in taken]

    def drop_pending(self, partition: Partition, after: int) -> None:
        self.connection.execute(
            "DELETE FROM pending WHERE (topic, partition) = (?, ?) AND next_offset > ?", (*partition, after)
        )

    def write_series(self, changed: Mapping[Series, ExportedSeries | None]) -> None:
        text = cache(label_text)
        rows = [
            ((key.template_id, key.service, key.level, text(key.labels)), series) for key, series in changed.items()
        ]
        self.connection.executemany(
            "INSERT OR REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (*key, s.events, s.bytes, s.held_until, s.last_active, s.score, s.timed, s.seconds, s.timed_held_until)
                for key, s in rows
                if s
            ],
        )
        self.connection.executemany(
            "DELETE FROM series WHERE (template_id, service, level, labels) = (?, ?, ?, ?)",
            [key for key, series in rows if series is None],
        )

    def write_pinned_values(self, rows: Iterable[tuple[object, ...]], removed: Iterable[tuple[str, ...]]) -> None:
        run = self.connection.executemany
        run("INSERT OR REPLACE INTO pinned_values VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        run("DELETE FROM pinned_values WHERE (name, slot, kind, value) = (?, ?, ?, ?)", removed)

    def write_pins(self, pins: Iterable[Pin]) -> None:
        self.connection.execute("DELETE FROM pins")
        rows = [
            (
                pin.id,
                pin.owner or None,
                pin.runbook or None,
                pin.mute,
                msgspec.json.encode([each.text for each in pin.patterns]).decode(),
            )
            for pin in pins
        ]
        self.connection.executemany("INSERT INTO pins VALUES (?, ?, ?, ?, ?)", rows)

    def add_counters(self, amounts: Mapping[tuple[str, str], int]) -> None:
        self.connection.executemany(
            "INSERT INTO counters VALUES (?1, ?2, ?3) ON CONFLICT (name, reason) DO UPDATE SET value = value + ?3",
            [(*key, amount) for key, amount in amounts.items()],
        )

    def write_positions(self, positions: Mapping[Partition, Position]) -> None:
        self.connection.executemany(
            "INSERT OR REPLACE INTO offsets VALUES (?, ?, ?, ?, ?, ?)",
            [(*partition, *position) for partition, position in positions.items()],
        )

    def write_meta(self, meta: Mapping[str, float | str]) -> None:
        self.connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", meta.items())

    def write_templates(self, templates: list[Template]) -> None:
        run = self.connection.executemany
        # A template can leave and come back between checkpoints. The stored counts are the first one's.
        firsts = {template.id: template for template in reversed(templates)}.values()
        self.totals.delete([t.id for t in firsts if t.current.removed])
        self.totals.move({t.id: t.current.id for t in firsts if t.successor and not t.current.removed})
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
