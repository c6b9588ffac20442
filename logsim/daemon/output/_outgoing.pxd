cdef enum Outcome:
    WRITTEN
    SAMPLED_OUT
    TOO_LARGE


cdef class Receipt:
    cdef readonly Py_ssize_t unsettled
    cdef long long[3] records, bytes
    cdef inline void count(self, Outcome outcome, Outgoing record) noexcept:
        self.records[<int>outcome] += 1
        self.bytes[<int>outcome] += len(record.value) if record.value is not None else 0


cdef class Origin:
    cdef readonly tuple partition
    cdef bytes prefix
    cdef unsigned int spread


cdef class Outgoing:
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
    cdef bytes packed_source(self)
    cdef void settle(self, Outcome outcome) noexcept


cdef class SendQueue:
    cdef readonly list unsent, failures
    cdef readonly Py_ssize_t in_flight, size
    cdef long long sequence
    cpdef add(self, Outgoing record, Receipt receipt)
