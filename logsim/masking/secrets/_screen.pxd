from logsim.scan._bytes cimport Text

cdef bint may_hold_secret(Text text, Text end) noexcept
cdef bint may_hold_secret_word(Text text, Text end) noexcept
cdef bint may_hold_secret_number(Text text, Text end) noexcept
