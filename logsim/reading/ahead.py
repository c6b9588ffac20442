"""Reads a large file's later pieces on other cores, while one thread takes the events in order.

A thread cannot know where the first event in its piece starts, nor the time of the one before it. So it reads the
piece's head only to find out. The main thread reads that head too, and uses the thread's work if the two then agree.
"""

import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from logsim.kernel.reading import EventBatch, LineReader, gil_takes
from logsim.reading.decoder import Decoder
from logsim.reading.labels import Labels
from logsim.reading.settings import InputSettings
from logsim.rules.levels import LEVELS_PER_SET

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

MAX_THREADS = 3  # more would only wait for the one that learns
HEAD = 8 << 10  # bytes; few stack traces are longer
FIRST_BYTES = 8 << 20  # are read without threads, which take a while to fill their caches
BYTES_FOR_A_CALL = 10_000  # a text that needs Python more often is read sooner by one thread
MAX_NAMES = 10_000


class _Names(Labels):
    """Only lists the names. Which of them fit under the caps depends on their order, so the main thread decides."""

    def __init__(self, settings: InputSettings) -> None:
        super().__init__(settings, str)
        self.listed: list[bytes] = []

    def number(self, packed: bytes) -> int:
        self.listed.append(packed)
        return (len(self.listed) - 1) * LEVELS_PER_SET

    def limit(self) -> None:
        if len(self.listed) > MAX_NAMES:
            self.listed, self.generation = [], self.generation + 1


class Ahead(NamedTuple):
    """What a thread has made of a piece, after its head."""

    held: int  # bytes of the head that belong to the first event
    nearby_before: float | None  # None if it did not matter
    nearby_after: float | None  # None if no event had a time
    batch: EventBatch
    names: list[bytes]
    skipped: Counter[str]
    line_count: int
    rest: bytes  # an event that further lines could still join

    def follows(self, held: int, lines: LineReader) -> bool:
        return held == self.held and self.nearby_before in (None, lines.nearby)

    def adopt(self, decoder: Decoder, lines: LineReader) -> tuple[EventBatch, bytes]:
        """Leaves both as if they had read it."""
        self.batch.settle(self.names, decoder.labels.number, lines.number)
        decoder.skipped.update(self.skipped)
        lines.number += self.line_count
        if self.nearby_after is not None:
            lines.nearby = self.nearby_after
        return self.batch, self.rest


PiecePart = tuple[bytes | memoryview, Ahead | None]


class ReadAhead:
    """With one core it starts no thread."""

    def __init__(self, settings: InputSettings, cores: int) -> None:
        self._settings, self._threads, self._own = settings, min(cores, MAX_THREADS), threading.local()
        self._size = 0

    def parts(self, pieces: Iterable[bytes], lines: LineReader, now: float) -> Iterator[PiecePart]:
        """Each piece's head, and then its rest. `lines` is the main thread's."""
        queue: deque[tuple[bytes, int, Future[Ahead] | None]] = deque()
        calls = gil_takes()
        for piece in pieces:
            head, self._size = _head_length(piece), self._size + len(piece)
            is_calm, calls = (gil_takes() - calls) * BYTES_FOR_A_CALL <= len(piece), gil_takes()
            is_shared = is_calm and self._threads > 1 and self._size > FIRST_BYTES and head < len(piece)
            future = self._pool.submit(self._read, piece, head, lines.nearby, now) if is_shared else None
            queue.append((piece, head, future))
            while len(queue) > (self._threads + 1 if is_shared else 0):
                yield from _parts_of(*queue.popleft())
        while queue:
            yield from _parts_of(*queue.popleft())

    @cached_property
    def _pool(self) -> "Executor":
        from concurrent.futures import ThreadPoolExecutor  # small files start sooner without it

        return ThreadPoolExecutor(self._threads, "logsim-reader")

    def _read(self, piece: bytes, head: int, guessed_nearby: float, now: float) -> Ahead:
        if not (own := vars(self._own)):
            own["names"] = _Names(self._settings)
            own["decoder"] = Decoder(self._settings, str, labels=own["names"])
        names, decoder = own["names"], own["decoder"]
        names.limit()
        lines = LineReader(decoder.reader, now)
        lines.nearby = guessed_nearby
        _, start = lines.read(piece[:head], False)
        lines.nearby = before = lines.nearby
        lines.number = 0
        decoder.skipped.clear()
        batch, stop = lines.read(piece, False, start, frees_gil=True)
        times = before if lines.used_nearby else None, lines.nearby if lines.found_time else None
        return Ahead(head - start, *times, batch, names.listed, decoder.skipped.copy(), lines.number, piece[stop:])


def _head_length(piece: bytes) -> int:
    """However long the lines are, it has one whole, and the one below that shows where that ends."""
    length = HEAD
    for _ in range(3):
        length = piece.find(b"\n", length) + 1 or len(piece)
    return length


def _parts_of(piece: bytes, head: int, future: "Future[Ahead] | None") -> Iterator[PiecePart]:
    yield piece[:head], None
    if head < len(piece):
        yield memoryview(piece)[head:], future.result() if future else None
