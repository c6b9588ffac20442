"""What the ledger needs of anything that is made from mined events and must be exact."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from logsim.mining.slicing import Mined, Partition


class Confirmed(NamedTuple):
    """What one checkpoint took from a sink for one partition."""

    partition: Partition
    time: float  # of that checkpoint
    rows: Any


class Sink(Protocol):
    name: str  # stored with its rows

    @property
    def size(self) -> int:
        """The rows that it has gathered, or 0 if they are always few."""

    def add(self, mined: Mined) -> None:
        """Gathers in memory. Nothing may be shown yet: another member may come to count the same records."""

    def take(self) -> Mapping[Partition, Any]:
        """Flushes, and returns what it has gathered as rows that MessagePack can hold and a later process can read."""

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        """Writes rows that now count to its tables, in the ledger's transaction. It gets each row once, or never."""
