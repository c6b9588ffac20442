"""The judge: whether a key and its value state a failure, by outcomes.toml."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import product

import msgspec

from logsim.rules.tables import Entry, read_table
from logsim.rules.vocabulary import WordList, word_set

LONGEST_STATE = 48  # bytes. A longer value is prose.
LONGEST_KEY = 6  # words, or Chinese characters


class Verdict(IntEnum):
    """Where several entries apply, the highest counts."""

    NONE = 0
    DOUBTFUL = 1  # a code that is not known for success
    FAILED = 2
    CAUSE = 3  # it failed, and the value says why


class Pair(Entry):
    keys: list[str]
    not_after: str = ""
    failed: tuple[str, ...] = ()
    cause: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    digits: int = 1


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    words: dict[str, WordList]
    values: dict[str, str]
    pairs: dict[str, Pair]


_TABLE = read_table("outcomes", _Table)
_VALUES = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _TABLE.values.items()}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[\u3400-\u9fff]")

WORDS = {name: word_set(entry.words) for name, entry in _TABLE.words.items()}
FAILURES = frozenset(filter(str.isascii, WORDS["failures"]))
CHINESE_FAILURES = WORDS["failures"] - FAILURES
FAILURE_VALUES = WORDS["failures"] - {"not"}  # as a whole value, one of these is a failure under any key
_BAD_PARTS = FAILURES | WORDS["bad_states"] | WORDS["bad_state_parts"]
_BAD_CHINESE = re.compile("|".join(sorted(CHINESE_FAILURES | WORDS["negations"])))


def words_of(name: str) -> list[str]:
    """`maxRetry_count` as max, retry, count. Each Chinese character is a word."""
    return [word.lower() for word in _WORD.findall(name)]


def _spellings(key: str) -> Iterator[str]:
    choices = [
        [word for choice in part.split("|") for word in (WORDS[choice[1:]] if choice[0] == "$" else [choice])]
        for part in key.split()
    ]
    return map("".join, product(*choices))


_BY_KEY: dict[str, list[Pair]] = {}
for _pair in _TABLE.pairs.values():
    for _key in {spelling for key in _pair.keys for spelling in _spellings(key)}:
        _BY_KEY.setdefault(_key, []).append(_pair)


@lru_cache(maxsize=4096)
def entries_for(key: str) -> tuple[Pair, ...]:
    """The entries for the longest ending of a key that has any."""
    words = words_of(key)
    for start in range(max(len(words) - LONGEST_KEY, 0), len(words)):
        if found := _BY_KEY.get("".join(words[start:])) or _BY_KEY.get("".join([*words[start:-1], "*"])):
            return tuple(pair for pair in found if word_set(pair.not_after).isdisjoint(words[:start]))
    return ()


def _is_one_of(kinds: tuple[str, ...], value: str) -> bool:
    return any(_is_kind(kind, value) for kind in kinds)


def _is_kind(kind: str, value: str) -> bool:
    if kind == "failure_word":
        return value.lower() in FAILURE_VALUES
    if kind == "bad_state":
        is_bad = not _BAD_PARTS.isdisjoint(words_of(value)) or _BAD_CHINESE.search(value) is not None
        return is_bad and len(value.encode()) <= LONGEST_STATE
    return _VALUES[kind].fullmatch(value) is not None


def judge(key: str, value: str) -> Verdict:
    """`value` comes without quotes or escapes: `2`, `false`, `disk full`."""
    verdict = Verdict.FAILED if _is_kind("failure_word", value) else Verdict.NONE
    for pair in entries_for(key):
        for said, kinds in (
            (Verdict.DOUBTFUL, pair.doubtful),
            (Verdict.FAILED, pair.failed),
            (Verdict.CAUSE, pair.cause),
        ):
            if said > verdict and _is_one_of(kinds, value):
                verdict = said
    return verdict


def digits_that_matter(key: str) -> int:
    """Of a longer number, only the sign matters, and whether it is 0. It is 0 for a key that no entry has."""
    return max((pair.digits for pair in entries_for(key)), default=0)
