from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest


cdef class Masker:
    cdef Text text, end
    cdef Text copied             # the text before this is in `output`
    cdef unsigned char* output
    cdef Py_ssize_t length, room
    cdef int last_slot           # the kind of slot that ends at `copied`
    cdef Py_ssize_t last_slot_at
    cdef list edits

    cdef Digest masked_digest(self, Text text, Text end) except *
    cdef bint depends_on_digits(self, Text text, Text end, Digest masked) except -1
    cdef int mask(self, Text text, Text end) except -1
    cdef Text replace(self, Text start, Text stop, int slot) except NULL
    cdef Text word(self, Text start, Text run_end) except NULL
    cdef Text hex_dump(self, Text start) except? NULL
    cdef Text number(self, Text start, Text first_digit) except? NULL
    cdef Text path(self, Text start) except NULL
    cdef Text route(self, Text start, Text stop, Text status) except NULL
    cdef Text punctuation(self, Text p) except NULL
