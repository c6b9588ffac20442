from logsim.scan._bytes cimport Text

cdef struct Announced:
    int kind, form
    Text key_stop, value

cdef Text next_announced(Text text, Text p, Text end, Announced* found) noexcept
