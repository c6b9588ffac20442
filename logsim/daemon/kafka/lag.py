"""How far reading is from the end of each partition, and which partitions cannot be read."""

from collections.abc import Collection
from dataclasses import dataclass

from logsim.mining.slicing import Partition

STALLED_AFTER = 10  # seconds without a record, from a partition that has some
STALLED_IN_A_BACKLOG_AFTER = 60  # the client may be busy with the other partitions


@dataclass
class _Reading:
    backlog_end: int  # the end when it was assigned
    moved_at: float
    consumed: int = -1
    counted: int = -1
    lag: int = 0
    is_behind: bool = True
    is_stalled: bool = False
    earliest: float = 0  # the records still to be consumed arrived after this time
    mark: tuple[float, float] = (0, 0)  # an end that has been seen, and when


class Lag:
    """A stalled partition counts as caught up, or one open transaction would hold back the news from all others."""

    def __init__(self) -> None:
        self.records: dict[Partition, int] = {}  # this and the next are replaced whole, so any thread may read them
        self.stalled: tuple[Partition, ...] = ()
        self._readings: dict[Partition, _Reading] = {}

    def add(self, partition: Partition, backlog_end: int, now: float) -> None:
        self._readings[partition] = _Reading(backlog_end, now)

    def forget(self, partitions: Collection[Partition]) -> None:
        self._readings = {p: reading for p, reading in self._readings.items() if p not in partitions}
        self._publish()

    def earliest(self, partition: Partition) -> float:
        return reading.earliest if (reading := self._readings.get(partition)) else 0

    def measure(self, partition: Partition, end: int, consumed: int, counted: tuple[int, int], now: float) -> None:
        """`end` is negative while it is unknown. `counted` is the offset before this checkpoint, and after it."""
        reading, (before, reading.counted) = self._readings[partition], counted
        reading.lag = max(max(end, reading.backlog_end) - reading.counted, 0)
        # A busy partition always has a little lag, which the next checkpoint will take in.
        reading.is_behind = reading.counted < reading.backlog_end or reading.lag > reading.counted - before
        if not reading.is_behind or consumed != reading.consumed or consumed != reading.counted:
            reading.moved_at, reading.is_stalled = now, False
        reading.consumed = consumed
        if consumed >= reading.mark[0]:
            reading.earliest, reading.mark = reading.mark[1], (end, now) if end >= 0 else reading.mark

    def judge(self, is_reading: bool, now: float) -> dict[Partition, bool]:
        """After `measure`. Whether each has a backlog that is worth waiting for."""
        readings = self._readings.values()
        is_catching_up = any(reading.is_behind and reading.moved_at == now for reading in readings)
        patience = STALLED_IN_A_BACKLOG_AFTER if is_catching_up else STALLED_AFTER
        for reading in readings:
            if not is_reading or reading.moved_at > now:  # the clock can be set back
                reading.moved_at = now
            reading.is_stalled |= now - reading.moved_at >= patience
        self._publish()
        return {p: reading.is_behind and not reading.is_stalled for p, reading in self._readings.items()}

    def has_read_backlog(self) -> bool:
        """Whether all that could be read when the partitions were assigned has been counted. Any thread may ask."""
        return all(r.counted >= r.backlog_end or r.is_stalled for r in list(self._readings.values()))

    def _publish(self) -> None:
        self.records = {partition: reading.lag for partition, reading in self._readings.items()}
        self.stalled = tuple(sorted(p for p, reading in self._readings.items() if reading.is_stalled))
