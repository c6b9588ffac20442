cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from logsim.events._syntax cimport Value
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text, load

cpdef enum:  # the roles; rules/fields.toml says which keys play most of them
    MESSAGE = 1
    BLANK_MESSAGE, INNER_MESSAGE, NAME, PARSED, BATCH, SERVICE, OWN_SERVICE
    LEVEL, LEVEL_NUMBER, TIME, TIME_OR_DURATION, DATE, CLOCK
    CAUSE, REASON, TRACE, TYPE, METHOD, ROUTE, STATUS, EXIT_CODE, RPC_CODE, ERROR_CODE  # these give details
    LABEL  # the known labels, and then the user's
    ROLES = LABEL + 14

cpdef enum:
    MAX_ROLES = 4  # of one field
    VAGUE = 1      # a bit of a rank

cdef struct Meaning:  # of a field; fields.py describes the members
    uint8_t[<int>MAX_ROLES] roles
    int[<int>MAX_ROLES] ranks
    uint32_t markers, level
    uint8_t longest, digits, is_screened, is_opened, is_failure, takes_words, is_transport

cdef struct KnownMeaning:
    uint64_t hash
    Meaning meaning

cdef struct KeyPath:
    KeyPath* parent
    Span key
    uint64_t hash


cdef inline uint64_t mixed_in(uint64_t hash, uint64_t block) noexcept nogil:
    hash = (hash ^ block) * 0x9E3779B97F4A7C15ULL
    return hash ^ hash >> 32


cdef inline uint64_t text_mixed_in(uint64_t hash, Text p, Text end) noexcept nogil:
    hash = mixed_in(hash, end - p + 1)
    while p < end:
        hash, p = mixed_in(hash, load(p, end)), p + 8
    return hash


cdef inline KeyPath key_path(KeyPath* parent, Span key) noexcept nogil:
    return KeyPath(parent, key, text_mixed_in(parent.hash if parent else 0, key.start, key.end))


cdef bint is_failure_value(Text p, Text end) noexcept


@cython.final
cdef class Meanings:
    cdef object rules
    cdef KnownMeaning* known
    cdef int count

    cdef Meaning* of_key(self, KeyPath* path, int form, bint is_blank) except NULL
    cdef Meaning* of_value(self, KeyPath* path, Meaning* key, Value value) except NULL
    cdef Meaning* of_scale(self, uint32_t number, uint32_t markers) except NULL
    cdef inline KnownMeaning* place_of(self, uint64_t hash) noexcept
    cdef Meaning* remember(self, uint64_t hash, dict meaning) except NULL
