from logsim.masking._masks cimport Masker
from logsim.mining._table cimport CacheTable
from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text

cdef struct SlotSpan:
    int start, stop  # in bytes

cdef struct PatternPiece:  # constant text, and the slot after it
    Text text
    int length, takes
    bint is_named

cdef struct CompiledPattern:
    PatternPiece* pieces  # one more than it has slots
    int slots
    bint has_unnamed
    Text word  # that every match holds
    int word_length


cdef class PinMatcher:
    cdef CompiledPattern* patterns
    cdef int count
    cdef list owners
    cdef dict numbers_by_pin
    cdef object slots_fit
    cdef CacheTable fits  # its answers
    cdef Masker own_masker
    cdef Layout layout
    cdef Text end
    cdef int looseness
    cdef SlotSpan* spans  # of the last match's slots
    cdef Text* failed_from  # for each slot that takes anything
    cdef unsigned char* dead_ends  # for each slot, two rows of bits: starts that failed, and that did as a word
    cdef Py_ssize_t width, room
    cdef bint has_failed

    cdef list last_spans(self, int number)
    cdef int first_match(self, Masker masker) except -2
    cdef bint last_match_fits(self, int number, Masker masker) except -1
    cdef int locate(self, Layout layout, str pin) except -2
    cdef int matches(self, CompiledPattern* pattern, Layout layout, int looseness) except -1
    cdef Text constant_end(self, PatternPiece* piece, Text p) noexcept
    cdef bint slot_matches(self, CompiledPattern* pattern, int slot, Text start) noexcept
    cdef bint rest_matches(self, CompiledPattern* pattern, int slot, Text start, Text stop) noexcept
    cdef bint is_dead_end(self, int row, Text start) noexcept
    cdef void note_failure(self, CompiledPattern* pattern, int row, Text start, Text stop) noexcept
