"""A search for templates, and its SQL."""

import re
from typing import Any, Literal

import msgspec

from logsim.events.levels import LEVELS
from logsim.history.source import LabelPairs
from logsim.state.marks import LineKey

Sort = Literal["notable", "count", "recent", "first_seen", "last_seen", "level", "service", "template"]

_SEVERITY = f"CASE level {' '.join(f'WHEN {name!r} THEN {rank}' for rank, name in enumerate(LEVELS))} END"
# These work on `counts` alone where they can: one pass over `templates` costs far less than a join.
_IS_SURGING = "template_id IN (SELECT value FROM json_each(:surging))"
_IS_NEW = "template_id IN (SELECT value FROM json_each(:new))"
_SORT_KEYS: dict[Sort, str] = {
    "notable": f"CASE WHEN {_IS_NEW} THEN 1 + 2 * max(level IN ('error', 'fatal')) ELSE 0 END + 2 * ({_IS_SURGING})",
    "count": "sum(events)",
    "recent": "sum(events)",  # then sorted again, by the history
    "first_seen": "(SELECT first_seen FROM templates WHERE id = template_id)",
    "last_seen": "max(last_seen)",
    "level": f"max({_SEVERITY})",
    "service": "min(service)",
    "template": "(SELECT lower(substr(text, 1, 100)) FROM templates WHERE id = template_id)",
}
ID_PREFIX = re.compile("[0-9a-f]{1,16}")


class Query(msgspec.Struct, frozen=True, kw_only=True):
    search: str = ""
    service: tuple[str, ...] = ()
    level: tuple[str, ...] = ()
    labels: LabelPairs = ()
    new_since: float | None = None  # seconds
    surging: bool = False
    sort: Sort = "count"
    reverse: bool = False
    limit: int | None = None
    offset: int = 0

    def holds(self, line: LineKey) -> bool:
        return line[1] in (self.service or line[1:2]) and line[2] in (self.level or line[2:])

    def series_condition(self) -> tuple[str, dict[str, Any]]:
        """A condition on the rows of `counts`, and its values."""
        values: dict[str, Any] = {"services": list(self.service), "levels": list(self.level)}
        tests = [
            f"+{name} IN (SELECT value FROM json_each(:{name}s))" for name in ("service", "level") if values[f"{name}s"]
        ]
        for place, key in enumerate(sorted({key for key, _ in self.labels})):
            values |= {f"key{place}": key, f"values{place}": [value for name, value in self.labels if name == key]}
            own = f"(SELECT value FROM json_each(labels) WHERE key = :key{place})"
            tests.append(f"{own} IN (SELECT value FROM json_each(:values{place}))")
        return " AND ".join(tests) or "true", values

    def matches(self) -> tuple[str, dict[str, Any]]:
        """A SELECT of the ids, and its values but for :new and :surging."""
        condition, values = self.series_condition()
        wanted = [condition]
        if self.new_since is not None:
            wanted.append(_IS_NEW)
        if self.surging:
            wanted.append(_IS_SURGING)
        if words := [_holds(word, f"word{place}", values) for place, word in enumerate(self.search.split())]:
            wanted.append(f"template_id IN (SELECT id FROM templates WHERE {' AND '.join(words)})")
        return f"SELECT template_id FROM counts c WHERE {' AND '.join(wanted)} GROUP BY template_id", values

    def order(self) -> str:
        direction = "ASC" if (self.sort in ("service", "template")) != self.reverse else "DESC"
        return f"ORDER BY {_SORT_KEYS[self.sort]} {direction}, sum(events) DESC, template_id"


def _holds(word: str, name: str, values: dict[str, Any]) -> str:
    """A condition that a template holds `word`, in either case. Adds the values that it needs."""
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in word):
        values[name] = "%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%"
        test = rf"LIKE :{name} ESCAPE '\'"
    else:  # LIKE knows the cases of ASCII only
        values[name] = f"*{''.join(map(_either_case, word))}*"
        test = f"GLOB :{name}"
    condition = f"text {test} OR name {test}"
    if len(word) >= 6 and ID_PREFIX.fullmatch(word):
        ids = f"SELECT coalesce(t.successor, t.id) FROM templates t WHERE t.id >= '{word}' AND t.id < '{word}g'"
        condition += f" OR id IN ({ids})"
    return f"({condition})"


def _either_case(letter: str) -> str:
    cases = {case for case in (letter, letter.lower(), letter.upper()) if len(case) == 1}
    return f"[{''.join(cases)}]" if len(cases) > 1 or letter in "*?[" else letter
