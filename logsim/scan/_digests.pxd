from libc.stdint cimport uint64_t

from logsim.scan._bytes cimport Text

cdef struct Digest:
    uint64_t low, high


cdef inline bint is_same(Digest one, Digest other) noexcept nogil:
    return one.low == other.low and one.high == other.high


cdef Digest digest_of(Text p, Text end) noexcept
cdef Digest joined(Digest one, Digest other) noexcept
