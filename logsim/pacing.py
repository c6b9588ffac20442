"""Mines the daemon's records a little at a time, so that no record or batch can hold up its loop."""

import time
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from logsim.events._batch import EventBatch
from logsim.events._stamps import Stamps
from logsim.mining._shape import Template
from logsim.pipeline import Pipeline

TURN = 0.2  # seconds of mining, after which the loop gets on with its other work
MAX_EVENTS = 256  # mined between two looks at the clock
MAX_BYTES = 256 << 10  # of the records that are decoded, and then counted, together
BEHIND_AFTER = 2  # seconds

Partition = tuple[str, int]


@dataclass(slots=True)
class Run:
    """Consecutive records of one partition. One with no records only moves the offset, as past a transaction marker."""

    partition: Partition
    records: list[Any]
    values: list[bytes | None]
    offsets: list[Any]
    size: int  # bytes
    end: int  # the offset after it
    times: "array[float] | None" = None  # the records' timestamps in seconds, NaN for none
    earliest: float = 0  # none of them reached Kafka before this time, whatever their timestamps say

    def split(self, count: int) -> tuple["Run", "Run"]:
        size = sum(map(len, filter(None, self.values[:count])))
        head = self._part(slice(count), size, self.offsets[count])
        return head, self._part(slice(count, None), self.size - size, self.end)

    def _part(self, part: slice, size: int, end: int) -> "Run":
        columns = self.records[part], self.values[part], self.offsets[part]
        return Run(self.partition, *columns, size, end, self.times and self.times[part], self.earliest)


@dataclass(slots=True)
class Mined:
    """A run's events, as the sinks get them. An event's origin is its record's place in the run."""

    run: Run
    batch: EventBatch
    templates: list[Template] = field(default_factory=list)  # one for each event
    counters: dict[tuple[str, str], int] = field(default_factory=dict)  # what was skipped or altered, by reason
    wrong_clocks: dict[str, float] = field(default_factory=dict)  # by service, the seconds that one was behind


def decoded(pipeline: Pipeline, stamps: Stamps, run: Run, now: float) -> Mined:
    """Not yet with templates. Takes over the decoder's counters, which must count only if the run does."""
    decoder = pipeline.decoder
    try:
        mined = Mined(run, decoder.decode_records(run.values, [run.partition[0]] * len(run.values), run.times, now))
        if mined.batch.cut:
            decoder.altered["cut"] += mined.batch.cut
        if corrections := stamps.correct(mined.batch, run.partition, run.times, run.earliest, now):
            decoder.altered.update("past_time" if lateness > 0 else "future_time" for _, lateness in corrections)
            mined.wrong_clocks = {decoder.labels.names(label)[0]: late for label, late in dict(corrections).items()}
        if decoder.skipped or decoder.altered:
            for name, by_reason in (("skipped", decoder.skipped), ("altered", decoder.altered)):
                mined.counters |= {(name, reason): amount for reason, amount in by_reason.items()}
        return mined
    finally:
        decoder.skipped.clear()
        decoder.altered.clear()


def _resized(size: int, most: int, done: int, seconds: float) -> int:
    """The size of the next step, after one that did `done`. It aims at half a turn or less, and at most doubles."""
    if seconds > TURN / 4:
        return max(min(int(done * TURN / 2 / seconds), size), 1)
    return size if size == most else min(max(size, 2 * done), most)


class Pacer:
    """Hands out whole records only, since an offset cannot point inside one."""

    def __init__(
        self,
        pipeline: Pipeline,
        on_failure: Callable[[Run, Exception], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._pipeline, self._on_failure, self._clock = pipeline, on_failure, clock
        self._stamps = Stamps()
        self._runs: deque[Run] = deque()
        self._begun: Mined | None = None
        self._begun_seconds = 0.0
        self._busy_since = 0.0
        # Both start small, so that a daemon that is restarted again and again in slow records still gets on.
        self._events = self._bytes = 1

    @property
    def is_busy(self) -> bool:
        return bool(self._runs or self._begun)

    @property
    def is_behind(self) -> bool:
        return self.is_busy and self._clock() > self._busy_since + BEHIND_AFTER

    def extend(self, runs: Iterable[Run]) -> None:
        if not self.is_busy:
            self._busy_since = self._clock()
        self._runs.extend(runs)

    def forget(self, partitions: Collection[Partition]) -> None:
        self._runs = deque(run for run in self._runs if run.partition not in partitions)
        if self._begun and self._begun.run.partition in partitions:
            self._begun = None

    def turn(self, now: float) -> Iterator[Mined]:
        """Mines for about TURN seconds at most, and yields the runs that it finishes."""
        began = last = self._clock()
        while (self._runs or self._begun) and last < began + TURN:
            run = self._begun.run if self._begun else self._next_run()
            try:
                mined = self._begun = self._begun or decoded(self._pipeline, self._stamps, run, now)
                done, events = len(mined.templates), len(mined.batch)
                part = (
                    mined.batch if events <= self._events and not done else mined.batch.part(done, done + self._events)
                )
                mined.templates += self._pipeline.miner.learn(part, now)
            except Exception as error:
                self._begun = None
                yield from self._after_failure(run, error)
                last = self._clock()
                continue
            seconds, last = (time_now := self._clock()) - last, time_now
            self._events = _resized(self._events, MAX_EVENTS, len(part), seconds)
            self._begun_seconds = seconds + (self._begun_seconds if done else 0)
            if len(mined.templates) == events:
                self._bytes = _resized(self._bytes, MAX_BYTES, run.size, self._begun_seconds)
                self._begun = None
                yield mined

    def _next_run(self) -> Run:
        run = self._runs.popleft()
        while run.size > self._bytes and len(run.values) > 1:
            run, rest = run.split(max(len(run.values) * self._bytes // run.size, 1))
            self._runs.appendleft(rest)
        return run

    def _after_failure(self, run: Run, error: Exception) -> Sequence[Mined]:
        """A record that trips a bug is skipped: to stop would only mean reading it again after the restart."""
        if len(run.values) > 1:
            self._runs.extendleft(reversed(run.split(len(run.values) // 2)))
            return []
        self._on_failure(run, error)
        return [Mined(run, self._pipeline.decoder.decode_records([], []), [], {("skipped", "failed"): 1})]
