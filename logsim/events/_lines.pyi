from collections.abc import Callable
from enum import IntEnum
from typing import final

from logsim.events._batch import EventBatch
from logsim.events._reader import Reader

LEVEL_SHIFT: int
SIGN_SHIFT: int

class Joining(IntEnum):
    JOINS = ...
    UNDECIDED = ...
    APART = ...

class LineSign(IntEnum):
    HAS_HEADER = ...

@final
class Joiner:
    def __new__(
        cls,
        reader: Reader,
        judge: Callable[[int, int, int, bool], tuple[int, int, int]],
        rewritten: Callable[[bytes, int, bytes | None], bytes],
        own_header: Callable[[str], object] | None,
        own_start: Callable[[str], object] | None,
    ) -> Joiner: ...
    def entries(self, text: str) -> list[bytes]: ...

@final
class LineReader:
    def __new__(cls, joiner: Joiner, now: float) -> LineReader: ...
    def read(self, text: bytes, is_last: bool) -> tuple[EventBatch, int]: ...
