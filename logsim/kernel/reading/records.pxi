# The loop over Kafka's records.


@cython.final
cdef class RecordLoop:
    cdef Reader reader
    cdef list values
    cdef Span* spans  # of the values, and an empty one after them
    cdef object contents_of

    def __cinit__(self, Reader reader not None, list values not None, contents_of):
        self.reader, self.values, self.contents_of = reader, values[:], contents_of
        self.spans = <Span*>PyMem_Calloc(len(values) + 1, sizeof(Span))
        if not self.spans:
            raise MemoryError
        cdef Py_ssize_t place
        for place, value in enumerate([*values, None]):
            self.spans[place] = span_of(<bytes?>value if value is not None else b"")

    def __dealloc__(self):
        PyMem_Free(self.spans)

    cdef int run(self, Py_ssize_t count, Span topic, const double* times, bint are_utf8) except -1 nogil:
        cdef Py_ssize_t place, first
        cdef Span value
        cdef Line[2] lines
        self.reader.start_record(&lines[0], self.spans[0])
        for place in range(count):
            self.reader.start_record(&lines[~place & 1], self.spans[place + 1])
            value, first = self.spans[place], self.reader.batch.count
            self.reader.columns.origin, self.reader.is_undecodable = place, False
            self.reader.clock.nearby = times[place] if times and not isnan(times[place]) else self.reader.clock.now
            self.reader.columns.default_time = self.reader.clock.nearby
            # Frames, gzip and UTF-16 start with other bytes.
            if are_utf8 and 32 <= peek(value.start, value.end) < 0xFE:
                self.reader.read_record(&lines[place & 1], topic, False)
            else:
                self.read_other(place, topic, are_utf8)
            self.reader.batch.share_size(first, length_of(value))
            if self.reader.is_undecodable and self.reader.batch.count > first:
                with gil:
                    self.reader.decoder.altered["undecodable"] += 1
        return 0

    cdef int read_other(self, Py_ssize_t place, Span topic, bint is_utf8) except -1 with gil:
        cdef Line line
        if self.values[place] is None:
            return self.reader.columns.skip("tombstone")
        if (contents := self.contents_of(self.values[place], is_utf8)) is None:
            return 0
        if contents.entries is not None:
            return self.reader.read_batch_record(contents.entries, topic, len(contents.text))
        self.reader.is_undecodable = contents.is_undecodable
        self.reader.start_record(&line, self.reader.batch.keep(contents.text))
        return self.reader.read_record(&line, topic, False)


def read_records(
    Reader reader not None, list values not None, str topic not None, const double[::1] times, double now,
    bint are_utf8, contents_of, bint frees_gil=False,
):
    """`contents_of` is asked about each record that may not be UTF-8 text, and gives None for one that it skips."""
    cdef Py_ssize_t count = len(values)
    if times is not None and len(times) != count:
        raise ValueError("there must be a time for each value")
    cdef RecordLoop loop = RecordLoop(reader, values, contents_of)
    cdef EventBatch batch = reader.start_batch(now, False)
    cdef Span service = batch.keep(topic.encode())
    cdef const double* first_time = &times[0] if times is not None and count else NULL
    batch.owners.append(loop.values)
    if frees_gil:
        with nogil:
            loop.run(count, service, first_time, are_utf8)
    else:
        loop.run(count, service, first_time, are_utf8)
    reader.batch = reader.details.batch = None
    return batch
