"""Mines the daemon's records a little at a time, so that no record or batch can hold up its loop."""

import time
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch, Stamps
from logsim.mining.pipeline import Pipeline
from logsim.reading.threads import Draft, ReaderThreads, ThreadDecoder

if TYPE_CHECKING:
    from concurrent.futures import Future

TURN = 0.2  # seconds of mining, after which the loop gets on with its other work
MAX_EVENTS = 256  # mined between two looks at the clock
MAX_BYTES = 512 << 10  # of the records that are decoded, and then counted, together
BEHIND_AFTER = 2  # seconds
WORTH_A_THREAD = 32 << 10  # bytes of a batch
POLLS_AHEAD = 3  # whose batches threads decode, while those of an earlier one are mined

Partition = tuple[str, int]


@dataclass(slots=True)
class PartitionBatch:
    """Consecutive records of one partition. One with no records only moves the offset, as past a transaction marker."""

    partition: Partition
    messages: list[Any]
    values: list[bytes | None]
    offsets: list[Any]
    size: int  # bytes
    end: int  # the offset after it
    times: "array[float] | None" = None  # the records' timestamps in seconds, NaN for none
    earliest: float = 0  # none of them reached Kafka before this time, whatever their timestamps say
    draft: "Future[Draft] | None" = None  # if another thread decodes it

    def split(self, count: int) -> tuple["PartitionBatch", "PartitionBatch"]:
        size = sum(map(len, filter(None, self.values[:count])))
        head = self._part(slice(count), size, self.offsets[count])
        return head, self._part(slice(count, None), self.size - size, self.end)

    def _part(self, part: slice, size: int, end: int) -> "PartitionBatch":
        columns = self.messages[part], self.values[part], self.offsets[part]
        return PartitionBatch(self.partition, *columns, size, end, self.times and self.times[part], self.earliest)


@dataclass(slots=True)
class Mined:
    """A partition batch's events, as the sinks get them. An event's origin is its record's place in `records`."""

    records: PartitionBatch
    batch: EventBatch
    templates: list[Template] = field(default_factory=list)  # one for each event
    counters: dict[tuple[str, str], int] = field(default_factory=dict)  # what was skipped or altered, by reason
    lateness: dict[int, float] = field(default_factory=dict)  # by label, the seconds that a wrong clock was behind
    read_at: float = 0  # by the clock; 0 for a file


def decoded(pipeline: Pipeline, stamps: Stamps, records: PartitionBatch, now: float) -> Mined:
    """Not yet with templates. Takes over the decoder's counters, which must count only if the records do."""
    decoder = pipeline.decoder
    try:
        if records.draft:
            batch = records.draft.result().adopt(decoder)
        else:
            batch = decoder.decode_records(records.values, records.partition[0], records.times, now)
        mined = Mined(records, batch, read_at=now)
        past, future, mined.lateness = stamps.correct(
            mined.batch, records.partition, records.times, records.earliest, now
        )
        for reason, amount in (("cut", mined.batch.cut), ("past_time", past), ("future_time", future)):
            if amount:
                decoder.altered[reason] += amount
        if decoder.skipped or decoder.altered:
            for name, by_reason in (("skipped", decoder.skipped), ("altered", decoder.altered)):
                mined.counters |= {(name, reason): amount for reason, amount in by_reason.items()}
        return mined
    finally:
        decoder.skipped.clear()
        decoder.altered.clear()


def _drafted(records: PartitionBatch, now: float, decoder: ThreadDecoder) -> Draft:
    return decoder.draft(decoder.decode_records(records.values, records.partition[0], records.times, now, True))


def _resized(size: int, most: int, done: int, seconds: float) -> int:
    """The size of the next step, after one that did `done`. It aims at half a turn or less, and at most doubles."""
    if seconds > TURN / 4:
        return max(min(int(done * TURN / 2 / seconds), size), 1)
    return size if size == most else min(max(size, 2 * done), most)


class TimeSlicer:
    """Hands out whole records only, since an offset cannot point inside one."""

    def __init__(
        self,
        pipeline: Pipeline,
        on_failure: Callable[[PartitionBatch, Exception], None],
        clock: Callable[[], float] = time.monotonic,
        threads: int = 0,
    ) -> None:
        self._pipeline, self._on_failure, self._clock = pipeline, on_failure, clock
        self._stamps = Stamps()
        self._batches: deque[PartitionBatch] = deque()
        self._threads = ReaderThreads(threads)
        self._ahead: deque[Sequence[PartitionBatch]] = deque()  # by poll; these do not make it busy
        self._begun: Mined | None = None
        self._begun_seconds = 0.0
        self._busy_since = 0.0
        # Both start small, so that a daemon that is restarted again and again in slow records still gets on.
        self._events = self._bytes = 1

    @property
    def is_busy(self) -> bool:
        return bool(self._batches or self._begun)

    @property
    def is_behind(self) -> bool:
        return self.is_busy and self._clock() > self._busy_since + BEHIND_AFTER

    def extend(self, batches: Sequence[PartitionBatch], now: float = 0, has_backlog: bool = False) -> None:
        """Takes one poll's. With a backlog, threads decode them, and they are mined a few polls later."""
        if not self.is_busy:
            self._busy_since = self._clock()
        self._ahead.append(batches)
        is_ahead = has_backlog and self._hand_to_threads(batches, now)
        while len(self._ahead) > (POLLS_AHEAD if is_ahead else 0):
            self._batches.extend(self._ahead.popleft())

    def forget(self, partitions: Collection[Partition]) -> None:
        waiting, self._ahead = chain(self._batches, *self._ahead), deque()
        self._batches = deque(records for records in waiting if records.partition not in partitions)
        if self._begun and self._begun.records.partition in partitions:
            self._begun = None

    def turn(self, now: float) -> Iterator[Mined]:
        """Mines for about TURN seconds at most, and yields the batches that it finishes."""
        began = last = self._clock()
        while (self._batches or self._begun) and last < began + TURN:
            records = self._begun.records if self._begun else self._next_batch()
            try:
                mined = self._begun = self._begun or decoded(self._pipeline, self._stamps, records, now)
                done, events = len(mined.templates), len(mined.batch)
                part = (
                    mined.batch if events <= self._events and not done else mined.batch.part(done, done + self._events)
                )
                mined.templates += self._pipeline.miner.learn(part, now)
            except Exception as error:
                self._begun = None
                yield from self._after_failure(records, error)
                last = self._clock()
                continue
            seconds, last = (time_now := self._clock()) - last, time_now
            self._events = _resized(self._events, MAX_EVENTS, len(part), seconds)
            self._begun_seconds = seconds + (self._begun_seconds if done else 0)
            if len(mined.templates) == events:
                self._bytes = _resized(self._bytes, MAX_BYTES, records.size, self._begun_seconds)
                self._begun = None
                yield mined

    def _hand_to_threads(self, batches: Sequence[PartitionBatch], now: float) -> bool:
        large = [records for records in batches if WORTH_A_THREAD <= records.size <= self._bytes]
        size = sum(records.size for records in large)
        if not (large and self._threads.are_worth_it(size)):
            return False
        for records in large:
            records.draft = self._threads.submit(self._pipeline.input_settings, partial(_drafted, records, now))
        return True

    def _next_batch(self) -> PartitionBatch:
        records = self._batches.popleft()
        while records.size > self._bytes and len(records.values) > 1:
            records, rest = records.split(max(len(records.values) * self._bytes // records.size, 1))
            self._batches.appendleft(rest)
        return records

    def _after_failure(self, records: PartitionBatch, error: Exception) -> Sequence[Mined]:
        """A record that trips a bug is skipped: to stop would only mean reading it again after the restart."""
        if len(records.values) > 1:
            self._batches.extendleft(reversed(records.split(len(records.values) // 2)))
            return []
        self._on_failure(records, error)
        return [Mined(records, self._pipeline.decoder.decode_records([]), [], {("skipped", "failed"): 1})]
