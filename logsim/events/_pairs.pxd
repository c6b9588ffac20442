from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t

from logsim.events._clock cimport Clock, Moment
from logsim.events._syntax cimport Value
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text

cpdef enum:  # the roles; fields.py says which keys play each
    MESSAGE, PARSED, BATCH, LEVEL, LEVEL_NUMBER, TIME, DATE, CLOCK, SERVICE, OWN_SERVICE
    CAUSE, REASON, TRACE, TYPE, METHOD, ROUTE, STATUS, EXIT_CODE, RPC_CODE, ERROR_CODE, OUTCOME
    LABEL  # the known labels, and then the user's
    ROLES = LABEL + 14

cpdef enum:
    VAGUE = 2000   # added to the rank of a key that counts only at the top of a record, and only if no other does
    NESTED = 4000  # added to the ranks of the keys in a container
    MOST_ROLES = 4  # of one key
    MOST_FAILURES = 3
    MOST_SCALES = 16
    MOST_MARKERS = 4
    HIGHEST_LEVEL_NUMBER = 700

cdef struct Key:
    Text name
    int length, parent
    int scope  # the parent of the keys below it, or 0
    uint32_t markers
    uint16_t scales
    bint is_container, is_cause
    uint8_t role_count
    uint8_t[<int>MOST_ROLES] roles
    int16_t[<int>MOST_ROLES] ranks

cdef struct Scale:
    uint32_t[<int>MOST_MARKERS] markers
    bint is_transport
    uint8_t[<int>HIGHEST_LEVEL_NUMBER] levels

cdef struct Failure:
    Span key, value

cdef struct Found:  # in one record; of two values for a role, the lower rank wins
    uint64_t roles  # a bit for each that has a value
    Value[<int>ROLES] values
    int[<int>ROLES] ranks
    uint32_t markers
    uint16_t scales
    int level, pairs, longest_prose
    bint level_is_transport, has_blank_message, has_inner_message, may_be_duration
    Moment moment
    Span inner, inner_key  # a container that has a message
    int failure_count
    Failure[<int>MOST_FAILURES] failures


cdef inline bint has(const Found* found, int role) noexcept:
    return found.roles >> role & 1


cdef inline bint is_nested(int rank) noexcept:
    return rank >= VAGUE + 1000


cdef inline bint is_vague(int rank) noexcept:
    return VAGUE <= rank < VAGUE + 1000


cdef inline void put(Found* found, int role, Value value, int rank) noexcept:
    found.roles |= <uint64_t>1 << role
    found.values[role], found.ranks[role] = value, rank


cdef inline void forget(Found* found, int role) noexcept:
    found.roles &= ~(<uint64_t>1 << role)


cdef bint says_nothing(Span text) noexcept
cdef void clear(Found* found) noexcept
cdef int level_of(bytes text) except -1


cdef class KeyTable:
    cdef list names
    cdef Key* keys
    cdef uint16_t[8192] places
    cdef Scale[<int>MOST_SCALES] scales
    cdef uint32_t info_markers

    cdef inline Key* get(self, int parent, Span name) noexcept


cdef class Pairs:
    cdef KeyTable table
    cdef Clock clock

    cdef Text read_json(self, Text p, Text end, Found* found) except? NULL
    cdef bint read_logfmt(self, Text p, Text end, Found* found) except -1
    cdef Text read_object(
        self, Text p, Text end, Found* found, int scope, int penalty, bint is_container, int depth
    ) except? NULL
    cdef Text read_below(self, Key* key, Span name, Text p, Text end, Found* found, int penalty, int depth) except? NULL
    cdef int take(self, Key* key, Span name, Value value, Found* found, int penalty) except -1
    cdef int offer(self, Key* key, int role, int rank, Value value, Found* found) except -1
    cdef int offer_time(self, Key* key, int rank, Value value, Found* found) except -1
    cdef int settle(self, Found* found) except -1
