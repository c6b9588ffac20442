"""The group member: which partitions it owns, and how far it has counted in each.

The order is always count, checkpoint, commit. A partition gets its offset in one place only, on assignment. When one
cannot go on from there, the member leaves and joins again: librdkafka cannot seek in a partition that an error has
stopped, and a change of assignment outside its callbacks can be taken for the answer to a rebalance.
"""

import json
import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition

from logsim.kafka._records import unpack
from logsim.kafka.clients import Clients
from logsim.kafka.commits import Commits
from logsim.kafka.starts import Start, Starts
from logsim.kafka.topics import Topics
from logsim.kafka.watch import TopicWatch
from logsim.state.ledger import Ledger
from logsim.state.store import Partition, Position

log = logging.getLogger("logsim")

BATCH_RECORDS = 250  # small enough for a batch to stay in the processor's cache
BATCH_WAIT = 0.1
# Seconds. Commits and goodbyes queue behind a rebalance, and that can wait 45 s for a member that has died.
LONGEST_LEAVE = 60
PROBE_AFTER = 2
LONGEST_RETRY_GAP = 60

_STOPS_A_PARTITION = (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION)


class GroupMember:
    def __init__(self, clients: Clients, topics: Topics, ledger: Ledger, store_checkpoint: Callable[[], None]) -> None:
        """`store_checkpoint` must store `positions()`; it is called before partitions are given up or taken on."""
        self.joined = False
        self._clients, self._topics, self._ledger = clients, topics, ledger
        self._store_checkpoint = store_checkpoint
        self._starts = Starts(clients, topics, ledger)
        self._watch = TopicWatch(clients, topics)
        self._retry_gap = 1
        self._failure: Exception | None = None
        self._connect()

    def _connect(self) -> None:
        self._owned: dict[Partition, Start] = {}
        self._next_offsets: dict[Partition, int] = {}
        self._rejoin_at = math.inf
        self._leaving = False
        self._commits = Commits(self._clients, self._ledger.state_id)
        rules = {"auto.offset.reset": "error", "enable.partition.eof": True, "on_commit": self._commits.on_answer}
        if not self._clients.settings.is_classic:
            rules |= {"statistics.interval.ms": 1000, "stats_cb": self._on_statistics}
        self._consumer = self._clients.consumer(rules)
        self._listening_to: Consumer | None = self._consumer

    def subscribe(self) -> None:
        self._consumer.subscribe(
            self._clients.settings.subscription,
            on_assign=self._guarded(self._on_assign),
            on_revoke=self._guarded(self._on_revoke),
            on_lost=self._guarded(self._on_lost),
        )

    def consume(self) -> tuple[list[Message], list[bytes | None], list[str]]:
        """(records, values, topics). The caller must count the records before it does anything else."""
        if time.monotonic() >= self._rejoin_at:
            self.leave()
            self.close()
            self._connect()
            self.subscribe()
        self._commits.send(self._consumer)
        records, values, topics, errors = unpack(self._poll(), self._next_offsets)
        for message in errors:
            self._handle_error(message)
        return records, values, topics

    def positions(self) -> dict[Partition, Position]:
        return {
            partition: start.position._replace(offset=self._next_offsets[partition])
            for partition, start in self._owned.items()
        }

    def checkpoint(self) -> None:
        """Stores what has been counted. The commit follows with the next batch."""
        ids = {topic: start.position.topic_id for (topic, _), start in self._owned.items()}
        moved = any(offset != self._ledger.positions[p].offset for p, offset in self._next_offsets.items())
        # The client can go on in a new topic at the old one's offset, so what it has just read is in doubt.
        if self._watch.sees_recreated(ids, afresh=moved):
            self._ledger.discard()
            self._owned, self._next_offsets, self._rejoin_at = {}, {}, 0
        self._store()

    def is_committed(self) -> bool:
        return not self._commits.unconfirmed

    def lag(self) -> dict[Partition, int]:
        lag = {}
        for partition, start in self._owned.items():
            high = self._consumer.get_watermark_offsets(TopicPartition(*partition), cached=True)[1]
            lag[partition] = max((high if high >= 0 else start.backlog_end) - self._next_offsets[partition], 0)
        return lag

    def has_read_backlog(self) -> bool:
        """Whether all has been counted that the partitions held when they were assigned."""
        whole = bool(self._owned) and self._rejoin_at == math.inf
        return whole and all(self._next_offsets[p] >= start.backlog_end for p, start in self._owned.items())

    def leave(self) -> None:
        """Stores and commits, and counts no more."""
        if not self.is_committed():  # one checkpoint at most may be left uncommitted, so the rest is read again
            self._ledger.discard()
            self._next_offsets = {partition: self._ledger.positions[partition].offset for partition in self._owned}
        self.checkpoint()
        self._leaving = True
        for _ in self._turns_until(self.is_committed):
            self._commits.send(self._consumer)
            self._poll()
        if not self.is_committed():
            log.warning("Kafka has not confirmed the last commit; the state has the offsets")

    def close(self) -> None:
        """Stores and commits nothing."""
        self.joined, self._listening_to = False, None
        closing = threading.Thread(target=_close, args=[self._consumer], daemon=True)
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

    def _poll(self) -> list[Message]:
        messages = self._consumer.consume(BATCH_RECORDS, BATCH_WAIT)
        if failure := self._failure or self._clients.fatal:
            raise failure
        return messages

    def _store(self) -> None:
        self._store_checkpoint()
        self._commits.note(self.positions())

    def _handle_error(self, message: Message) -> None:
        error, partition = message.error(), (message.topic() or "", message.partition() or 0)
        assert error is not None
        if error.code() not in (KafkaError._PARTITION_EOF, *_STOPS_A_PARTITION):
            self._clients.report(error, message.topic())
        elif partition not in self._owned:
            return
        elif error.code() == KafkaError._PARTITION_EOF:  # passes transaction markers, which would look like lag or loss
            self._next_offsets[partition] = max(self._next_offsets[partition], message.offset() or 0)
        else:
            self._rejoin_at = 0

    def _on_statistics(self, statistics: str) -> None:
        """Under the new protocol, a member that is given no partitions hears nothing of having joined."""
        if self._listening_to is not None and not self._owned:
            self.joined = json.loads(statistics).get("cgrp", {}).get("state") == "up"

    def _guarded(
        self, callback: Callable[[list[TopicPartition]], None]
    ) -> Callable[[Consumer, list[TopicPartition]], None]:
        """librdkafka may run further callbacks after one has failed, and runs some while it closes."""

        def guarded(consumer: Consumer, places: list[TopicPartition]) -> None:
            if consumer is self._listening_to:
                try:
                    callback(places)
                except Exception as error:
                    self._failure, self._listening_to = error, None

        return guarded

    def _on_assign(self, places: list[TopicPartition]) -> None:
        settings = self._clients.settings
        if not self._leaving:
            self._take([partition for partition in _partitions(places) if settings.holds_logs(partition[0])])
        self._commits.send_and_wait(self._consumer)
        for place in places:  # the records of a partition that was not taken are left out
            place.offset = self._next_offsets.get((place.topic, place.partition), OFFSET_END)
        (self._consumer.incremental_assign if settings.is_cooperative else self._consumer.assign)(places)
        self.joined = True

    def _take(self, wanted: list[Partition]) -> None:
        if not wanted:
            return
        self.checkpoint()
        found = self._starts.find(self._consumer, wanted)
        self._watch.forget()
        self._owned |= found
        self._next_offsets |= {partition: start.position.offset for partition, start in found.items()}
        self._store()
        if found:
            log.info("reading %s", _described(found))
        if missing := set(wanted) - found.keys():
            self._retry_gap = min(2 * self._retry_gap, LONGEST_RETRY_GAP)
            self._rejoin_at = min(self._rejoin_at, time.monotonic() + self._retry_gap)
            log.warning("Kafka gave no offsets for %s; trying again in %d s", _described(missing), self._retry_gap)
        else:
            self._retry_gap = 1

    def _on_revoke(self, places: list[TopicPartition]) -> None:
        self.checkpoint()
        self._commits.send_and_wait(self._consumer)
        self._give_up(_partitions(places))

    def _on_lost(self, places: list[TopicPartition]) -> None:
        lost = _partitions(places)
        log.warning("the group took away %s", _described(lost))
        if self._owned.keys() <= lost:  # whoever gets them next reads on from the last checkpoint
            self._ledger.discard()
            self.joined = False
        else:
            self.checkpoint()
        self._give_up(lost)

    def _give_up(self, partitions: Collection[Partition]) -> None:
        self._commits.forget(partitions)
        for partition in partitions:
            self._owned.pop(partition, None)
            self._next_offsets.pop(partition, None)


def _close(consumer: Consumer) -> None:
    with suppress(KafkaException):  # the group finds out by itself
        consumer.close()


def _partitions(places: list[TopicPartition]) -> set[Partition]:
    return {(place.topic, place.partition) for place in places}


def _described(partitions: Collection[Partition]) -> str:
    topics = sorted({topic for topic, _ in partitions})
    return " ".join(f"{topic}{sorted(number for name, number in partitions if name == topic)}" for topic in topics)
