from collections.abc import Callable, Sequence
from typing import final

from logsim.events._batch import EventBatch
from logsim.mining._shape import Template
from logsim.mining._value_finder import ValueFinder

@final
class ValueProbe:
    def __new__(cls, number: int, kind: int, unit: bytes, slot: int, field: bytes | None) -> ValueProbe: ...

@final
class ValueCount:
    events: int

@final
class NameCounts:
    buckets: list[list[int]]
    sums: list[float]
    skipped: list[int]
    values: dict[bytes, ValueCount]
    others: int

@final
class ValueCounter:
    counts: list[NameCounts | None]
    def __new__(
        cls,
        finder: ValueFinder,
        by_pin: dict[str, tuple[list[ValueProbe], list[ValueProbe]]],
        in_slots: list[list[ValueProbe]],
        names: int,
        bounds: Sequence[Sequence[float]],
        most_values: int,
        is_known: Callable[[int, int, bytes], bool],
    ) -> ValueCounter: ...
    def add(self, templates: list[Template], batch: EventBatch) -> None: ...
