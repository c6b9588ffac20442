from libc.string cimport memchr

from logsim.scan._bytes cimport Text

cdef struct Span:
    Text start, end

cdef enum:  # what `signs_of` finds in a text
    CONTROL = 1, LINE_BREAK = 2, HASH = 4, SLASH = 8, PARENTHESIS = 16, BRACE = 32, BEYOND_ASCII = 128


cdef inline Text trimmed(Text start, Text end) noexcept:
    while end > start and end[-1] <= 32:
        end -= 1
    return end


cdef inline bint holds(Text p, Text stop, unsigned char character) noexcept:
    return memchr(p, character, stop - p) != NULL


cdef inline Span span_of(bytes text):
    """The caller must keep `text` alive."""
    return Span(text, <Text>text + len(text))


cdef inline bytes bytes_of(Span span):
    return span.start[:span.end - span.start]


cdef inline str str_of(Span span):
    return span.start[:span.end - span.start].decode("utf-8", "replace")


cdef int signs_of(Text p, Text end) noexcept
cdef bint needs_cleaning(Text p, Text end, int signs) noexcept
cdef Text find(Text p, Text end, const char* wanted) noexcept
cdef unsigned char* unescape(Text p, Text end, unsigned char* output) noexcept
