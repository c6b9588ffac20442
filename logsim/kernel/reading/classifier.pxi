# Says what a text is, for the reader to dispatch on.
#
# Lines that differ only in their digits and hex ids share a layout, so it is found once and then looked up. It is
# found on a copy without them, and so cannot depend on them.

cdef enum TextKind:  # of a text, by how it starts
    PLAIN, JSON, JSON_ARRAY, QUOTED, LOGFMT

cdef enum:  # what a line's message may be or hold
    MAY_BE_FRAME = 1, MAY_HOLD_FRAMES = 2, HOLDS_REQUEST = 4, MAY_HOLD_FIELDS = 8

cdef enum:  # of the line
    MAY_BE_UNCLEAN = 1, HAS_ESCAPED_QUOTES = 2, IS_TIMED = 4, MAY_BE_ROW = 8
    AWAITS_MORE = 16   # even a line with a header of its own may belong to it
    STARTS_EVENT = 32  # it has such a header, and no role in a trace
    IS_ORDINARY = 64   # it has no such role, and is not indented
    IS_QUIET = 128     # no ordinary line can belong to it

cdef struct LineForm:  # all that is known of a text without the values of its digits; the header is its first line's
    Header header
    uint8_t kind, message_kind, signs, facts, message_facts, role

cdef struct Line:
    Span text  # without white space at its end
    Digest key  # once classified, 0 unless the layout has come before
    bint is_classified
    LineForm layout

cdef struct Peeled:  # what a line's headers say together
    Text message
    int level, traits, headers
    bint is_timed, is_whole  # the first, other than by a container's prefix; the second, by a message of their own

cdef struct KnownLine:
    Digest key
    LineForm layout

cdef enum:
    LINE_PLACES = 1 << 15
    MAX_HEADERS = 4
    LONGEST_KNOWN = 400  # bytes; a longer line seldom comes again, and only its header is looked up


cdef TextKind text_kind(Text p, Text end) noexcept nogil:
    cdef unsigned char first = peek(p, end)
    if first == b'{':
        return JSON
    if first == b'[':
        return JSON_ARRAY if peek(skip_spaces(p + 1, end), end) == b'{' else PLAIN
    if first == b'"':
        return QUOTED
    return LOGFMT if not is_digit(first) and logfmt_key_end(p, end) else PLAIN


cdef Span first_line(Span text, int signs) noexcept nogil:
    cdef Text start = skip_spaces(text.start, text.end)
    cdef Text stop = <Text>memchr(start, b'\n', text.end - start) if signs & LINE_BREAK else NULL
    stop = trimmed(start, stop) if stop else text.end
    return Span(start, stop)


cdef int describe_message(LineForm* layout, Span message) except -1 nogil:
    """Returns the level that the message has in itself, as a crash does."""
    cdef Text p = message.start, end = message.end
    cdef TraceLine line
    read_trace_line(p, end, &line)
    layout.message_kind, layout.message_facts, layout.role = text_kind(p, end), 0, line.role
    if line.role in (FRAME, OUTERMOST, HEADING, TRACEBACK, CHAIN) or may_be_base64(p, end):
        layout.message_facts |= MAY_BE_FRAME  # or a line of base64
    if layout.signs & PARENTHESIS and (end - p > LONGEST_KNOWN or may_hold_frames(p, end)):  # the reader looks again
        layout.message_facts |= MAY_HOLD_FRAMES
    if layout.signs & SLASH and not has_part(&layout.header, STATUS_PART) and holds_request(p, end):
        layout.message_facts |= HOLDS_REQUEST
    if layout.message_kind == QUOTED and layout.header.level or layout.header.traits & FIELDS_FOLLOW:
        layout.message_facts |= MAY_HOLD_FIELDS
    elif layout.signs & BRACE and find_text(p, end, b'\t{"'):
        layout.message_facts |= MAY_HOLD_FIELDS
    return line.level


cdef bint has_escaped_quotes(Span line) noexcept nogil:
    """As an access log has that a shipper has escaped once too often: its first quote is, before the request."""
    cdef Text quote = <Text>memchr(line.start, b'"', line.end - line.start)
    return quote > line.start and quote[-1] == b'\\' and is_http_method(quote + 1, skip_letters(quote + 1, line.end))


cdef int joining_facts(LineForm* layout, Span line, Peeled* inner) noexcept nogil:
    """`line` starts after a container's prefix, with its indentation."""
    cdef Header* header = &layout.header
    cdef unsigned char last = line.end[-1] if line.end > line.start else 0
    cdef bint is_logged = inner.is_timed or inner.level != UNKNOWN and not inner.traits & LEVEL_STAYS
    cdef int facts = IS_TIMED * inner.is_timed
    if layout.role >= BLANK or header.traits & FRAGMENT:
        return facts | AWAITS_MORE
    if layout.role != SEQUEL and peek(line.start, line.end) > 32:
        facts |= IS_ORDINARY * (layout.role == NO_ROLE) | STARTS_EVENT * is_logged
        if header.traits & CONTAINER and starts_with(line.start, line.end, b'{"'):
            facts |= STARTS_EVENT
    return facts | IS_QUIET * (not (is_logged or layout.role) and (is_alnum(last) or last == b'.' or last >= 128))


cdef inline Digest key_from(Line* line, Text start) noexcept nogil:
    """For the rest of a line, or 0. The line's layout fixes the rest's, unless that starts in a number or an id."""
    if not line.key.low or start == line.text.start:
        return line.key
    return Digest(0, 0) if start[-1] in b'-.' else joined(line.key, Digest(start - line.text.start, 0))


@cython.final
cdef class Classifier:
    cdef readonly Headers headers
    cdef KnownLine* known

    def __cinit__(self, Headers headers not None):
        self.headers = headers
        if headers.known:
            self.known = <KnownLine*>new_table(LINE_PLACES * sizeof(KnownLine))

    def __dealloc__(self):
        free_table(self.known)

    cdef void start(self, Line* line, Span text) noexcept nogil:
        """Memory is slow, so this starts to fetch the layout, and is best called a line before `finish`."""
        line.text, line.is_classified, line.key.low = Span(text.start, trimmed(text.start, text.end)), False, 0
        line.layout.kind = text_kind(skip_spaces(line.text.start, line.text.end), line.text.end)
        if line.layout.kind == PLAIN:
            self.set_key(line)

    cdef int finish(self, Line* line) except -1 nogil:
        if line.is_classified:
            return 0
        line.is_classified = True
        self.find_layout(line)
        cdef Header* header = &line.layout.header
        if header.own_level and not self.headers.settle_level(first_line(line.text, 0), header):
            line.key.low, self.headers.reads_own_levels = 0, False
            try:
                self.analyse(line.text, &line.layout)
            finally:
                self.headers.reads_own_levels = True
        return 0

    cdef inline int find_layout(self, Line* line) except -1 nogil:
        cdef unsigned char[LONGEST_KNOWN] copy
        cdef KnownLine* pair
        if line.text.end - line.text.start > LONGEST_KNOWN:
            return self.analyse(line.text, &line.layout)
        if not line.key.low:
            self.set_key(line)
        if line.key.low and self.look_up(line.key, &line.layout):
            return 0
        self.analyse(Span(<Text>copy, blur(line.text.start, line.text.end, copy)), &line.layout)
        if line.key.low:
            pair = &self.known[line.key.low % LINE_PLACES & ~1]
            pair[1] = pair[0]
            pair[0] = KnownLine(line.key, line.layout)
            line.key.low = 0
        return 0

    cdef inline void set_key(self, Line* line) noexcept nogil:
        cdef unsigned char[LONGEST_KNOWN] copy
        if self.known and line.text.end - line.text.start <= LONGEST_KNOWN:
            line.key = digest_of(copy, blur(line.text.start, line.text.end, copy))
            prefetch(&self.known[line.key.low % LINE_PLACES & ~1])
            prefetch(&self.known[line.key.low % LINE_PLACES | 1])

    cdef int classify(self, Line* line, Span text) except -1 nogil:
        self.start(line, text)
        return self.finish(line)

    cdef int classify_rest(self, Line* rest, Line* line, Text start) except -1 nogil:
        """What follows a line's header. Its key comes from the line's, so that no byte is blurred twice."""
        rest.text, rest.is_classified, rest.key = Span(start, line.text.end), False, key_from(line, start)
        rest.layout.kind = text_kind(skip_spaces(start, line.text.end), line.text.end)
        return self.finish(rest)

    cdef inline bint look_up(self, Digest key, LineForm* layout) noexcept nogil:
        cdef KnownLine* known = &self.known[key.low % LINE_PLACES & ~1]
        known += known.key.low != key.low
        if not is_same(known.key, key):
            return False
        cdef int kind = layout.kind  # `start` has it from the line itself, whose key may look like an id
        layout[0], layout.kind = known.layout, kind
        return True

    cdef Peeled peel(self, Span line, Header header) noexcept nogil:
        """Takes off a line's first header, which is given, and those inside it."""
        cdef Peeled inner = Peeled(line.start, UNKNOWN, 0, 0, False, False)
        while header.layout or header.message or header.level:
            inner.message, inner.headers = skip_spaces(inner.message + header.message, line.end), inner.headers + 1
            inner.level, inner.traits = header.level or inner.level, inner.traits | header.traits
            inner.is_timed |= has_part(&header, TIME_PART) and not header.traits & CONTAINER
            inner.is_whole = has_part(&header, ROUTE_PART) or has_part(&header, MESSAGE_PART)
            if not header.traits & (ENVELOPE | CONTAINER) or inner.headers == MAX_HEADERS or inner.message == line.end:
                break
            if starts_with(inner.message, line.end, b'{"'):
                break
            self.headers.read(inner.message, line.end, &header)
        return inner

    cdef int analyse(self, Span text, LineForm* layout) except -1 nogil:
        cdef Header* header = &layout.header
        layout.signs = signs_of(text.start, text.end)
        cdef bint is_unclean = needs_cleaning(text.start, text.end, layout.signs)
        cdef Span line = first_line(text, layout.signs)
        self.headers.read(line.start, line.end, header)
        cdef Span message = Span(skip_spaces(line.start + header.message, line.end), line.end)
        cdef Peeled inner = self.peel(line, header[0])
        cdef int level = describe_message(layout, message)
        if inner.traits & CONTINUES:
            layout.role = SEQUEL
        elif inner.is_whole:
            layout.role = NO_ROLE
        elif header.message and line.start[0] == b'#':  # a report's first line, which has its time
            layout.role = trace_role(line.start, line.end)
        elif inner.message != message.start:
            layout.role = trace_role(inner.message, line.end)
        if inner.headers < 2 and message.start < message.end and not level:  # which spares the reader a look-up
            header.traits &= ~ENVELOPE
        if not header.traits & (ENVELOPE | CONTAINER) and level > header.level and not starts_with_level(header):
            header.level, header.traits = level, header.traits | LEVEL_STAYS
        text.start = line.start + header.message if header.traits & CONTAINER else text.start
        layout.facts = joining_facts(layout, Span(text.start, line.end), &inner) | MAY_BE_UNCLEAN * is_unclean
        cdef Text time_end = part_of(header, TIME_PART, line.start).end
        if time_end > line.start and peek(time_end, line.end) in b',"' and holds(time_end, line.end, b'"'):
            layout.facts |= MAY_BE_ROW | AWAITS_MORE
        if layout.signs & SLASH and has_escaped_quotes(line):
            layout.facts |= HAS_ESCAPED_QUOTES
        return 0
