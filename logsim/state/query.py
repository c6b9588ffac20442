"""A search for templates, and its SQL."""

import re
from typing import Any, Literal

import msgspec

from logsim.events.levels import LEVELS

Sort = Literal["notable", "count", "recent", "first_seen", "last_seen", "level", "service", "template"]

_SEVERITY = f"CASE level {' '.join(f'WHEN {name!r} THEN {rank}' for rank, name in enumerate(LEVELS))} END"
# These work on `counts` alone where they can: one pass over `templates` costs far less than a join.
_IS_SURGING = "template_id IN (SELECT value FROM json_each(:surging))"
_IS_NEW = "template_id IN (SELECT id FROM templates WHERE first_seen > :new_after)"
_SORT_KEYS: dict[Sort, str] = {
    "notable": f"CASE WHEN {_IS_NEW} THEN 1 + 2 * max(level IN ('error', 'fatal')) ELSE 0 END + 2 * ({_IS_SURGING})",
    "count": "sum(events)",
    "recent": "(SELECT total(a.events) FROM activity a WHERE a.template_id = c.template_id AND minute >= :hour_start)",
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
    new_since: float | None = None  # seconds
    surging: bool = False
    sort: Sort = "count"
    reverse: bool = False
    limit: int | None = None
    offset: int = 0

    def label_condition(self) -> str:
        tests = {"service": self.service, "level": self.level}
        chosen = [f"+{name} IN (SELECT value FROM json_each(:{name}s))" for name, wanted in tests.items() if wanted]
        return " AND ".join(chosen) or "true"

    def matches(self) -> tuple[str, dict[str, Any]]:
        """A SELECT of the ids, and its values but for :new_after, :surging and :hour_start."""
        values: dict[str, Any] = {"services": list(self.service), "levels": list(self.level)}
        wanted = [self.label_condition()]
        if self.new_since is not None:
            wanted.append(_IS_NEW)
        if self.surging:
            wanted.append(_IS_SURGING)
        if words := [_holds(word, f"word{place}", values) for place, word in enumerate(self.search.split())]:
            wanted.append(f"template_id IN (SELECT id FROM templates WHERE {' AND '.join(words)})")
        return f"SELECT template_id FROM counts c WHERE {' AND '.join(wanted)} GROUP BY template_id", values

    def order_and_limit(self) -> str:
        direction = "ASC" if (self.sort in ("service", "template")) != self.reverse else "DESC"
        order = f"{_SORT_KEYS[self.sort]} {direction}, sum(events) DESC, template_id"
        return f"ORDER BY {order} LIMIT {-1 if self.limit is None else self.limit} OFFSET {self.offset}"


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
