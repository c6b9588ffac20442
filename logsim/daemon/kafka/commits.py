"""Tells Kafka the offsets that checkpoints have stored, until it takes them."""

import time
from collections.abc import Callable, Iterable, Mapping

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.offsets import Commit
from logsim.mining.slicing import Partition

RETRY_AFTER = 0.2  # seconds

_LASTING_ERRORS = (
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
    KafkaError.UNKNOWN_TOPIC_ID,
    KafkaError.OFFSET_METADATA_TOO_LARGE,
)


class Commits:
    """One commit is on its way at a time. If an older one could overtake a newer, confirmed records would be reread."""

    def __init__(self, clients: Clients, on_committed: Callable[[Partition, int], None]) -> None:
        self._clients, self._on_committed = clients, on_committed
        self._noted: dict[Partition, Commit] = {}
        self._waiting: dict[Partition, Commit] = {}
        self._refused: set[Partition] = set()
        self._in_flight = False
        self._send_at = 0.0

    @property
    def is_done(self) -> bool:
        """Whether all has been answered that is worth waiting for."""
        return not self._in_flight and self._waiting.keys() <= self._refused

    def note(self, commits: Mapping[Partition, Commit]) -> None:
        news = {partition: commit for partition, commit in commits.items() if self._noted.get(partition) != commit}
        self._noted |= news
        self._waiting |= news

    def forget(self, partitions: Iterable[Partition]) -> None:
        for partition in partitions:
            self._noted.pop(partition, None)
            self._waiting.pop(partition, None)
            self._refused.discard(partition)

    def send(self, consumer: Consumer) -> None:
        """Does not wait. librdkafka answers every commit, and lets go of no partition before it has."""
        if self._waiting and not self._in_flight and time.monotonic() >= self._send_at:
            places = [TopicPartition(*partition, c.offset, c.metadata) for partition, c in self._waiting.items()]
            try:
                consumer.commit(offsets=places, asynchronous=True)
                self._in_flight = True
            except KafkaException as error:
                self._send_at = time.monotonic() + RETRY_AFTER
                self._clients.report(error.args[0])

    def on_answer(self, failure: KafkaError | None, places: list[TopicPartition]) -> None:
        self._in_flight = False
        for place in places:
            partition = (place.topic, place.partition)
            if error := place.error or failure:
                self._send_at = time.monotonic() + RETRY_AFTER
                if error.code() in _LASTING_ERRORS:
                    self._refused.add(partition)
                    self._clients.report(error, place.topic)
                continue
            self._refused.discard(partition)
            if partition in self._waiting and self._waiting[partition].offset == place.offset:
                del self._waiting[partition]
            self._on_committed(partition, place.offset)
