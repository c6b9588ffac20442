"""How bad a line is, by its level and its words."""

import re
from functools import lru_cache
from math import inf
from typing import NamedTuple

from logsim.rules.outcomes import PHRASES, Verdict, judge
from logsim.rules.words import SLOT_PATTERN, first_failure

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
_DISASTER = re.compile(rf"(?:\b|(?!\w))(?:{PHRASES['disasters']})(?:\b|(?<!\w))", re.IGNORECASE | re.ASCII)
_WEAK_FAILURE = re.compile(rf"\b(?:{PHRASES['weak_failures']})\b", re.IGNORECASE)
_HARMLESS = re.compile(PHRASES["harmless"], re.IGNORECASE | re.ASCII)
_FLAG = re.compile(r"\b(\w+)\W{1,3}(true|false)\b", re.IGNORECASE)


class Thresholds(NamedTuple):
    """How much evidence a change needs. The more severe its line, the less."""

    new_by_chance: float  # the expected number of false new lines that is tolerated
    clump: float  # how many events of a rare line are taken to come together
    surprise: float  # the multiple of the usual threshold that a rise must pass
    events: int  # the fewest that make a rise
    precedents: int  # similar episodes in the last day that make one recurring
    may_be_scheduled: bool = True  # a crash at the same time as last night's is no nightly job


OF_A_FAILURE = Thresholds(new_by_chance=0.2, clump=2, surprise=1, events=6, precedents=3)
_THRESHOLDS = (
    (DISASTER, Thresholds(new_by_chance=inf, clump=1, surprise=0.1, events=1, precedents=4, may_be_scheduled=False)),
    (FAILURE - 1, OF_A_FAILURE),
    (WARNING, Thresholds(new_by_chance=0.005, clump=4, surprise=1.25, events=15, precedents=3)),
    (0, Thresholds(new_by_chance=0.001, clump=8, surprise=1.25, events=30, precedents=2)),
)


def thresholds_for(level: str, text: str) -> Thresholds:
    return next(found for least, found in _THRESHOLDS if severity(level, text) >= least)


def effective_level(level: str, text: str) -> str:
    """The level that a line counts as, given its words. One with no level is at least a warning."""
    if (weight := severity(level, text)) >= DISASTER:
        return "fatal"
    if level == "unknown":
        return "error" if weight > WARNING else "warn"
    return level


@lru_cache(1 << 16)  # each look for incidents asks about every template that may be a failure
def severity(level: str, text: str) -> float:
    """A weight, from CHATTER / 2 to DISASTER. `text` is a template's."""
    words = _HARMLESS.sub("", re.sub(SLOT_PATTERN, "_", text))
    if level in ("unknown", "error") and _DISASTER.search(words):
        return DISASTER
    has_bad_flag = any(judge(key, value) == Verdict.FAILED for key, value in _FLAG.findall(text))
    return _WEIGHTS[level][bool(first_failure(words, 0) or _WEAK_FAILURE.search(text) or has_bad_flag)]
