# The one loop over every consumed message.

cdef enum:
    GZIP_WEIGHT = 64  # a gzipped record counts as this many times its size, since it is read unzipped

# Calling these spares a look-up on each message.
cdef object error_of = Message.error, topic_of = Message.topic, partition_of = Message.partition
cdef object offset_of = Message.offset, value_of = Message.value, timestamp_of = Message.timestamp
cdef array.array NO_TIMES = array.array("d")


def unpack(list messages not None, dict next_offsets not None, new_batch, on_error):
    """Returns the records as partition batches, and moves `next_offsets` past them.

    A message is left out if its (topic, partition) is not in `next_offsets` or its offset is behind: it was
    fetched before a rebalance or a seek. `on_error` gets each error in its turn, and returns batches too.
    """
    cdef list batches = []
    cdef Py_ssize_t place = 0
    while place < len(messages):
        if error_of(messages[place]) is None:
            place = add_batch(batches, messages, place, next_offsets, new_batch)
        else:
            batches += on_error(messages[place])
            place += 1
    return batches


cdef Py_ssize_t add_batch(list batches, list messages, Py_ssize_t place, dict next_offsets, new_batch) except -1:
    """Takes the first message, and those after it of the same partition. Returns where it stopped."""
    cdef list records = [], values = [], offsets = []
    cdef Py_ssize_t size = 0
    cdef array.array times = array.clone(NO_TIMES, len(messages) - place, False)
    cdef long long milliseconds
    message = messages[place]
    cdef str topic = topic_of(message)
    cdef int number = partition_of(message)
    partition = (topic, number)
    cdef bint owned = partition in next_offsets
    cdef long long next_offset = next_offsets.get(partition, 0)
    while True:
        offset = offset_of(message)
        if owned and <long long>offset >= next_offset:
            next_offset = <long long>offset + 1
            value = value_of(message)
            if value is not None:
                size += len(<bytes?>value) * (GZIP_WEIGHT if (<bytes>value).startswith(b"\x1f\x8b") else 1)
            milliseconds = (<tuple>timestamp_of(message))[1]
            times.data.as_doubles[len(records)] = milliseconds / 1000.0 if milliseconds > 0 else NAN
            records.append(message)
            values.append(value)
            offsets.append(offset)
        place += 1
        if place == len(messages):
            break
        message = messages[place]
        if error_of(message) is not None or <int>partition_of(message) != number or <str>topic_of(message) != topic:
            break
    if records:
        next_offsets[partition] = next_offset
        array.resize(times, len(records))
        batches.append(new_batch(partition, records, values, offsets, size, next_offset, times))
    return place
