from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text

cpdef enum Form:  # of a value
    BARE, STRING, LITERAL, OBJECT, ARRAY  # a literal is JSON's number, true, false or null

cdef struct Value:
    Text start, end  # inside its quotes, with its escapes
    Form form

cdef Text read_key(Text p, Text end, Span* key) noexcept
cdef Text read_value(Text p, Text end, Value* value) noexcept
cdef Text next_item(Text p, Text end) noexcept
cdef Text logfmt_key_end(Text p, Text end) noexcept
cdef Text read_logfmt_value(Text p, Text end, Value* value) noexcept
cdef bytes text_of(Value value)
