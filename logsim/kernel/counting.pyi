import builtins
from collections.abc import Callable, Sequence
from typing import Any, final

from logsim.kernel.mining import Template, ValueFinder
from logsim.kernel.reading import EventBatch
from logsim.mining.event_values import EventValues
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

def pairs_in(data: bytes) -> list[tuple[str, str]]: ...

MAX_VALUES: int
LONGEST_WORD: int
LONGEST_TEXT: int

@final
class Name:
    text: str
    type: int
    def __new__(
        cls, text: str, type: int = ..., scale: float = 1, is_setting: bool = False, may_be_large: bool = False
    ) -> Name: ...

@final
class Slot:
    def __new__(
        cls,
        name: Name | None = None,
        groups_in: Callable[[bytes], list[tuple[Name, int, int]]] | None = None,
        has_pairs: bool = False,
        is_time: bool = False,
        may_be_clock_span: bool = False,
    ) -> Slot: ...

@final
class ValuePlan:
    def __new__(
        cls,
        slots: list[Slot | None],
        line: Slot | None,
        starts_with_slot: bool,
        may_name_hosts: bool,
        says_where_it_listens: bool,
    ) -> ValuePlan: ...

@final
class ValueReader:
    def __new__(cls, judge: EventValues, finder: ValueFinder) -> ValueReader: ...
    def of(self, template: Template, batch: EventBatch, place: int) -> list[tuple[str, int, float | str]]: ...

@final
class Recurrence:
    def recurs(self, series: int, name: str, value: str, occasion: int, is_address: bool) -> bool: ...

@final
class Rows:
    words: dict[str, int]
    events: bytearray
    values: bytearray
    def __new__(cls, topic: str, partition: int) -> Rows: ...
    def __len__(self) -> int: ...

@final
class RowWriter:
    def __new__(
        cls,
        reader: ValueReader,
        recurrence: Recurrence,
        series_of: Callable[[int], tuple[str, str, str, bool]],
        origin_of: Callable[[bytes], dict[str, tuple[Name, str]]],
    ) -> RowWriter: ...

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
        now: float,
        writer: RowWriter,
        rows: Rows,
    ) -> None: ...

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
