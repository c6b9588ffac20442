# Finds which line of rules/traces.toml a text is.

cpdef enum LineRole:  # rules/traces.toml says what each does. A line is BLANK if it has nothing after its header
    NO_ROLE, SEQUEL, MAYBE_FRAME, REMARK, CAUSED_BY, ASIDE, CLOSER, MEMBER, NUMBERED_LINE, KEY_PART, KEY_END, QUERY_PART
    BLANK, FRAME, OUTERMOST, HEADING, TRACEBACK, CHAIN, EXCEPTION, CAUGHT, CRASH, QUERY_START  # these can start a trace

cdef enum Topic:  # what an event's first line speaks of
    NO_TOPIC, PRIVATE_KEY, QUOTED_TRACEBACK, TROUBLE

cdef struct TraceLine:
    LineRole role
    int level
    Text start, stop  # of the match, which follows the margin

cdef enum:
    LONGEST_FLAT_FRAME = 300  # bytes
    LONGEST_BASE64 = 76  # bytes of a line, in MIME; PEM has 64 and OpenSSH 70
    LONGEST_TOPIC = 500  # bytes read, at the end of a line

cdef Automaton TRACE_LINES = Automaton([pattern for pattern, _ in LINE_PATTERNS], is_lazy=True)
cdef Automaton TOPICS = Automaton(
    [TRACES.private_key, f".*({pattern_for('traceback')})$", TRACES.trouble], is_lazy=True
)

cdef Automaton MARGIN = Automaton([TRACES.margin])
cdef Automaton FLAT_FRAMES = Automaton(TRACES.flattened)
cdef Automaton LONE_WORDS = Automaton([TRACES.readable_word, TRACES.base64], is_lazy=True)
cdef bytes LINE_KINDS = bytes(2) + b"".join([
    bytes([globals()["LineRole"][kind.role.upper()], LEVELS.index(kind.level)]) for _, kind in LINE_PATTERNS
])
cdef Text ROLES_AND_LEVELS = LINE_KINDS  # by the pattern's number


cdef int read_trace_line(Text p, Text end, TraceLine* line) except -1 nogil:
    MARGIN.run(p, end, &p)
    line[0] = TraceLine(BLANK, 0, p, p)
    if p < end:
        kind = ROLES_AND_LEVELS + 2 * TRACE_LINES.match(p, end, &line.stop)
        line.role, line.level = <LineRole>kind[0], kind[1]
    return 0


cdef int trace_role(Text p, Text end) except -1 nogil:
    cdef TraceLine line
    read_trace_line(p, end, &line)
    return line.role


cdef int line_topic(Text p, Text end) except -1 nogil:
    return TOPICS.match(max(p, end - LONGEST_TOPIC), end, &p)


cdef bint may_be_base64(Text p, Text end) except -1 nogil:
    return end - p <= LONGEST_BASE64 and not holds(p, end, b' ') and LONE_WORDS.match(p, end, &p) == 2


cdef bint may_hold_frames(Text p, Text end) noexcept nogil:
    """Of a trace that has been flattened onto the line. One is looked for in the last two words before each `(`."""
    cdef Text earliest = p, word, stop
    while p := <Text>memchr(p, b'(', end - p):
        word = stop = max(earliest, p - 1)
        while word > earliest and is_letter(word[-1]):
            word -= 1
        if FLAT_FRAMES.run(word + (word > earliest and word[-1] == b'\\'), min(end, p + 8), &stop):  # after a `\\n`
            return True
        while word > earliest and p - word < LONGEST_FLAT_FRAME and word[-1] > 32:
            word -= 1
        if FLAT_FRAMES.run(max(earliest, word - 3), min(end, p + 8), &stop):
            return True
        earliest = p = p + 1
    return False


def role_of(str line not None):
    cdef bytes data = line.encode()
    return trace_role(data, <Text>data + len(data))


def looks_like_base64(str line not None):
    cdef bytes data = line.encode()
    return may_be_base64(data, <Text>data + len(data))
