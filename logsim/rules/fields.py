"""Which roles a key plays, by fields.toml. A field's path is its key, after those of the objects that it is in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import msgspec

from logsim.rules.tables import Entry, read_table
from logsim.rules.vocabulary import WordList, word_set, words_of

Path = tuple[str, ...]


class Role(Entry):
    keys: str
    vague: str = ""
    patterns: tuple[str, ...] = ()
    exact: bool = False
    in_container: bool = False
    shown_as: str = ""


class _Exceptions(Entry):
    names: str
    parts: str
    chained: str


class _Unlisted(Entry):
    message: str
    prose: str
    never: str
    arguments: str
    kinds: str


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    roles: dict[str, Role]
    labels: dict[str, Role]
    containers: WordList
    replies: WordList
    exceptions: _Exceptions
    implied_level: WordList
    ranking_words: WordList
    unlisted: _Unlisted


TABLE = read_table("fields", _Table)
ROLES = TABLE.roles | {f"labels.{name}": role for name, role in TABLE.labels.items()}
CONTAINERS = word_set(TABLE.containers.words)

_REPLIES = word_set(TABLE.replies.words)
_NAMES = word_set(TABLE.exceptions.names)
_CHAINED = word_set(TABLE.exceptions.chained)
_PARTS = word_set(TABLE.exceptions.parts) | _CHAINED
_PATTERNS = [(name, at, re.compile(text)) for name, role in ROLES.items() for at, text in enumerate(role.patterns)]
_MARKS = str.maketrans("", "", "_.- ")


class Tier(IntEnum):
    """How surely a key plays a role, the surest first."""

    CHOSEN = 0  # by the user
    LISTED = 1
    VAGUE = 2
    CONTAINED = 3
    GUESSED = 4
    WHOLE = 5  # an object or a list, which counts only if nothing in it does


class Claim(NamedTuple):
    """A key's claim to a role. Of two claims the lower wins."""

    role: str
    tier: Tier
    height: int = 0  # of an exception, below zero for one that caused another
    place: int = 0  # in the role's list
    is_respelled: bool = False


def squashed(key: str) -> str:
    """The same for all spellings of a key."""
    return key.lower().translate(_MARKS) if len(key) > 2 else key


def _words(path: Path) -> list[str]:
    return words_of(" ".join(path))


def names_exception(path: Path) -> bool:
    words = _words(path)
    while words and words[-1] not in _NAMES and words[-1] in _PARTS:
        words.pop()
    return bool(words) and words[-1] in _NAMES


def names_reply(key: str) -> bool:
    return not _REPLIES.isdisjoint(words_of(key)[-1:])


def is_in_container(path: Path) -> bool:
    return len(path) > 1 and path[0] in CONTAINERS


class Keys:
    def __init__(self, others: Iterable[tuple[str, Claim]] = ()) -> None:
        """`others` are further dotted keys, which count only as they are spelled."""
        self._exact: dict[str, list[Claim]] = defaultdict(list)
        self._respelled: dict[str, list[Claim]] = defaultdict(list)
        for key, claim in others:
            self._exact[key].append(claim)
        for name, role in ROLES.items():
            for tier, keys in ((Tier.LISTED, role.keys), (Tier.VAGUE, role.vague)):
                for place, key in enumerate(keys.split()):
                    self._exact[key].append(Claim(name, tier, 0, place))
                    if not role.exact:
                        self._respelled[squashed(key)].append(Claim(name, tier, 0, place, True))
        self._parents = {squashed(key[: dot.start()]) for key in self._exact for dot in re.finditer(r"\.", key)}

    def has_keys_below(self, path: Path) -> bool:
        paths = (path, path[1:]) if is_in_container(path) else (path,)
        return any(squashed(".".join(path)) in self._parents for path in paths)

    def listed(self, key: str) -> list[Claim]:
        return self._exact.get(key, []) + self._respelled.get(squashed(key), [])

    def claims(self, path: Path) -> dict[str, Claim]:
        """The best for each role."""
        claims = [*self.listed(".".join(path)), *self._in_exception(path)]
        if is_in_container(path):
            claims += [
                claim._replace(tier=Tier.CONTAINED)
                for claim in self.listed(".".join(path[1:]))
                if claim.tier < Tier.VAGUE and claim.role in ROLES and ROLES[claim.role].in_container
            ]
        words = "_".join(_words(path))
        claims += [
            Claim(role, Tier.GUESSED, len(path), at) for role, at, pattern in _PATTERNS if pattern.fullmatch(words)
        ]
        return {claim.role: claim for claim in sorted(claims, reverse=True)}

    def _in_exception(self, path: Path) -> Iterator[Claim]:
        """Reads `db_error_details.inner.exc_type` as `error.type`."""
        words = _words(path)
        for start in range(max(len(words) - 2, 1), len(words)):
            if names_exception(tuple(words[:start])):
                tier = Tier.LISTED if words[0] in _NAMES else Tier.CONTAINED
                height = -sum(not _CHAINED.isdisjoint(words_of(key)) for key in path[1:-1])
                for claim in self.listed(".".join(["error", *words[start:]])):
                    if ROLES.get(claim.role) and ROLES[claim.role].in_container:
                        yield claim._replace(tier=tier, height=height)


_USUAL = Keys()


def plays(key: str, *roles: str, vague: bool = False) -> bool:
    """Whether a key at the top of a record is listed for one of the roles."""
    return any(claim.role in roles and (vague or claim.tier == Tier.LISTED) for claim in _USUAL.listed(key))


def field_roles(key: str, least: Tier) -> set[str]:
    """Those that a dotted key plays at least this surely, given a fitting value."""
    return {role for role, claim in _USUAL.claims(tuple(key.split("."))).items() if claim.tier <= least}
