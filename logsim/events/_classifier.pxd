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

cdef enum:  # what the line may be
    MAY_BE_UNCLEAN = 1, MAY_CONTINUE = 2, MAY_BE_CONTINUED = 4

cdef struct Layout:  # all that is known of a text without the values of its digits; the header is its first line's
    Header header
    uint8_t kind, message_kind, signs, facts, message_facts

cdef struct Line:
    Span text  # without white space at its end
    Digest key  # once classified, 0 unless the layout has come before
    bint is_classified
    Layout layout

cdef struct Known:
    Digest key
    Layout layout


cdef Kind kind_of(Text p, Text end) noexcept
cdef Span first_line(Span text, int signs) noexcept
cdef void describe_message(Layout* layout, Span message) noexcept


cdef class Classifier:
    cdef readonly Headers headers
    cdef Known* known

    cdef void start(self, Line* line, Span text) noexcept
    cdef int finish(self, Line* line) except -1
    cdef inline void set_key(self, Line* line) noexcept
    cdef int classify(self, Line* line, Span text) except -1
    cdef inline bint look_up(self, Digest key, Layout* layout) noexcept
    cdef int analyse(self, Span text, Layout* layout) except -1
