from logsim.scan._bytes cimport Text

cdef struct Probe:  # passes the bytes for which (byte | fold) - first <= span
    unsigned char place, fold, first, span

cdef struct Piece:
    Probe[2] probes
    int length
    unsigned int[256] places  # for each byte, the places in the piece that allow it


cdef class Prefilter:
    cdef Piece* pieces
    cdef int count
    cdef bint passes_all

    cdef bint may_match(self, Text text, Text end) noexcept
