cimport cython
from libc.stdint cimport uint16_t

from logsim.scan._bytes cimport Text

cdef extern from *:
    """
    typedef unsigned __int128 __attribute__((aligned(8))) logsim_rule_bits;
    """
    ctypedef unsigned long long RuleBits "logsim_rule_bits"

cdef enum:
    MAX_RULES = 128
    MAX_STATES = 4096

cdef struct Found:
    RuleBits first, second  # a bit for each rule, for each of its two lists


@cython.final
cdef class Gate:
    cdef unsigned char[256] columns  # bytes that no piece tells apart share one
    cdef uint16_t[256][MAX_STATES + 32] moves  # by column and state; the 32 keeps columns off each other's cache lines
    cdef Found[MAX_STATES] found

    cdef RuleBits open_mask(self, Text p, Text end) noexcept
