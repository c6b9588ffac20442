"""The one loop over every consumed message."""

from confluent_kafka import Message

# Calling these spares a look-up on each message.
cdef object error_of = Message.error, topic_of = Message.topic, partition_of = Message.partition
cdef object offset_of = Message.offset, value_of = Message.value


def unpack(list messages not None, dict next_offsets not None):
    """Returns (records, their values, their topics, errors), and moves `next_offsets` past the records.

    A message is left out if its (topic, partition) is not in `next_offsets` or its offset is behind: it was
    fetched before a rebalance or a seek.
    """
    cdef list records = [], values = [], topics = [], errors = []
    cdef long long next_offset = 0, offset
    cdef bint owned = False
    cdef int partition = -1
    cdef str topic = None
    for message in messages:
        if error_of(message) is not None:
            errors.append(message)
            continue
        if <int>partition_of(message) != partition or <str>topic_of(message) != topic:
            if owned:
                next_offsets[topic, partition] = next_offset
            topic, partition = topic_of(message), partition_of(message)
            owned = (topic, partition) in next_offsets
            next_offset = next_offsets.get((topic, partition), 0)
        offset = offset_of(message)
        if owned and offset >= next_offset:
            next_offset = offset + 1
            records.append(message)
            values.append(value_of(message))
            topics.append(topic)
    if owned:
        next_offsets[topic, partition] = next_offset
    return records, values, topics, errors
