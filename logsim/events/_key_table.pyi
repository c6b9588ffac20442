from typing import final

from logsim.events.fields import Key
from logsim.events.levels import Scale

@final
class KeyTable:
    def __new__(cls, keys: list[Key], scales: list[tuple[list[int], Scale]], info_markers: int) -> KeyTable: ...
