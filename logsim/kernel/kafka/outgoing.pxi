# Records on their way to the output topic, from the moment that they are chosen until Kafka has answered.

cdef enum Fate:
    WRITTEN
    SAMPLED_OUT
    TOO_LARGE

cdef tuple OUTCOMES = ("written", "sampled_out", "too_large")
cdef tuple WEIGHT_OF_ONE = ("logsim.weight", b"1")


cdef inline char* put_before(char* start, unsigned long long number) noexcept:
    """Writes a colon and the number, in a tenth of the time that printf takes."""
    while True:
        start[-1] = c'0' + number % 10
        start, number = start - 1, number // 10
        if not number:
            start[-1] = c':'
            return start - 1


@cython.final
cdef class Receipt:
    """Says what became of some records. They are all accounted for once `unsettled` is 0."""

    cdef readonly Py_ssize_t unsettled
    cdef long long[3] records, bytes

    cdef inline void count(self, Fate outcome, Outgoing record) noexcept:
        self.records[<int>outcome] += 1
        self.bytes[<int>outcome] += len(record.value) if record.value is not None else 0

    def counters(self):
        found = {}
        for outcome in range(3):
            if self.records[outcome]:
                found["output_records", OUTCOMES[outcome]] = self.records[outcome]
                found["output_bytes", OUTCOMES[outcome]] = self.bytes[outcome]
        return found


@cython.final
cdef class Origin:
    """A partition that is read. Its records go to the partition `spread`, modulo the output topic's number of them."""

    cdef readonly tuple partition
    cdef bytes prefix
    cdef unsigned int spread

    def __cinit__(self, tuple partition not None, unsigned int spread):
        self.partition, self.prefix, self.spread = partition, "{}:{}".format(*partition).encode(), spread


@cython.final
@cython.no_gc
cdef class Outgoing:
    """One record. It is its own delivery callback, which costs far less than a closure for each."""

    cdef bytes value, key
    cdef list own_headers
    cdef tuple template_headers
    cdef public object timestamp
    cdef Origin origin
    cdef long long offset, event, weight
    cdef readonly Py_ssize_t size
    cdef readonly long long sequence
    cdef Receipt receipt
    cdef SendQueue queue

    @property
    def source(self):
        return self.packed_source().decode()

    def __call__(self, error, message):
        self.queue.in_flight -= 1
        if error is None:
            self.settle(WRITTEN)
        else:
            self.queue.failures.append((self, error))

    def give_up(self):
        """The topic will never take a record of this size."""
        self.settle(TOO_LARGE)

    cdef void settle(self, Fate outcome) noexcept:
        self.receipt.count(outcome, self)
        self.receipt.unsettled -= 1
        self.queue.size -= self.size

    cdef bytes packed_source(self):
        cdef char[48] room
        cdef char* end = room + sizeof(room)
        cdef char* start = put_before(end if self.event < 0 else put_before(end, self.event), self.offset)
        return self.origin.prefix + start[:end - start]


@cython.final
cdef class SendQueue:
    """A record is unsent, in flight or among the failures until it is settled. `size` is the bytes of all three."""

    cdef readonly list unsent, failures
    cdef readonly Py_ssize_t in_flight, size
    cdef long long sequence

    def __cinit__(self):
        self.unsent, self.failures = [], []

    cpdef add(self, Outgoing record, Receipt receipt):
        self.sequence += 1
        record.queue, record.receipt, record.sequence = self, receipt, self.sequence
        receipt.unsettled += 1
        self.size += record.size
        self.unsent.append(record)

    def send(self, produce, str topic not None, unsigned int partitions):
        """Hands the unsent records to `Producer.produce`."""
        cdef Outgoing record
        cdef list headers
        records, self.unsent = self.unsent, []
        for record in records:
            headers = [] if record.own_headers is None else record.own_headers[:]
            headers.extend(record.template_headers)
            headers.append(("logsim.source", record.packed_source()))
            headers.append(WEIGHT_OF_ONE if record.weight == 1 else ("logsim.weight", b"%d" % record.weight))
            partition = record.origin.spread % partitions
            try:  # keywords would cost a third more
                produce(topic, record.value, record.key, partition, record, None, record.timestamp, headers)
                self.in_flight += 1
            except KafkaException as refusal:
                self.failures.append((record, refusal.args[0]))
