"""Tells a slot's or field's few steady values from its ids and names, which the sample must not store."""

from collections.abc import Hashable
from dataclasses import dataclass, field

MIN_OCCASIONS = 3
MIN_SHARE = 0.01
HALVE_AT = 1000  # occasions
MAX_DISTINCT = 200  # under one name
MAX_COUNTS = 200_000
WELL_KNOWN = 20  # occasions in one series, after which a new series can store the value from its first event
RARE_LINE = 10  # occasions; so few cannot recur, but the address at which a server listens is logged only once


@dataclass(slots=True)
class _Counts:
    by_value: dict[str, int] = field(default_factory=dict)
    total: int = 0
    occasions: dict[str, tuple[int, ...]] = field(default_factory=dict)  # the last few of each value


class Recurrence:
    def __init__(self) -> None:
        self._names: dict[Hashable, _Counts] = {}
        self._known: set[tuple[str, str]] = set()  # names and values
        self._size = 0

    def recurs(self, name: tuple[Hashable, str], value: str, occasion: int, is_address: bool) -> bool:
        """Counts the value under a series and a name. The lines of one request are one occasion."""
        if self._size + len(self._known) > MAX_COUNTS:
            self._names, self._known, self._size = {}, set(), 0
        if (counts := self._names.get(name)) is None:
            counts = self._names[name] = _Counts()
        by_value = counts.by_value
        if occasion not in (earlier := counts.occasions.get(value, ())):
            self._size += value not in by_value
            counts.occasions[value] = (occasion, *earlier[: MIN_OCCASIONS - 2])
            counts.total, by_value[value] = counts.total + 1, by_value.get(value, 0) + 1
        count, total = by_value.get(value, 0), counts.total
        if total >= HALVE_AT or len(by_value) > MAX_DISTINCT:
            counts.by_value, counts.total = {key: n // 2 for key, n in by_value.items() if n > 1}, total // 2
            counts.occasions = {key: counts.occasions[key] for key in counts.by_value}
            self._size -= len(by_value) - len(counts.by_value)
        if count >= WELL_KNOWN:
            self._known.add((name[1], value))
        is_steady = count >= max(MIN_OCCASIONS, MIN_SHARE * total) or (name[1], value) in self._known
        return is_steady or (is_address and total <= RARE_LINE)
