from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text

cdef struct Span:
    int start, stop  # in bytes

cdef struct Piece:  # constant text, and the slot after it
    Text text
    int length, takes
    bint is_named

cdef struct Pattern:
    Piece* pieces  # one more than it has slots
    int slots
    Text word  # that every match holds
    int word_length


cdef class Patterns:
    cdef Pattern* patterns
    cdef int count
    cdef list owners
    cdef dict numbers_by_pin
    cdef Layout layout, own_layout
    cdef Text end
    cdef int looseness
    cdef Span* spans  # of the last match's slots
    cdef Text* failed_from  # for each slot that takes anything
    cdef unsigned char* dead_ends  # two rows of bits for each slot: the starts that failed, and those that did as a word
    cdef Py_ssize_t width, room
    cdef bint has_failed

    cdef int first_match(self, Layout layout) except -2
    cdef int locate(self, Layout layout, str pin) except -2
    cdef int matches(self, Pattern* pattern, Layout layout, int looseness) except -1
    cdef Text constant_end(self, Piece* piece, Text p) noexcept
    cdef bint slot_matches(self, Pattern* pattern, int slot, Text start) noexcept
    cdef bint rest_matches(self, Pattern* pattern, int slot, Text start, Text stop) noexcept
    cdef bint is_dead_end(self, int row, Text start) noexcept
    cdef void note_failure(self, Pattern* pattern, int row, Text start, Text stop) noexcept
