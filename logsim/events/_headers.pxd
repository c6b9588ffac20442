from logsim.events._layouts cimport LayoutTable
from logsim.events._lexer cimport Header
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest
from logsim.scan._word_table cimport WordTable

cdef enum:
    LONGEST_HEADER = 16384  # bytes

cdef struct Known:
    Digest key
    Header header
    char[64 - 16 - 42] padding  # to one line of the processor's cache


cdef class Headers:
    cdef LayoutTable table
    cdef Known* known
    cdef bint reads_own_levels
    cdef WordTable own_levels, blurred_levels

    cdef int read(self, Text line, Text end, Header* header) except -1
    cdef bint settle_level(self, Span line, Header* header) noexcept
    cdef int read_window(self, Text line, Text end, bint is_whole, Header* header) except -1
    cdef int find(self, Text line, Text end, bint is_whole, Header* header) except -1
