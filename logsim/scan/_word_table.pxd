from libc.stdint cimport uint64_t

from logsim.scan._bytes cimport Text

cdef struct WordPlace:
    uint64_t hash
    int value


cdef class WordTable:
    cdef WordPlace* places
    cdef int bits  # there are 2 ** bits places

    cdef int get(self, Text word, Text end) noexcept
