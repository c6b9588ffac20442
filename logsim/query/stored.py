"""A state as a replica. It only reads."""

import socket
import sqlite3
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from logsim.events.levels import LEVELS
from logsim.history.source import Counts, Selection
from logsim.mining._fingerprints import FingerprintIndex
from logsim.query.replica import COMBINE, Choices, Column, Entry, Filter, Health, Key, Member, Part, Ranking, Span
from logsim.query.search import Search, Settings
from logsim.state.labels import label_pairs
from logsim.state.membership import Membership
from logsim.state.rows import fetch_columns, fetch_rows
from logsim.state.stored_history import StoredHistory
from logsim.state.wrong_clocks import wrong_clocks_in

MAX_NEIGHBOURS = 8
NEIGHBOUR_RADIUS = 20  # bits; unrelated texts lie about 32 apart
MAX_WITH_A_PREFIX = 20

_ENTRY = (
    "id, text, name, fingerprint, first_seen, last_seen, successor, "
    "owner, runbook, json(iif(muted, 'true', 'false')), json(coalesce(patterns, '[]'))"
)
_EXAMPLES = ("example1", "example2", "example3")
_WANTED = "(SELECT value FROM json_each(:ids))"
_KEYS: dict[Key, str] = {
    "bytes": "bytes",
    "first_seen": "first_seen",
    "last_seen": "last_seen",
    "level": f"CASE level {' '.join(f'WHEN {name!r} THEN {rank}' for rank, name in enumerate(LEVELS))} END",
    "services": "service",
}
# One pass over `templates` costs far less than a join.
_TEMPLATE_KEYS: dict[Key, str] = {"first_seen": "first_seen", "text": "substr(text, 1, 100)"}


class StoredReplica(StoredHistory):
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
            is_waiting=self.is_waiting(),
            rules_changed=meta.get("rules_changed"),
            membership=Membership.stored_in(meta),
            secrets=meta.get("secrets"),
            wrong_clocks=wrong_clocks_in(meta),
        )
        return [member]

    def choices(self) -> Choices:
        distinct = "(SELECT DISTINCT service, level, labels FROM counts)"
        services, levels, labels = fetch_columns(self._connection, ["service", "level", "labels"], distinct)
        return Choices.of(services, set(levels), [pair for text in set(labels) for pair in label_pairs(text)])

    def ranking(self, wanted: Filter, span: Span | None, key: Key | None) -> Ranking:
        # A template may be older than its counts, but a filter asks about those.
        is_of_template = key == "text" or (key == "first_seen" and not wanted)
        columns = ["template_id", *([_KEYS[key]] if key and not is_of_template else [])]
        events, ids, *keys = self._series(columns, wanted, span, None)
        ranking = Ranking({}, {})
        totals = ranking.events
        for template_id, count in zip(ids, events, strict=True):
            if count:
                totals[template_id] = totals.get(template_id, 0) + count
        if key and is_of_template:
            pairs = fetch_columns(self._connection, ["id", _TEMPLATE_KEYS[key]], "templates WHERE successor IS NULL")
            ranking.keys = {
                template_id: value for template_id, value in zip(*pairs, strict=True) if template_id in totals
            }
        elif key:
            combine, known = COMBINE[key], ranking.keys
            for template_id, count, value in zip(ids, events, keys[0], strict=True):
                if count:
                    value = {value: count} if key == "services" else value
                    known[template_id] = combine(known[template_id], value) if template_id in known else value
        return ranking

    def sums(
        self, wanted: Filter, edges: Sequence[int] | None, by: Sequence[Column], ids: Collection[str] | None
    ) -> dict[tuple[str, ...], list[int]]:
        source, values = _selecting(wanted, ids)
        numbers, events, *names = fetch_columns(self._connection, ["number", "events", *by], source, **values)
        rows: dict[tuple[str, ...], int] = {}
        places = [rows.setdefault(name, len(rows)) for name in zip(*names, strict=True)]
        if edges is None:
            totals = [[0] for _ in rows]
            for place, count in zip(places, events, strict=True):
                totals[place][0] += count
        else:
            totals = self.between(edges, dict(zip(numbers, places, strict=True)))
        return {name: counts for name, counts in zip(rows, totals, strict=True) if any(counts)}

    def seconds(self, span: Span, selection: Selection) -> list[Counts]:
        return self.by_second(*span, selection)

    def entries(self, ids: Collection[str], wanted: Filter, span: Span | None) -> list[Entry]:
        found = {entry.id: entry for entry in self._entries(f"id IN {_WANTED} AND successor IS NULL", ids=list(ids))}
        columns = ["template_id", "service", "level", "bytes", "first_seen", "last_seen", *_EXAMPLES]
        for events, key, service, level, size, first, last, *pointers in zip(
            *self._series(columns, wanted, span, found), strict=True
        ):
            if events:
                found[key].parts.append(Part(service, level, events, size, first, last, list(filter(None, pointers))))
        return list(found.values())

    def search(self, text: str) -> set[str]:
        live = "templates WHERE successor IS NULL"
        ids, texts, names = fetch_columns(self._connection, ["id", "text", "name"], live)
        (services,) = fetch_columns(self._connection, ["DISTINCT service"], "counts")
        search = Search(
            dict(zip(ids, texts, strict=True)),
            {key: name for key, name in zip(ids, names, strict=True) if name},
            services,
            lambda: zip(*fetch_columns(self._connection, ["template_id", "service", "level"], "counts"), strict=True),
        )
        return search.find(text, self._settings, lambda start: {e.successor or e.id for e in self.starting_with(start)})

    def texts(self, ids: Sequence[str]) -> dict[str, str]:
        source = f"templates WHERE id IN {_WANTED} AND successor IS NULL"
        found = dict(zip(*fetch_columns(self._connection, ["id", "text"], source, ids=list(ids)), strict=True))
        return {key: found[key] for key in ids if key in found}

    def like(self, text: str, wanted: Filter, span: Span | None) -> None:
        """A state has no model; see `Group.like`."""

    def cosines(self, texts: Sequence[str], others: Sequence[str]) -> None:
        """As `like`."""

    def starting_with(self, prefix: str) -> list[Entry]:
        return self._entries(f"id >= :prefix AND id < :prefix || 'g' LIMIT {MAX_WITH_A_PREFIX}", prefix=prefix)

    def superseded_by(self, ids: Collection[str]) -> list[Entry]:
        return self._entries(f"successor IN {_WANTED}", ids=list(ids))

    def near(self, fingerprint: int) -> list[Entry]:
        index: FingerprintIndex[str] = FingerprintIndex()
        live = fetch_columns(self._connection, ["id", "fingerprint"], "templates WHERE successor IS NULL")
        for key, theirs in zip(*live, strict=True):
            index.add(key, int(theirs, 16))
        nearest = index.near(fingerprint, NEIGHBOUR_RADIUS)[: MAX_NEIGHBOURS + 1]  # one may be the template itself
        return self._entries(f"id IN {_WANTED}", ids=[key for key, _ in nearest])

    def successors(self) -> dict[str, str]:
        pairs = fetch_columns(self._connection, ["id", "successor"], "templates WHERE successor IS NOT NULL")
        return dict(zip(*pairs, strict=True))

    def _entries(self, condition: str, **values: object) -> list[Entry]:
        source = f"(SELECT * FROM templates WHERE {condition}) LEFT JOIN pins ON template_id = id"
        rows = fetch_rows(self._connection, _ENTRY, source, **values)
        return msgspec.convert(rows, list[Entry])

    def _series(
        self, columns: list[str], wanted: Filter, span: Span | None, ids: Collection[str] | None
    ) -> list[list[Any]]:
        """Columns of `counts`, after one of events. A span's bytes are estimated from the lifetime's."""
        source, values = _selecting(wanted, ids)
        if not span:
            return fetch_columns(self._connection, ["events", *columns], source, **values)
        numbers, lifetime, *rest = fetch_columns(self._connection, ["number", "events", *columns], source, **values)
        events = [count for (count,) in self.between(span, dict(zip(numbers, range(len(numbers)), strict=True)))]
        if "bytes" in columns:
            sizes = zip(rest[columns.index("bytes")], events, lifetime, strict=True)
            rest[columns.index("bytes")] = [size * part // max(whole, 1) for size, part, whole in sizes]
        return [events, *rest]


def _selecting(wanted: Filter, ids: Collection[str] | None) -> tuple[str, dict[str, Any]]:
    """Rows of `counts`, and the values to bind."""
    values: dict[str, Any] = {"service": list(wanted.services), "level": list(wanted.levels)}
    tests = [f"+{name} IN (SELECT value FROM json_each(:{name}))" for name, given in values.items() if given]
    if ids is not None:
        values["ids"] = list(ids)
        tests.append(f"template_id IN {_WANTED}")
    for place, key in enumerate(sorted({key for key, _ in wanted.labels})):
        values |= {f"key{place}": key, f"values{place}": [value for name, value in wanted.labels if name == key]}
        own = f"(SELECT value FROM json_each(labels) WHERE key = :key{place})"
        tests.append(f"{own} IN (SELECT value FROM json_each(:values{place}))")
    return f"counts WHERE {' AND '.join(tests) or 'true'}", values
