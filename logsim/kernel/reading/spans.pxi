# Pieces of text, and new ones made of them in a batch.

cdef Span NO_TEXT = span_of(b""), BAR = span_of(b" | "), EQUALS_SIGN = span_of(b"="), ONE_SPACE = span_of(b" ")
cdef Span AFTER_NAME = span_of(b": "), LINE_END = span_of(b"\n")


cdef inline Py_ssize_t length_of(Span span) noexcept nogil:
    return span.end - span.start


cdef inline Span cut(Span span, Py_ssize_t longest) noexcept nogil:
    """Between characters."""
    if length_of(span) > longest:
        span.end = span.start + longest
        while span.end > span.start and span.end[0] & 0xC0 == 0x80:
            span.end -= 1
    return span


cdef inline bint contains(Span text, Span piece) noexcept nogil:
    return memmem(text.start, length_of(text), piece.start, length_of(piece)) != NULL


cdef inline bint is_same_text(Span one, Span other) noexcept nogil:
    return length_of(one) == length_of(other) and not memcmp(one.start, other.start, length_of(one))


cdef int concatenate(EventBatch batch, Span* pieces, int count, Span* whole) except -1 nogil:
    cdef Py_ssize_t length = 0
    for piece in pieces[:count]:
        length += length_of(piece)
    cdef unsigned char* output = batch.allocate(length)
    for piece in pieces[:count]:
        memcpy(output, piece.start, length_of(piece))
        output += length_of(piece)
    whole[0] = Span(output - length, output)
    return 0


cdef int read_unescaped(EventBatch batch, Value value, Span* text) except -1 nogil:
    text[0] = Span(value.start, value.end)
    if value.form == STRING and holds(value.start, value.end, b'\\'):
        output = batch.allocate(value.end - value.start)
        text[0] = Span(output, unescape(value.start, value.end, output))
    return 0
