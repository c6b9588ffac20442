"""What values.toml says of a name."""

from collections.abc import Collection

import msgspec

from logsim.rules.tables import Entry, read_table


class KeyWords(Entry):
    words: str = ""


class RequestId(KeyWords):
    pattern: str = ""  # in place of `words`: it ends where the id starts
    prefix: str = ""  # between a name's separator and the id
    length: int = 128


class KeyPattern(KeyWords):
    pattern: str = ""


class Doings(KeyWords):
    before: str = ""


class DurationKeys(KeyWords):
    seconds: float | None = None


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    requests: list[RequestId]
    durations: list[DurationKeys]
    tails: list[KeyPattern]
    columns: list[KeyPattern]
    settings: KeyWords
    people: KeyWords
    personal: KeyPattern
    parties: KeyWords
    homes: KeyPattern
    long_numbers: KeyPattern
    doings: Doings
    noise: KeyWords
    instances: KeyPattern


TABLE = read_table("values", _Table)


def ends_in(words: list[str], entry: KeyWords) -> bool:
    """Chinese has no spaces, so there the end of a word will do."""
    spaced, joined = "_" + "_".join(words), "".join(words)
    return any(spaced.endswith(f"_{end}") if end.isascii() else joined.endswith(end) for end in entry.words.split())


def holds(words: Collection[str], entry: KeyWords) -> bool:
    return any(known in (words if known.isascii() else "".join(words)) for known in entry.words.split())
