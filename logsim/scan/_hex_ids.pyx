"""The header finder and the masker read a text with its ids normalised, so that it does not matter where an id's
letters fall, and lines that differ only in their ids share a layout."""

from logsim.scan._bytes cimport *

cdef const char* NORMAL_UUID = b"0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a"


cdef extern from *:
    """
    /* In C for its vector types. Whether a digit stands beside a hex letter in seventeen bytes. */
    static inline int is_mixed(const unsigned char* p) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        Bytes one, next;
        uint64_t halves[2];
        memcpy(&one, p, 16);
        memcpy(&next, p + 1, 16);
        one = (Bytes)((one - '0' < 10) & ((next | 32) - 'a' < 6) | (next - '0' < 10) & ((one | 32) - 'a' < 6));
        memcpy(halves, &one, 16);
        return (halves[0] | halves[1]) != 0;
    }
    """
    bint is_mixed(Text) noexcept nogil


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
    """`1048576B`, the `2345678e` of `1.2345678e-05`, glog's level and date (`E20270104`), or an IBAN (`DE89...`)."""
    if is_upper(start[0]):
        if is_upper(start[1]):
            return stop - start >= 15 and skip_digits(start + 2, stop) == stop
        return stop - start == 9 and skip_digits(start + 1, stop) == stop
    return skip_digits(start, stop) == stop - 1 and (stop - start < 16 or start > text and start[-1] == b'.')


cdef Text next_id(Text text, Text p, Text end, Text* id_end) noexcept:
    """From `p` on, the first UUID, or word of eight or more hex digits and letters."""
    cdef Text start, stop, word, uuid
    cdef uint64_t mixed
    while p < end:
        while end - p > 16 and not is_mixed(p):
            p += 16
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
        if uuid := uuid_around(text, start, stop, end):
            id_end[0] = uuid + 36
            return uuid
        if word != start or not may_be_number(text, start, stop):
            id_end[0] = stop
            return start
    return NULL


cdef void normalise_ids(unsigned char* text, Text end) noexcept:
    """Makes each id read 0a0a..."""
    cdef Text stop = text
    cdef unsigned char* start
    cdef Py_ssize_t place
    while start := <unsigned char*>next_id(text, stop, end, &stop):
        if stop - start == 36 and start[8] == b'-':
            memcpy(start, NORMAL_UUID, 36)
        else:
            for place in range(stop - start):
                start[place] = b'a' if place & 1 else b'0'


cdef bytes with_normal_ids(Text text, Text end):
    """A copy in which each id reads 0a0a..., or None if there is none."""
    cdef Text stop
    if not next_id(text, text, end, &stop):
        return None
    cdef bytes copy = text[:end - text]
    normalise_ids(copy, <Text>copy + len(copy))
    return copy
