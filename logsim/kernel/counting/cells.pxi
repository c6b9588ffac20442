# The counts of one minute or hour, packed as cells.
#
# A cell is two variable-length integers: how far a series' number is above the one before it, and its events. Neither
# is ever 0, so no byte is, and SQLite can join packed cells as it joins texts.

import struct

cdef enum:
    LONGEST_CELL = 20

cdef struct Cursor:
    unsigned char* at
    unsigned char* end
    uint64_t number, events


cdef inline Cursor cursor_on(unsigned char* start, Py_ssize_t length) noexcept nogil:
    return Cursor(start, start + length, 0, 0)


cdef inline uint64_t read_integer(Cursor* cursor) noexcept nogil:
    cdef uint64_t value = 0
    cdef int shift = 0
    while cursor.at < cursor.end and shift < 64:
        value |= <uint64_t>(cursor.at[0] & 127) << shift
        cursor.at, shift = cursor.at + 1, shift + 7
        if cursor.at[-1] < 128:
            break
    return value


cdef inline bint read_cell(Cursor* cursor) noexcept nogil:
    if cursor.at >= cursor.end:
        return False
    if cursor.at + 1 < cursor.end and cursor.at[0] | cursor.at[1] < 128:
        cursor.number, cursor.events, cursor.at = cursor.number + cursor.at[0], cursor.at[1], cursor.at + 2
        return True
    cursor.number += read_integer(cursor)
    cursor.events = read_integer(cursor)
    return True


cdef inline void write_integer(Cursor* cursor, uint64_t value) noexcept:
    while value >= 128:
        cursor.at[0] = value & 127 | 128
        cursor.at, value = cursor.at + 1, value >> 7
    cursor.at[0] = value
    cursor.at += 1


cdef inline void write_cell(Cursor* cursor, uint64_t number, uint64_t events) noexcept:
    if events:
        write_integer(cursor, number - cursor.number)
        write_integer(cursor, events)
        cursor.number = number


def added(bytes cells not None, dict counts not None):
    """`counts` gives the events to add by series' numbers, which start at 1."""
    cdef bytearray room = bytearray(len(cells) + LONGEST_CELL * (len(counts) + 1))
    cdef unsigned char* start = room
    cdef Cursor old = cursor_on(cells, len(cells)), new = cursor_on(start, len(room))
    cdef bint has_cell = read_cell(&old)
    cdef uint64_t number, events
    for key in sorted(counts):
        number, events = key, counts[key]
        while has_cell and old.number <= number:
            if old.number == number:
                events += old.events
            else:
                write_cell(&new, old.number, old.events)
            has_cell = read_cell(&old)
        write_cell(&new, number, events)
    while has_cell:
        write_cell(&new, old.number, old.events)
        has_cell = read_cell(&old)
    return start[:new.at - start]


def events_in(bytes cells not None):
    cdef Cursor cursor = cursor_on(cells, len(cells))
    cdef uint64_t events = 0
    while read_cell(&cursor):
        events += cursor.events
    return events


def renumbered(bytes cells not None, dict moves not None):
    """Gives each moved series' events to the number that `moves` names, or drops them where that is None."""
    cdef bytearray room = bytearray(len(cells) + LONGEST_CELL)
    cdef unsigned char* start = room
    cdef Cursor old = cursor_on(cells, len(cells)), new = cursor_on(start, len(room))
    cdef dict moved = {}
    while read_cell(&old):
        if old.number not in moves:
            write_cell(&new, old.number, old.events)
        elif (target := moves[old.number]) is not None:
            moved[target] = moved.get(target, 0) + old.events
    return added(start[:new.at - start], moved)


@cython.final
cdef class Sums:
    """Adds up cells in a table, with a column for each span of time. `rows` gives each wanted number's row."""

    cdef Py_ssize_t wanted, height, width
    cdef uint64_t* numbers  # rising
    cdef Py_ssize_t* rows
    cdef uint64_t* table

    def __cinit__(self, dict rows not None, Py_ssize_t spans):
        cdef Py_ssize_t place
        self.wanted, self.height, self.width = len(rows), max(rows.values(), default=-1) + 1, spans
        self.numbers = <uint64_t*>PyMem_Calloc(self.wanted, sizeof(uint64_t))
        self.rows = <Py_ssize_t*>PyMem_Calloc(self.wanted, sizeof(Py_ssize_t))
        self.table = <uint64_t*>PyMem_Calloc(self.height * spans, sizeof(uint64_t))
        if not (self.numbers and self.rows and self.table):
            raise MemoryError
        for place, number in enumerate(sorted(rows)):
            self.numbers[place], self.rows[place] = number, rows[number]

    def __dealloc__(self):
        PyMem_Free(self.numbers)
        PyMem_Free(self.rows)
        PyMem_Free(self.table)

    def add(self, bytes joined not None, list parts not None):
        """`parts` has the length and the span of each run of cells. They are read without the GIL, all at once."""
        cdef Py_ssize_t part, count = len(parts)
        cdef unsigned char* at = joined
        if any(length < 0 or not 0 <= span < self.width for length, span in parts):
            raise IndexError("no such span")
        if sum([length for length, _ in parts]) != len(joined):
            raise ValueError("the parts do not add up")
        cdef bytes packed = b"".join([struct.pack("qq", length, span) for length, span in parts])
        cdef const long long* pairs = <const long long*><const char*>packed
        with nogil:
            for part in range(count):
                self.add_run(cursor_on(at, pairs[2 * part]), pairs[2 * part + 1])
                at += pairs[2 * part]

    cdef void add_run(self, Cursor cursor, Py_ssize_t span) noexcept nogil:
        cdef uint64_t place = 0, guess, lead = 0, wanted = self.wanted, width = self.width
        cdef uint64_t* numbers = self.numbers
        cdef Py_ssize_t* rows = self.rows
        cdef uint64_t* column = self.table + span
        while read_cell(&cursor):
            # Where all numbers are wanted, each is as far ahead of its place as the last, so no cell waits for another.
            guess = cursor.number - lead
            if guess < wanted and numbers[guess] == cursor.number:
                place = guess
            else:
                while place < wanted and numbers[place] < cursor.number:
                    place += 1
                if place == wanted:
                    return
                if numbers[place] != cursor.number:
                    continue
                lead = cursor.number - place
            column[rows[place] * width] += cursor.events

    def row(self, Py_ssize_t number):
        if not 0 <= number < self.height:
            raise IndexError(number)
        cdef uint64_t* start = self.table + number * self.width
        return [events for events in start[:self.width]]
