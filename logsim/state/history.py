"""Writes the `history` table: each series' events by the minute and by the hour, and the latest by the second."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from logsim.kernel.counting import added, events_in, renumbered
from logsim.state.rows import fetch_columns
from logsim.state.settings import StateSettings
from logsim.state.source import HOUR, MINUTE, Coverage
from logsim.state.strays import SLOTS_NEEDED, stray_slots

SECOND = 1
SECONDS_KEPT = 15 * MINUTE
LONGEST_LIVE_SPAN = 15  # seconds; a checkpoint whose events span more is reading a backlog
SWEEP_AFTER = 1000  # former numbers
SWEEP_BYTES = 1 << 20  # in one checkpoint, and as many again for each SWEEP_FASTER former numbers
SWEEP_FASTER = 10_000

HistoryRow = tuple[int, float, float, int]  # a series' number, the first and the last time of events, and how many

# Where minutes and hours begin, since older ones have been deleted; the latest event; and where counts are complete.
_BOUNDS = ("minutes_from", "hours_from", "newest_event", "covered_until")


def read_bounds(connection: sqlite3.Connection) -> dict[str, Any]:
    meta = dict(connection.execute("SELECT key, value FROM meta"))
    return {key: meta.get(key, 0) for key in _BOUNDS}


def read_coverage(connection: sqlite3.Connection) -> Coverage | None:
    bounds = read_bounds(connection)
    first = f"(SELECT start FROM history WHERE step = :step AND start < :stop ORDER BY 1 LIMIT {SLOTS_NEEDED})"
    (hours,) = fetch_columns(connection, ["start"], first, step=HOUR, stop=bounds["minutes_from"])
    (minutes,) = fetch_columns(connection, ["start"], first, step=MINUTE, stop=math.inf)
    slots = sorted([*((start, HOUR) for start in hours), *((start, MINUTE) for start in minutes)])
    if not slots:
        return None

    def events_at(place: int) -> int:
        (cells,) = connection.execute("SELECT cells FROM history WHERE (start, step) = (?, ?)", slots[place]).fetchone()
        return events_in(cells)

    start, end = slots[stray_slots([start for start, _ in slots], events_at)][0], bounds["covered_until"]
    return Coverage(start, end, max(bounds["minutes_from"], start)) if end >= start else None


class History:
    """It reaches back from the latest event, not from the clock, so that a clock set forward deletes nothing."""

    def __init__(self, connection: sqlite3.Connection, settings: StateSettings) -> None:
        self._connection, self._settings = connection, settings
        self._bounds = read_bounds(connection)
        self._sweeping: dict[int, int | None] = {}
        self._swept_row = 0

    @property
    def newest_event(self) -> float:
        return float(self._bounds["newest_event"])

    @property
    def starts(self) -> tuple[int, int]:
        """From when it keeps minutes, and hours."""
        return self._bounds["minutes_from"], self._bounds["hours_from"]

    @property
    def reaches(self) -> tuple[float, float]:
        """How far before any event it can keep minutes, and hours. Both starts are rounded down to the hour."""
        by_minute, by_hour = self._settings.history_by_minute, self._settings.history_by_hour
        return by_minute + 2 * HOUR, max(by_minute, by_hour) + 2 * HOUR

    def coverage(self) -> Coverage | None:
        return read_coverage(self._connection)

    def add(self, counts: Iterable[HistoryRow], now: float) -> None:
        minutes: dict[int, dict[int, int]] = defaultdict(dict)
        newest = -math.inf
        for number, _, time, events in counts:
            cells = minutes[int(time // MINUTE) * MINUTE]
            cells[number] = cells.get(number, 0) + events
            if time > newest:
                newest = time
        if not minutes:
            return
        self._advance_to(min(max(newest, self.newest_event), max(newest, now)), now)
        hours: dict[int, dict[int, int]] = {}
        for start, cells in minutes.items():
            if (hour := hours.get(start // HOUR * HOUR)) is None:
                hours[start // HOUR * HOUR] = cells.copy()
            else:
                hour.update({number: hour.get(number, 0) + events for number, events in cells.items()})
        self._add_cells(MINUTE, minutes, self._bounds["minutes_from"])
        self._add_cells(HOUR, hours, self._bounds["hours_from"])

    def add_seconds(self, counts: Iterable[HistoryRow]) -> None:
        """After `add`. While logsim keeps up, a checkpoint holds about a second's events, so their first dates them."""
        kept_from = int(self.newest_event) - SECONDS_KEPT
        seconds: dict[int, dict[int, int]] = defaultdict(dict)
        for number, first, last, events in counts:
            if first >= kept_from and last - first <= LONGEST_LIVE_SPAN:
                cells = seconds[int(first)]
                cells[number] = cells.get(number, 0) + events
        self._add_cells(SECOND, seconds, kept_from)
        self._connection.execute("DELETE FROM history WHERE step = ? AND start < ?", [SECOND, kept_from])

    def cover(self, until: float) -> None:
        self._set("covered_until", until)

    def sweep(self) -> None:
        """Rewrites a part of the history without its former numbers, once there are many. Readers allow for them."""
        run = self._connection.execute
        (former,) = run("SELECT count(*) FROM former_numbers").fetchone()
        if not self._sweeping:
            if former < SWEEP_AFTER:
                return
            self._sweeping, self._swept_row = dict(run("SELECT * FROM former_numbers")), 0
        allowed = SWEEP_BYTES * (1 + former // SWEEP_FASTER)
        while allowed > 0:
            row = run("SELECT rowid, cells FROM history WHERE rowid > ? ORDER BY 1 LIMIT 1", [self._swept_row])
            self._swept_row, cells = row.fetchone() or (0, None)
            if cells is None:
                self._connection.executemany("DELETE FROM former_numbers WHERE number = ?", zip(self._sweeping))
                self._sweeping = {}
                return
            if (swept := renumbered(cells, self._sweeping)) != cells:
                run("UPDATE history SET cells = ? WHERE rowid = ?", [swept, self._swept_row])
            allowed -= len(cells) + 100

    def _add_cells(self, step: int, slots: Mapping[int, dict[int, int]], kept_from: int) -> None:
        run = self._connection.execute
        for start in sorted(start for start in slots if start >= kept_from):
            (cells,) = run("SELECT cells FROM history WHERE (step, start) = (?, ?)", [step, start]).fetchone() or [b""]
            run(
                "INSERT INTO history VALUES (?1, ?2, ?3) ON CONFLICT (step, start) DO UPDATE SET cells = ?3",
                [step, start, added(cells, slots[start])],
            )

    def _advance_to(self, newest: float, now: float) -> None:
        self._set("newest_event", newest)
        by_minute, by_hour = self._settings.history_by_minute, self._settings.history_by_hour
        for step, key, kept in ((MINUTE, "minutes_from", by_minute), (HOUR, "hours_from", max(by_minute, by_hour))):
            # What has been deleted stays so, unless the clock has been set back past it.
            start = int(min(max(min(newest, now) - kept, self._bounds[key]), now) // HOUR) * HOUR
            if self._set(key, start):
                self._connection.execute("DELETE FROM history WHERE step = ? AND start < ?", [step, start])

    def _set(self, key: str, value: float) -> bool:
        if has_changed := bool(self._bounds[key] != value):
            self._bounds[key] = value
            self._connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])
        return has_changed
