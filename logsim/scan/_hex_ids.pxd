from logsim.scan._bytes cimport Text

cdef void normalise_ids(unsigned char* text, Text end) noexcept
cdef bytes with_normal_ids(Text text, Text end)
