"""What calls.toml says of a template."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from logsim.rules.tables import Entry, read_table

CallFailure = Literal["", "unresolved", "denied", "unreachable", "remote", "unanswered"]


class Patterns(Entry):
    patterns: list[str]


class Failure(Patterns):
    kind: CallFailure


class KnownServer(Entry):
    names: str
    roles: str
    port: int
    clients: str


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    endings: str
    public_domains: str
    common_words: str
    failures: list[Failure]
    answers: Patterns
    telemetry: Patterns
    servers: list[KnownServer]
    addresses: list[Patterns]


class StatusLine(NamedTuple):
    route: str  # with its method
    status: str  # a slot, for a success


TABLE = read_table("calls", _Table)
_FAILURES = [(entry.kind, re.compile("|".join(entry.patterns), re.IGNORECASE)) for entry in TABLE.failures]
_TELEMETRY = re.compile("|".join(TABLE.telemetry.patterns), re.IGNORECASE)
_ANSWERS = list(map(re.compile, TABLE.answers.patterns))


@lru_cache(1 << 12)
def call_failure(text: str) -> CallFailure:
    return next((kind for kind, pattern in _FAILURES if pattern.search(text)), "")


def without_call_words(text: str) -> str:
    """`Bad Gateway` does not speak of a service called gateway."""
    for _, pattern in _FAILURES:
        text = pattern.sub(" ", text)
    return text


def end_of_call_words(text: str) -> int:
    """Where a text has said how a call failed, or 0."""
    return next((found.end() for _, pattern in _FAILURES if (found := pattern.search(text))), 0)


def answer_in(text: str) -> StatusLine | None:
    found = next(filter(None, (pattern.search(text) for pattern in _ANSWERS)), None)
    return found and StatusLine(found["route"], found["status"])


def is_about_telemetry(text: str) -> bool:
    return bool(_TELEMETRY.search(text))


def servers_called(text: str) -> list[tuple[KnownServer, str]]:
    """Each with the words that show it."""
    found = ((server, re.search(server.clients, text, re.IGNORECASE)) for server in TABLE.servers)
    return [(server, words[0]) for server, words in found if words]
