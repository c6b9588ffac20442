"""The `counts` table: each series' events and bytes over its lifetime, with its times and its examples."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from operator import itemgetter
from sys import intern
from typing import NamedTuple

import msgspec

from logsim.reading.labels import OTHER_SERVICE
from logsim.state.labels import NO_LABELS, label_pairs, with_values_masked
from logsim.state.source import LabelPairs

EXAMPLES = 3
MAX_LABELLED = 50_000  # series with labels; past this, the longest idle lose their labels
MAX_SERIES = 150_000  # past this, they lose their service too
PRUNE_EVERY = 300  # seconds
PRUNE_AFTER = 10_000  # new series

FirstSeen = dict[tuple[str, str, LabelPairs], float]  # by service, level and labels

_KEY = "template_id, service, level, labels"
_IS_NAMED = f"service NOT IN ('', '{OTHER_SERVICE}')"
# New examples come first, unless a slow partition has brought them and the stored ones are later.
_ADD = """
    INSERT INTO counts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
    ON CONFLICT (template_id, service, level, labels) DO UPDATE
    SET events = events + ?6, first_seen = min(first_seen, ?7), last_seen = max(last_seen, ?8), last_counted = ?9,
        bytes = bytes + ?13,
        example1 = iif(?8 < last_seen, example1, ?10),
        example2 = iif(?8 < last_seen, coalesce(example2, ?10), coalesce(?11, example1)),
        example3 = iif(?8 < last_seen, example3, coalesce(?12, iif(?11 IS NULL, example2, example1)))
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


class MinuteCount(msgspec.Struct, order=True, gc=False):
    """A series' events in one minute."""

    last: float
    first: float
    events: int
    example: str
    bytes: int


@dataclass(slots=True)
class _Total:
    """A row, while it is being merged."""

    number: int
    events: int
    first_seen: float
    last_seen: float
    last_counted: float
    examples: list[str | None]
    bytes: int
    first_read: float

    def absorb(self, other: "_Total") -> None:
        newer, older = (self, other) if self.last_seen >= other.last_seen else (other, self)
        self.examples = [*filter(None, newer.examples), *older.examples][:EXAMPLES]
        self.events += other.events
        self.bytes += other.bytes
        self.first_seen = min(self.first_seen, other.first_seen)
        self.first_read = min(self.first_read, other.first_read)
        self.last_seen, self.last_counted = newer.last_seen, max(self.last_counted, other.last_counted)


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
        groups: Mapping[CountsKey, list[MinuteCount]],
        time: float,
        known_since: Mapping[CountsKey, float],
        is_news: bool,
    ) -> list[int]:
        """Returns the series' numbers. `known_since` dates the series that are older than their first counts.

        Only if `is_news` do the other new series get a time at which they were first read.
        """
        rows, numbers, earlier, last_number = [], [], set(), self._last_number
        for key, added in groups.items():
            latest = added[0]
            first, events, size = latest.first, latest.events, latest.bytes
            examples: list[str | None] = [latest.example, None, None]
            if len(added) > 1:  # which is rare where very many series are active
                added.sort(reverse=True)
                latest, first = added[0], min([count.first for count in added])
                events, size = sum([count.events for count in added]), sum([count.bytes for count in added])
                examples = [*(count.example for count in added[:EXAMPLES]), None][:EXAMPLES]
            if (number := self._numbers.get(key)) is None:
                key = CountsKey._make(map(intern, key))
                number = self._numbers[key] = self._last_number = self._last_number + 1
                first = min(first, known_since.get(key, first))
            times = self.first_seen.setdefault(key.template_id, {})
            if first < times.get(names := (key.service, key.level, label_pairs(key.labels)), math.inf):
                times[names] = first
                earlier.add(key.template_id)
            numbers.append(number)
            first_read = time if is_news and key not in known_since else 0
            rows.append((*key, number, events, first, latest.last, time, *examples, size, first_read))
        # In the table's order, so that each page is visited once.
        self._connection.executemany(_ADD, sorted(rows, key=itemgetter(0)))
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
            f"""SELECT wanted.key, number, events, first_seen, last_seen, last_counted,
                       example1, example2, example3, bytes, first_read
                FROM json_each(?) wanted CROSS JOIN counts
                ON ({_KEY}) = ({", ".join(f"json_extract(value, '$[{place}]')" for place in range(4))})""",
            [_json(wanted)],
        )
        return {
            wanted[place]: _Total(number, events, first, last, at, examples, size, read)
            for place, number, events, first, last, at, *examples, size, read in rows
        }

    def _write(self, totals: Mapping[CountsKey, _Total]) -> None:
        self._connection.executemany(
            "INSERT OR REPLACE INTO counts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    *key,
                    t.number,
                    t.events,
                    t.first_seen,
                    t.last_seen,
                    t.last_counted,
                    *t.examples,
                    t.bytes,
                    t.first_read,
                )
                for key, t in totals.items()
            ],
        )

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
