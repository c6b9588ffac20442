"""Reads records again, for examples and lines. It never joins the group, and commits nothing."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, TypeVar

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError, KafkaException, Message, TopicPartition

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.diagnosis import cause_of
from logsim.errors import LogsimError
from logsim.kernel.kafka import unpack
from logsim.mining.slicing import Partition, PartitionBatch

TIMEOUT = 5.0  # seconds for one answer of Kafka's
FIRST_TRY = 0.5
POLL_WAIT = 0.005
BATCH_RECORDS = 1000
BATCH_BYTES = 512 << 10
WORTH_A_SEEK = 200  # records between two stretches

_RULES = {
    "auto.offset.reset": "earliest",  # for what is deleted while it is being read
    "enable.partition.eof": True,
    "allow.auto.create.topics": False,
    "topic.metadata.propagation.max.ms": 0,  # or a deleted topic is waited for, as if it were still being made
    "fetch.wait.max.ms": 10,
    "queued.max.messages.kbytes": 4096,
}
_NO_TOPIC = (KafkaError._UNKNOWN_TOPIC, KafkaError.UNKNOWN_TOPIC_OR_PART)

OffsetStretch = tuple[Partition, int, int]  # offsets, from the first up to the second
Answer = TypeVar("Answer")


class KafkaTrouble(LogsimError):
    pass


def _merged(stretches: Iterable[tuple[int, int]], gap: int) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, stop in sorted(stretches):
        if merged and start <= merged[-1][1] + gap:
            merged[-1] = merged[-1][0], max(merged[-1][1], stop)
        elif start < stop:
            merged.append((start, stop))
    return merged


def _without(stretches: list[tuple[int, int]], done: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for start, stop in stretches:
        for first, last in done:
            if first < stop and last > start:
                if start < first:
                    yield start, first
                start = last
        if start < stop:
            yield start, stop


class RecordReader:
    """For one request, which must close it. Raises KafkaTrouble."""

    def __init__(self, clients: Clients) -> None:
        self.kept: dict[Partition, range] = {}  # the offsets that could be read when their topic was opened
        self.leaderless: list[Partition] = []
        self._settings = clients.settings
        self._errors: list[KafkaError] = []
        self._consumer = clients.consumer(_RULES | {"error_cb": self._errors.append})
        self._done: dict[Partition, list[tuple[int, int]]] = defaultdict(list)
        self._batch_records = 1

    def close(self) -> None:
        self._consumer.close()

    def open(self, topics: Collection[str]) -> None:
        """A topic that does not exist has no partitions."""
        partitions: list[Partition] = []
        for topic in topics:
            found = self._ask(self._consumer.list_topics, topic).topics[topic]
            if found.error and found.error.code() not in _NO_TOPIC:
                raise KafkaTrouble(cause_of(found.error, self._settings, topic))
            for number, partition in found.partitions.items():
                (partitions if partition.leader >= 0 else self.leaderless).append((topic, number))
        lows, highs = (self._offsets(partitions, end) for end in (OFFSET_BEGINNING, OFFSET_END))
        self.kept |= {partition: range(lows[partition], highs[partition]) for partition in partitions}

    def between(self, since: float, until: float) -> list[OffsetStretch]:
        """By the records' timestamps. A broker that keeps no index of them gives the partitions' ends."""
        return list(zip(self.kept, self._first_from(since), self._first_from(until), strict=True))

    def _first_from(self, moment: float) -> list[int]:
        found = self._offsets(self.kept, max(int(1000 * moment), 0))
        return [kept.stop if found[partition] < 0 else found[partition] for partition, kept in self.kept.items()]

    def start_again(self) -> None:
        """Forgets what has been read."""
        self._done.clear()

    def read(self, stretches: Iterable[OffsetStretch]) -> Iterator[PartitionBatch]:
        """Their records, and some between them, but none that it has given before."""
        wanted: dict[Partition, list[tuple[int, int]]] = defaultdict(list)
        for partition, start, stop in stretches:
            if kept := self.kept.get(partition):
                wanted[partition].append((max(start, kept.start), min(stop, kept.stop)))
        queues = []
        for partition, own in wanted.items():
            unread = list(_without(_merged(own, WORTH_A_SEEK), self._done[partition]))
            self._done[partition] = _merged([*self._done[partition], *unread], 0)
            queues.append([(partition, *stretch) for stretch in unread])
        for together in zip_longest(*queues):
            yield from self._read_together(list(filter(None, together)))

    def _read_together(self, stretches: list[OffsetStretch]) -> Iterator[PartitionBatch]:
        """One stretch of each of some partitions."""
        next_offsets = {partition: start for partition, start, _ in stretches}
        stops = {partition: stop for partition, _, stop in stretches}

        def finish(partition: Partition) -> None:
            if next_offsets.pop(partition, None) is not None:
                self._consumer.incremental_unassign([TopicPartition(*partition)])

        def on_error(message: Any) -> list[PartitionBatch]:
            if (code := message.error().code()) == KafkaError._PARTITION_EOF:  # the last offsets hold no record
                finish((message.topic(), message.partition()))
            elif code != KafkaError.GROUP_AUTHORIZATION_FAILED:  # reading needs no access to the group
                raise KafkaTrouble(cause_of(message.error(), self._settings, message.topic()))
            return []

        self._consumer.incremental_assign([TopicPartition(*partition, start) for partition, start, _ in stretches])
        try:
            while next_offsets:
                for batch in self._sized(unpack(self._poll(), next_offsets, PartitionBatch, on_error)):
                    if batch.end >= (stop := stops[batch.partition]):
                        finish(batch.partition)
                    yield batch.split(bisect_left(batch.offsets, stop))[0] if batch.end > stop else batch
        finally:
            for partition in list(next_offsets):
                finish(partition)

    def _poll(self) -> list[Message]:
        deadline = time.monotonic() + TIMEOUT
        while not (messages := self._consumer.consume(self._batch_records, POLL_WAIT)):
            if time.monotonic() > deadline:
                raise self._trouble(KafkaError(KafkaError._TIMED_OUT))
        return messages

    def _sized(self, batches: list[PartitionBatch]) -> Iterator[PartitionBatch]:
        """Each is decoded at once, and so must be small. So must the next poll's."""
        records, size = sum(len(batch.values) for batch in batches), sum(batch.size for batch in batches)
        if records:
            fitting = BATCH_BYTES * records // (size + 1)
            self._batch_records = max(min(4 * self._batch_records, fitting, BATCH_RECORDS), 1)
        for batch in batches:
            most = max(2 * BATCH_BYTES * len(batch.values) // (batch.size + 1), 1)
            while len(batch.values) > most:
                head, batch = batch.split(most)
                yield head
            yield batch

    def _offsets(self, partitions: Collection[Partition], timestamp: int) -> Mapping[Partition, int]:
        asked = [TopicPartition(*partition, timestamp) for partition in partitions]
        answers = self._ask(self._consumer.offsets_for_times, asked) if asked else []
        return {(answer.topic, answer.partition): answer.offset for answer in answers}

    def _ask(self, question: Callable[..., Answer], argument: object) -> Answer:
        """A first short try spares the wait where no broker listens."""
        for timeout in (FIRST_TRY, TIMEOUT):
            try:
                return question(argument, timeout=timeout)
            except KafkaException as failure:
                error = failure.args[0]
            self._consumer.poll(0)  # for the errors that have the cause
            if any(known.code() == KafkaError._ALL_BROKERS_DOWN for known in self._errors):
                break
        raise self._trouble(error)

    def _trouble(self, otherwise: KafkaError) -> KafkaTrouble:
        return KafkaTrouble(cause_of(self._errors[0] if self._errors else otherwise, self._settings))
