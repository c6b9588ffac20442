cimport cython
from libc.stdint cimport uint8_t, uint32_t

from logsim.scan._bytes cimport Text


@cython.final
cdef class Automaton:
    cdef uint8_t[256] columns
    cdef uint32_t* rows  # for each state the pattern that has matched there, and where the next states' rows start
    cdef int width, room
    cdef readonly object states

    cdef int run(self, Text p, Text end, Text* stop) noexcept nogil
    cdef bint may_start_with(self, unsigned char first) noexcept
    cdef int match(self, Text p, Text end, Text* stop) except -1
    cdef int store(self, int state, list moves) except -1
