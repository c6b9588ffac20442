"""Says what a text is, for the reader to dispatch on.

Lines that differ only in their digits and hex ids share a layout, so it is found once and then looked up. It is
found on a copy without them, and so cannot depend on them.
"""

cimport cython
from libc.string cimport memchr

from logsim.events._frames cimport may_be_continued, may_be_frame, may_continue, may_hold_frames
from logsim.events._lexer cimport *
from logsim.events._syntax cimport logfmt_key_end
from logsim.events._text cimport *
from logsim.scan._blur cimport blur
from logsim.scan._bytes cimport *
from logsim.scan._digests cimport digest_of, is_same
from logsim.scan._memory cimport free_table, new_table
from logsim.scan._requests cimport holds_request

cdef enum:
    PLACES = 1 << 15
    LONGEST_KNOWN = 400  # bytes; a longer line seldom comes again, and only its header is looked up


cdef Kind kind_of(Text p, Text end) noexcept:
    cdef unsigned char first = peek(p, end)
    if first == b'{':
        return JSON
    if first == b'[':
        return JSON_ARRAY if peek(skip_spaces(p + 1, end), end) == b'{' else PLAIN
    if first == b'"':
        return QUOTED
    return LOGFMT if not is_digit(first) and logfmt_key_end(p, end) else PLAIN


cdef Span first_line(Span text, int signs) noexcept:
    cdef Text start = skip_spaces(text.start, text.end)
    cdef Text stop = <Text>memchr(start, b'\n', text.end - start) if signs & LINE_BREAK else NULL
    stop = trimmed(start, stop) if stop else text.end
    return Span(start, stop)


cdef void describe_message(Layout* layout, Span message) noexcept:
    cdef Text p = message.start, end = message.end
    layout.message_kind, layout.message_facts = kind_of(p, end), 0
    if may_be_frame(p, end, layout.signs):
        layout.message_facts |= MAY_BE_FRAME
    if layout.signs & PARENTHESIS and may_hold_frames(p, end):
        layout.message_facts |= MAY_HOLD_FRAMES
    if layout.signs & SLASH and not has_part(&layout.header, STATUS_PART) and holds_request(p, end):
        layout.message_facts |= HOLDS_REQUEST
    if layout.message_kind == QUOTED and layout.header.level or layout.header.traits & FIELDS_FOLLOW:
        layout.message_facts |= MAY_HOLD_FIELDS
    elif layout.signs & BRACE and find(p, end, b'\t{"'):
        layout.message_facts |= MAY_HOLD_FIELDS


cdef bint may_go_on(Header* header, Span line) noexcept:
    """Whether the line is all header, or is a row of CSV."""
    if has_part(header, ROUTE_PART) or header.traits & CONTAINER:
        return False
    if line.start + header.message == line.end:
        return True
    cdef Text time_end = part_of(header, TIME_PART, line.start).end
    return time_end > line.start and peek(time_end, line.end) in b',"' and holds(time_end, line.end, b'"')


@cython.final
cdef class Classifier:
    def __cinit__(self, Headers headers not None):
        self.headers = headers
        if headers.known:
            self.known = <Known*>new_table(PLACES * sizeof(Known))

    def __dealloc__(self):
        free_table(self.known)

    cdef void start(self, Line* line, Span text) noexcept:
        """Memory is slow, so this starts to fetch the layout, and is best called a line before `finish`."""
        line.text, line.is_classified, line.key.low = Span(text.start, trimmed(text.start, text.end)), False, 0
        line.layout.kind = kind_of(skip_spaces(line.text.start, line.text.end), line.text.end)
        if line.layout.kind == PLAIN:
            self.set_key(line)

    cdef int finish(self, Line* line) except -1:
        cdef unsigned char[LONGEST_KNOWN] copy
        cdef Known* pair
        if line.is_classified:
            return 0
        line.is_classified = True
        if line.text.end - line.text.start > LONGEST_KNOWN:
            return self.analyse(line.text, &line.layout)
        if not line.key.low:
            self.set_key(line)
        if line.key.low and self.look_up(line.key, &line.layout):
            return 0
        self.analyse(Span(<Text>copy, blur(line.text.start, line.text.end, copy)), &line.layout)
        if line.key.low:
            pair = &self.known[line.key.low % PLACES & ~1]
            pair[1] = pair[0]
            pair[0] = Known(line.key, line.layout)
            line.key.low = 0
        return 0

    cdef inline void set_key(self, Line* line) noexcept:
        cdef unsigned char[LONGEST_KNOWN] copy
        if self.known and line.text.end - line.text.start <= LONGEST_KNOWN:
            line.key = digest_of(copy, blur(line.text.start, line.text.end, copy))
            prefetch(&self.known[line.key.low % PLACES & ~1])
            prefetch(&self.known[line.key.low % PLACES | 1])

    cdef int classify(self, Line* line, Span text) except -1:
        self.start(line, text)
        return self.finish(line)

    cdef inline bint look_up(self, Digest key, Layout* layout) noexcept:
        cdef Known* known = &self.known[key.low % PLACES & ~1]
        known += known.key.low != key.low
        if not is_same(known.key, key):
            return False
        cdef int kind = layout.kind  # `start` has it from the line itself, whose key may look like an id
        layout[0], layout.kind = known.layout, kind
        return True

    cdef int analyse(self, Span text, Layout* layout) except -1:
        cdef Header* header = &layout.header
        cdef Header inner
        layout.signs = signs_of(text.start, text.end)
        cdef Span line = first_line(text, layout.signs)
        self.headers.read(line.start, line.end, header)
        cdef Span message = Span(skip_spaces(line.start + header.message, line.end), line.end)
        if header.traits & ENVELOPE and message.start < message.end:
            self.headers.read(message.start, message.end, &inner)
            if not (inner.message or inner.level or inner.layout):  # which spares the reader a look-up
                header.traits &= ~ENVELOPE
        layout.facts = 0
        describe_message(layout, message)
        if needs_cleaning(text.start, text.end, layout.signs):
            layout.facts |= MAY_BE_UNCLEAN
        if header.traits & CONTAINER:
            text.start = line.start + header.message
        if may_continue(text.start, line.end):
            layout.facts |= MAY_CONTINUE
        if may_be_continued(text.start, line.end) or may_go_on(header, line):
            layout.facts |= MAY_BE_CONTINUED
        return 0
