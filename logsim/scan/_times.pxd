from logsim.scan._bytes cimport Text

cdef Text timestamp_end(Text p, Text end) noexcept
