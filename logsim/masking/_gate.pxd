cimport cython
from libc.stdint cimport uint16_t, uint64_t

from logsim.scan._bytes cimport Text

cdef extern from *:
    """
    typedef unsigned __int128 __attribute__((aligned(8))) logsim_rule_bits;
    """
    ctypedef unsigned long long RuleBits "logsim_rule_bits"

cdef enum:
    MAX_RULES = 128
    GATE_LISTS = 3

cdef union ListsHit:
    RuleBits[GATE_LISTS] rules  # a bit for each rule, for each of its lists
    uint64_t[2 * GATE_LISTS] words  # the same, in a form that compilers join with vector instructions


@cython.final
cdef class Gate:
    cdef uint16_t* table
    cdef (uint16_t*)[256] moves  # by byte and state. Bytes that no piece tells apart share a column of the table.
    cdef ListsHit* hits  # by state

    cdef RuleBits open_mask(self, Text p, Text end) noexcept
