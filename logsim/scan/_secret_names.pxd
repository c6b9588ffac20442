from logsim.scan._bytes cimport Text

cdef bint ends_in_secret_name(Text start, Text stop) noexcept
