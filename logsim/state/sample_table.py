"""The `sample` table: each minute's rows, in copies that are smaller the longer they are kept."""

import math
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from logsim.state.rows import fetch_columns
from logsim.state.sample_rows import SampleRows
from logsim.state.settings import StateSettings
from logsim.state.source import HOUR, MINUTE, TimeSpan

LOOSE, FULL, THIN, THINNEST = range(4)  # tiers; a loose part is one checkpoint's, until its minute has settled
MOST_BYTES = {FULL: 800_000, THIN: 50_000, THINNEST: 7_000}
FULL_KEPT = 6 * HOUR
SETTLED_AFTER = 10  # seconds without a new part
MAX_LOOSE_BYTES = 8 << 20
MAX_LOOSE_PARTS = 1000
MAX_MINUTES_READ = 1500
READ_FACTOR = 3  # a query reads at most this many times the bytes that it may return


def _unpacked(blob: bytes) -> SampleRows:
    return SampleRows.unpacked(zlib.decompress(blob))


class SampleTable:
    def __init__(self, connection: sqlite3.Connection, settings: StateSettings | None) -> None:
        """Without settings, nothing grows too old."""
        self._run = connection.execute
        self._kept = dict.fromkeys(MOST_BYTES, math.inf)
        if settings:
            by_minute, by_hour = settings.history_by_minute, settings.history_by_hour
            self._kept = {FULL: min(FULL_KEPT, by_minute), THIN: by_minute, THINNEST: max(by_minute, by_hour)}
        self._added_at = {start: 0.0 for (start,) in self._run("SELECT start FROM sample WHERE tier = ?", [LOOSE])}
        self._newest = 0

    def add(self, parts: Sequence[SampleRows], now: float) -> None:
        """Call it at each checkpoint."""
        for start, part in _by_minute(SampleRows.joined(parts)):
            self._added_at[start], self._newest = now, max(self._newest, start)
            self._insert(LOOSE, start, part)
        if not self._added_at:
            return
        count, size = self._run("SELECT count(*), total(size) FROM sample WHERE tier = ?", [LOOSE]).fetchone()
        is_crowded = count > MAX_LOOSE_PARTS or size > MAX_LOOSE_BYTES
        for start, at in list(self._added_at.items()):
            if is_crowded or (start < self._newest and abs(now - at) >= SETTLED_AFTER):
                self._settle(start)

    def rewrite(self, change: Callable[[SampleRows], SampleRows]) -> None:
        for (row,) in self._run("SELECT rowid FROM sample").fetchall():
            tier, start, blob = self._run("SELECT tier, start, rows FROM sample WHERE rowid = ?", [row]).fetchone()
            self._run("DELETE FROM sample WHERE rowid = ?", [row])
            self._insert(tier, start, change(_unpacked(blob)), row)

    def _settle(self, start: int) -> None:
        """Ages are counted from the latest event, as the history's are."""
        del self._added_at[start]
        stored = self._run("SELECT tier, rows FROM sample WHERE start = ? ORDER BY tier, rowid", [start]).fetchall()
        fullest = min((tier for tier, _ in stored if tier != LOOSE), default=LOOSE)
        sample = SampleRows.joined([_unpacked(blob) for tier, blob in stored if tier in (LOOSE, fullest)])
        self._run("DELETE FROM sample WHERE start = ?", [start])
        for tier, kept in self._kept.items():
            self._insert(tier, start, sample := sample.thinned(MOST_BYTES[tier]))
            self._run("DELETE FROM sample WHERE tier = ? AND start < ?", [tier, self._newest - kept])

    def _insert(self, tier: int, start: int, sample: SampleRows, row: int | None = None) -> None:
        values = [row, tier, start, sample.size, zlib.compress(sample.packed(), 1)]
        self._run("INSERT INTO sample (rowid, tier, start, size, rows) VALUES (?, ?, ?, ?, ?)", values)


def _by_minute(sample: SampleRows) -> Iterator[tuple[int, SampleRows]]:
    minutes = (sample.events["time"] // MINUTE).astype(int)
    for minute in np.unique(minutes).tolist():
        yield minute * MINUTE, sample.where(minutes == minute)


def read_sample(
    connection: sqlite3.Connection, span: TimeSpan, most_bytes: int, wanted: Callable[[SampleRows], SampleRows]
) -> SampleRows:
    """Those minutes, from the fullest copies that are not far too large. `wanted` filters each."""
    minutes: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    source, (since, until) = "sample WHERE start >= :since AND start < :until", span
    columns = fetch_columns(connection, ["start", "tier", "rowid", "size"], source, since=since, until=until)
    for start, tier, row, size in zip(*columns, strict=True):
        minutes[start][tier].append((row, size))
    stride = len(minutes) // MAX_MINUTES_READ + 1
    read = [minutes[start] for start in sorted(minutes)[::stride]]
    for tier in MOST_BYTES:
        blocks = [
            block
            for tiers in read
            for block in (*tiers.get(LOOSE, ()), *tiers.get(min((t for t in tiers if t >= tier), default=-1), ()))
        ]
        if (size := sum(size for _, size in blocks)) <= READ_FACTOR * most_bytes:
            break
    parts = []
    for row, own_size in blocks:
        (blob,) = connection.execute("SELECT rows FROM sample WHERE rowid = ?", [row]).fetchone()
        parts.append(wanted(_unpacked(blob)).thinned(max(most_bytes * own_size / size, MOST_BYTES[THINNEST])))
    return SampleRows.joined(parts)
