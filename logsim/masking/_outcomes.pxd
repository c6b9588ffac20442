from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text

cdef struct Pair:
    Text start, value, value_end, stop  # `stop` is past the closing quote

cdef struct Outcome:  # a pair that is not there starts at NULL
    Pair verdict, cause


cdef bint is_outcome_number(Layout layout, Text start, Text stop) noexcept
cdef bint is_bad_status(Layout layout, Text start) noexcept
cdef bint is_negative_result(Text text, Text start) noexcept
cdef bint is_sql_state(Text text, Text start, Text end) noexcept
cdef bint is_error_code(Layout layout, Text start, Text stop) noexcept
cdef bint holds_failure(Text start, Text stop) noexcept
cdef Text failure_ending(Text start, Text stop) noexcept
cdef Outcome outcome_in(Layout layout, Text start, Text stop) noexcept
