"""The `counts` table: each series' events over its lifetime, with its times, its examples and its origins."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from operator import itemgetter
from sys import intern

import msgspec

from logsim.events.labels import OTHER_SERVICE
from logsim.history.origins import STEP, Origins
from logsim.history.source import LabelPairs
from logsim.state.labels import NO_LABELS, label_pairs

EXAMPLES = 3
MOST_LABELLED = 50_000  # series; the longest silent of any more lose their labels
MOST_SERIES = 150_000  # and here their service too
PRUNE_EVERY = 300  # seconds
PRUNE_AFTER = 10_000  # new series

Key = tuple[str, str, str, str]  # template id, service, level, labels as text
# Events of one minute and one source: the last one's time, the first one's, how many, the source, and an example.
Group = tuple[float, float, int, str, str]
FirstSeen = Mapping[tuple[str, str, LabelPairs], float]  # by service, level and labels

_KEY = "template_id, service, level, labels"
_IS_NAMED = f"service NOT IN ('', '{OTHER_SERVICE}')"
_decode_origins = msgspec.msgpack.Decoder(Origins).decode


@dataclass(slots=True)
class _Total:
    number: int
    events: int
    first_seen: float
    last_seen: float
    last_counted: float
    examples: list[str | None]
    origins: Origins | None = None

    def add(self, groups: list[Group]) -> None:
        """The groups are in order of time."""
        for last, first, events, _, example in groups:
            self.events += events
            if first < self.first_seen:
                self.first_seen = first
            if last >= self.last_seen:
                self.last_seen, self.examples = last, [example, *self.examples[:-1]]
            elif None in self.examples:
                self.examples[self.examples.index(None)] = example
        if self.origins or any(group[3] != NO_LABELS for group in groups):
            self.origins = self.origins or Origins()
            by_step: Counter[tuple[float, str]] = Counter()
            for _, first, events, source, _ in groups:
                by_step[first // STEP * STEP, source] += events
            for (time, source), events in by_step.items():
                self.origins.add(time, dict(label_pairs(source)), events)

    def absorb(self, other: "_Total") -> None:
        newer, older = (self, other) if self.last_seen >= other.last_seen else (other, self)
        self.examples = [*filter(None, newer.examples), *older.examples][:EXAMPLES]
        self.events += other.events
        self.first_seen = min(self.first_seen, other.first_seen)
        self.last_seen, self.last_counted = newer.last_seen, max(self.last_counted, other.last_counted)
        if other.origins:
            self.origins = self.origins or Origins()
            self.origins.absorb(other.origins)


class Totals:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.first_seen: dict[str, FirstSeen] = {}  # by template
        self._connection = connection
        (self._last_number,) = connection.execute("SELECT value FROM meta WHERE key = 'last_number'").fetchone()
        self._pruned_at, self._pruned_number = -float(PRUNE_EVERY), self._last_number
        self._read_first_seen([key for (key,) in connection.execute("SELECT DISTINCT template_id FROM counts")])

    def add(self, groups: Mapping[Key, list[Group]], time: float, known_since: Mapping[str, float]) -> dict[Key, int]:
        """Returns each series' number. `known_since` dates the templates that are older than their first counts."""
        totals, earlier, last_number = self._read(groups), set(), self._last_number
        for key, added in groups.items():
            added.sort(key=itemgetter(0))
            if not (total := totals.get(key)):
                self._last_number += 1
                first_seen = known_since.get(key[0], float("inf"))
                total = totals[key] = _Total(self._last_number, 0, first_seen, added[0][0], time, [None] * EXAMPLES)
                earlier.add(key[0])
            first_seen, total.last_counted = total.first_seen, time
            total.add(added)
            if total.first_seen < first_seen:
                earlier.add(key[0])
        self._write(totals)
        self._read_first_seen(earlier)
        if self._last_number > last_number:
            self._connection.execute("UPDATE meta SET value = ? WHERE key = 'last_number'", [self._last_number])
        return {key: total.number for key, total in totals.items()}

    def move(self, successors: Mapping[str, str]) -> None:
        self._merge({key: (successors[key[0]], *key[1:]) for key in self._keys_of(successors)})

    def delete(self, template_ids: Collection[str]) -> None:
        totals = self._read(self._keys_of(template_ids))
        self._remove(totals, {total.number: None for total in totals.values()})
        self._read_first_seen({key[0] for key in totals})

    def prune(self, now: float, most_services: int) -> None:
        """Names that keep changing, such as pods', would add rows for ever, so the longest silent rows are merged."""
        # The clock can step either way.
        if abs(now - self._pruned_at) < PRUNE_EVERY and self._last_number < self._pruned_number + PRUNE_AFTER:
            return
        self._pruned_at, self._pruned_number = now, self._last_number
        past_the_first = "ORDER BY last_counted DESC, number LIMIT -1 OFFSET ?"
        labelled = self._keys(f"labels != '{NO_LABELS}' {past_the_first}", MOST_LABELLED)
        self._merge({key: (*key[:3], NO_LABELS) for key in labelled})
        services = f"SELECT service FROM counts WHERE {_IS_NAMED} GROUP BY 1 ORDER BY max(last_counted) DESC, 1"
        silent = self._keys(f"service IN ({services} LIMIT -1 OFFSET ?)", most_services)
        silent += self._keys(f"{_IS_NAMED} {past_the_first}", MOST_SERIES)
        self._merge({key: (key[0], OTHER_SERVICE, *key[2:]) for key in silent})

    def _keys(self, condition: str, value: object) -> list[Key]:
        return self._connection.execute(f"SELECT {_KEY} FROM counts WHERE {condition}", [value]).fetchall()

    def _keys_of(self, template_ids: Collection[str]) -> list[Key]:
        counted = [key for key in template_ids if key in self.first_seen]
        return self._keys("template_id IN (SELECT value FROM json_each(?))", _json(counted)) if counted else []

    def _merge(self, moves: Mapping[Key, Key]) -> None:
        """A series keeps its number if its new key is free, so most moves leave the history as it is."""
        moving, targets = self._read(moves), self._read(set(moves.values()))
        successors: dict[int, int | None] = {}
        for key, total in moving.items():
            if (target := targets.setdefault(moves[key], total)) is not total:
                target.absorb(total)
                successors[total.number] = target.number
        self._remove(moving, successors)
        self._write(targets)
        self._read_first_seen({key[0] for key in (*moving, *targets)})

    def _remove(self, keys: Collection[Key], successors: Mapping[int, int | None]) -> None:
        if keys:
            run = self._connection.executemany
            run(f"DELETE FROM counts WHERE ({_KEY}) = (?, ?, ?, ?)", keys)
            run("DELETE FROM origins WHERE number = ?", zip(successors))
            run("UPDATE former_numbers SET successor = ?2 WHERE successor = ?1", successors.items())
            run("INSERT INTO former_numbers VALUES (?, ?)", successors.items())

    def _read(self, keys: Collection[Key]) -> dict[Key, _Total]:
        """Leaves out those that have no row."""
        if not (wanted := sorted(key for key in keys if key[0] in self.first_seen)):
            return {}
        rows = self._connection.execute(
            f"""SELECT wanted.key, number, events, first_seen, last_seen, last_counted,
                       example1, example2, example3, summary
                FROM json_each(?) wanted CROSS JOIN counts
                ON ({_KEY}) = ({", ".join(f"json_extract(value, '$[{place}]')" for place in range(4))})
                LEFT JOIN origins USING (number)""",
            [_json(wanted)],
        )
        return {
            wanted[place]: _Total(number, events, first, last, counted, examples, summary and _decode_origins(summary))
            for place, number, events, first, last, counted, *examples, summary in rows
        }

    def _write(self, totals: Mapping[Key, _Total]) -> None:
        self._connection.executemany(
            "INSERT OR REPLACE INTO counts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (*key, t.number, t.events, t.first_seen, t.last_seen, t.last_counted, *t.examples)
                for key, t in totals.items()
            ],
        )
        self._connection.executemany(
            "INSERT OR REPLACE INTO origins VALUES (?, ?)",
            [(t.number, msgspec.msgpack.encode(t.origins)) for t in totals.values() if t.origins],
        )

    def _read_first_seen(self, template_ids: Collection[str]) -> None:
        if not template_ids:
            return
        found: dict[str, dict[tuple[str, str, LabelPairs], float]] = defaultdict(dict)
        for template_id, service, level, labels, time in self._connection.execute(
            f"SELECT {_KEY}, first_seen FROM counts WHERE template_id IN (SELECT value FROM json_each(?))",
            [_json(list(template_ids))],
        ):
            found[template_id][intern(service), intern(level), label_pairs(labels)] = time
        for template_id in template_ids:
            self.first_seen.pop(template_id, None)
        self.first_seen |= found


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
