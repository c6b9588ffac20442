"""Tells in one pass which costly patterns could match a text. RE2's sets and the Aho-Corasick packages do the
same, but take longer to call than the rest of a cache miss should."""

cimport cython
from cpython.unicode cimport PyUnicode_AsEncodedString


def _columns(set used):
    """Column 0 is for the bytes that no piece has."""
    columns = {byte: column for column, byte in enumerate(sorted(used), 1)}
    alike = {
        **{byte: byte | 32 for byte in range(ord("A"), ord("Z") + 1)},
        **{byte: ord("0") for byte in range(ord("1"), ord("9") + 1)},
        **{byte: 32 for byte in range(9, 14) if byte not in used},
    }
    return [columns.get(alike.get(byte, byte), 0) for byte in range(256)]


@cython.final
cdef class Gate:
    """An Aho-Corasick automaton. A rule is two lists of pieces, and needs a piece from each.

    In a piece, a digit stands for any digit, and a space for any run of spaces, tabs and line ends.
    """

    def __cinit__(self, list rules not None):
        cdef int state, fallback, inherited, column, number, states = 1
        if len(rules) > MAX_RULES:
            raise ValueError("too many rules")
        used = set("".join([piece for lists in rules for pieces in lists for piece in pieces]).encode().lower())
        self.columns = _columns(used | set(b"0 "))
        after_space = set()
        for number, lists in enumerate(rules):
            for is_first, pieces in zip((True, False), lists, strict=True):
                for piece in pieces:
                    state = 0
                    for byte in piece.encode():
                        column = self.columns[byte]
                        if not self.moves[column][state]:
                            if states == MAX_STATES:
                                raise ValueError("too many pieces")
                            self.moves[column][state], states = states, states + 1
                        state = self.moves[column][state]
                        if byte == 32:
                            after_space.add(state)
                    if is_first:
                        self.found[state].first |= <RuleBits>1 << number
                    else:
                        self.found[state].second |= <RuleBits>1 << number
        queue = [(0, 0)]
        for state, fallback in queue:
            self.found[state].first |= self.found[fallback].first
            self.found[state].second |= self.found[fallback].second
            for column in range(len(used) + 3):
                inherited = self.moves[column][fallback] if state else 0
                if self.moves[column][state]:
                    queue.append((self.moves[column][state], inherited))
                else:
                    self.moves[column][state] = inherited
            if state in after_space:
                self.moves[self.columns[32]][state] = state

    cdef RuleBits open_mask(self, Text p, Text end) noexcept:
        cdef Py_ssize_t state = 0
        cdef Found found = self.found[0]
        while p < end:
            state = self.moves[self.columns[p[0]]][state]
            found.first |= self.found[state].first
            found.second |= self.found[state].second
            p += 1
        return found.first & found.second

    def open_rules(self, str text not None):
        """The numbers of the rules whose pieces are in the text, whatever their ASCII case."""
        cdef bytes data = PyUnicode_AsEncodedString(text, NULL, b"replace")
        cdef RuleBits found = self.open_mask(data, <Text>data + len(data))
        cdef int number
        return [number for number in range(MAX_RULES) if found >> number & 1 != 0] if found else ()
