"""Has threads read a large file's later pieces.

A thread cannot know where the first event in its piece starts, nor the time of the one before it. So it reads the
piece's head only to find out. The main thread reads that head too, and uses the thread's work if the two then agree.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from logsim.kernel.reading import EventBatch, LineReader
from logsim.reading.decoder import Decoder
from logsim.reading.settings import InputSettings
from logsim.reading.threads import Draft, ReaderThreads, ThreadDecoder

if TYPE_CHECKING:
    from concurrent.futures import Future

HEAD = 8 << 10  # bytes; few stack traces are longer


class Ahead(NamedTuple):
    """What a thread has made of a piece, after its head."""

    held: int  # bytes of the head that belong to the first event
    nearby_before: float | None  # None if it did not matter
    nearby_after: float | None  # None if no event had a time
    draft: Draft
    line_count: int
    rest: bytes  # an event that further lines could still join

    def follows(self, held: int, lines: LineReader) -> bool:
        return held == self.held and self.nearby_before in (None, lines.nearby)

    def adopt(self, decoder: Decoder, lines: LineReader) -> tuple[EventBatch, bytes]:
        """Leaves both as if they had read it."""
        batch = self.draft.adopt(decoder, lines.number)
        lines.number += self.line_count
        if self.nearby_after is not None:
            lines.nearby = self.nearby_after
        return batch, self.rest


PiecePart = tuple[bytes | memoryview, Ahead | None]


class ReadAhead:
    """With one core it starts no thread."""

    def __init__(self, settings: InputSettings, cores: int) -> None:
        self._settings, self._threads = settings, ReaderThreads(cores if cores > 1 else 0)

    def parts(self, pieces: Iterable[bytes], lines: LineReader, now: float) -> Iterator[PiecePart]:
        """Each piece's head, and then its rest. `lines` is the main thread's."""
        queue: deque[tuple[bytes, int, Future[Ahead] | None]] = deque()
        for piece in pieces:
            head, future = _head_length(piece), None
            if self._threads.are_worth_it(len(piece)) and head < len(piece):
                future = self._threads.submit(self._settings, partial(_read, piece, head, lines.nearby, now))
            queue.append((piece, head, future))
            while len(queue) > (self._threads.count + 1 if future else 0):
                yield from _parts_of(*queue.popleft())
        while queue:
            yield from _parts_of(*queue.popleft())


def _read(piece: bytes, head: int, guessed_nearby: float, now: float, decoder: ThreadDecoder) -> Ahead:
    lines = LineReader(decoder.reader, now)
    lines.nearby = guessed_nearby
    _, start = lines.read(piece[:head], False)
    lines.nearby = before = lines.nearby
    lines.number = 0
    decoder.start_draft()
    batch, stop = lines.read(piece, False, start, frees_gil=True)
    times = before if lines.used_nearby else None, lines.nearby if lines.found_time else None
    return Ahead(head - start, *times, decoder.draft(batch), lines.number, piece[stop:])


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
