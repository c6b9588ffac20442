"""The word lists of vocabulary.toml."""

from logsim.rules.tables import Entry, read_table


class WordList(Entry):
    words: str


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


WORDS = {name: word_set(entry.words) for name, entry in read_table("vocabulary", dict[str, WordList]).items()}
FUNCTION_WORDS = WORDS["function_words"]
NAMES_WITH_DIGITS = WORDS["names_with_digits"]
HTTP_METHODS = WORDS["http_methods"]


def listed(name: str) -> str:
    """A list as the kernel's tables take it."""
    return " ".join(WORDS[name])


def encoded(name: str) -> tuple[bytes, ...]:
    """A list that the kernel looks for at the start or the end of a word."""
    return tuple(word.encode() for word in WORDS[name])
