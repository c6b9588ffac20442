from collections.abc import Callable

from confluent_kafka import Message

from logsim.slicing import Partition, PartitionBatch

def unpack(
    messages: list[Message], next_offsets: dict[Partition, int], on_error: Callable[[Message], list[PartitionBatch]]
) -> list[PartitionBatch]: ...
