# Finds which line of rules/traces.toml a text is, and which line of a trace names its root cause.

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
    LONGEST_TOPIC = 500  # bytes read, at the end of a line

cdef Automaton TRACE_LINES = Automaton([pattern for pattern, _ in LINE_PATTERNS], is_lazy=True)
cdef Automaton TOPICS = Automaton(
    [TRACES.private_key, f".*({pattern_for('traceback')})$", TRACES.trouble], is_lazy=True
)

cdef Automaton MARGIN = Automaton([TRACES.margin])
cdef Automaton FLAT_FRAMES = Automaton(TRACES.flattened)
cdef bytes LINE_ROLES = bytes([NO_ROLE] + [globals()["LineRole"][kind.role.upper()] for _, kind in LINE_PATTERNS])
cdef bytes LINE_LEVELS = bytes([0] + [LEVELS.index(kind.level) for _, kind in LINE_PATTERNS])


cdef TraceLine trace_line(Text p, Text end) except *:
    MARGIN.run(p, end, &p)
    if p == end:
        return TraceLine(BLANK, 0, end, end)
    cdef Text stop = p
    cdef int found = TRACE_LINES.match(p, end, &stop)
    return TraceLine(<LineRole>(<Text>LINE_ROLES)[found], (<Text>LINE_LEVELS)[found], p, stop)


cdef int line_topic(Text p, Text end) except -1:
    return TOPICS.match(max(p, end - LONGEST_TOPIC), end, &p)


cdef bint may_hold_frames(Text p, Text end) noexcept:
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
    return <int>trace_line(data, <Text>data + len(data)).role


def root_line(bytes text not None):
    """The line below the first that names the error that started it all, or None.

    Python prints that one first, after its frames. The others print it last, or before the first frame.
    """
    cdef Text end = <Text>text + len(text), p = skip_spaces(text, end), stop = <Text>memchr(p, b'\n', end - p) or end
    cdef Span line = Span(p, trimmed(p, stop)), root = Span(NULL, NULL)
    cdef TraceLine kind = trace_line(line.start, line.end)
    cdef int topic = line_topic(line.start, line.end) if ends_with(line.start, line.end, b":") else NO_TOPIC
    cdef bint is_awaited = topic == QUOTED_TRACEBACK or kind.role == OUTERMOST, is_announced = topic == TROUBLE
    cdef bint is_named = kind.role in (EXCEPTION, CAUGHT, FRAME)
    cdef bint is_indented, is_aside = False, is_listed = False
    while stop < end:
        p, stop = stop + 1, <Text>memchr(stop + 1, b'\n', end - stop - 1) or end
        line = Span(p, trimmed(p, stop))
        kind, is_indented = trace_line(line.start, line.end), peek(p, end) <= 32
        if kind.role == BLANK:
            continue
        is_aside = is_indented and (is_aside or kind.role == ASIDE)
        if kind.role == TRACEBACK:
            is_awaited = True
        elif is_awaited:
            if kind.role in (CAUSED_BY, EXCEPTION) or not (is_indented or kind.role in (FRAME, OUTERMOST, REMARK)):
                return line.start[:line.end - line.start]
        elif kind.role == CAUSED_BY and not is_aside:
            root, is_named, is_listed = line, True, kind.stop == line.end
        elif kind.role in (EXCEPTION, CAUGHT) and not is_named:
            root, is_named = line, True
        elif kind.role in (FRAME, HEADING):
            is_named, is_listed = True, False
        elif is_listed and is_indented:
            root = line
        elif is_announced and kind.role not in (MEMBER, NUMBERED_LINE) and kind.start[0] not in b'{[(':
            root = line
        is_announced = False
    return root.start[:root.end - root.start] if root.start else None
