from logsim.masking._masks cimport Masker
from logsim.mining._shape cimport Template
from logsim.mining._table cimport Table
from logsim.scan._bytes cimport Text
from logsim.scan._prefilter cimport Prefilter

cdef struct Span:
    int start, stop  # in bytes

cdef enum Secrecy:  # of the messages that have a layout
    UNKNOWN, CLEAN, DEPENDS, SECRET


cdef class Plan:
    cdef bytes spans
    cdef Secrecy secrecy


cdef class SlotFinder:
    cdef Masker masker
    cdef Table table  # a layout gives a plan, and a masked text the spans in it
    cdef Prefilter own_rules
    cdef bint has_own_secrets
    cdef object slot_spans, find_secrets

    cdef Plan plain_plan(self, Template template, Text start, Text end)
    cdef Plan plan_for(self, Template template, Text message, Text end)
    cdef bytes find_in_masked(self, Template template)
