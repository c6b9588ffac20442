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
WORK_IN_A_CHECKPOINT = 3 << 20  # bytes that it settles, or cleans
LEAST_WORK = 10_000  # for a minute, however small
MAX_MINUTES_READ = 1500
NEAR_ENOUGH = 1.2  # times the bytes that were asked for; to thin so little is not worth its time
READ_FACTOR = 3  # a query reads at most this many times the bytes that it may return
_DISTRUSTED_TO = "sample_distrusted_to"


def _packed(sample: SampleRows, tier: int = FULL) -> bytes:
    """A loose part is soon written again, so it is not worth compressing."""
    return zlib.compress(sample.packed(), 0 if tier == LOOSE else 1)


def _unpacked(blob: bytes) -> SampleRows:
    return SampleRows.unpacked(zlib.decompress(blob))


def _distrusted_to(connection: sqlite3.Connection) -> int:
    """The last row that is older than the user's secret patterns."""
    (row,) = connection.execute("SELECT value FROM meta WHERE key = ?", [_DISTRUSTED_TO]).fetchone() or [0]
    return int(row)


class SampleTable:
    def __init__(
        self,
        connection: sqlite3.Connection,
        settings: StateSettings | None,
        cleaned: Callable[[SampleRows], SampleRows],
    ) -> None:
        """Without settings, nothing grows too old. `cleaned` takes out what may be a secret."""
        self._run, self._cleaned = connection.execute, cleaned
        self._kept, self._work = dict.fromkeys(MOST_BYTES, math.inf), math.inf
        if settings:
            by_minute, by_hour = settings.history_by_minute, settings.history_by_hour
            self._kept = {FULL: min(FULL_KEPT, by_minute), THIN: by_minute, THINNEST: max(by_minute, by_hour)}
            self._work = WORK_IN_A_CHECKPOINT
        self._added_at = {start: 0.0 for (start,) in self._run("SELECT start FROM sample WHERE tier = ?", [LOOSE])}
        self._distrusted_to = _distrusted_to(connection)
        self._newest = 0

    def add(self, parts: Sequence[SampleRows], now: float) -> None:
        """Call it at each checkpoint. `now` is 0 for files."""
        for start, part in _by_minute(SampleRows.joined(parts)):
            self._added_at[start], self._newest = now, max(self._newest, start)
            self._insert(LOOSE, start, part)
        if self._distrusted_to:
            self._clean_some()
        if not self._added_at:
            return
        count, size = self._run("SELECT count(*), total(size) FROM sample WHERE tier = ?", [LOOSE]).fetchone()
        is_crowded, work = count > MAX_LOOSE_PARTS or size > MAX_LOOSE_BYTES, 0
        for start, at in list(self._added_at.items()):
            if work < self._work and (is_crowded or (start < self._newest and abs(now - at) >= SETTLED_AFTER)):
                work += self._settle(start)
        if work:  # ages are counted from the latest event, as the history's are
            for tier, kept in self._kept.items():
                self._run("DELETE FROM sample WHERE tier = ? AND start < ?", [tier, min(self._newest, now) - kept])

    def distrust(self) -> None:
        """No reader sees the rows so far until they have been cleaned, which the next checkpoints do."""
        self._distrust_to(self._run("SELECT coalesce(max(rowid), 0) FROM sample").fetchone()[0])

    def _distrust_to(self, row: int) -> None:
        self._distrusted_to = row
        self._run("INSERT OR REPLACE INTO meta VALUES (?, ?)", [_DISTRUSTED_TO, row])

    def _clean_some(self) -> None:
        """The newest first, since they are asked for the most."""
        row, work = self._distrusted_to, 0
        query = "SELECT rowid, size, rows FROM sample WHERE rowid <= ? ORDER BY rowid DESC LIMIT 1"
        while (found := self._run(query, [row]).fetchone()) and work < self._work:
            sample = self._cleaned(_unpacked(found[2]))
            self._run("UPDATE sample SET size = ?, rows = ? WHERE rowid = ?", [sample.size, _packed(sample), found[0]])
            row, work = found[0] - 1, work + found[1] + LEAST_WORK
        self._distrust_to(row if found else 0)

    def _settle(self, start: int) -> int:
        """Joins a minute's loose parts to its fullest copy, and makes the others anew. Returns the work."""
        del self._added_at[start]
        query = "SELECT tier, rowid, rows FROM sample WHERE start = ? ORDER BY tier, rowid"
        stored = self._run(query, [start]).fetchall()
        fullest = min((tier for tier, _, _ in stored if tier != LOOSE), default=LOOSE)
        parts = [(row, _unpacked(blob)) for tier, row, blob in stored if tier in (LOOSE, fullest)]
        sample = SampleRows.joined([self._cleaned(part) if row <= self._distrusted_to else part for row, part in parts])
        work = sample.size + LEAST_WORK
        self._run("DELETE FROM sample WHERE start = ?", [start])
        for tier, most in MOST_BYTES.items():
            sample = sample.thinned(most)
            if sample.size > MOST_BYTES.get(tier + 1, -1):  # or else the next copy is the same
                self._insert(tier, start, sample)
        return work

    def _insert(self, tier: int, start: int, sample: SampleRows) -> None:
        self._run(
            "INSERT INTO sample (rowid, tier, start, size, rows) "
            "VALUES (max(coalesce((SELECT max(rowid) FROM sample), 0), ?) + 1, ?, ?, ?, ?)",
            [self._distrusted_to, tier, start, sample.size, _packed(sample, tier)],
        )


def _by_minute(sample: SampleRows) -> Iterator[tuple[int, SampleRows]]:
    """By halves, so that many minutes cost little more than one."""
    minutes = (sample.events["time"] // MINUTE).astype(int)
    if len(distinct := np.unique(minutes)) == 1:
        yield int(distinct[0]) * MINUTE, sample
    elif len(distinct):
        is_early = minutes < distinct[len(distinct) // 2]
        yield from _by_minute(sample.where(is_early))
        yield from _by_minute(sample.where(~is_early))


def read_sample(
    connection: sqlite3.Connection, span: TimeSpan, most_bytes: int, wanted: Callable[[SampleRows], SampleRows]
) -> SampleRows:
    """Those minutes, from the fullest copies that are not far too large. `wanted` filters each."""
    minutes: dict[int, dict[int, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    source = "sample WHERE start >= :since AND start < :until AND +rowid > :distrusted"
    bounds = {"since": span[0], "until": span[1], "distrusted": _distrusted_to(connection)}
    columns = fetch_columns(connection, ["start", "tier", "rowid", "size"], source, **bounds)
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
    parts, share = [], most_bytes / size if size > NEAR_ENOUGH * most_bytes else math.inf
    for row, own_size in blocks:
        (blob,) = connection.execute("SELECT rows FROM sample WHERE rowid = ?", [row]).fetchone()
        parts.append(wanted(_unpacked(blob)).thinned(max(share * (own_size + 1), MOST_BYTES[THINNEST])))
    return SampleRows.joined(parts)
