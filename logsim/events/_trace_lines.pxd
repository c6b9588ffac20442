from logsim.scan._bytes cimport Text

cpdef enum LineRole:  # rules/traces.toml says what each does. A line is BLANK if it has nothing after its header
    NO_ROLE, BLANK, SEQUEL, FRAME, OUTERMOST, MAYBE_FRAME, HEADING, REMARK, TRACEBACK, CHAIN, EXCEPTION, CAUGHT
    CAUSED_BY, ASIDE, CRASH, CLOSER, MEMBER, KEY_PART, KEY_END, QUERY_START, QUERY_PART

cpdef enum Topic:  # what an event's first line speaks of
    NO_TOPIC, PRIVATE_KEY, TROUBLE

cdef struct TraceLine:
    LineRole role
    int level
    Text rest  # what follows the match


cdef TraceLine trace_line(Text p, Text end) except *
cdef int topic_of(Text p, Text end) except -1
cdef bint may_hold_frames(Text p, Text end) noexcept
