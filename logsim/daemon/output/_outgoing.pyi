from collections.abc import Callable

from confluent_kafka import KafkaError, Message

from logsim.slicing import Partition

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
