# Rules out the lines that none of a set of RE2 patterns can match, in far less time than a call to RE2 takes.

cdef extern from *:
    """
    #include <string.h>
    /* In C for its vector types. Sets each of sixteen bytes of `hits` where both probes pass. */
    static inline void probe_block(uint64_t* hits, const unsigned char* p, const unsigned char* a, const unsigned char* b) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        Bytes one, other;
        memcpy(&one, p + a[0], 16);
        memcpy(&other, p + b[0], 16);
        one = (Bytes)((one | a[1]) - a[2] <= a[3]) & (Bytes)((other | b[1]) - b[2] <= b[3]);
        memcpy(hits, &one, 16);
    }
    """
    void probe_block(uint64_t*, Text, Text, Text) noexcept nogil


cdef inline bint is_at(RequiredPiece* piece, Text p) noexcept nogil:
    cdef int place
    for place in range(piece.length):
        if not piece.places[p[place]] >> place & 1:
            return False
    return True


cdef inline bint holds_piece(RequiredPiece* piece, Text text, Text end) noexcept nogil:
    """Tries the piece's two rarest bytes at sixteen places at once, and the whole of it only where those fit."""
    cdef Py_ssize_t places = end - text - piece.length + 1, place, half
    cdef ByteProbe one = piece.probes[0], other = piece.probes[1]
    cdef uint64_t[2] hits
    cdef Text p
    if places < 16:
        for place in range(places):
            if is_at(piece, text + place):
                return True
        return False
    for place in range(0, places, 16):
        p = text + min(place, places - 16)
        probe_block(hits, p, <Text>&one, <Text>&other)
        if hits[0] | hits[1]:
            for half in range(2):
                hits[half] &= ONES
                while hits[half]:
                    if is_at(piece, p + 8 * half + (trailing_zeros(hits[half]) >> 3)):
                        return True
                    hits[half] &= hits[half] - 1
    return False


def _probe(place, allowed):
    """(share of bytes passed, place, fold, first, span) for the narrowest range that holds a set."""
    ranges = [(fold, min(byte | fold for byte in allowed), max(byte | fold for byte in allowed)) for fold in (0, 32)]
    return min(
        (share(frozenset(byte for byte in range(256) if first <= byte | fold <= last)), place, fold, first, last - first)
        for fold, first, last in ranges
    )


@cython.final
cdef class Prefilter:
    """With no patterns it passes nothing. With one that requires no piece of text, it passes everything."""

    def __cinit__(self, patterns):
        required = [required_pieces(pattern) for pattern in patterns]
        self.passes_all = None in required
        pieces = dict.fromkeys([piece for pieces in required for piece in pieces or ()])
        self.pieces = <RequiredPiece*>PyMem_Calloc(len(pieces), sizeof(RequiredPiece))
        if not self.pieces:
            raise MemoryError
        for piece in pieces:
            self.pieces[self.count].length = len(piece)
            for place, allowed in enumerate(piece):
                for byte in allowed:
                    self.pieces[self.count].places[byte] |= 1 << place
            probes = sorted([_probe(place, allowed) for place, allowed in enumerate(piece)])
            for number, (_, place, fold, first, span) in enumerate((probes * 2)[:2]):
                self.pieces[self.count].probes[number] = ByteProbe(place, fold, first, span)
            self.count += 1

    def __dealloc__(self):
        PyMem_Free(self.pieces)

    def passes(self, bytes text not None):
        return self.may_match(text, <Text>text + len(text))

    cdef bint may_match(self, Text text, Text end) noexcept nogil:
        """False only if no pattern matches anywhere in the text, which is UTF-8."""
        cdef int number
        if self.passes_all:
            return True
        for number in range(self.count):
            if holds_piece(&self.pieces[number], text, end):
                return True
        return False
