"""Responds to requests from one state. It only reads."""

import sqlite3
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import count, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from logsim.errors import LogsimError
from logsim.kernel.counting import Sums
from logsim.kernel.mining import FingerprintIndex
from logsim.state.history import SECOND, SECONDS_KEPT, read_bounds, read_coverage
from logsim.state.labels import label_pairs
from logsim.state.rows import fetch_columns
from logsim.state.source import (
    COLUMNS,
    HOUR,
    MINUTE,
    SERIES_FIELDS,
    TEMPLATE_FIELDS,
    Counting,
    Coverage,
    Selection,
    Series,
    SeriesColumn,
    SeriesField,
    SeriesRow,
    TemplateField,
    TemplateRow,
    TemplateSelection,
    TimeSpan,
)
from logsim.state.wrong_clocks import WrongClock, wrong_clocks_in

if TYPE_CHECKING:
    from logsim.state.sample_rows import SampleRows

MAX_SAMPLE_BYTES = 32 << 20
SLOTS_AT_ONCE = 200
MAX_SUMS = 50_000_000  # in one response
MAX_NEIGHBOURS = 8
NEIGHBOUR_RADIUS = 20  # bits; unrelated texts lie about 32 apart
MAX_WITH_A_PREFIX = 20

RowType = TypeVar("RowType", Series, SeriesRow, TemplateRow)

# The fields that are not columns as they stand: the SQL for each, and what makes its value from that.
_CONVERTED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "labels": ("labels", label_pairs),
    "muted": ("muted", bool),
    "patterns": ("patterns", lambda text: (*msgspec.json.decode(text),) if text else ()),
    # In microseconds, since SQLite's JSON has only 15 digits.
    **{
        name: (f"CAST(round({name} * 1e6) AS INTEGER)", (1e6).__rtruediv__)
        for name in ("first_seen", "last_seen", "first_read")
    },
}
_STATUS_TESTS = {"live": "successor IS NULL", "superseded": "successor IS NOT NULL", "any": "true"}


class StoredSource:
    def __init__(self, connection: sqlite3.Connection) -> None:
        """The connection must be in a transaction, so that all responses are as of one checkpoint."""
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

    def wrong_clocks(self) -> list[WrongClock]:
        return wrong_clocks_in(dict(self._connection.execute("SELECT key, value FROM meta")))

    def counts(
        self,
        edges: Sequence[int] | None,
        selection: Selection,
        by: Collection[SeriesColumn] = COLUMNS,
        counting: Counting = "complete",
    ) -> dict[Series, list[int]]:
        source, values = _counts_in(selection)
        # SQLite does the grouping, since it needs no GIL.
        total = "sum(events) AS own" if edges is None else "json_group_array(number) AS own"
        source = f"(SELECT {', '.join([*by, total])} FROM {source} GROUP BY {', '.join(by) or 'NULL'})"
        groups, owned = self._rows(Series, by, source, values, "json(own)")
        if edges is None:
            return {group: [events] for group, events in zip(groups, owned, strict=True)}
        rows = {number: place for place, numbers in enumerate(owned) for number in numbers}
        sums = self._summed(edges, rows, counting)
        return {group: events for group, events in zip(groups, sums, strict=False) if any(events)}

    def series(
        self, selection: Selection, span: TimeSpan | None = None, fields: Collection[SeriesField] = SERIES_FIELDS
    ) -> list[SeriesRow]:
        rows, numbers = self._rows(SeriesRow, {"template_id", "events", *fields}, *_counts_in(selection), "number")
        if not span:
            return rows
        sums = self._summed(span, dict(zip(numbers, count())), "latest")
        for row, (events,) in zip(rows, sums, strict=True):
            if row.bytes:
                row.bytes = row.bytes * events // max(row.events, 1)
            row.events = events
        return [row for row in rows if row.events]

    def templates(
        self, selection: TemplateSelection, fields: Collection[TemplateField] = TEMPLATE_FIELDS
    ) -> list[TemplateRow]:
        ids = selection.template_ids if selection.near is None else self._nearest(selection.near)
        test = _STATUS_TESTS[selection.status]
        if ids is not None:
            test += f" AND {'successor' if selection.status == 'superseded' else 'id'} IN {_listed('ids')}"
        if selection.prefix:
            test += f" AND id >= :prefix AND id < :prefix || 'g' LIMIT {MAX_WITH_A_PREFIX}"
        source = f"(SELECT * FROM templates WHERE {test}) LEFT JOIN pins ON template_id = id"
        values = {"ids": list(ids or ()), "prefix": selection.prefix}
        return self._rows(TemplateRow, {"id", "successor", *fields}, source, values, "0")[0]

    def sample(self, span: TimeSpan, selection: Selection, most_bytes: int) -> list[bytes]:
        # NumPy is slow to import, and `mine` has no sample.
        from logsim.state.former_words import with_former_words
        from logsim.state.sample_table import read_sample

        @cache
        def old_and_new_text(key: str) -> tuple[str, str] | None:
            query = "SELECT old.text, new.text FROM templates old JOIN templates new ON new.id = old.successor"
            return self._connection.execute(f"{query} WHERE old.id = ?", [key]).fetchone()  # type: ignore[no-any-return]

        def wanted(rows: "SampleRows") -> "SampleRows":
            if not self._successors.keys().isdisjoint(rows.words):
                rows = with_former_words(rows, old_and_new_text)
            return self._selected(rows.with_successors(self._successors), selection)

        return [read_sample(self._connection, span, min(most_bytes, MAX_SAMPLE_BYTES), wanted).packed()]

    def _selected(self, rows: "SampleRows", selection: Selection) -> "SampleRows":
        return rows.selected(selection) if selection else rows

    @cached_property
    def _successors(self) -> dict[str, str]:
        return {row.id: row.successor or "" for row in self.templates(TemplateSelection(status="superseded"), ())}

    def _rows(
        self, kind: type[RowType], fields: Collection[str], source: str, values: Mapping[str, object], extra: str
    ) -> tuple[list[RowType], list[Any]]:
        """Rows that have defaults for their other fields, and beside them one more column."""
        sql: list[str] = [_CONVERTED[name][0] if name in _CONVERTED else name for name in fields]
        beside, *columns = fetch_columns(self._connection, [extra, *sql], source, **values)
        filled = {
            name: map(_CONVERTED[name][1], column) if name in _CONVERTED else column
            for name, column in zip(fields, columns, strict=True)
        }
        defaults = msgspec.structs.asdict(kind())
        every = (filled.get(name, repeat(default, len(beside))) for name, default in defaults.items())
        return list(map(kind, *every)), beside

    def _nearest(self, fingerprint: int) -> list[str]:
        index: FingerprintIndex[str] = FingerprintIndex()
        for row in self.templates(TemplateSelection(), ["fingerprint"]):
            index.add(row.id, int(row.fingerprint, 16))
        nearest = index.near(fingerprint, NEIGHBOUR_RADIUS)[: MAX_NEIGHBOURS + 1]  # one may be the template itself
        return [key for key, _ in nearest]

    def _summed(self, edges: Sequence[int], rows: dict[int, int], counting: Counting) -> list[list[int]]:
        """The events from each edge up to the next. `rows` gives the row for each series' number."""
        if not (rows and edges):
            return []
        if (height := max(rows.values()) + 1) * len(edges) > MAX_SUMS:
            raise LogsimError("that is too many series to count so finely; narrow the filter or the time")
        if counting == "seconds":
            slots = {SECOND: list(range(edges[0], min(edges[-1], edges[0] + 2 * SECONDS_KEPT)))}
        else:
            covered = int(self._bounds["covered_until"] // MINUTE + 1) * MINUTE
            slots = self._slots(edges, covered if counting == "complete" else edges[-1])
        moved = fetch_columns(self._connection, ["number", "successor"], "former_numbers WHERE successor IS NOT NULL")
        former = {number: rows[later] for number, later in zip(*moved, strict=True) if later in rows}
        sums = Sums(rows | former if former else rows, len(edges) - 1)
        for step, starts in slots.items():
            for index, joined in self._cells(step, [start for start in starts if edges[0] <= start < edges[-1]]):
                sums.add(joined, [(length, bisect_right(edges, start) - 1) for start, length in index])
        return list(map(sums.row, range(height)))

    def _slots(self, edges: Sequence[int], end: int) -> dict[int, list[int]]:
        """The starts of the hours to read whole, and of the minutes to read where an hour must be divided."""
        divided = {edge // HOUR * HOUR for edge in (*edges, end) if edge % HOUR}
        slots: dict[int, list[int]] = {HOUR: [], MINUTE: []}
        source = f"history WHERE step = {HOUR} AND start > :first - {HOUR} AND start < :end"
        for hour in fetch_columns(self._connection, ["start"], source, first=edges[0], end=min(edges[-1], end))[0]:
            if hour in divided and hour >= self._bounds["minutes_from"]:
                slots[MINUTE] += range(hour, min(hour + HOUR, end), MINUTE)
            else:
                slots[HOUR].append(hour)
        return slots

    def _cells(self, step: int, starts: list[int]) -> Iterator[tuple[list[tuple[int, int]], bytes]]:
        """Many rows as one, for the reason that `fetch_columns` gives: each one's start and length, and their cells."""
        for first in range(0, len(starts), SLOTS_AT_ONCE):
            index, joined = self._connection.execute(
                """SELECT json_group_array(json_array(start, length(cells))), CAST(group_concat(cells, '') AS BLOB)
                   FROM history WHERE step = ? AND start IN (SELECT value FROM json_each(?))""",
                [step, str(starts[first : first + SLOTS_AT_ONCE])],
            ).fetchone()
            yield msgspec.json.decode(index), joined or b""


def _listed(name: str) -> str:
    return f"(SELECT value FROM json_each(:{name}))"


def _counts_in(selection: Selection) -> tuple[str, dict[str, Any]]:
    """Rows of `counts`, and the values to bind."""
    values: dict[str, Any] = {"service": list(selection.services), "level": list(selection.levels)}
    tests = [f"+{name} IN {_listed(name)}" for name, given in values.items() if given]
    if selection.template_ids is not None:
        values["ids"] = list(selection.template_ids)
        tests.append(f"template_id IN {_listed('ids')}")
    for place, key in enumerate(sorted({key for key, _ in selection.labels})):
        values |= {f"key{place}": key, f"values{place}": [value for name, value in selection.labels if name == key]}
        tests.append(f"(SELECT value FROM json_each(labels) WHERE key = :key{place}) IN {_listed(f'values{place}')}")
    return f"counts WHERE {' AND '.join(tests) or 'true'}", values
