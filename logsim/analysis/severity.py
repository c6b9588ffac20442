"""How bad a line is, by its level and its words."""

import re
from functools import lru_cache
from typing import NamedTuple

from logsim.mining.words import SLOT_PATTERN, first_failure

CHATTER, WARNING, FAILURE, DISASTER = 1.0, 3.0, 6.0, 10.0
FAILING_LEVELS = ("warn", "error", "fatal")

# A level's weight without words of failure, and with them.
_WEIGHTS = {
    "debug": (CHATTER / 2, CHATTER),
    "info": (CHATTER, 2.0),
    "unknown": (1.5, 5.0),
    "warn": (WARNING, 4.0),
    "error": (FAILURE, FAILURE),
    "fatal": (DISASTER, DISASTER),
}
_DEATH = re.compile(
    r"\b(?:panic(?:ked)?|fatal|segfault|segmentation fault|sig(?:segv|abrt|kill)|core dumped|crash(?:ed)?|oom-?kill\w*"
    r"|out ?of ?memory\w*|no space left|disk (?:is )?full|corrupt(?:ed|ion)?)\b|崩溃|宕机|内存溢出",
    re.IGNORECASE,
)


class Thresholds(NamedTuple):
    """How much evidence a change needs. The more severe its line, the less."""

    new_by_chance: float  # how many such new lines chance may be expected to bring
    clump: float  # how many events of a rare line are taken to come together
    surprise: float  # the multiple of the usual threshold that a rise must pass
    events: int  # the fewest that make a rise
    precedents: int  # like episodes in the last day that make a habit


_THRESHOLDS = (
    (DISASTER, Thresholds(new_by_chance=float("inf"), clump=1, surprise=0.1, events=1, precedents=4)),
    (FAILURE - 1, Thresholds(new_by_chance=0.2, clump=2, surprise=1, events=6, precedents=3)),
    (WARNING, Thresholds(new_by_chance=0.005, clump=4, surprise=1.25, events=15, precedents=3)),
    (0, Thresholds(new_by_chance=0.001, clump=8, surprise=1.25, events=30, precedents=2)),
)


def thresholds_for(level: str, text: str) -> Thresholds:
    return next(found for least, found in _THRESHOLDS if severity(level, text) >= least)


@lru_cache(maxsize=4096)
def severity(level: str, text: str) -> float:
    words = re.sub(SLOT_PATTERN, "", text)
    if level in ("unknown", "error") and _DEATH.search(words):
        return DISASTER
    return _WEIGHTS[level][first_failure(words, 0) is not None]
