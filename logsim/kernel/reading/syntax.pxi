# JSON and logfmt as loggers write them: with trailing commas, NaN, raw line ends and half a surrogate pair.
#
# It builds nothing, and passes over what plays no role. A function that meets something else returns NULL.

cdef enum:
    SHORT = 96  # bytes of a level, a time or a state

cdef enum:
    LONGEST_BRACKET = 1024  # in a bare value of logfmt
    MAX_MEMBERS = 4096  # of an object that is handed to Python

cdef enum:  # protobuf's wire types
    VARINT = 0
    FIXED64 = 1
    DELIMITED = 2
    FIXED32 = 5


cdef inline Span short_unescaped(Value value, unsigned char* room) noexcept nogil:
    """Into `room`, which has SHORT bytes. A longer text stays as it is."""
    if value.form == STRING and value.end - value.start <= SHORT and holds(value.start, value.end, b'\\'):
        return Span(room, unescape(value.start, value.end, room))
    return Span(value.start, value.end)


cdef inline Text closing_quote(Text p, Text end, unsigned char quote) noexcept nogil:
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


cdef Text nested_end(Text p, Text end) noexcept nogil:
    cdef int depth = 0
    while p < end:
        if p[0] == b'"':
            if not (p := closing_quote(p + 1, end, b'"')):
                return NULL
        elif p[0] | 32 == b'{':
            depth += 1
        elif p[0] | 32 == b'}':
            depth -= 1
            if not depth:
                return p + 1
        p += 1
    return NULL


cdef Text read_key(Text p, Text end, Span* key) noexcept nogil:
    """From a member's opening quote to the start of its value."""
    key.start, key.end = p + 1, closing_quote(p + 1, end, b'"')
    if not key.end:
        return NULL
    p = skip_spaces(key.end + 1, end)
    return skip_spaces(p + 1, end) if peek(p, end) == b':' else NULL


cdef Text read_value(Text p, Text end, Value* value) noexcept nogil:
    """A string that the text ends in is still given, as far as it goes."""
    cdef unsigned char first = peek(p, end)
    cdef Text stop = p
    if first == b'"':
        stop = closing_quote(p + 1, end, b'"')
        value.start, value.end, value.form = p + 1, stop or end, STRING
        return stop + 1 if stop else NULL
    if first | 32 == b'{':
        stop = nested_end(p, end)
        value.start, value.end, value.form = p, stop or p, OBJECT if first == b'{' else ARRAY
        return stop
    while stop < end and (is_alnum(stop[0]) or stop[0] in b'.+-'):
        stop += 1
    value[0] = Value(p, stop, LITERAL)
    return stop if stop > p else NULL


cdef Text next_item(Text p, Text end) noexcept nogil:
    """From the end of a value to the next member or item, or to the closing bracket."""
    p = skip_spaces(p, end)
    if peek(p, end) == b',':
        return skip_spaces(p + 1, end)
    return p if peek(p, end) | 32 == b'}' else NULL


cdef Text logfmt_key_end(Text p, Text end) noexcept nogil:
    """The `=` after the key at `p`."""
    cdef Text start = p
    p = skip_letters(p, end)
    while p < end and (is_alnum(p[0]) or p[0] in b'_.@/-'):
        p += 1
    return p if p > start and peek(p, end) == b'=' else NULL


cdef Text read_logfmt_value(Text p, Text end, Value* value) noexcept nogil:
    """Quoted, or up to white space that is not inside brackets."""
    cdef unsigned char first = peek(p, end)
    cdef Text stop = p
    if first in b'"\'' and (stop := closing_quote(p + 1, end, first)) and peek(stop + 1, end) <= 32:
        value[0] = Value(p + 1, stop, STRING)
        return stop + 1
    if first == b'"':
        return NULL
    stop = p
    while stop < end and stop[0] > 32 and stop[0] | 32 != b'{':
        stop += 1
    cdef Text limit = min(end, stop + LONGEST_BRACKET)
    if peek(stop, end) > 32:
        stop = nested_end(stop, limit) or stop
    stop = next_space(stop, end)
    value[0] = Value(p, stop, BARE)
    return stop


cdef bytes text_of(Value value):
    """A string's text, or any other value as it is written."""
    if value.form != STRING or not memchr(value.start, b'\\', value.end - value.start):
        return bytes_of(Span(value.start, value.end))
    cdef bytearray room = bytearray(value.end - value.start)
    cdef unsigned char* start = room
    return start[:unescape(value.start, value.end, start) - start]


def members(bytes text not None):
    """The form and the text of each member of an object, as far as it is well formed."""
    cdef Span whole = span_of(text), key
    cdef Text p = skip_spaces(whole.start + (whole.start < whole.end), whole.end)
    cdef Value value
    found = {}
    while p and len(found) < MAX_MEMBERS and peek(p, whole.end) == b'"' and (p := read_key(p, whole.end, &key)):
        if p := read_value(p, whole.end, &value):
            found[text_of(Value(key.start, key.end, STRING)).decode(errors="replace")] = value.form, text_of(value)
            p = next_item(p, whole.end)
    return found


def items(bytes text not None):
    """Yields the same for an array."""
    cdef Span whole = span_of(text)
    cdef Text p = skip_spaces(whole.start + (whole.start < whole.end), whole.end)
    cdef Value value
    while p and (p := read_value(p, whole.end, &value)):
        yield <int>value.form, text_of(value)
        p = next_item(p, whole.end)


def objects_in(bytes text not None, Py_ssize_t most):
    """The first objects of a text that holds nothing else, one after another or in an array; and how many it has."""
    cdef Span whole = span_of(text)
    cdef Text p = skip_spaces(whole.start, whole.end), stop
    cdef bint in_array = peek(p, whole.end) == b'['
    cdef Py_ssize_t count = 0
    found = []
    p = skip_spaces(p + in_array, whole.end)
    while True:
        if in_array and starts_with(p, whole.end, b"null"):
            stop = p + 4
        elif peek(p, whole.end) != b'{' or not (stop := nested_end(p, whole.end)):
            break
        elif peek(skip_spaces(p + 1, whole.end), whole.end) not in b'"}':
            return [], 0
        elif (count := count + 1) <= most:
            found.append(bytes_of(Span(p, stop)))
        p = skip_spaces(stop, whole.end)
        p = skip_spaces(p + (peek(p, whole.end) == b','), whole.end)
    if in_array and peek(p, whole.end) != b']' or skip_spaces(p + in_array, whole.end) != whole.end:
        return [], 0
    return found, count


cdef Text read_varint(Text p, Text end, uint64_t* number) except NULL:
    cdef int place
    number[0] = 0
    for place in range(min(end - p, 10)):
        number[0] |= <uint64_t>(p[place] & 127) << 7 * place
        if p[place] < 128:
            return p + place + 1
    raise ValueError("not protobuf")


def protobuf_fields(bytes message not None, dict names not None):
    """Yields the name and the bytes, or the unsigned number, of each field whose tag is in `names`."""
    cdef Span whole = span_of(message)
    cdef Text p = whole.start
    cdef uint64_t tag, number, length
    cdef int wire_type
    while p < whole.end:
        p, number = read_varint(p, whole.end, &tag), 0
        wire_type = tag & 7
        if wire_type in (VARINT, DELIMITED):
            p = read_varint(p, whole.end, &number)
        length = number if wire_type == DELIMITED else 8 if wire_type == FIXED64 else 4 if wire_type == FIXED32 else 0
        if tag < 8 or wire_type not in (VARINT, FIXED64, DELIMITED, FIXED32) or length > <uint64_t>(whole.end - p):
            raise ValueError("not protobuf")
        if (name := names.get(tag)) is not None:
            if wire_type == DELIMITED:
                yield name, p[:length]
            else:
                yield name, number if wire_type == VARINT else int.from_bytes(p[:length], "little")
        p += length
