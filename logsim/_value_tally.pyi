from collections.abc import Callable, Collection
from typing import final

from logsim.events._batch import EventBatch
from logsim.mining._shape import Template
from logsim.mining.rules import Rules

BOUNDS: dict[str, tuple[float, ...]]
SKIP_REASONS: tuple[str, ...]

@final
class Probes:
    def __new__(cls, rules: Rules) -> Probes: ...

@final
class ValueTally:
    def __new__(
        cls, probes: Probes, most_values: int, known_values: Callable[[str, str], Collection[str]]
    ) -> ValueTally: ...
    def add(self, templates: list[Template], batch: EventBatch) -> None: ...
    def take(self) -> list[tuple[str, str, str, str, list[int], float]]: ...
