"""The judge: whether a key and its value state a failure, by outcomes.toml."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache, lru_cache, partial
from itertools import product
from typing import Literal

import msgspec

from logsim.rules import vocabulary
from logsim.rules.tables import Entry, read_table
from logsim.rules.vocabulary import words_of

LONGEST_STATE = 48  # bytes. A longer value is prose, and can only be a cause.
_LONGEST_KEY = 6  # words, or Chinese characters


class Verdict(IntEnum):
    """Where several entries apply, the highest counts."""

    NONE = 0
    DOUBTFUL = 1  # a code that is not known for success
    FAILED = 2
    CAUSE = 3  # it failed, and the value says why


class Pair(Entry):
    keys: tuple[str, ...] = ()
    whole: bool = False
    not_after: str = ""
    failed: tuple[str, ...] = ()
    cause: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    digits: int = 1
    role: Literal["", "reply", "message", "detail", "data"] = ""
    shown: tuple[str, ...] = ()
    nouns: str = ""
    may_count: bool = False
    context: str = ""
    unless: str = ""
    of: str = ""


class Phrases(Entry):
    patterns: tuple[str, ...]


class Ratio(Phrases):
    counts: Literal["nothing", "ready", "failures"]


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    words: dict[str, vocabulary.WordList]
    phrases: dict[str, Phrases]
    values: dict[str, str]
    pairs: dict[str, Pair]
    ratios: dict[str, Ratio]


_TABLE = read_table("outcomes", _Table)

PAIRS, RATIOS = _TABLE.pairs, _TABLE.ratios
PHRASES = {name: "|".join(entry.patterns) for name, entry in _TABLE.phrases.items()}  # each as one pattern
WORDS = vocabulary.WORDS | {name: vocabulary.word_set(entry.words) for name, entry in _TABLE.words.items()}
FAILURES = frozenset(filter(str.isascii, WORDS["failures"]))
CHINESE_FAILURES = WORDS["failures"] - FAILURES
FAILURE_VALUES = WORDS["failures"] - {"not"}  # as a whole value, one of these is a failure under any key
_NEGATED = map(
    "".join, product(WORDS["negating_prefixes"], filter(str.isascii, WORDS["successes"] | WORDS["attempts"]))
)
BAD_STATE_PARTS = FAILURES.union(WORDS["bad_states"], WORDS["bad_state_parts"], _NEGATED)
OUTCOME_WORDS = WORDS["failures"] | WORDS["bad_states"] | WORDS["other_outcomes"]  # good and bad
_NAME_KINDS = {
    "name_of_a_failure": WORDS["failures"],
    "bad_state": BAD_STATE_PARTS | CHINESE_FAILURES | WORDS["negations"],
}
_FAILURE_ENDINGS = tuple(WORDS["failure_endings"])
_HARMLESS_STATES = {"".join(state.split("_")) for state in WORDS["harmless_states"]}


@cache
def expanded(words: str) -> frozenset[str]:
    """The words of a text, with those of each list that it names."""
    return frozenset(word for item in words.split() for word in (WORDS[item[1:]] if item[0] == "$" else [item]))


def endings_of(pair: Pair) -> Iterator[tuple[str, ...]]:
    """Each way for a key to end, as its words."""
    for key in pair.keys:
        yield from product(*(expanded(choices.replace("|", " ")) for choices in key.split()))


def _names_by_ending() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, pair in PAIRS.items():
        for ending in set(map("".join, endings_of(pair))):
            found.setdefault(ending, []).append(name)
    return found


_BY_ENDING = _names_by_ending()


@lru_cache(maxsize=4096)
def entries_for(key: str) -> tuple[str, ...]:
    """The names of the entries for the longest ending of a key that has any. Other words can come before the key."""
    words = words_of(key)
    last_name = len(words) - len(words_of(key.rpartition(" ")[2]))  # where the words start that are joined
    endings = [(start, "".join(words[start:])) for start in range(max(len(words) - _LONGEST_KEY, 0), len(words))]
    if len(words) > 1:
        endings.append((len(words) - 2, words[-2] + "*"))
    for start, ending in endings:
        if ending in _BY_ENDING:
            earlier = words[max(min(start - 1, last_name), 0) : start]
            is_joined = start > last_name and ending.isascii()
            return tuple(name for name in _BY_ENDING[ending] if _applies(PAIRS[name], earlier, is_joined))
    return ()


def _applies(pair: Pair, earlier: list[str], is_joined: bool) -> bool:
    return not (pair.whole and is_joined) and expanded(pair.not_after).isdisjoint(earlier)


@cache
def _test_for(kind: str) -> Callable[[str], object]:
    if kind in _NAME_KINDS:
        return partial(_holds, _NAME_KINDS[kind])
    return re.compile(_TABLE.values[kind], re.IGNORECASE).fullmatch


def is_one_of(kinds: Iterable[str], value: str) -> bool:
    return any(test(value) for test in map(_test_for, kinds))


def _holds(telling: frozenset[str], value: str) -> bool:
    words = words_of(value)
    if "".join(words) in _HARMLESS_STATES:
        return False
    if value.lower().endswith(_FAILURE_ENDINGS):
        return True
    return not telling.isdisjoint(words if value.isascii() else [*words, *map(str.__add__, words, words[1:])])


def roles_of(key: str) -> set[str]:
    return {PAIRS[name].role for name in entries_for(key)}


def judge(key: str, value: str) -> Verdict:
    """`value` comes without quotes or escapes: `2`, `false`, `disk full`."""
    pairs = [PAIRS[name] for name in entries_for(key)]
    if any(is_one_of(pair.cause, value) for pair in pairs):
        return Verdict.CAUSE
    if len(value.encode(errors="replace")) > LONGEST_STATE:
        return Verdict.NONE
    if any(is_one_of(pair.failed, value) for pair in pairs):
        return Verdict.FAILED
    if value.lower() in FAILURE_VALUES and "data" not in roles_of(key):
        return Verdict.FAILED
    return Verdict.DOUBTFUL if any(is_one_of(pair.doubtful, value) for pair in pairs) else Verdict.NONE


def digits_that_matter(key: str) -> int:
    """Of a longer number, only the length matters, and whether it is 0. It is 0 if no entry judges the key's values."""
    pairs = [PAIRS[name] for name in entries_for(key)]
    return max((pair.digits for pair in pairs if pair.failed or pair.cause or pair.doubtful), default=0)


def key_words(pairs: list[Pair]) -> set[str]:
    """A key that fits one of these entries has one of these words, however it is split. The kernel looks for them."""
    endings = [[word for word in ending if word != "*"] for pair in pairs for ending in endings_of(pair)]
    words = {word for ending in endings for word in (ending[-1], "".join(ending))}
    return {word if word.isascii() else words_of(word)[-1] for word in words}
