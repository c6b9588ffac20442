from collections.abc import Callable
from typing import Protocol

from logsim.daemon.output._outgoing import Origin, Outgoing, Receipt, SendQueue
from logsim.mining._shape import Template
from logsim.slicing import Mined

class Quota:
    tail: Outgoing | None
    last_offered: float
    has_waited: bool
    def __init__(self, room: int) -> None: ...
    def take_tail(self) -> Outgoing: ...

class _Sampler(Protocol):
    def quota(self, template: Template, label: int, time: float) -> Quota: ...
    def hold(self, quota: Quota, size: int) -> None: ...

class Composer:
    unreadable_headers: int  # records that went on without one of their own
    def __init__(
        self,
        queue: SendQueue,
        describe: Callable[[Template, int], tuple[tuple[tuple[str, bytes], ...], float, bool]],
        sampler: _Sampler,
    ) -> None: ...
    def add_records(self, mined: Mined, origin: Origin, receipt: Receipt, now: float) -> None: ...
    def add_events(
        self,
        mined: Mined,
        first: int,
        lines: list[bytes | None],
        masked: Callable[[bytes], bytes],
        origin: Origin,
        receipt: Receipt,
        now: float,
    ) -> None: ...
