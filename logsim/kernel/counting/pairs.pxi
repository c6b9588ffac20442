# Finds `name=value` and `"name":value` in free text, such as a printed object.

cdef enum:
    LONGEST_BARE_VALUE = 200  # bytes


cdef Text name_end(Text p, Text end) noexcept:
    """Letters and digits of any script, and `_.-`."""
    cdef int length, code, place
    while p < end:
        if p[0] < 0xC0:
            if not (is_alnum(p[0]) or p[0] in b'_.-'):
                break
            p += 1
            continue
        length = min(2 + (p[0] >= 0xE0) + (p[0] >= 0xF0), end - p)
        code = p[0] & (0x7F >> length)
        for place in range(1, length):
            code = code << 6 | p[place] & 63
        if not (<Py_UCS4>code).isalnum():
            break
        p += length
    return p


cdef Text paired_value_end(Text p, Text end, Span* value) noexcept:
    """From the end of a name. NULL if no value follows it, or one with brackets."""
    cdef Text stop
    if peek(p, end) == b'=':
        p += 1
    elif starts_with(p, end, b'":') or starts_with(p, end, b'"='):
        p += 2
    else:
        return NULL
    if peek(p, end) == b'"' and (stop := <Text>memchr(p + 1, b'"', end - p - 1)):
        value[0] = Span(p + 1, stop)
        return stop + 1
    stop = p
    while stop < end and stop - p <= LONGEST_BARE_VALUE and stop[0] not in b' \t\r\n,;()[]{}':
        stop += 1
    value[0] = Span(p, stop)
    return NULL if stop - p > LONGEST_BARE_VALUE or peek(stop, end) in b'([{' else stop


cdef Text next_pair(Span text, Text p, Span* name, Span* value) noexcept:
    """The end of the first one from `p` on, or NULL. A URL's parameters are none."""
    cdef Text stop
    while p < text.end:
        name[0] = Span(p, name_end(p, text.end))
        if (is_letter(p[0]) or p[0] == b'_') and not (p > text.start and p[-1] in b'&?'):
            if stop := paired_value_end(name.end, text.end, value):
                return stop
        p = name.end + 1
    return NULL


def pairs_in(bytes data not None):
    cdef Span text = span_of(data), name, value
    cdef Text p = text.start
    found = []
    while p := next_pair(text, p, &name, &value):
        found.append((str_of(name), str_of(value)))
    return found
