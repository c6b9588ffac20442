from logsim.scan._bytes cimport Text

cdef void normalise_ids(Text text, Text end, unsigned char* copy) noexcept
