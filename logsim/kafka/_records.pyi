from collections.abc import Callable

from confluent_kafka import Message

from logsim.pacing import Partition, Run

def unpack(
    messages: list[Message], next_offsets: dict[Partition, int], on_error: Callable[[Message], list[Run]]
) -> list[Run]: ...
