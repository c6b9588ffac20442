"""Tells in one pass which costly patterns could match a text. RE2's sets and the Aho-Corasick packages do the
same, but take longer to call than the rest of a cache miss should."""

cimport cython
from cpython.unicode cimport PyUnicode_AsEncodedString
from libc.stdint cimport uint16_t, uint64_t

cdef enum:
    MOST_RULES = 32
    MOST_STATES = 1024


@cython.final
cdef class Gate:
    """An Aho-Corasick automaton. A rule is two lists of pieces, and needs a piece from each."""

    cdef uint16_t[MOST_STATES][256] moves
    cdef uint64_t[MOST_STATES] found  # a bit for each rule's first list, and 32 above it for its second

    def __cinit__(self, list rules not None):
        cdef int state, fallback, inherited, byte, states = 1
        if len(rules) > MOST_RULES:
            raise ValueError("too many rules")
        for number, lists in enumerate(rules):
            for bit, pieces in zip((number, number + MOST_RULES), lists, strict=True):
                for piece in pieces:
                    state = 0
                    for byte in piece.encode().lower():
                        if not self.moves[state][byte]:
                            if states == MOST_STATES:
                                raise ValueError("too many pieces")
                            self.moves[state][byte], states = states, states + 1
                        state = self.moves[state][byte]
                    self.found[state] |= 1 << bit
        queue = [(0, 0)]
        for state, fallback in queue:
            self.found[state] |= self.found[fallback]
            for byte in range(256):
                inherited = self.moves[fallback][byte] if state else 0
                if self.moves[state][byte]:
                    queue.append((self.moves[state][byte], inherited))
                else:
                    self.moves[state][byte] = inherited
            for byte in range(ord("A"), ord("Z") + 1):
                self.moves[state][byte] = self.moves[state][byte | 32]

    def open_rules(self, str text not None):
        """The numbers of the rules whose pieces are in the text, whatever their ASCII case."""
        cdef unsigned char byte
        cdef uint16_t state = 0
        cdef uint64_t found = self.found[0]
        cdef int number
        for byte in <bytes>PyUnicode_AsEncodedString(text, NULL, b"replace"):
            state = self.moves[state][byte]
            found |= self.found[state]
        found &= found >> MOST_RULES
        return [number for number in range(MOST_RULES) if found >> number & 1] if found else ()
