from logsim.scan._bytes cimport Text

cdef struct Name:
    int kind
    bint is_marked  # whether it looks as if it announced a value

cdef Text next_name(Text text, Text p, Text end, bint also_unmarked, Name* found) noexcept
