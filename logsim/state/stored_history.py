"""A state as a source of counts. It only reads."""

import sqlite3
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import msgspec

from logsim.errors import LogsimError
from logsim.history.origins import Origins
from logsim.history.source import HOUR, MINUTE, Counts, Coverage, Details, Seen, Selection, Series
from logsim.state._cells import Sums
from logsim.state.history import SECOND, SECONDS_KEPT, read_bounds, read_coverage
from logsim.state.labels import label_pairs
from logsim.state.rows import fetch_rows

SLOTS_AT_ONCE = 200
MAX_SUMS = 50_000_000  # in one answer

_IS_WANTED = "template_id IN (SELECT value FROM json_each(:ids))"


class StoredHistory:
    def __init__(self, connection: sqlite3.Connection) -> None:
        """The connection must be in a transaction, so that all answers are as of one checkpoint."""
        self._connection, self._bounds = connection, read_bounds(connection)

    def coverage(self) -> Coverage | None:
        return self._coverage

    @cached_property
    def _coverage(self) -> Coverage | None:
        if not (stored := read_coverage(self._connection)):
            return None
        (first,) = self._connection.execute("SELECT min(first_seen) FROM counts").fetchone()
        start = min(max(stored.start, first or 0), stored.end)
        return Coverage(start, stored.end, max(stored.minutes_from, start))

    def counts(self, edges: Sequence[int], selection: Selection) -> list[Counts]:
        """Minutes after the coverage are left out, since they hold the events of the faster partitions alone."""
        series, rows = self._selected(selection)
        covered = int(self._bounds["covered_until"] // MINUTE + 1) * MINUTE
        return _with_events(series, self.between(edges, rows, covered))

    def by_second(self, start: int, stop: int, selection: Selection) -> list[Counts]:
        series, rows = self._selected(selection)
        edges = range(start, min(stop, start + 2 * SECONDS_KEPT) + 1)
        return _with_events(series, self._summed(edges, rows, {SECOND: list(edges)}))

    def between(self, edges: Sequence[int], rows: Mapping[int, int], end: int | None = None) -> list[list[int]]:
        """The events from each edge up to the next, before `end`. `rows` gives the row for each series' number."""
        return self._summed(edges, rows, self._slots(edges, edges[-1] if end is None else end)) if edges else []

    def _summed(self, edges: Sequence[int], rows: Mapping[int, int], slots: dict[int, list[int]]) -> list[list[int]]:
        if not rows:
            return []
        if (height := max(rows.values()) + 1) * len(edges) > MAX_SUMS:
            raise LogsimError("that is too many series to count so finely; narrow the filter or the time")
        former = fetch_rows(self._connection, "number, successor", "former_numbers WHERE successor IS NOT NULL")
        sums = Sums({**rows, **{number: rows[later] for number, later in former if later in rows}}, len(edges) - 1)
        for step, starts in slots.items():
            for start, cells in self._cells(step, [start for start in starts if edges[0] <= start < edges[-1]]):
                sums.add(cells, bisect_right(edges, start) - 1)
        return list(map(sums.row, range(height)))

    def details(self, template_ids: Collection[str]) -> list[Details]:
        found: dict[str, Details] = {}
        muted = {key for (key,) in fetch_rows(self._connection, "template_id", "pins WHERE muted")}
        for key, text, name, service, level, labels, first, last, read, summary in fetch_rows(
            self._connection,
            "id, text, name, service, level, labels, counts.first_seen, counts.last_seen, first_read, hex(summary)",
            f"counts JOIN templates ON id = template_id LEFT JOIN origins USING (number) WHERE {_IS_WANTED}",
            ids=list(template_ids),
        ):
            origins = msgspec.msgpack.decode(bytes.fromhex(summary), type=Origins) if summary else Origins()
            seen = Seen(Series(key, service, level, label_pairs(labels)), first, last, origins, read)
            found.setdefault(key, Details(key, text, name, [], key in muted)).seen.append(seen)
        return list(found.values())

    def with_recent_series(self, since: float, but_levels: Collection[str]) -> list[tuple[Series, str, float]]:
        """Each series of the templates that have gained one since then, with its text and when it first showed."""
        at_level = "level NOT IN (SELECT value FROM json_each(:levels))"
        rows = fetch_rows(
            self._connection,
            "id, service, level, labels, text, max(counts.first_seen, first_read)",
            f"""counts JOIN templates ON id = template_id WHERE {at_level} AND template_id IN
                (SELECT template_id FROM counts WHERE max(first_seen, first_read) >= :since AND {at_level})""",
            since=since,
            levels=list(but_levels),
        )
        return [
            (Series(key, service, level, label_pairs(labels)), text, at)
            for key, service, level, labels, text, at in rows
        ]

    def is_waiting(self) -> bool:
        """Whether there are events past the coverage."""
        return bool(self._bounds["newest_event"] > self._bounds["covered_until"])

    def _selected(self, selection: Selection) -> tuple[list[Series], dict[int, int]]:
        """The series, and for each of their numbers, its series' place."""
        series: list[Series] = []
        places = {}
        for number, key, service, level, labels in fetch_rows(
            self._connection,
            "number, template_id, service, level, labels",
            "counts" if selection.template_ids is None else f"counts WHERE {_IS_WANTED}",
            ids=list(selection.template_ids or ()),
        ):
            if not selection.labels or selection.holds_labels(label_pairs(labels)):
                places[number] = len(series)
                series.append(Series(key, service, level, label_pairs(labels)))
        return series, places

    def _slots(self, edges: Sequence[int], end: int) -> dict[int, list[int]]:
        """The starts of the hours to read whole, and of the minutes to read where an hour must be divided."""
        divided = {edge // HOUR * HOUR for edge in (*edges, end) if edge % HOUR}
        slots: dict[int, list[int]] = {HOUR: [], MINUTE: []}
        source = f"history WHERE step = {HOUR} AND start > :first - {HOUR} AND start < :end"
        for (hour,) in fetch_rows(self._connection, "start", source, first=edges[0], end=min(edges[-1], end)):
            if hour in divided and hour >= self._bounds["minutes_from"]:
                slots[MINUTE] += range(hour, min(hour + HOUR, end), MINUTE)
            else:
                slots[HOUR].append(hour)
        return slots

    def _cells(self, step: int, starts: list[int]) -> Iterator[tuple[int, bytes]]:
        """Fetches many rows as one, for the reason that `fetch_rows` gives."""
        for first in range(0, len(starts), SLOTS_AT_ONCE):
            index, joined = self._connection.execute(
                """SELECT json_group_array(json_array(start, length(cells))), CAST(group_concat(cells, '') AS BLOB)
                   FROM history WHERE step = ? AND start IN (SELECT value FROM json_each(?))""",
                [step, str(starts[first : first + SLOTS_AT_ONCE])],
            ).fetchone()
            at = 0
            for start, length in msgspec.json.decode(index):
                if length:
                    yield start, joined[at : (at := at + length)]


def _with_events(series: list[Series], rows: list[list[int]]) -> list[Counts]:
    return [Counts(one, events) for one, events in zip(series, rows, strict=False) if any(events)]
