"""Reads the records around some places in a topic, the nearest first, for as long as the caller wants more."""

import time
from collections.abc import Iterator, Mapping

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from logsim.mining.slicing import Partition

MAX_PARTITIONS = 16
FIRST_REACH = 100  # records on each side of a place
GROWTH = 4


def records_near(consumer: Consumer, places: Mapping[Partition, int], deadline: float) -> Iterator[Message]:
    """The topics' other partitions are read back from their ends. It stops at the deadline, on the monotonic clock.

    The consumer must report the ends of partitions. Raises KafkaException.
    """
    held = {partition: _held(consumer, partition, deadline) for partition in _partitions(consumer, places, deadline)}
    centres = {p: min(max(places.get(p, kept.stop), kept.start), kept.stop) for p, kept in held.items()}
    near, far = 0, FIRST_REACH
    while time.monotonic() < deadline:
        after = {p: range(at + near, min(at + far, held[p].stop)) for p, at in centres.items()}
        before = {p: range(max(at - far, held[p].start), at - near) for p, at in centres.items()}
        if not any([*after.values(), *before.values()]):
            return
        yield from _read(consumer, after, deadline)
        yield from _read(consumer, before, deadline)
        near, far = far, GROWTH * far


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.01)


def _partitions(consumer: Consumer, places: Mapping[Partition, int], deadline: float) -> list[Partition]:
    topics = [consumer.list_topics(name, _left(deadline)).topics[name] for name in sorted({name for name, _ in places})]
    if all(topic.error for topic in topics):
        raise KafkaException(topics[0].error)
    partitions = [(topic.topic or "", number) for topic in topics for number in sorted(topic.partitions)]
    return sorted(partitions, key=lambda partition: partition not in places)[:MAX_PARTITIONS]


def _held(consumer: Consumer, partition: Partition, deadline: float) -> range:
    return range(*consumer.get_watermark_offsets(TopicPartition(*partition), _left(deadline)))


def _read(consumer: Consumer, offsets: Mapping[Partition, range], deadline: float) -> Iterator[Message]:
    unread = {partition: wanted for partition, wanted in offsets.items() if wanted}
    consumer.assign([TopicPartition(*partition, wanted.start) for partition, wanted in unread.items()])
    while unread and time.monotonic() < deadline:
        for record in consumer.consume(100, 0.02):
            partition, error = (record.topic() or "", record.partition() or 0), record.error()
            if error and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:  # reading needs no access to the group
                continue
            # Retention can delete the oldest records meanwhile.
            if error and error.code() not in (KafkaError._PARTITION_EOF, KafkaError._AUTO_OFFSET_RESET):
                raise KafkaException(error)
            if partition not in unread:
                continue
            if not error and record.offset() in unread[partition]:
                yield record
            if error or (record.offset() or 0) >= unread[partition][-1]:
                del unread[partition]
                consumer.incremental_unassign([TopicPartition(*partition)])
