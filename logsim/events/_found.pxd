from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp

from logsim.events._clock cimport Moment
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
    LAST_RESORT = 2 * NESTED  # the rank of a cause under a key that is not listed
    MAX_FAILURES = 3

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
    Failure[<int>MAX_FAILURES] failures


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


cdef inline bint comes_before(Span one, Span other) noexcept:
    cdef int order = memcmp(one.start, other.start, min(one.end - one.start, other.end - other.start))
    return order < 0 or order == 0 and one.end - one.start < other.end - other.start


cdef inline bint is_better(Found* found, int role, int rank, Value value) noexcept:
    """Of one key the later value counts. Unlisted keys share their ranks, so among them the values decide."""
    if not has(found, role) or rank != found.ranks[role]:
        return not has(found, role) or rank < found.ranks[role]
    cdef Value* known = &found.values[role]
    return not is_nested(rank) or comes_before(Span(value.start, value.end), Span(known.start, known.end))


cdef void clear(Found* found) noexcept
cdef bint says_nothing(Span text) noexcept
cdef void add_failure(Found* found, Span key, Span value) noexcept
cdef int check_outcome(Span name, Value value, Found* found, bint is_foreign) except -1
cdef Text read_foreign(Text p, Text end, Found* found) except? NULL
