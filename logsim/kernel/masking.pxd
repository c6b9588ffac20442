# What other modules use of masking.pyx.

from logsim.kernel.scan cimport Digest, Layout, Request, Text

# replies.pxi
cdef struct Pair:
    Text start, value, value_end, stop  # `stop` is past the closing quote


# values.pxi
cdef struct Replacement:
    Py_ssize_t start, stop          # in the message
    Py_ssize_t slot_start, slot_stop  # in the masked text
    int kind
    bint is_open   # its value may say how things went
    bint may_join  # the one before it, as a member of a list


# secret_numbers.pxi
cdef bint may_overlap_iban(Text text, Text start, Text stop, Text end) noexcept


# secret_screen.pxi
cdef bint may_hold_secret(Text text, Text end) noexcept
cdef bint has_code(Text p, Text end) noexcept
cdef bint may_hold_secret_number(Text text, Text end) noexcept


# masks.pxi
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


# uncovered.pxi
cdef bint may_uncover_secret(Masker masker) noexcept
