from libc.stdint cimport uint64_t

from logsim.scan._bytes cimport Text


cdef class WordTable:
    cdef uint64_t[1024] hashes
    cdef int[1024] values
    cdef int get(self, Text word, Text end) noexcept
