"""Reads records again, for examples. It never joins the group, and commits nothing."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from confluent_kafka import TIMESTAMP_NOT_AVAILABLE, Consumer, KafkaError, KafkaException, Message, TopicPartition

from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.diagnosis import cause_of
from logsim.mining.excerpts import Excerpts
from logsim.mining.settings import MiningSettings
from logsim.reading.settings import InputSettings

TIMEOUT = 5.0  # seconds for all the examples of one template
GONE = "Kafka no longer has this record"
REPLACED = "this record holds no event of the template: the topic was made anew, or the settings differ"

_RULES = {
    "auto.offset.reset": "error",
    "enable.partition.eof": True,
    "allow.auto.create.topics": False,
    "topic.metadata.propagation.max.ms": 0,  # or a deleted topic is waited for, as if it were still being made
    "fetch.wait.max.ms": 20,
    "max.partition.fetch.bytes": 65536,  # a broker always sends the first batch, whatever its size
    "queued.min.messages": 1,
}
_GONE_CODES = (
    KafkaError._AUTO_OFFSET_RESET,
    KafkaError._PARTITION_EOF,
    KafkaError._UNKNOWN_PARTITION,
    KafkaError._UNKNOWN_TOPIC,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
)


@dataclass
class Example:
    """Has either a problem, or the event's message and the text that it was logged as."""

    topic: str
    partition: int
    offset: int
    time: float | None = None
    message: str | None = None
    text: str | None = None
    problem: str | None = None


class ExampleReader:
    def __init__(self, kafka: KafkaSettings, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._clients = Clients(kafka)
        self.use(input_settings, mining)

    def use(self, input_settings: InputSettings, mining: MiningSettings) -> None:
        self._input, self._mining = input_settings, mining

    def read(self, template_text: str, pointers: Sequence[str], timeout: float = TIMEOUT) -> list[Example]:
        """One example for each pointer. Blocks for up to `timeout`; any thread may call it."""
        examples = [Example(topic, int(part), int(offset)) for topic, part, offset in map(str.split, pointers)]
        if not examples:
            return []
        excerpts = Excerpts(template_text, self._input, self._mining)
        deadline = time.monotonic() + timeout
        errors: list[KafkaError] = []
        with closing(self._clients.consumer(_RULES | {"error_cb": errors.append})) as consumer:
            for example in examples:
                try:
                    record = _fetch(consumer, example, deadline, errors)
                except KafkaException as failure:
                    error = failure.args[0]
                    example.problem = GONE if error.code() in _GONE_CODES else cause_of(error, self._clients.settings)
                    continue
                kind, milliseconds = record.timestamp()
                if not (excerpt := excerpts.of(record.value() or b"")):
                    example.problem = REPLACED
                    continue
                example.message, example.text = excerpt
                if kind != TIMESTAMP_NOT_AVAILABLE and milliseconds > 0:
                    example.time = milliseconds / 1000
        return examples


def _fetch(consumer: Consumer, wanted: Example, deadline: float, errors: list[KafkaError]) -> Message:
    """Raises KafkaException. `errors` is what the client has reported so far."""
    consumer.assign([TopicPartition(wanted.topic, wanted.partition, wanted.offset)])
    while time.monotonic() < deadline and all(error.code() != KafkaError._ALL_BROKERS_DOWN for error in errors):
        if (record := consumer.poll(0.05)) is None:
            continue
        if error := record.error():
            if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:  # reading needs no access to the group
                continue
            raise KafkaException(error)
        if record.offset() != wanted.offset:  # compacted away
            raise KafkaException(KafkaError(KafkaError._PARTITION_EOF))
        return record
    raise KafkaException(errors[0] if errors else KafkaError(KafkaError._TRANSPORT))
