from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text
from logsim.scan._keys cimport Key
from logsim.scan._word_table cimport WordTable

cdef enum:
    FAILURE = 1, BAD_STATE


cdef int chinese_ending(WordTable table, Text text, Text stop) noexcept
cdef Key number_key(Text text, Text start) noexcept
cdef bint counts_something(Text stop, Text end) noexcept
cdef bint is_outcome_number(Layout layout, Text start, Text stop) noexcept
cdef bint is_bad_status(Layout layout, Text start) noexcept
cdef bint is_negative_result(Text text, Text start) noexcept
cdef bint is_sql_state(Text text, Text start, Text end) noexcept
cdef bint is_error_code(Layout layout, Text start, Text stop) noexcept
cdef bint holds_failure(Text start, Text stop) noexcept
cdef Text failure_ending(Text start, Text stop) noexcept
cdef bint is_result_code(Text text, Key key) noexcept
cdef Key last_failure(Text start, Text stop, int worst) noexcept
cdef bint states_failure(Text start, Text stop, int worst) noexcept
cdef bint starts_with_negation(Text start, Text stop) noexcept
