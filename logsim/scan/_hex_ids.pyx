"""The header finder and the masker read a text with its ids evened out, so that it does not matter where an id's
letters fall, and lines that differ only in their ids share a layout."""

from logsim.scan._bytes cimport *

cdef const char* EVEN_UUID = b"0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a"


cdef inline uint64_t mixed_lanes(uint64_t block) noexcept:
    cdef uint64_t digits = lanes(block, b'0', b'9'), letters = hex_letter_lanes(block)
    return digits & letters >> 8 | letters & digits >> 8


cdef inline Text skip_hex(Text p, Text end) noexcept:
    cdef int length = 8
    while length == 8:
        length = run_length(lanes(load(p, end), b'0', b'9') | hex_letter_lanes(load(p, end)))
        p += length
    return p


cdef inline Text uuid_around(Text text, Text start, Text stop, Text end) noexcept:
    """The start of the UUID whose first or last group this is."""
    cdef Text p = start - 24 if stop - start == 12 else start
    cdef int length
    if p < text or end - p < 36 or p > text and is_alnum(p[-1]) or is_alnum(peek(p + 36, end)):
        return NULL
    start = p
    for length in (8, 4, 4, 4, 12):
        if skip_hex(p, end) - p != length or length < 12 and p[length] != b'-':
            return NULL
        p += length + 1
    return start


cdef inline bint may_be_number(Text text, Text start, Text stop) noexcept:
    """`1048576B`, the `2345678e` of `1.2345678e-05`, or glog's level and date: `E20270104`."""
    if is_upper(start[0]):
        return stop - start == 9 and skip_digits(start + 1, stop) == stop
    return skip_digits(start, stop) == stop - 1 and (stop - start < 16 or start > text and start[-1] == b'.')


cdef bytes with_even_ids(Text text, Text end):
    """A copy in which each UUID, and each word of eight or more hex digits and letters, reads 0a0a...; or None."""
    cdef bytes copy = None
    cdef Text p = text, start, stop, word, uuid
    cdef uint64_t mixed
    cdef unsigned char* even
    cdef Py_ssize_t place
    while p < end:
        if not (mixed := mixed_lanes(load(p, end))):
            p += 7
            continue
        start = p + (trailing_zeros(mixed) >> 3)
        p = stop = skip_hex(start, end)
        while start > text and is_hex(start[-1]):
            start -= 1
        word = start - 2 if start - text >= 2 and start[-1] == b'x' and is_digit(start[-2]) else start
        if stop - start < 8 or word > text and is_alnum(word[-1]) or is_alnum(peek(stop, end)):
            continue
        uuid = uuid_around(text, start, stop, end)
        if not uuid and word == start and may_be_number(text, start, stop):
            continue
        if copy is None:
            copy = text[:end - text]
        even = copy
        if uuid:
            memcpy(even + (uuid - text), EVEN_UUID, 36)
            p = uuid + 36
        else:
            for place in range(stop - start):
                even[start - text + place] = EVEN_UUID[place & 1]
    return copy
