from logsim.masking._replies cimport Pair
from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest
from logsim.scan._requests cimport Request

cdef struct Replacement:
    Py_ssize_t start, stop          # in the message
    Py_ssize_t slot_start, slot_stop  # in the masked text


cdef class Masker:
    cdef Layout layout
    cdef Text text, end
    cdef Text copied  # the text before this is in `output`
    cdef unsigned char* output
    cdef Replacement* replacements
    cdef Py_ssize_t length, count, room
    cdef int last_slot  # the kind of slot that ends at `copied`
    cdef Request request
    cdef Text status
    cdef bint keeps_words, has_dropped_words

    cdef Digest mask(self) except *
    cdef Py_ssize_t origin(self, Py_ssize_t place, bint is_start) noexcept
    cdef int reserve(self, Py_ssize_t length) except -1
    cdef void run(self) noexcept
    cdef void scan(self, Text p) noexcept
    cdef bint has_words(self) noexcept
    cdef void restore_digits(self) noexcept
    cdef Text replace(self, Text start, Text stop, int slot) noexcept
    cdef Text word(self, Text start, Text run_end) noexcept
    cdef inline Text iban(self, Text start, unsigned char mark) noexcept
    cdef Text id(self, Text start, Text stop, int slot) noexcept
    cdef Text number(self, Text start, Text first_digit) noexcept
    cdef Text path(self, Text start) noexcept
    cdef bint keeps_route(self, Text start) noexcept
    cdef Text route(self) noexcept
    cdef Text payload(self, Text start, Text stop, bint is_cut) noexcept
    cdef Text up_to_pair(self, Text start, Pair pair) noexcept
    cdef Text punctuation(self, Text p) noexcept
