"""Levels, and what levels.toml says of their spellings. A level is its place in LEVELS."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from logsim.rules.tables import Entry, read_table

LEVELS = ("unknown", "debug", "info", "warn", "error", "fatal")
UNKNOWN, DEBUG, INFO, WARN, ERROR, FATAL = range(6)
LEVELS_PER_SET = 8  # an event's label is the number of its set of labels times this, plus its level


class _Spellings(Entry):
    words: str
    letters: str
    field_words: str = ""


class _Scale(Entry):
    keys: str
    levels: str
    markers: tuple[str, ...] = ("",)
    first: int = 0
    step: int = 1
    times: int = 1
    is_transport: bool = False

    def by_number(self) -> dict[int, int]:
        levels = [LEVELS.index(name) for name in self.levels.split() * self.times for _ in range(self.step)]
        return dict(enumerate(levels, self.first))


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    levels: dict[str, _Spellings]
    scales: dict[str, _Scale]


class Scale(NamedTuple):
    keys: str
    markers: tuple[str, ...]
    levels: dict[int, int]
    is_transport: bool = False


_TABLE = read_table("levels", _Table)
LEVEL_WORDS = {LEVELS.index(name): entry.words for name, entry in _TABLE.levels.items()}
LEVEL_LETTERS = {LEVELS.index(name): entry.letters for name, entry in _TABLE.levels.items()}
FIELD_LEVEL_WORDS = {LEVELS.index(name): entry.field_words for name, entry in _TABLE.levels.items()}
SCALES = {name: Scale(s.keys, s.markers, s.by_number(), s.is_transport) for name, s in _TABLE.scales.items()}
SYSLOG_LEVELS = tuple(SCALES["syslog's severity"].levels.values())
CHOSEN_FIELD_LEVELS = SCALES["syslog's severity"].levels | SCALES["pino and bunyan"].levels  # in `input.level_field`

_BY_SPELLING = {
    spelling: level
    for table in (LEVEL_WORDS, LEVEL_LETTERS, FIELD_LEVEL_WORDS)
    for level, spellings in table.items()
    for spelling in spellings.split()
}
_IN_FIELD = re.compile(r"(?:[a-z]\w*\.)?(\w+?)(\d)?(?:[+-]\d*)?")


def level_named(text: str, own: Mapping[str, int]) -> int:
    """The level in a field: `warn`, `W`, `DEBUG2`, `ERROR+2`, `Level.INFO`. `own` has a site's names, in lower case."""
    name = text.strip().lower()
    if name in own:
        return own[name]
    if len(name) > 40 or not (found := _IN_FIELD.fullmatch(name)):
        return UNKNOWN
    level = own.get(found[1]) or _BY_SPELLING.get(found[1], UNKNOWN)
    return UNKNOWN if found[2] and level != DEBUG else level
