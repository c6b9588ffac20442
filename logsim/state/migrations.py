"""Brings a state from each format to the next."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib.resources import files

import msgspec

from logsim.kernel.counting import added
from logsim.state.source import HOUR, MINUTE

FORMAT_VERSION = 3


def schema(version: int) -> str:
    """The statements that make a format from the one before it."""
    return files(__package__).joinpath(f"format_{version}.sql").read_text() + f"PRAGMA user_version = {version};"


def migrate(connection: sqlite3.Connection) -> None:
    """Each step is one transaction with its version number, so a kill leaves one format or the next, whole."""
    (stored,) = connection.execute("PRAGMA user_version").fetchone()
    for version in range(stored + 1, FORMAT_VERSION + 1):
        with connection:
            connection.executescript(f"BEGIN IMMEDIATE; {schema(version)}")
            if move_data := _AFTER_SCHEMA.get(version):
                move_data(connection)


def _carry_last_hour(connection: sqlite3.Connection) -> None:
    """Format 1 kept minutes for whole templates. Each is shared among the services and levels still active then."""
    rows = defaultdict(list)
    for template_id, *row in connection.execute("SELECT template_id, number, events, last_seen FROM counts"):
        rows[template_id].append(row)
    slots: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for template_id, minute, events in connection.execute("SELECT * FROM activity"):
        start, known = minute * MINUTE, rows[template_id]
        active = [(number, weight, seen) for number, weight, seen in known if seen >= start] or known
        for number, share in _shares(events, {number: weight for number, weight, _ in active}):
            for step in (MINUTE, HOUR):
                counts = slots[step, start // step * step]
                counts[number] = counts.get(number, 0) + share
    cells = [(*slot, added(b"", counts)) for slot, counts in slots.items()]
    connection.executemany("INSERT INTO history VALUES (?, ?, ?)", cells)
    connection.execute("DROP TABLE activity")
    if cells:
        for key in ("newest_event", "covered_until"):
            connection.execute("INSERT INTO meta SELECT ?, max(last_seen) FROM counts", [key])


def _shares(events: int, weights: dict[int, int]) -> Iterator[tuple[int, int]]:
    """Whole numbers that add up to `events`."""
    left = sum(weights.values())
    for number, weight in weights.items():
        share = round(events * weight / left)
        events, left = events - share, left - weight
        yield number, share


def _drop_pending_sources(connection: sqlite3.Connection) -> None:
    """In format 2, a pending count also said where its events came from, and had an example's offset."""
    for number, packed in connection.execute("SELECT rowid, rows FROM pending").fetchall():
        rows = msgspec.msgpack.decode(packed)
        for count in rows.get("counts", ()):
            del count[7:9]
        connection.execute("UPDATE pending SET rows = ? WHERE rowid = ?", [msgspec.msgpack.encode(rows), number])


# Only for the formats that have old data to move.
_AFTER_SCHEMA: dict[int, Callable[[sqlite3.Connection], None]] = {2: _carry_last_hour, 3: _drop_pending_sources}
