"""The escapes of JSON, URLs and HTML, which can hide a name or its `=`: `\\u5bc6\\u7801`, `\\npass=`, `token%3D`."""

from logsim.masking.secrets._places cimport spans_found_by
from logsim.scan._bytes cimport *


cdef inline int hex_value(Text p, Text end, int digits) noexcept:
    """Or -1."""
    cdef int value = 0, place
    for place in range(digits):
        if not is_hex(peek(p + place, end)):
            return -1
        value = value << 4 | (p[place] & 15) + 9 * is_letter(p[place])
    return value


cdef inline Text escape_end(Text p, Text end) noexcept:
    """For backslashes, `p` is the last of them."""
    cdef unsigned char letter = peek(p + 1, end)
    if p[0] == b'&':
        return p + 6 if starts_with(p, end, b"&quot;") else NULL
    if p[0] == b'%':
        p += 3 if starts_with(p, end, b"%25") and hex_value(p + 3, end, 2) >= 0 else 1
        return p + 2 if 9 <= hex_value(p, end, 2) < 128 else NULL
    if letter == b'u':
        return p + 6 if hex_value(p + 2, end, 4) >= 0 else NULL
    if letter == b'x':
        return p + 4 if 9 <= hex_value(p + 2, end, 2) < 128 else NULL
    return p + 2 if letter in b'/nrtf' else NULL


cdef Text next_escape(Text text, Text p, Text end, Text* stop) noexcept:
    cdef Text start
    while p < end:
        if p[0] in b'\\%&':
            start = p
            while p[0] == b'\\' and peek(p + 1, end) == b'\\':
                p += 1
            stop[0] = escape_end(p, end)
            if stop[0]:
                return start
        p += 1
    return NULL


cdef Py_UCS4 unescaped(Text start, Text stop) noexcept:
    cdef int code
    if start[0] == b'&':
        return '"'
    if stop[-2] == b'\\':
        return '/' if stop[-1] == b'/' else '\n' if stop[-1] == b'n' else ' '
    code = hex_value(stop - 4, stop, 4) if stop - start >= 6 and stop[-5] == b'u' else hex_value(stop - 2, stop, 2)
    return '?' if 0xD800 <= code <= 0xDFFF else <Py_UCS4>code


def escapes(str text not None):
    """The edits that undo them."""
    cdef bytes escape
    cdef list edits = []
    for start, stop in spans_found_by(next_escape, text):
        escape = text[start:stop].encode()
        edits.append((start, stop, unescaped(escape, <Text>escape + len(escape))))
    return edits
