"""The words of times.toml, and the units of units.toml."""

import msgspec

from logsim.rules.tables import Entry, read_table


class _Times(Entry):
    months: list[str]
    weekdays: str
    before_noon: str
    after_noon: str
    areas: str
    vague_zones: str
    zones: dict[str, str]
    chinese: dict[str, str]


class _Unit(msgspec.Struct, forbid_unknown_fields=True):
    names: str
    times: float = 1
    over: float = 1


TIME_WORDS = read_table("times", _Times)
UNITS_BY_KIND = read_table("units", dict[str, list[_Unit]])
