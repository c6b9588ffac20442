from typing import NamedTuple, final

from logsim.events._layouts import LayoutTable

class HeaderInfo(NamedTuple):
    message: int
    level: int
    is_timed: bool
    layout: int

@final
class Headers:
    def __new__(cls, table: LayoutTable, cached: bool = True, own_levels: dict[str, int] | None = None) -> Headers: ...
    def of(self, line: str) -> HeaderInfo: ...
