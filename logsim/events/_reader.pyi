from array import array
from collections.abc import Callable
from typing import final

from logsim.events._batch import EventBatch
from logsim.events._headers import Headers
from logsim.events.decoder import Decoder, OwnHeader
from logsim.events.settings import InputSettings

LONGEST_RECORD: int

@final
class Reader:
    def __new__(
        cls,
        decoder: Decoder,
        settings: InputSettings,
        headers: Headers,
        own_header: Callable[[str], OwnHeader | None] | None,
    ) -> Reader: ...
    def read_records(
        self,
        values: list[bytes | None],
        topics: list[str],
        times: array[float] | None,
        now: float,
        are_utf8: bool,
    ) -> EventBatch: ...
    def has_message(self, line: str) -> bool: ...
