"""The group member: which partitions it owns, and their records.

A partition gets its offset in one place only, on assignment. When one cannot go on from there, the member leaves and
joins again: librdkafka cannot seek in a partition that an error has stopped, and a change of assignment outside its
callbacks can be taken for the answer to a rebalance.
"""

import json
import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Protocol

from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.subscription import Subscription
from logsim.daemon.kafka.topics import Topics
from logsim.kernel.kafka import unpack
from logsim.mining.slicing import Partition, PartitionBatch

log = logging.getLogger("logsim")

BATCH_RECORDS = 2000
BATCH_BYTES = 400 << 10  # small enough to stay in the processor's cache, and to be decoded whole
BATCH_WAIT = 0.1
# Seconds. Commits and goodbyes queue behind a rebalance, and that can wait 45 s for a member that has died.
LONGEST_LEAVE = 60
PROBE_AFTER = 2
LONGEST_RETRY_GAP = 60

_STOPS_A_PARTITION = (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION)


class Listener(Protocol):
    def take(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        """Where to start in each. One that is left out is offered again after a while."""

    def release(self, partitions: Collection[Partition], lost: bool) -> None: ...

    def earliest(self, partition: Partition) -> float:
        """A time before which none of the records still to be consumed had arrived."""

    def on_commit_answer(self, failure: KafkaError | None, places: list[TopicPartition]) -> None: ...


class GroupMember:
    """One membership of the group. When `rejoin_at` has come, close it and make another."""

    def __init__(self, clients: Clients, topics: Topics, listener: Listener, retry_gap: int = 1) -> None:
        self.joined = False
        self.retry_gap = retry_gap
        self.rejoin_at = math.inf
        self._clients, self._topics, self._listener = clients, topics, listener
        self._subscription = Subscription(clients, topics)
        self.subscribed: set[str] = set()
        self.next_offsets: dict[Partition, int] = {}
        self.paused: set[Partition] = set()
        self._batch_records = 1
        self._leaving = False
        self._failure: Exception | None = None
        rules = {"auto.offset.reset": "error", "enable.partition.eof": True, "on_commit": self._on_commit}
        if not clients.settings.is_classic:
            rules |= {"statistics.interval.ms": 1000, "stats_cb": self._on_statistics}
        self.consumer = clients.consumer(rules)
        self._listening = True

    def consume(self, busy: bool, paused: bool) -> list[PartitionBatch]:
        """Also keeps the member in its group, so call it even when `busy` with earlier records."""
        if (topics := self._subscription.current()) != self.subscribed:
            self._subscribe(topics)
        if paused or self.paused:
            self._pause(set(self.next_offsets) if paused else set())
        messages = self._poll(1, 0) if busy else self._poll(self._batch_records, BATCH_WAIT)
        batches = unpack(messages, self.next_offsets, PartitionBatch, self._on_error)
        for batch in batches:
            batch.earliest = self._listener.earliest(batch.partition)
        if batches and not busy:
            fitting = BATCH_BYTES * len(messages) // (sum([batch.size for batch in batches]) + 1)
            self._batch_records = max(min(2 * self._batch_records, fitting, BATCH_RECORDS), 1)
        return batches

    def known_end(self, partition: Partition) -> int:
        """As of the last fetch, and negative before the first."""
        return self.consumer.get_watermark_offsets(TopicPartition(*partition), cached=True)[1]

    def abandon(self, partitions: Collection[Partition]) -> None:
        """Gives no more of their records, and asks to join again."""
        self._forget(partitions)
        self.rejoin_at = 0

    def wind_down(self, done: Callable[[], bool]) -> Iterator[None]:
        """Reads no more, but hears Kafka's answers. Yields after each poll until `done`, or until it gives up."""
        self._leaving = True
        self._pause(set(self.next_offsets))
        for _ in self._turns_until(done):
            self._poll(BATCH_RECORDS, BATCH_WAIT / 5)
            yield

    def close(self) -> None:
        """Tells the listener nothing more."""
        self.joined = self._listening = False
        closing = threading.Thread(target=_close, args=[self.consumer], daemon=True)
        closing.start()
        for _ in self._turns_until(lambda: not closing.is_alive()):
            closing.join(BATCH_WAIT)

    def _turns_until(self, done: Callable[[], bool]) -> Iterator[None]:
        """Waits out a rebalance, but not an absent broker."""
        began = probed = time.monotonic()
        while not done() and time.monotonic() < began + LONGEST_LEAVE:
            yield
            if time.monotonic() > probed + PROBE_AFTER:
                if not self._topics.cluster_answers():
                    return
                probed = time.monotonic()

    def _subscribe(self, topics: set[str]) -> None:
        # Where the last topic that matched has been deleted, the member stays in its group and waits.
        if topics:
            self.consumer.subscribe(
                sorted(topics),
                on_assign=self._guarded(self._on_assign),
                on_revoke=self._guarded(self._on_revoke),
                on_lost=self._guarded(self._on_lost),
            )
            self.subscribed = topics

    def _pause(self, partitions: set[Partition]) -> None:
        """Resumes all others. librdkafka drops what it has fetched ahead, and fetches it again later."""
        if pausing := partitions - self.paused:
            self.consumer.pause([TopicPartition(*partition) for partition in pausing])
        if resuming := self.paused - partitions:
            self.consumer.resume([TopicPartition(*partition) for partition in resuming])
        self.paused = partitions

    def _poll(self, records: int, wait: float) -> list[Message]:
        messages = self.consumer.consume(records, wait)
        if failure := self._failure or self._clients.fatal:
            raise failure
        return messages

    def _on_error(self, message: Message) -> list[PartitionBatch]:
        error, partition = message.error(), (message.topic() or "", message.partition() or 0)
        assert error is not None
        if error.code() not in (KafkaError._PARTITION_EOF, *_STOPS_A_PARTITION):
            self._clients.report(error, message.topic())
        elif partition not in self.next_offsets:
            pass
        elif error.code() != KafkaError._PARTITION_EOF:
            self.rejoin_at = 0
        elif (end := message.offset() or 0) > self.next_offsets[partition]:
            self.next_offsets[partition] = end  # passes transaction markers, which would look like lag or loss
            return [PartitionBatch(partition, [], [], [], 0, end)]
        return []

    def _on_commit(self, failure: KafkaError | None, places: list[TopicPartition]) -> None:
        if self._listening:
            self._listener.on_commit_answer(failure, places)

    def _on_statistics(self, statistics: str) -> None:
        """Under the new protocol, a member that is given no partitions hears nothing of having joined."""
        if self._listening and not self.next_offsets:
            self.joined = json.loads(statistics).get("cgrp", {}).get("state") == "up"

    def _guarded(
        self, callback: Callable[[list[TopicPartition]], None]
    ) -> Callable[[Consumer, list[TopicPartition]], None]:
        """librdkafka may run further callbacks after one has failed, and runs some while it closes."""

        def guarded(_: Consumer, places: list[TopicPartition]) -> None:
            if self._listening:
                try:
                    callback(places)
                except Exception as error:
                    self._failure, self._listening = error, False

        return guarded

    def _on_assign(self, places: list[TopicPartition]) -> None:
        if places and not self._leaving:
            self._take(_partitions(places))
        for place in places:  # the records of a partition that was not taken are left out
            place.offset = self.next_offsets.get((place.topic, place.partition), OFFSET_END)
        (self.consumer.incremental_assign if self._clients.settings.is_cooperative else self.consumer.assign)(places)
        self.joined = True

    def _take(self, wanted: set[Partition]) -> None:
        found = self._listener.take(wanted)
        self.next_offsets |= found
        if found:
            log.info("reading %s", _described(found))
        if missing := wanted - found.keys():
            self.retry_gap = min(2 * self.retry_gap, LONGEST_RETRY_GAP)
            self.rejoin_at = min(self.rejoin_at, time.monotonic() + self.retry_gap)
            log.warning("Kafka gave no offsets for %s; trying again in %d s", _described(missing), self.retry_gap)
        else:
            self.retry_gap = 1

    def _on_revoke(self, places: list[TopicPartition]) -> None:
        self._forget(_partitions(places))
        self._listener.release(_partitions(places), lost=False)

    def _on_lost(self, places: list[TopicPartition]) -> None:
        lost = _partitions(places)
        log.warning("the group took away %s", _described(lost))
        self._forget(lost)
        self.joined = bool(self.next_offsets)
        self._listener.release(lost, lost=True)

    def _forget(self, partitions: Collection[Partition]) -> None:
        self._pause(self.paused.difference(partitions))  # a pause would outlast the assignment
        for partition in partitions:
            self.next_offsets.pop(partition, None)


def _close(consumer: Consumer) -> None:
    with suppress(KafkaException):  # the group finds out by itself
        consumer.close()


def _partitions(places: list[TopicPartition]) -> set[Partition]:
    return {(place.topic, place.partition) for place in places}


def _described(partitions: Collection[Partition]) -> str:
    topics = sorted({topic for topic, _ in partitions})
    return " ".join(f"{topic}{sorted(number for name, number in partitions if name == topic)}" for topic in topics)
