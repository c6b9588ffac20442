from array import array
from collections.abc import Hashable
from typing import final

from logsim.events._batch import EventBatch

@final
class Stamps:
    def correct(
        self, batch: EventBatch, partition: Hashable, times: array[float] | None, earliest: float, now: float
    ) -> list[tuple[int, float]]: ...
