from logsim.scan._bytes cimport Text

cdef bytes with_even_ids(Text text, Text end)
