# The loop over Kafka's records.


def read_records(
    Reader reader not None, list values not None, list topics not None, const double[::1] times, double now,
    bint are_utf8, contents_of,
):
    """`contents_of` is asked about each record that may not be UTF-8 text, and gives None for one that it skips."""
    cdef EventBatch batch = reader.start_batch(now, False)
    cdef Py_ssize_t place, first, length
    cdef Span topic
    cdef bytes value
    cdef Line[2] lines
    if len(topics) != len(values) or times is not None and len(times) != len(values):
        raise ValueError("there must be a topic, and a time if any, for each value")
    values = values[:]
    batch.owners.append(values)
    if values:
        reader.start_record(&lines[0], span_of(values[0] or b""))
    for place in range(len(values)):
        if place + 1 < len(values):
            reader.start_record(&lines[~place & 1], span_of(values[place + 1] or b""))
        if (value := values[place]) is None:
            reader.columns.skip("tombstone")
            continue
        topic.start = <Text>PyUnicode_AsUTF8AndSize(topics[place], &length)
        topic.end, first, reader.columns.origin = topic.start + length, batch.count, place
        reader.columns.default_time = now if times is None or isnan(times[place]) else times[place]
        reader.clock.nearby, reader.is_undecodable = reader.columns.default_time, False
        if are_utf8 and (32 <= (<Text>value)[0] < 0xFE or not value):  # frames, gzip and UTF-16 start with other bytes
            reader.read_record(&lines[place & 1], topic, False)
        elif (contents := contents_of(value, are_utf8)) is None:
            continue
        elif contents.entries is None:
            reader.is_undecodable = contents.is_undecodable
            reader.start_record(&lines[place & 1], batch.keep(contents.text))
            reader.read_record(&lines[place & 1], topic, False)
        else:
            reader.read_batch_record(contents.entries, topic, len(contents.text))
        batch.share_size(first, len(value))
        if reader.is_undecodable and batch.count > first:
            reader.decoder.altered["undecodable"] += 1
    reader.batch = reader.details.batch = None
    return batch
