"""The way of consumed records to the ledger. With an output topic, `output/forwarder.py` takes its place."""

from collections.abc import Collection, Sequence

from logsim.mining.slicing import Partition, PartitionBatch, TimeSlicer
from logsim.query.replica import Health
from logsim.state.ledger import Ledger


class Stage:
    """Holds the records that have been consumed, and that the ledger has not been given yet."""

    def __init__(self, slicer: TimeSlicer, ledger: Ledger) -> None:
        # Other threads may read these two.
        self.delay: float | None = None  # seconds for which the oldest batch has waited for an output topic
        self.stall: Health | None = None  # while that takes none at all
        self._slicer, self._ledger = slicer, ledger

    @property
    def is_busy(self) -> bool:
        return self._slicer.is_busy

    @property
    def is_behind(self) -> bool:
        return self._slicer.is_behind

    def submit(self, batches: Sequence[PartitionBatch], now: float, has_backlog: bool) -> None:
        self._slicer.extend(batches, now, has_backlog)

    def turn(self, now: float) -> None:
        """Works for a moment."""
        for mined in self._slicer.turn(now):
            self._ledger.add(mined)

    def forget(self, partitions: Collection[Partition]) -> None:
        """It may first give the ledger what it can."""
        self._slicer.forget(partitions)

    def send_held(self) -> None:
        """Sends on whatever it holds back that has been counted."""

    def close(self) -> None:
        """Lets go of its clients."""
