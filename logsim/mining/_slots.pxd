from logsim.masking._masks cimport Masker
from logsim.mining._patterns cimport Patterns, Span
from logsim.mining._shape cimport Template
from logsim.mining._table cimport Table
from logsim.scan._bytes cimport Text, is_chinese_or_full_width
from logsim.scan._digests cimport Digest
from logsim.scan._prefilter cimport Prefilter

cdef enum Secrecy:  # of the messages that have a layout
    UNKNOWN, CLEAN, DEPENDS, SECRET


cdef class Plan:
    cdef bytes spans
    cdef Secrecy secrecy
    cdef int pattern  # the number of the pin's pattern that the spans are of, or -1
    cdef bytearray slot_secrecy  # of each slot, once it has been asked about


cdef inline bint is_plain(Text p, Text end) noexcept:
    """Whether a text reads only one way: it has no escapes and no unusual spaces."""
    while p < end:
        if is_chinese_or_full_width(p, end):
            p += 3
        elif 32 <= p[0] < 127 and p[0] not in b'\\%&' and not (p[0] == 32 and p + 1 < end and p[1] == 32):
            p += 1
        else:
            return False
    return True


cdef class SlotFinder:
    cdef Masker masker
    cdef Table table  # a layout gives a plan, and a masked text the spans in it
    cdef Prefilter own_rules
    cdef Patterns pins
    cdef bint has_own_secrets
    cdef object slot_spans, find_secrets

    cdef Plan plain_plan(self, Template template, Text start, Text end)
    cdef Plan plan_for(self, Template template, Text message, Text end)
    cdef Plan known_plan(self, Template template, Text message, Text end, Digest layout)
    cdef Plan new_plan(self, Template template)
    cdef bytes find_in_masked(self, Template template)
