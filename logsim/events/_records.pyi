from array import array
from collections.abc import Callable

from logsim.events._batch import EventBatch
from logsim.events._reader import Reader
from logsim.events.records import Contents

def read_records(
    reader: Reader,
    values: list[bytes | None],
    topics: list[str],
    times: array[float] | None,
    now: float,
    are_utf8: bool,
    contents_of: Callable[[bytes, bool], Contents | None],
) -> EventBatch: ...
