from logsim.scan._bytes cimport Text

cdef Text next_long_number(Text text, Text p, Text end, Text* stop) noexcept
cdef bint has_private_number(Text text, Text end) noexcept
cdef Text country_before(Text text, Text start) noexcept
cdef Text lettered_iban_end(Text start, Text end) noexcept
cdef bint may_overlap_iban(Text text, Text start, Text stop, Text end) noexcept
