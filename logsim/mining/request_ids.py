"""Finds where an event has its request's id. The kernel then looks there in the other events of its series."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from logsim.kernel.scan import Prefilter
from logsim.rules.values import TABLE, RequestId

LONGEST_MARKER = 24  # bytes
LONG_ID = 16  # where ids are this long, shorter text after the marker is something else
SEARCHED = 8192  # bytes of each text
_SEPARATOR = r"""\\?["']?\]? ?(?:[=:\[]|：) ?\[?\\?["']?"""
_BETWEEN_WORDS = r"""(?:[-_. ]|\\?": ?\{\\?")?"""  # also as in "trace":{"id":
_ID = re.compile(rb"[A-Za-z0-9_-]{4,}")


class Marker(NamedTuple):
    """The text that comes just before an id."""

    text: bytes
    shortest: int  # these two are of the id
    longest: int


def _named(names: Iterable[str]) -> str:
    spellings = (_BETWEEN_WORDS.join(map(re.escape, re.split("[_.]", name))) for name in names)
    return rf"(?:(?<![a-z])|(?![a-z]))(?i:{'|'.join(spellings)}){_SEPARATOR}"


class _Search(NamedTuple):
    pattern: re.Pattern[bytes]
    length: int  # of the id, at most
    prefilter: Prefilter  # since the pattern would be tried at every byte


def _search(pattern: str, length: int, names: Iterable[str]) -> _Search:
    """A match holds one of the names, if there are any."""
    first_words = [f"(?i){re.escape(re.split('[_.]', name)[0])}" for name in names]
    return _Search(re.compile(pattern.encode()), length, Prefilter(first_words or [""]))


class RequestIds:
    def __init__(self, own_field: str | None) -> None:
        # Other keys can stand between a path's last two. The mark before a name keeps `id` from `user_id`.
        self._searches = [
            _search(rf"(?:^|[^\w-]){_named([name])}", RequestId(samples=[]).length, [name])
            for name in ((own_field, own_field.rpartition(".")[2]) if own_field else ())
        ]
        for entry in TABLE.requests:
            names = [] if entry.pattern else entry.words.split()
            self._searches.append(_search(entry.pattern or _named(names) + entry.prefix, entry.length, names))

    def marker_in(self, texts: list[bytes]) -> Marker | None:
        for before, given, length in self._found(texts):
            return Marker(before[-LONGEST_MARKER:], LONG_ID if len(given) >= LONG_ID else 4, length)
        return None

    def id_in(self, texts: list[bytes]) -> str | None:
        return next((given[:length].decode() for _, given, length in self._found(texts)), None)

    def _found(self, texts: list[bytes]) -> Iterator[tuple[bytes, bytes, int]]:
        """Each id, after the text that announces it, and with the length that it may have."""
        for pattern, length, prefilter in self._searches:
            for text in filter(prefilter.passes, texts):
                for found in pattern.finditer(text, 0, SEARCHED):
                    if (given := _ID.match(text, found.end())) and re.search(rb"[1-9]", given[0]):
                        yield found[0], given[0], length
