cimport cython
from libc.stdint cimport uint32_t, uint64_t

from logsim.events._clock cimport Clock, Moment
from logsim.events._meanings cimport ROLES, KeyPath, Meaning, Meanings
from logsim.events._syntax cimport Value
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text

cdef enum:
    MAX_FAILURES = 3

cdef struct Failure:
    Span key, value

cdef struct Found:  # in one record; of two values for a role, the lower rank wins
    uint64_t roles  # a bit for each that has a value
    uint32_t markers, level_number
    int level, pairs, longest_prose, failure_count
    bint level_is_transport, has_sentence
    Moment moment
    Span inner_key  # of the container that has a message
    Failure[<int>MAX_FAILURES] failures
    Value[<int>ROLES] values
    int[<int>ROLES] ranks


cdef inline bint has(const Found* found, int role) noexcept:
    return found.roles >> role & 1


cdef inline void put(Found* found, int role, Value value, int rank) noexcept:
    found.roles |= <uint64_t>1 << role
    found.values[role], found.ranks[role] = value, rank


cdef inline void forget(Found* found, int role) noexcept:
    found.roles &= ~(<uint64_t>1 << role)


cdef void clear(Found* found) noexcept
cdef void settle_request(Found* found) noexcept


@cython.final
cdef class Pairs:
    cdef Meanings meanings
    cdef Clock clock

    cdef Text read_json(self, Text p, Text end, Found* found) except? NULL
    cdef bint read_logfmt(self, Text p, Text end, Found* found) except -1
    cdef Text read_object(self, Text p, Text end, Found* found, KeyPath* parent) except? NULL
    cdef Text read_array(self, Text p, Text end, Found* found, KeyPath* path) except? NULL
    cdef int take(self, KeyPath* path, Meaning* key, Value value, Found* found) except -1
    cdef int offer(self, Meaning* meaning, int role, int rank, Value value, Found* found) except -1
    cdef int offer_time(self, int rank, Value value, Found* found, bint may_be_duration) except -1
    cdef int settle(self, Found* found) except -1
