from collections.abc import Callable
from typing import Protocol

from confluent_kafka import KafkaError, Message

from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch
from logsim.mining.slicing import Mined, Partition, PartitionBatch

def unpack(
    messages: list[Message],
    next_offsets: dict[Partition, int],
    new_batch: type[PartitionBatch],
    on_error: Callable[[Message], list[PartitionBatch]],
) -> list[PartitionBatch]: ...

class Receipt:
    unsettled: int
    def counters(self) -> dict[tuple[str, str], int]: ...

class Origin:
    partition: Partition
    def __init__(self, partition: Partition, spread: int) -> None: ...

class Outgoing:
    timestamp: int  # milliseconds; 0 for the time of sending
    size: int  # bytes, a little less than it takes in a batch
    sequence: int
    source: str
    def __call__(self, error: KafkaError | None, message: Message) -> None: ...
    def give_up(self) -> None: ...

class SendQueue:
    unsent: list[Outgoing]
    failures: list[tuple[Outgoing, KafkaError]]
    in_flight: int
    size: int
    def add(self, record: Outgoing, receipt: Receipt) -> None: ...
    def send(self, produce: Callable[..., None], topic: str, partitions: int) -> None: ...

def duration_at(text: bytes, scale: float) -> float: ...

class Stopwatch:
    limit: float
    def aim(self, text_number: int, marker: bytes, later_markers: int, scale: float) -> None: ...
    def readings(self) -> list[float]: ...

class Quota:
    tail: Outgoing | None
    last_offered: float
    has_waited: bool
    def __init__(self, room: int, slow_room: int, stopwatch: Stopwatch) -> None: ...
    def take_tail(self) -> Outgoing: ...

class _Sampler(Protocol):
    def quota(self, template: Template, label: int, time: float) -> Quota: ...
    def study(self, template: Template, label: int, time: float, event: EventBatch | None) -> None: ...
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
