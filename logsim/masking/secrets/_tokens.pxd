from logsim.scan._bytes cimport Text

cdef Text random_token_end(Text start, Text end) noexcept
cdef Text next_random_token(Text text, Text p, Text end, Text* stop) noexcept
