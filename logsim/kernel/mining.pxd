# What other modules use of mining.pyx.

from cpython.ref cimport PyObject
from libc.stdint cimport uint16_t, uint32_t, uint64_t

from logsim.kernel.masking cimport Masker
from logsim.kernel.reading cimport Event
from logsim.kernel.scan cimport Digest, Layout, Prefilter, Span, Text, Windows, prefetch

# shape.pxi
cdef struct Token:
    uint64_t hash
    uint32_t traits
    uint16_t start, stop


cdef class Shape:
    cdef Token* tokens
    cdef int count
    cdef readonly str text
    cdef readonly uint64_t fingerprint, signature
    cdef readonly uint32_t all_traits
    cdef readonly int words, pieces, constants, overflow
    cdef readonly bint is_cut


cdef class Template:
    cdef readonly str id, text
    cdef readonly Shape shape
    cdef uint64_t number  # the id
    cdef public str name, service
    cdef public double first_seen, last_seen
    cdef public long long hits
    cdef public Template successor
    cdef public bint removed
    cdef inline Template resolved(self):
        while self.successor is not None:
            self = self.successor
        return self


# table.pxi
cdef struct CacheEntry:  # it fills one line of the processor's cache
    Digest key
    PyObject* value  # a counted reference; NULL for a layout whose windows matter
    Windows windows
    uint64_t signature  # this and `checked` are for the table's user
    Py_ssize_t checked


cdef class CacheTable:
    cdef CacheEntry* entries

    cdef void prefetch(self, Digest key) noexcept
    cdef CacheEntry* get(self, Digest key) noexcept
    cdef CacheEntry* put(self, Digest key, object value) noexcept
    cdef CacheEntry* get_by_layout(self, Layout layout) noexcept
    cdef CacheEntry* put_by_layout(self, Layout layout, object value) noexcept
    cdef CacheEntry* place_for(self, Digest key) noexcept
    cdef void clear(self) noexcept


# patterns.pxi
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


# value_finder.pxi
cdef enum ValueFind:
    VALUE_MISSING, VALUE_UNREADABLE, VALUE_SECRET, VALUE_FOUND


cdef class SlotPlan:
    cdef bytes spans
    cdef int count
    cdef int pattern  # the number of the pin's pattern that the spans are of, or -1
    cdef bytearray secrecy  # of each slot and then of the whole message, once one has been asked about


cdef class ValueFinder:
    cdef Masker masker
    cdef CacheTable table  # a layout gives a plan; a masked text gives the spans in it, and whether a value is a secret
    cdef Prefilter own_rules, own_secrets
    cdef PinMatcher pins
    cdef object slot_spans, own_mask_spans, find_secrets
    cdef bytes unescaped  # the last field that had escapes
    # Of the current message.
    cdef Text start, end
    cdef SlotPlan plan
    cdef bint is_laid_out, may_hold_own, is_screened, is_suspect, has_escapes
    cdef Digest masked
    cdef bytes secrets  # None until it has been searched

    cdef int read(self, Template template, Text start, Text end, Digest layout) except -1
    cdef Span slot_text(self, int slot) noexcept
    cdef int slot_value(self, int slot, Span* value) except -1
    cdef int field_value(self, Event* event, Span path, Span* value) except -1
    cdef bint may_show_secret(self) except -1

    cdef SlotPlan plan_for(self, Template template, Text start, Text end, Digest layout)
    cdef int lay_out(self, Text start, Text end) except -1
    cdef SlotPlan new_plan(self, Template template)
    cdef bytes spans_in_masked(self, Template template)
    cdef unsigned char* secrecy(self, int slot) except NULL
    cdef bint is_secret_slot(self, int slot) except -1
    cdef int secrecy_of(self, SlotSpan span) except -1
    cdef bint overlaps_secret(self, SlotSpan span) except -1
    cdef bint may_hold_own_secret(self, Text start, Text end) noexcept
