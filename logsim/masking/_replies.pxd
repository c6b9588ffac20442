from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text

cdef struct Pair:
    Text start, value, value_end, stop  # `stop` is past the closing quote

cdef struct Outcome:  # a pair that is not there starts at NULL
    Pair verdict, cause


cdef Outcome outcome_in(Layout layout, Text start, Text stop) except *
