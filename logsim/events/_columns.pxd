from logsim.events._batch cimport EventBatch
from logsim.events._context cimport LABELS, Context
from logsim.events._text cimport Span
from logsim.scan._digests cimport Digest
from logsim.scan._prefilter cimport Prefilter

cdef enum:
    KNOWN_LABEL_PLACES = 1024

cdef struct KnownLabel:
    Digest key
    int label


cdef class Columns:
    cdef object labels, skipped, drop, is_visible
    cdef Prefilter may_drop
    cdef int label_count
    cdef int[<int>LABELS] label_places
    cdef KnownLabel[<int>KNOWN_LABEL_PLACES] known
    cdef long long generation
    cdef long long origin
    cdef double default_time
    cdef Py_ssize_t most_allocated

    cdef int start_batch(self) except -1
    cdef void start_record(self, EventBatch batch, Py_ssize_t size) noexcept
    cdef int add(self, EventBatch batch, Span message, Context* context) except -1
    cdef int skip(self, str reason) except -1
    cdef inline bint can_be_seen(self, Span text) except -1
    cdef bint is_dropped(self, Span text) except -1
    cdef int label_of(self, Context* context) except -1
