"""The entries of a record that holds many, up to the limit on events in a record."""

from collections.abc import Callable, Iterator
from itertools import islice

from logsim.kernel.reading import MAX_EVENTS


class Entries:
    """Only counts what lies past the limit, since a few kilobytes of gzip can hold millions."""

    def __init__(self) -> None:
        self.sources: list[tuple[bytes, list[bytes]]] = []  # JSON with what some entries share, and each one's JSON
        self.left_out = 0
        self.is_control = False  # the record is a shipper's check of its destination
        self._room = MAX_EVENTS

    def add(self, shared: bytes, entries: Iterator[bytes], as_json: Callable[[bytes], bytes] = bytes) -> None:
        if taken := list(map(as_json, islice(entries, self._room))):
            self.sources.append((shared, taken))
            self._room -= len(taken)
        self.left_out += sum(1 for _ in entries)

    def limited(self, groups: Iterator[bytes]) -> Iterator[bytes]:
        """Empty groups of entries cost time too, so each group past the same limit counts as one entry left out."""
        yield from islice(groups, MAX_EVENTS)
        self.left_out += sum(1 for _ in groups)
