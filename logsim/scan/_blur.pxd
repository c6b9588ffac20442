from libc.stdint cimport uint16_t

from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest

cdef enum:
    MAX_WINDOWS = 6
    LONGEST_LAYOUT = 0xFFFF  # places in a longer text do not fit a window

cdef struct Window:
    uint16_t start, stop

cdef struct Windows:  # in order, and then empty ones
    Window[MAX_WINDOWS] each


cdef class Layout:
    cdef Text message
    cdef unsigned char* text
    cdef Text end
    cdef Py_ssize_t room
    cdef Digest digest
    cdef Windows revealed

    cdef int read(self, Text message, Text end) except -1
    cdef Text reveal(self, Text start, Text stop) noexcept
    cdef Digest digest_with(self, Windows* windows) noexcept


cdef Text blur(Text text, Text end, unsigned char* layout) noexcept
cdef void add_window(Windows* windows, Window added) noexcept
