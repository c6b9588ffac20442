# Tells in one pass which costly patterns could match a text. RE2's sets and the Aho-Corasick packages do the
# same, but take longer to call than the rest of a cache miss should.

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


cdef inline unsigned char gate_byte(unsigned char c) noexcept:
    return c | 32 if is_upper(c) else b'0' if is_digit(c) else b' ' if 9 <= c <= 13 else c


@cython.final
cdef class Gate:
    """An Aho-Corasick automaton. A rule is lists of pieces, and needs a piece from each of its first three.

    In a piece, a digit stands for any digit, and a space for any run of spaces, tabs and line ends.
    """

    cdef uint16_t* table
    cdef (uint16_t*)[256] moves  # by byte and state. Bytes that no piece tells apart share a column of the table.
    cdef ListsHit* hits  # by state

    def __cinit__(self, list rules not None):
        cdef int state, fallback, inherited, number, place, states = 1
        cdef unsigned char byte
        cdef uint16_t* column
        pieces = [
            (number, place, piece.encode())
            for number, lists in enumerate(rules)
            for place in range(GATE_LISTS)
            for piece in (lists[place] if place < len(lists) else [""])
        ]
        cdef Py_ssize_t room = 1 + sum([len(piece) for piece in {piece for _, _, piece in pieces}])
        if len(rules) > MAX_RULES or room > 0xFFFF:
            raise ValueError("too many rules or pieces")
        cdef bytes used = bytes({32, *[gate_byte(byte) for byte in set(b"".join([piece for _, _, piece in pieces]))]})
        self.table = <uint16_t*>PyMem_Calloc((len(used) + 1) * room, sizeof(uint16_t))
        self.hits = <ListsHit*>PyMem_Calloc(room, sizeof(ListsHit))
        if not (self.table and self.hits):
            raise MemoryError
        for place in range(256):
            self.moves[place] = self.table + (<int>used.find(gate_byte(place)) + 1) * room
        # The states that most bytes lead to are made first, so that they lie together in memory.
        for number, place, piece in [*[(-1, 0, piece[:2]) for _, _, piece in pieces], *pieces]:
            state = 0
            for byte in <bytes>piece:
                if not self.moves[byte][state]:
                    self.moves[byte][state], states = states, states + 1
                state = self.moves[byte][state]
            if number >= 0:
                self.hits[state].rules[place] |= <RuleBits>1 << number
        queue = [(0, 0, False)]
        for state, fallback, is_after_space in queue:
            for place in range(GATE_LISTS):
                self.hits[state].rules[place] |= self.hits[fallback].rules[place]
            for byte in used:
                column = self.moves[byte]
                inherited = column[fallback] if state else 0
                if column[state]:
                    queue.append((column[state], inherited, byte == 32))
                elif inherited:  # the pages of the table that stay zero take no memory
                    column[state] = inherited
            if is_after_space:
                self.moves[32][state] = state

    def __dealloc__(self):
        PyMem_Free(self.table)
        PyMem_Free(self.hits)

    cdef RuleBits open_mask(self, Text p, Text end) noexcept:
        cdef Py_ssize_t state = 0
        cdef ListsHit hit = self.hits[0]
        cdef int place
        while p < end:
            state = self.moves[p[0]][state]
            for place in range(2 * GATE_LISTS):
                hit.words[place] |= self.hits[state].words[place]
            p += 1
        return hit.rules[0] & hit.rules[1] & hit.rules[2]

    def open_rules(self, str text not None):
        """The numbers of the rules whose pieces are in the text, whatever their ASCII case."""
        cdef bytes data = PyUnicode_AsEncodedString(text, NULL, b"replace")
        cdef RuleBits found = self.open_mask(data, <Text>data + len(data))
        cdef int number
        return [number for number in range(MAX_RULES) if found >> number & 1 != 0] if found else ()
