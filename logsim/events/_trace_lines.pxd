from logsim.scan._bytes cimport Text

cpdef enum LineRole:  # rules/traces.toml says what each does. A line is BLANK if it has nothing after its header
    NO_ROLE, SEQUEL, MAYBE_FRAME, REMARK, CAUSED_BY, ASIDE, CLOSER, MEMBER, NUMBERED_LINE, KEY_PART, KEY_END, QUERY_PART
    BLANK, FRAME, OUTERMOST, HEADING, TRACEBACK, CHAIN, EXCEPTION, CAUGHT, CRASH, QUERY_START  # these can start a trace

cdef enum Topic:  # what an event's first line speaks of
    NO_TOPIC, PRIVATE_KEY, QUOTED_TRACEBACK, TROUBLE

cdef struct TraceLine:
    LineRole role
    int level
    Text start, stop  # of the match, which follows the margin


cdef TraceLine trace_line(Text p, Text end) except *
cdef int topic_of(Text p, Text end) except -1
cdef bint may_hold_frames(Text p, Text end) noexcept
