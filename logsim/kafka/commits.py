"""Tells Kafka the offsets that a checkpoint has stored, until it confirms them."""

import time
from collections.abc import Iterable, Mapping

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from logsim.kafka.clients import Clients
from logsim.kafka.offsets import commit_metadata
from logsim.state.store import Partition, Position

RESEND_AFTER = 10  # seconds without an answer
ATTEMPTS = 5

_TRANSIENT_ERRORS = (
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.STALE_MEMBER_EPOCH,
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
)
_PERMANENT_ERRORS = (
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
)


class Commits:
    def __init__(self, clients: Clients, state_id: str) -> None:
        self.unconfirmed: dict[Partition, Position] = {}
        self._clients, self._state_id = clients, state_id
        self._noted: dict[Partition, Position] = {}
        self._resend_at = 0.0

    def note(self, stored: Mapping[Partition, Position]) -> None:
        news = {partition: position for partition, position in stored.items() if self._noted.get(partition) != position}
        self._noted |= news
        self.unconfirmed |= news

    def forget(self, partitions: Iterable[Partition]) -> None:
        for partition in partitions:
            self._noted.pop(partition, None)
            self.unconfirmed.pop(partition, None)

    def send(self, consumer: Consumer) -> None:
        """Does not wait. One commit is on its way at a time, so that none piles up or overtakes another."""
        if self.unconfirmed and time.monotonic() >= self._resend_at:
            self._resend_at = time.monotonic() + RESEND_AFTER
            try:
                consumer.commit(offsets=self._places(), asynchronous=True)
            except KafkaException as error:
                self._clients.report(error.args[0])

    def send_and_wait(self, consumer: Consumer) -> None:
        """For a rebalance callback, in which no answer to `send` can arrive."""
        for attempt in range(1, ATTEMPTS + 1):
            if not self.unconfirmed:
                return
            try:
                self.on_answer(None, consumer.commit(offsets=self._places(), asynchronous=False))
            except KafkaException as error:
                if error.args[0].code() not in _TRANSIENT_ERRORS or attempt == ATTEMPTS:
                    self._clients.warn("a commit failed", f"{error.args[0].str()}; the state has the offsets")
                    return
                time.sleep(0.1 * attempt)

    def on_answer(self, failure: KafkaError | None, places: list[TopicPartition]) -> None:
        self._resend_at = time.monotonic() + 0.2 if failure or any(place.error for place in places) else 0
        for place in places:
            partition, error = (place.topic, place.partition), place.error or failure
            if error and error.code() not in _PERMANENT_ERRORS:
                continue
            if error:
                self._clients.report(error, place.topic)
            if partition in self.unconfirmed and self.unconfirmed[partition].offset == place.offset:
                del self.unconfirmed[partition]

    def _places(self) -> list[TopicPartition]:
        return [
            TopicPartition(*partition, position.offset, commit_metadata(self._state_id, position.topic_id))
            for partition, position in self.unconfirmed.items()
        ]
