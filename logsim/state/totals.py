"""The `counts` table: each series' events and bytes over its lifetime, with its times."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from itertools import chain
from operator import itemgetter
from sys import intern
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from logsim.reading.labels import OTHER_SERVICE
from logsim.state.labels import NO_LABELS, label_pairs, with_values_masked
from logsim.state.source import LabelPairs

MAX_LABELLED = 50_000  # series with labels; past this, the longest idle lose their labels
MAX_SERIES = 150_000  # past this, they lose their service too
PRUNE_EVERY = 300  # seconds
PRUNE_AFTER = 10_000  # new series
ROWS_IN_A_STATEMENT = 200  # a statement for each would cost half as much again, and give up the GIL each time

FirstSeen = dict[tuple[str, str, LabelPairs], float]  # by service, level and labels

_KEY = "template_id, service, level, labels"
_IS_NAMED = f"service NOT IN ('', '{OTHER_SERVICE}')"
_ROW = "(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_ADD = f"""
    INSERT INTO counts VALUES {{}} ON CONFLICT ({_KEY}) DO UPDATE
    SET events = events + excluded.events, bytes = bytes + excluded.bytes, last_counted = excluded.last_counted,
        first_seen = min(first_seen, excluded.first_seen), last_seen = max(last_seen, excluded.last_seen)
"""


class EarlierSeries(NamedTuple):
    template_id: str
    level: str
    labels: str
    first_seen: float
    last_counted: float


class CountsKey(NamedTuple):
    """A series as the table has it."""

    template_id: str
    service: str
    level: str
    labels: str


class Amount(msgspec.Struct, gc=False):
    events: int = 0
    bytes: int = 0

    def add(self, other: "Amount") -> None:
        self.events += other.events
        self.bytes += other.bytes


class SeriesCount(Amount):
    """A series' events in one checkpoint."""

    first: float = 0
    last: float = 0


class _Total(msgspec.Struct):
    """A row, while it is being merged."""

    number: int
    events: int
    first_seen: float
    last_seen: float
    last_counted: float
    bytes: int
    first_read: float

    def absorb(self, other: "_Total") -> None:
        self.events += other.events
        self.bytes += other.bytes
        self.first_seen = min(self.first_seen, other.first_seen)
        self.first_read = min(self.first_read, other.first_read)
        self.last_seen = max(self.last_seen, other.last_seen)
        self.last_counted = max(self.last_counted, other.last_counted)


class Totals:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.first_seen: dict[str, FirstSeen] = {}  # by template
        self.moved_back: set[str] = set()  # the templates in which the last `add` set a first-seen time
        self._connection = connection
        (self._last_number,) = connection.execute("SELECT value FROM meta WHERE key = 'last_number'").fetchone()
        self._pruned_at, self._pruned_number = -float(PRUNE_EVERY), self._last_number
        self._numbers: dict[CountsKey, int] = {}
        self._reload_cache([key for (key,) in connection.execute("SELECT DISTINCT template_id FROM counts")])

    def __contains__(self, key: CountsKey) -> bool:
        return key in self._numbers

    def read_before(self, time: float, template_ids: Collection[str], service: str) -> list[EarlierSeries]:
        """The series of some templates in one service."""
        query = f"""SELECT {", ".join(EarlierSeries._fields)} FROM counts
                    WHERE template_id IN (SELECT value FROM json_each(?)) AND service = ? AND first_read <= ?"""
        rows = self._connection.execute(query, [_json(list(template_ids)), service, time]) if template_ids else ()
        return list(map(EarlierSeries._make, rows))

    def add(
        self,
        counts: Mapping[CountsKey, SeriesCount],
        time: float,
        known_since: Mapping[CountsKey, float],
        is_news: bool,
    ) -> list[int]:
        """Returns the series' numbers. `known_since` dates the series that are older than their first counts.

        Only if `is_news` do the other new series get a time at which they were first read.
        """
        rows, numbers, earlier, last_number = [], [], set(), self._last_number
        for key, count in counts.items():
            first, first_read = count.first, 0.0
            if (number := self._numbers.get(key)) is None:
                key = CountsKey._make(map(intern, key))
                number = self._numbers[key] = self._last_number = self._last_number + 1
                first = min(first, known_since.get(key, first))
                first_read = time if is_news and key not in known_since else 0
            times = self.first_seen.setdefault(key.template_id, {})
            if first < times.get(names := (key.service, key.level, label_pairs(key.labels)), math.inf):
                times[names] = first
                earlier.add(key.template_id)
            numbers.append(number)
            rows.append((*key, number, count.events, first, count.last, time, count.bytes, first_read))
        rows.sort(key=itemgetter(0))  # as the table is, so that each page is visited once
        for start in range(0, len(rows), ROWS_IN_A_STATEMENT):
            some = rows[start : start + ROWS_IN_A_STATEMENT]
            self._connection.execute(_ADD.format(", ".join([_ROW] * len(some))), list(chain.from_iterable(some)))
        self.moved_back = earlier
        if self._last_number > last_number:
            self._connection.execute("UPDATE meta SET value = ? WHERE key = 'last_number'", [self._last_number])
        return numbers

    def move(self, successors: Mapping[str, str]) -> None:
        self._merge({key: key._replace(template_id=successors[key.template_id]) for key in self._keys_of(successors)})

    def delete(self, template_ids: Collection[str]) -> None:
        totals = self._read(self._keys_of(template_ids))
        self._remove(totals, {total.number: None for total in totals.values()})
        self._reload_cache({key.template_id for key in totals})

    def rename_services(self, names: Mapping[str, str]) -> None:
        self._merge({key: key._replace(service=names[key.service]) for key in self._numbers if key.service in names})

    def mask_names(self, masked: Callable[[str], str]) -> None:
        """Services and labels can show a secret too."""
        moves = {
            key: key._replace(service=masked(key.service), labels=with_values_masked(key.labels, masked))
            for key in self._numbers
        }
        self._merge({key: moved for key, moved in moves.items() if moved != key})

    def prune(self, now: float, most_services: int) -> None:
        """Names that keep changing, such as pods', would add rows for ever, so the longest silent rows are merged."""
        # The clock can step either way.
        if abs(now - self._pruned_at) < PRUNE_EVERY and self._last_number < self._pruned_number + PRUNE_AFTER:
            return
        self._pruned_at, self._pruned_number = now, self._last_number
        past_the_first = "ORDER BY last_counted DESC, number LIMIT -1 OFFSET ?"
        labelled = self._keys(f"labels != '{NO_LABELS}' {past_the_first}", MAX_LABELLED)
        self._merge({key: key._replace(labels=NO_LABELS) for key in labelled})
        services = f"SELECT service FROM counts WHERE {_IS_NAMED} GROUP BY 1 ORDER BY max(last_counted) DESC, 1"
        silent = self._keys(f"service IN ({services} LIMIT -1 OFFSET ?)", most_services)
        silent += self._keys(f"{_IS_NAMED} {past_the_first}", MAX_SERIES)
        self._merge({key: key._replace(service=OTHER_SERVICE) for key in silent})

    def _keys(self, condition: str, value: object) -> list[CountsKey]:
        return list(
            map(CountsKey._make, self._connection.execute(f"SELECT {_KEY} FROM counts WHERE {condition}", [value]))
        )

    def _keys_of(self, template_ids: Collection[str]) -> list[CountsKey]:
        counted = [key for key in template_ids if key in self.first_seen]
        return self._keys("template_id IN (SELECT value FROM json_each(?))", _json(counted)) if counted else []

    def _merge(self, moves: Mapping[CountsKey, CountsKey]) -> None:
        """A series keeps its number if its new key is free, so most moves leave the history as it is."""
        moving, targets = self._read(moves), self._read(set(moves.values()))
        successors: dict[int, int | None] = {}
        for key, total in moving.items():
            if (target := targets.setdefault(moves[key], total)) is not total:
                target.absorb(total)
                successors[total.number] = target.number
        self._remove(moving, successors)
        self._write(targets)
        self._reload_cache({key.template_id for key in (*moving, *targets)})

    def _remove(self, keys: Collection[CountsKey], successors: Mapping[int, int | None]) -> None:
        for key in keys:
            del self._numbers[key]
        if keys:
            run = self._connection.executemany
            run(f"DELETE FROM counts WHERE ({_KEY}) = (?, ?, ?, ?)", keys)
            run("UPDATE former_numbers SET successor = ?2 WHERE successor = ?1", successors.items())
            run("INSERT INTO former_numbers VALUES (?, ?)", successors.items())

    def _read(self, keys: Collection[CountsKey]) -> dict[CountsKey, _Total]:
        """Leaves out those that have no row."""
        if not (wanted := sorted(key for key in keys if key in self._numbers)):
            return {}
        rows = self._connection.execute(
            f"""SELECT wanted.key, number, events, first_seen, last_seen, last_counted, bytes, first_read
                FROM json_each(?) wanted CROSS JOIN counts
                ON ({_KEY}) = ({", ".join(f"json_extract(value, '$[{place}]')" for place in range(4))})""",
            [_json(wanted)],
        )
        return {wanted[place]: _Total(*columns) for place, *columns in rows}

    def _write(self, totals: Mapping[CountsKey, _Total]) -> None:
        rows = [(*key, *astuple(total)) for key, total in totals.items()]
        self._connection.executemany(f"INSERT OR REPLACE INTO counts VALUES {_ROW}", rows)

    def _reload_cache(self, template_ids: Collection[str]) -> None:
        """Reads what is kept in memory of these templates' series."""
        if not template_ids:
            return
        found: dict[str, dict[tuple[str, str, LabelPairs], float]] = defaultdict(dict)
        for *names, number, time in self._connection.execute(
            f"SELECT {_KEY}, number, first_seen FROM counts WHERE template_id IN (SELECT value FROM json_each(?))",
            [_json(list(template_ids))],
        ):
            template_id, service, level, labels = map(intern, names)
            self._numbers[CountsKey(template_id, service, level, labels)] = number
            found[template_id][service, level, label_pairs(labels)] = time
        for template_id in template_ids:
            self.first_seen.pop(template_id, None)
        self.first_seen |= found


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
