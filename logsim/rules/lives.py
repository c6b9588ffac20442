"""What lives.toml says of a template."""

import re
from functools import lru_cache
from typing import Literal

from logsim.rules.tables import Entry, read_table

LifeEvent = Literal["", "start", "listen", "stop"]
LONGEST_TEXT = 200  # characters that are searched


class Life(Entry):
    event: LifeEvent
    patterns: list[str]


_LIVES = [
    (entry.event, re.compile("|".join(entry.patterns), re.IGNORECASE))
    for entry in read_table("lives", dict[str, list[Life]])["lives"]
]


@lru_cache(1 << 16)
def life_event(text: str) -> LifeEvent:
    return next((event for event, pattern in _LIVES if pattern.search(text[:LONGEST_TEXT])), "")
