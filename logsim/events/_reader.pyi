from collections.abc import Callable
from typing import final

from logsim.events._headers import Headers
from logsim.events.decoder import Decoder, Helpers, OwnHeader
from logsim.events.settings import InputSettings

LONGEST_RECORD: int
MAX_EVENTS: int

@final
class Reader:
    def __new__(
        cls,
        decoder: Decoder,
        settings: InputSettings,
        headers: Headers,
        own_header: Callable[[str], OwnHeader | None] | None,
        helpers: Helpers,
    ) -> Reader: ...
    def has_message(self, line: str) -> bool: ...
