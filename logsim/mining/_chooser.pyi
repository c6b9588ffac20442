from collections.abc import Callable
from typing import Any, final

from logsim.events._batch import EventBatch
from logsim.mining._shape import Template
from logsim.mining._value_finder import ValueFinder

CHOSEN_IN_A_MINUTE: int
LINES_OF_A_REQUEST: int
FIRSTS_OF_A_SERIES: int
BURST: int

def request_hash(request_id: str) -> int: ...

@final
class Chooser:
    checkpoints: int
    def __new__(
        cls, marker_in: Callable[[list[bytes]], tuple[bytes, int, int] | None], reads_files: bool
    ) -> Chooser: ...
    def choose(
        self,
        templates: list[Template],
        batch: EventBatch,
        offsets: list[Any] | None,
        seed: int,
        finder: ValueFinder,
        now: float,
    ) -> list[tuple[int, int, int, bytes, float, int, int, int, bool, list[bytes | None]]]: ...
