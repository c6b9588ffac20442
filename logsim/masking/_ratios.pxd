from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text

cdef enum Readiness:
    NO_RATIO, NONE_READY, SOME_READY, ALL_READY


cdef Readiness readiness_of(Layout layout, Text start, Text stop) noexcept
