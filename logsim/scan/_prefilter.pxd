from logsim.scan._bytes cimport Text

cdef struct ByteProbe:  # passes the bytes for which (byte | fold) - first <= span
    unsigned char place, fold, first, span

cdef struct RequiredPiece:
    ByteProbe[2] probes
    int length
    unsigned int[256] places  # for each byte, the places in the piece that allow it


cdef class Prefilter:
    cdef RequiredPiece* pieces
    cdef int count
    cdef bint passes_all

    cdef bint may_match(self, Text text, Text end) noexcept
