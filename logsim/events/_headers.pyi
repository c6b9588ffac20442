from typing import NamedTuple, final

from logsim.events._layouts import LayoutTable

class HeaderInfo(NamedTuple):
    message: int
    level: int
    is_timed: bool
    is_container: bool
    layout: int

@final
class Headers:
    def __new__(cls, table: LayoutTable, cached: bool = True) -> Headers: ...
    def of(self, line: str) -> HeaderInfo: ...
