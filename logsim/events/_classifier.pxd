from libc.stdint cimport uint8_t

from logsim.events._headers cimport Headers
from logsim.events._lexer cimport Header
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest

cdef enum Kind:  # of a text, by how it starts
    PLAIN, JSON, JSON_ARRAY, QUOTED, LOGFMT

cdef enum:  # what a line's message may be or hold
    MAY_BE_FRAME = 1, MAY_HOLD_FRAMES = 2, HOLDS_REQUEST = 4, MAY_HOLD_FIELDS = 8

cdef enum:  # of the line
    MAY_BE_UNCLEAN = 1, HAS_ESCAPED_QUOTES = 2, IS_TIMED = 4, MAY_BE_ROW = 8
    AWAITS_MORE = 16   # even a line with a header of its own may belong to it
    STARTS_EVENT = 32  # it has such a header, and no role in a trace
    IS_ORDINARY = 64   # it has no such role, and is not indented
    IS_QUIET = 128     # no ordinary line can belong to it

cdef struct Layout:  # all that is known of a text without the values of its digits; the header is its first line's
    Header header
    uint8_t kind, message_kind, signs, facts, message_facts, role

cdef struct Line:
    Span text  # without white space at its end
    Digest key  # once classified, 0 unless the layout has come before
    bint is_classified
    Layout layout

cdef struct Peeled:  # what a line's headers say together
    Text message
    int level, traits, headers
    bint is_timed, is_whole  # the first, other than by a container's prefix; the second, by a message of their own

cdef struct Known:
    Digest key
    Layout layout


cdef Kind kind_of(Text p, Text end) noexcept
cdef Span first_line(Span text, int signs) noexcept
cdef int describe_message(Layout* layout, Span message) except -1


cdef class Classifier:
    cdef readonly Headers headers
    cdef Known* known

    cdef void start(self, Line* line, Span text) noexcept
    cdef int finish(self, Line* line) except -1
    cdef inline int find_layout(self, Line* line) except -1
    cdef inline void set_key(self, Line* line) noexcept
    cdef int classify(self, Line* line, Span text) except -1
    cdef inline bint look_up(self, Digest key, Layout* layout) noexcept
    cdef Peeled peel(self, Span line, Header header) except *
    cdef int analyse(self, Span text, Layout* layout) except -1
