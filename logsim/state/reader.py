"""Questions about the stored templates, for the page and the commands. It only reads."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from logsim.errors import LogsimError
from logsim.events.levels import LEVELS
from logsim.history.source import LabelPairs
from logsim.mining._fingerprints import FingerprintIndex, hamming
from logsim.state.activity import LastHour
from logsim.state.database import querying
from logsim.state.marks import Marks, Surge
from logsim.state.query import ID_PREFIX, Query
from logsim.state.rows import fetch_rows
from logsim.state.stored_history import StoredHistory

MOST_NEIGHBOURS = 8
NEIGHBOUR_RADIUS = 20  # bits; unrelated texts lie about 32 apart
MOST_SUPERSEDED = 100
MOST_POINTERS = 3

_IS_WANTED = "id IN (SELECT value FROM json_each(:ids))"


class UnknownTemplate(LogsimError):
    """An id that names no template, or several."""


@dataclass
class Summary:
    id: str
    template: str
    name: str | None
    count: int
    level: str
    levels: dict[str, int]
    services: dict[str, int]
    first_seen: float
    last_seen: float
    new: bool
    surge: Surge | None
    where: str | None


@dataclass
class Relative:
    id: str
    template: str
    distance: int


@dataclass
class Detail(Summary):
    fingerprint: str
    superseded: list[Relative]
    superseded_count: int
    neighbours: list[Relative]


class Reader:
    """The state as of one checkpoint. A template's counts include those of the templates that it superseded."""

    def __init__(self, connection: sqlite3.Connection, now: float) -> None:
        self.now = now
        self.marks = Marks()  # the caller sets them, for the labels that it will ask about
        self.history = StoredHistory(connection)
        self.last_hour = LastHour(self.history, now)
        self._connection = connection

    def _rows(self, columns: str, source: str, **values: object) -> list[list[Any]]:
        return fetch_rows(self._connection, columns, source, **values)

    def overview(self, labels: LabelPairs = ()) -> dict[str, Any]:
        condition, values = Query(labels=labels).series_condition()
        by_service: Counter[str] = Counter()
        by_level: Counter[str] = Counter()
        sums = f"(SELECT service, level, sum(events) AS events FROM counts WHERE {condition} GROUP BY 1, 2)"
        for service, level, events in self._rows("service, level, events", sums, **values):
            by_service[service] += events
            by_level[level] += events
        ends = f"(SELECT count(DISTINCT template_id) AS n, max(last_seen) AS last FROM counts WHERE {condition})"
        ((templates, last_event),) = self._rows("n, last", ends, **values)
        return {
            "now": self.now,
            "baseline": self.marks.baseline,
            "last_event": last_event,
            "events": by_level.total(),
            "templates": templates,
            "new": len({line[0] for line in self.marks.new}),
            "surging": len({line[0] for line in self.marks.surges}),
            "services": dict(by_service.most_common()),
            "levels": dict(by_level.most_common()),
        }

    def find(self, query: Query) -> tuple[int, list[Summary]]:
        """How many templates match, and a page of them. A filter on events leaves the others uncounted."""
        matches, values = query.matches()
        values |= {
            "surging": [line[0] for line in self.marks.surges if query.holds(line)],
            "new": [line[0] for line in self.marks.new if query.holds(line)],
        }
        ids = [key for (key,) in self._rows("template_id", f"({matches} {query.order()} LIMIT -1)", **values)]
        if query.sort == "recent":
            ids.sort(key=self.last_hour.totals(query.labels).__getitem__, reverse=not query.reverse)
        return len(ids), self._summaries(ids[query.offset :][: query.limit], query)

    def _summaries(self, ids: list[str], query: Query) -> list[Summary]:
        condition, values = query.series_condition()
        by_id = defaultdict(list)
        for key, *row in self._rows(
            "id, text, name, templates.first_seen, coalesce(counts.last_seen, templates.last_seen), "
            "service, level, events",
            f"templates LEFT JOIN counts ON template_id = id AND {condition} WHERE {_IS_WANTED}",
            ids=ids,
            **values,
        ):
            by_id[key].append(row)
        return [self._summary(key, by_id[key]) for key in ids]

    def _summary(self, key: str, rows: list[list[Any]]) -> Summary:
        services: Counter[str] = Counter()
        levels: Counter[str] = Counter()
        for *_, service, level, events in rows:
            if events:  # a template from another replica has none
                services[service] += events
                levels[level] += events
        lines = [(key, service, level) for *_, service, level, _ in rows]
        text, name, first_seen = rows[0][:3]
        return Summary(
            id=key,
            template=text,
            name=name,
            count=levels.total(),
            level=max(levels, key=LEVELS.index, default="unknown"),
            levels=dict(levels.most_common()),
            services=dict(services.most_common()),
            first_seen=first_seen,
            last_seen=max(row[3] for row in rows),
            new=not self.marks.new.isdisjoint(lines),
            surge=max(filter(None, map(self.marks.surges.get, lines)), key=attrgetter("per_minute"), default=None),
            where=next(filter(None, map(self.marks.where.get, lines)), None),
        )

    def resolve(self, prefix: str) -> tuple[str, str]:
        """The id and text of the live template that an id, or the start of one, stands for. Raises UnknownTemplate."""
        prefix = prefix.strip().lower()
        if not ID_PREFIX.fullmatch(prefix):
            raise UnknownTemplate(f"{prefix[:40]!r} is not a template id: that is up to 16 hex digits")
        found = self._rows(
            "id, text",
            """(SELECT id, text FROM templates WHERE id IN (
                SELECT coalesce(successor, id) FROM templates WHERE id >= :prefix AND id < :prefix || 'g') LIMIT 6)""",
            prefix=prefix,
        )
        if not found:
            raise UnknownTemplate(f"no template has the id {prefix}; it may have left the index")
        if len(found) > 1:
            some = ", ".join(key for key, _ in found[:5]) + (" and more" if len(found) > 5 else "")
            raise UnknownTemplate(f"{prefix} could be several templates ({some}); give more digits")
        return found[0][0], found[0][1]

    def detail(self, template_id: str, labels: LabelPairs = ()) -> Detail:
        """Takes an id from `resolve`."""
        (summary,) = self._summaries([template_id], Query(labels=labels))
        ((fingerprint,),) = self._rows("fingerprint", "templates WHERE id = :id", id=template_id)
        own = int(fingerprint, 16)
        narrower = self._rows("id, text, fingerprint", "templates WHERE successor = :id", id=template_id)
        superseded = [Relative(key, text, hamming(own, int(theirs, 16))) for key, text, theirs in narrower]
        return Detail(
            **vars(summary),
            fingerprint=fingerprint,
            superseded=sorted(superseded, key=lambda relative: relative.template)[:MOST_SUPERSEDED],
            superseded_count=len(superseded),
            neighbours=self._neighbours(template_id, own),
        )

    def _neighbours(self, template_id: str, fingerprint: int) -> list[Relative]:
        (packed,) = self._connection.execute(
            "SELECT group_concat(id || fingerprint, '') FROM templates WHERE successor IS NULL AND id != ?",
            (template_id,),
        ).fetchone()
        index: FingerprintIndex[str] = FingerprintIndex()
        for start in range(0, len(packed or ""), 32):
            index.add(packed[start : start + 16], int(packed[start + 16 : start + 32], 16))
        nearest = dict(index.near(fingerprint, NEIGHBOUR_RADIUS)[:MOST_NEIGHBOURS])
        rows = self._rows("id, text", f"templates WHERE {_IS_WANTED}", ids=list(nearest))
        return sorted((Relative(key, text, nearest[key]) for key, text in rows), key=lambda near: near.distance)

    def pointers(self, template_id: str, labels: LabelPairs = ()) -> list[str]:
        """Where its latest examples are, taking each service and level in turn."""
        condition, values = Query(labels=labels).series_condition()
        rows = self._rows(
            "example1, example2, example3",
            f"(SELECT * FROM counts WHERE template_id = :id AND {condition} ORDER BY last_seen DESC LIMIT :most)",
            id=template_id,
            most=MOST_POINTERS,
            **values,
        )
        return list(dict.fromkeys(row[age] for age in range(3) for row in rows if row[age]))[:MOST_POINTERS]


@contextmanager
def opened(folder: Path, now: float) -> Iterator[Reader]:
    """Raises LogsimError if there is no state, or it is damaged. Keep it brief: it holds back the write-ahead log."""
    with querying(folder) as connection:
        yield Reader(connection, now)
