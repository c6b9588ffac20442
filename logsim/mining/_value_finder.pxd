from logsim.events._batch cimport Event
from logsim.events._text cimport Span
from logsim.masking._masks cimport Masker
from logsim.mining._patterns cimport PinMatcher, SlotSpan
from logsim.mining._shape cimport Template
from logsim.mining._table cimport CacheTable
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest
from logsim.scan._prefilter cimport Prefilter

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
