from logsim.masking._replies cimport Pair
from logsim.masking._values cimport Replacement
from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest
from logsim.scan._requests cimport Request


cdef class Masker:
    cdef Layout layout
    cdef Text text, end
    cdef Text copied  # where the last replacement ends
    cdef unsigned char* output
    cdef Replacement* replacements
    cdef Py_ssize_t length, count, room
    cdef bint may_join, has_open_slots
    cdef Request request
    cdef Text status
    cdef bint keeps_words, has_dropped_words

    cdef Digest mask(self) except *
    cdef Py_ssize_t origin(self, Py_ssize_t place, bint is_start) noexcept
    cdef int reserve(self, Py_ssize_t length) except -1
    cdef int run(self) except -1
    cdef int scan(self, Text p) except -1
    cdef void join_lists(self) noexcept
    cdef void write(self) noexcept
    cdef bint has_words(self) noexcept
    cdef void restore_digits(self) noexcept
    cdef Text replace(self, Text start, Text stop, int slot) noexcept
    cdef Text replace_value(self, Text start, Text stop, int slot) noexcept
    cdef Text word(self, Text start, Text run_end) except NULL
    cdef Text status_end(self) noexcept
    cdef inline Text iban(self, Text start, unsigned char mark) noexcept
    cdef Text id(self, Text start, Text stop, int slot) noexcept
    cdef Text number(self, Text start, Text first_digit) noexcept
    cdef Text path(self, Text start) noexcept
    cdef bint keeps_route(self, Text start) noexcept
    cdef Text route(self) noexcept
    cdef Text payload(self, Text start, Text stop, bint is_cut) except NULL
    cdef Text up_to_pair(self, Text start, Pair pair) except NULL
    cdef Text punctuation(self, Text p) except NULL
