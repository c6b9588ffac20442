"""Threads that read on other cores, without the GIL, while one thread takes their events in order."""

import threading
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from logsim.kernel.reading import EventBatch, gil_takes
from logsim.reading.decoder import Decoder
from logsim.reading.labels import Labels
from logsim.reading.settings import InputSettings
from logsim.rules.levels import LEVELS_PER_SET

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

MAX_THREADS = 3  # more would only wait for the one that learns
FIRST_BYTES = 2 << 20  # are read without threads, which take a while to fill their caches
BYTES_FOR_A_CALL = 4000  # a text that needs Python more often is read sooner by one thread
MAX_NAMES = 10_000

Result = TypeVar("Result")


class _Names(Labels):
    """Only lists the names. Which of them fit under the caps depends on their order, so the main thread decides."""

    def __init__(self, settings: InputSettings) -> None:
        super().__init__(settings, str)
        self.listed: list[bytes] = []

    def number(self, packed: bytes) -> int:
        self.listed.append(packed)
        return (len(self.listed) - 1) * LEVELS_PER_SET


class Draft(NamedTuple):
    """A batch from another thread's decoder, with what that counted."""

    batch: EventBatch
    names: list[bytes]
    skipped: Counter[str]
    altered: Counter[str]

    def adopt(self, decoder: Decoder, first_origin: int = 0) -> EventBatch:
        """Leaves the decoder as if it had read the batch."""
        self.batch.settle(self.names, decoder.labels.number, first_origin)
        decoder.skipped.update(self.skipped)
        decoder.altered.update(self.altered)
        return self.batch


class ThreadDecoder(Decoder):
    def __init__(self, settings: InputSettings) -> None:
        self.settings, self._names = settings, _Names(settings)
        super().__init__(settings, str, labels=self._names)

    def start_draft(self) -> None:
        self.skipped.clear()
        self.altered.clear()
        if len(self._names.listed) > MAX_NAMES:
            self._names.listed, self._names.generation = [], self._names.generation + 1

    def draft(self, batch: EventBatch) -> Draft:
        return Draft(batch, self._names.listed, self.skipped.copy(), self.altered.copy())


class ReaderThreads:
    def __init__(self, count: int) -> None:
        self.count = min(count, MAX_THREADS)
        self._own = threading.local()
        self._size, self._calls = 0, gil_takes()

    def are_worth_it(self, size: int) -> bool:
        """For the next bytes of the input, going by how often those before needed Python."""
        calls, self._calls, self._size = gil_takes() - self._calls, gil_takes(), self._size + size
        return self.count > 0 and self._size > FIRST_BYTES and calls * BYTES_FOR_A_CALL <= size

    def submit(self, settings: InputSettings, read: Callable[[ThreadDecoder], Result]) -> "Future[Result]":
        return self._pool.submit(lambda: read(self._decoder(settings)))

    @cached_property
    def _pool(self) -> "Executor":
        from concurrent.futures import ThreadPoolExecutor  # small files start sooner without it

        return ThreadPoolExecutor(self.count, "logsim-reader")

    def _decoder(self, settings: InputSettings) -> ThreadDecoder:
        decoder: ThreadDecoder | None = getattr(self._own, "decoder", None)
        if not decoder or decoder.settings != settings:
            decoder = self._own.decoder = ThreadDecoder(settings)
        decoder.start_draft()
        return decoder
