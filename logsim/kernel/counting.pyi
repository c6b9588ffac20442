import builtins
from collections.abc import Callable, Sequence
from typing import Any, final

from logsim.kernel.mining import Template, ValueFinder
from logsim.kernel.reading import EventBatch
from logsim.mining.user_rules import UserRules

def bytes_in(values: list[bytes | None]) -> int: ...

@final
class Count:
    @property
    def template(self) -> Template: ...
    @property
    def label(self) -> int: ...
    @property
    def events(self) -> int: ...
    @property
    def bytes(self) -> int: ...
    @property
    def first(self) -> float: ...
    @property
    def last(self) -> float: ...
    @property
    def source(self) -> builtins.bytes: ...

@final
class Tally:
    time: float
    def __new__(
        cls,
        detailed: bool = False,
        minutes_from: float = ...,
        hours_from: float = ...,
        minutes_kept: float = ...,
        hours_kept: float = ...,
    ) -> Tally: ...
    def __len__(self) -> int: ...
    def add(self, templates: list[Template], batch: EventBatch) -> None: ...
    def take(self) -> list[Count]: ...

@final
class ValueProbe:
    def __new__(cls, number: int, kind: int, unit: bytes, slot: int, field: bytes | None) -> ValueProbe: ...

@final
class ValueCount:
    events: int

@final
class NameCounts:
    buckets: list[list[int]]
    sums: list[float]
    skipped: list[int]
    values: dict[bytes, ValueCount]
    others: int

@final
class ValueCounter:
    counts: list[NameCounts | None]
    def __new__(
        cls,
        finder: ValueFinder,
        by_pin: dict[str, tuple[list[ValueProbe], list[ValueProbe]]],
        in_slots: list[list[ValueProbe]],
        names: int,
        bounds: Sequence[Sequence[float]],
        most_values: int,
        is_known: Callable[[int, int, bytes], bool],
    ) -> ValueCounter: ...
    def add(self, templates: list[Template], batch: EventBatch) -> None: ...

CHOSEN_IN_A_MINUTE: int
LINES_OF_A_REQUEST: int
FIRSTS_OF_A_SERIES: int
BURST: int

def request_hash(request_id: str) -> int: ...

@final
class Chooser:
    checkpoints: int
    backlog: int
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

def added(cells: bytes, counts: dict[int, int]) -> bytes: ...
def events_in(cells: bytes) -> int: ...
def renumbered(cells: bytes, moves: dict[int, int | None]) -> bytes: ...

@final
class Sums:
    def __init__(self, rows: dict[int, int], spans: int) -> None: ...
    def add(self, joined: bytes, parts: list[tuple[int, int]]) -> None: ...
    def row(self, number: int) -> list[int]: ...

class EventLines:
    def __init__(
        self,
        rules: UserRules,
        fields_of: Callable[[Template, int], dict[str, object]],
        encode: Callable[[object], bytes],
    ) -> None: ...
    def of(self, batch: EventBatch, templates: list[Template], lines: list[int] | None = None) -> bytes: ...
