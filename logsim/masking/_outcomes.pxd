from logsim.masking._values cimport Replacement
from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text


cdef bint may_tell_outcome(Text text, Text start, Text stop, Text end) noexcept
cdef int judge_slots(Layout layout, Text masked, Text masked_end, Replacement* slots, Py_ssize_t count) except -1
cdef bint is_bad_status(Layout layout, Text start) noexcept
cdef bint has_code_prefix(Text start, Text stop) noexcept
cdef bint holds_bad_word(Text start, Text stop) noexcept
cdef bint holds_failure(Text start, Text stop) noexcept
cdef Text failure_ending(Text start, Text stop) noexcept
