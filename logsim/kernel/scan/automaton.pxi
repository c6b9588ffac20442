# Runs the regexes of a table on the start of a line. rules/automata.py works out the moves.

cpdef enum:
    MOST_STATES = 16384

cdef enum:
    DEAD_STATE = 1, START_STATE

cdef extern from *:
    """
    #define finish_writing() __atomic_thread_fence(__ATOMIC_RELEASE)
    """
    void finish_writing()

cdef object ADDING_STATES = Lock()


@cython.final
cdef class Automaton:
    """A lazy one works out a state's moves when a text first reaches it, which keeps a large table quick to load."""

    def __cinit__(self, patterns, bint is_lazy=False):
        self.states, known = States(patterns), []
        while not is_lazy and START_STATE + len(known) < len(self.states.matched):
            known.append(self.states.moves(START_STATE + len(known)))
        self.columns, self.width = [1 + column for column in self.states.columns], max(self.states.columns) + 2
        self.room = MOST_STATES if is_lazy else min(len(self.states.matched), MOST_STATES)
        self.rows = <uint32_t*>PyMem_Calloc(self.room * self.width, sizeof(uint32_t))
        if not self.rows:
            raise MemoryError
        for state, moves in enumerate(known, START_STATE):
            self.store(state, moves)

    def __dealloc__(self):
        PyMem_Free(self.rows)

    def first(self, bytes text not None):
        """The number of the pattern that matches, from 1, and the length of its match."""
        cdef Text stop = text
        return self.match(text, <Text>text + len(text), &stop), stop - <Text>text

    cdef int run(self, Text p, Text end, Text* stop) noexcept nogil:
        """The number of the pattern that matches, or 0. A lazy one may give minus the state whose moves it lacks."""
        cdef uint32_t row = START_STATE * self.width, following
        cdef int found = 0
        while p <= end:
            following = self.rows[row + self.columns[p[0] if p < end else 10]]
            if following <= <uint32_t>self.width:  # the dead state's row, or none
                return found if following else -<int>(row // self.width)
            row, p = following, p + 1
            if self.rows[row]:
                found, stop[0] = self.rows[row], min(p, end)
        return found

    cdef bint may_start_with(self, unsigned char first) noexcept nogil:
        """0 is the text's end."""
        return self.rows[START_STATE * self.width + self.columns[first or 10]] != DEAD_STATE * self.width

    cdef int match(self, Text p, Text end, Text* stop) except -1 nogil:
        """Several threads may run it at once."""
        cdef int found
        while (found := self.run(p, end, stop)) < 0:
            with gil:
                with ADDING_STATES:
                    self.store(-found, self.states.moves(-found))
        return found

    cdef int store(self, int state, list moves) except -1:
        cdef int column, following
        cdef list matched = self.states.matched
        if len(matched) > self.room:
            raise ValueError(f"the patterns need more than {MOST_STATES} states")
        for following in moves:
            self.rows[following * self.width] = matched[following]
        finish_writing()  # before another thread can follow a move
        for column, following in enumerate(moves, 1):
            self.rows[state * self.width + column] = following * self.width
        return 0
