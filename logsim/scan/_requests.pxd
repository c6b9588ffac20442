from logsim.scan._bytes cimport Text

cdef bint is_http_method(Text word, Text end) noexcept
cdef Text http_status_after(Text route_end, Text end) noexcept
cdef bint follows_method(Text text, Text route) noexcept
cdef bint holds_request(Text text, Text end) noexcept
cdef Text first_status(Text p, Text end) noexcept
