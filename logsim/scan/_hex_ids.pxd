from logsim.scan._bytes cimport Text

cdef void even_ids(unsigned char* text, Text end) noexcept
cdef bytes with_even_ids(Text text, Text end)
