from libc.string cimport memchr

from logsim.events._text cimport Span, holds, unescape
from logsim.scan._bytes cimport *

cdef enum:
    SHORT = 96  # bytes of a level, a time or a state

cpdef enum Form:  # of a value
    BARE, STRING, LITERAL, OBJECT, ARRAY  # a literal is JSON's number, true, false or null

cdef struct Value:
    Text start, end  # inside its quotes, with its escapes
    Form form

cdef Text nested_end(Text p, Text end) noexcept
cdef Text read_key(Text p, Text end, Span* key) noexcept
cdef Text read_value(Text p, Text end, Value* value) noexcept
cdef Text next_item(Text p, Text end) noexcept
cdef Text logfmt_key_end(Text p, Text end) noexcept
cdef Text read_logfmt_value(Text p, Text end, Value* value) noexcept
cdef bytes text_of(Value value)


cdef inline Span short_unescaped(Value value, unsigned char* room) noexcept:
    """Into `room`, which has SHORT bytes. A longer text stays as it is."""
    if value.form == STRING and value.end - value.start <= SHORT and holds(value.start, value.end, b'\\'):
        return Span(room, unescape(value.start, value.end, room))
    return Span(value.start, value.end)


cdef inline Text closing_quote(Text p, Text end, unsigned char quote) noexcept:
    """From after the opening one."""
    cdef Text start = p, slash
    cdef uint64_t found
    while True:
        if end - p >= 16 and (found := lanes(load(p, end), quote, quote)):  # most strings are short
            p += trailing_zeros(found) >> 3
        elif end - p >= 16 and (found := lanes(load(p + 8, end), quote, quote)):
            p += 8 + (trailing_zeros(found) >> 3)
        elif not (p := <Text>memchr(p, quote, end - p)):
            return NULL
        slash = p
        while slash > start and slash[-1] == b'\\':
            slash -= 1
        if not (p - slash) & 1:
            return p
        p += 1
