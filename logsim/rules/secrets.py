"""The form of secrets.toml, and its patterns."""

import re
from enum import IntEnum
from functools import cache, cached_property
from itertools import product
from typing import Literal

import msgspec

from logsim.rules.outcomes import CHINESE_FAILURES, FAILURES
from logsim.rules.tables import Entry, read_table
from logsim.rules.vocabulary import FUNCTION_WORDS, any_of, word_set

SECRET, TEXT = "<SECRET>", "<TEXT>"
LOOK_BACK = 100  # characters

PART = re.compile(r"(?<!\\)\{([a-z_]+)\}")


class Kind(IntEnum):
    """What a key says of its value. Each is an entry of [names]."""

    NOTHING = 0
    FILLER = 1
    SECRET = 2
    SECRET_IF_LAST = 3
    TEXT = 4
    QUERY = 5
    NAME = 6
    PERSONAL = 7
    PHONE = 8
    # These also have technical uses, so the value decides.
    TEXT_IF_PROSE = 9
    ADDRESS_IF_POSTAL = 10
    NAME_IF_FULL = 11
    PLACE = 12


class KeyNames(Entry):
    endings: str
    value: str = ""
    like: str = ""
    unlike: str = ""
    near: str = ""


class Harmless(Entry):
    follows: str
    key: str = ""
    near: str = ""
    far_from: str = ""
    kinds: tuple[str, ...] = ("secret", "secret_if_last")


class Rule(Entry):
    pattern: str
    slot: str = SECRET
    after: tuple[str, ...] = ()
    preceded_by: str = ""
    not_preceded_by: str = ""
    unless: str = ""
    keep: Literal["", "state", "plain", "no_words"] = ""
    each: str = ""
    judge_as: str = ""
    programs: str = ""
    in_values_only: bool = False

    def __post_init__(self) -> None:
        self.pattern = self.pattern.replace("{program}", f"\\b{any_of(word_set(self.programs))}{{end_of_program}}")


class Number(Entry):
    pattern: str
    check: str = ""
    compact: str = ".+"
    checked_as: str = r"\g<0>"


class RandomTokens(Entry):
    not_preceded_by: str


class Repeats(Entry):
    not_preceded_by: str
    place_of_a_host: str


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    names: dict[str, KeyNames]
    harmless: dict[str, Harmless]
    patterns: dict[str, Rule]
    numbers: dict[str, Number]
    random_tokens: RandomTokens
    repeats: Repeats
    iban_lengths: dict[str, str]
    words: dict[str, str]
    parts: dict[str, str]


TABLE = read_table("secrets", _Table)
WORDS = {name: word_set(words) for name, words in TABLE.words.items()}
WORDS |= {"failures": FAILURES, "chinese_failures": CHINESE_FAILURES, "function_words": FUNCTION_WORDS}
KINDS = {kind.name.lower(): kind for kind in Kind}
NAMES = {KINDS[name]: entry for name, entry in TABLE.names.items()}
RULES = list(TABLE.patterns.values())
PROGRAMS = " ".join(rule.programs for rule in RULES)
IBAN_LENGTHS = {int(length): countries for length, countries in TABLE.iban_lengths.items()}
TABLE.parts["iban_of_its_length"] = "|".join(
    f"(?:{countries.replace(' ', '|')}).{{{length - 2}}}" for length, countries in IBAN_LENGTHS.items()
)


def endings(kind: Kind) -> list[str]:
    """Each with its leading `*` or `^`, if it has one."""
    words = PART.sub(lambda found: TABLE.words[found[1]], NAMES[kind].endings).split()
    return ["".join(parts) for word in words for parts in product(*(part.split("|") for part in word.split("+")))]


def unwrapped(source: str) -> str:
    return "".join(map(str.strip, source.split("\n"))) if "\n" in source else source


def part_source(name: str) -> str:
    return any_of(WORDS[name]) if name in WORDS else unwrapped(TABLE.parts[name])


def _expanded(source: str) -> str:
    return PART.sub(lambda found: f"(?:{_expanded(part_source(found[1]))})", source)


def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(_expanded(source).replace(" ", r"\s"), re.IGNORECASE | re.ASCII)


class Pattern:
    """One of the table's. It is compiled on first use, to keep start-up short."""

    def __init__(self, source: str) -> None:
        self._source = unwrapped(source)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return _compiled(self._source)

    @cached_property
    def _at_the_end(self) -> re.Pattern[str]:
        return _compiled(f"(?:{self._source})\\Z")

    def before(self, text: str, place: int) -> re.Match[str] | None:
        """A match that ends at the place. Its own places count from the start of what was looked at."""
        return self._at_the_end.search(text[max(place - LOOK_BACK, 0) : place])


pattern = cache(Pattern)


@cache
def part(name: str) -> Pattern:
    return pattern(part_source(name))
