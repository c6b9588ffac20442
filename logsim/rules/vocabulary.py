"""The word lists of vocabulary.toml, and the words that make up a name."""

import re
from collections.abc import Iterable

from logsim.rules.tables import Entry, read_table

NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\x00-\x7f]")


class WordList(Entry):
    words: str


def words_of(name: str) -> list[str]:
    """`maxRetry_count` as max, retry, count. A Chinese character, or any letter beyond ASCII, is a word alone."""
    return list(map(str.lower, NAME_PART.findall(name)))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


WORDS = {name: word_set(entry.words) for name, entry in read_table("vocabulary", dict[str, WordList]).items()}
FUNCTION_WORDS = WORDS["function_words"]
NAMES_WITH_DIGITS = WORDS["names_with_digits"]
HTTP_METHODS = WORDS["http_methods"]


def any_of(words: Iterable[str]) -> str:
    """A regular expression for one of the words, in which each comes before its own beginnings."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, reverse=True)))})"


def listed(name: str) -> str:
    """A list as the kernel's tables take it."""
    return " ".join(WORDS[name])


def encoded(name: str) -> tuple[bytes, ...]:
    """A list that the kernel looks for at the start or the end of a word."""
    return tuple(word.encode() for word in WORDS[name])
