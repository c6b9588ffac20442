# The header finder and the masker read a text with its ids normalised, so that it does not matter where an id's
# letters fall, and lines that differ only in their ids share a layout.

cdef const char* NORMAL_ID = b"0a0a0a0a0"
cdef const char* NORMAL_UUID = b"0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a"
cdef uint64_t UUID_BITS = 0b111111111111_0_1111_0_1111_0_1111_0_11111111  # the lowest is for the first byte

cdef extern from *:
    """
    /* In C for its vector types. A bit for each hex letter in 64 bytes, and each digit if there are ten. */
    static inline uint64_t hex_bits_of_64(const unsigned char* p, unsigned char digits) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        uint64_t bits = 0;
        for (int place = 0; place < 64; place += 16) {
            Bytes bytes;
            memcpy(&bytes, p + place, 16);
            bytes = (Bytes)((bytes - '0' < digits) | ((bytes | 32) - 'a' < 6));
    #ifdef __SSE2__
            bits |= (uint64_t)__builtin_ia32_pmovmskb128((char __attribute__((vector_size(16))))bytes) << place;
    #else
            uint64_t halves[2];
            memcpy(halves, &bytes, 16);
            for (int half = 0; half < 2; half++)
                bits |= (halves[half] & 0x8040201008040201) * 0x0101010101010101 >> 56 << (place + 8 * half);
    #endif
        }
        return bits;
    }
    """
    uint64_t hex_bits_of_64(Text, unsigned char) noexcept nogil


cdef inline uint64_t hex_bits(Text text, Text p, Text end, unsigned char digits) noexcept nogil:
    """From `p` on, which is before the end."""
    cdef unsigned char[64] padded
    if end - text < 64:
        return hex_bits_of_64(<Text>memcpy(memset(padded, 0, 64), p, end - p), digits)
    cdef Text block = min(p, end - 64)
    return hex_bits_of_64(block, digits) >> (p - block)


cdef inline uint64_t eight_in_a_row(uint64_t bits) noexcept nogil:
    """The bits that start such a run."""
    bits &= bits >> 1
    bits &= bits >> 2
    return bits & bits >> 4


cdef inline Text skip_hex(Text p, Text end) noexcept nogil:
    while is_hex(peek(p, end)):
        p += 1
    return p


cdef inline bint is_mixed(Text p, Text stop) noexcept nogil:
    """Whether a run of eight or more has both digits and letters. Of the two, only letters have bit 6."""
    cdef uint64_t some = load(stop - 8, stop), every = some
    while stop - p > 8:
        some, every, p = some | load(p, stop), every & load(p, stop), p + 8
    return some & 64 * ONES != 0 and every & 64 * ONES != 64 * ONES


cdef inline bint is_uuid(Text text, Text p, Text end, uint64_t bits) noexcept nogil:
    """`bits` are those from `p` on. Its first or its last group must be mixed."""
    if bits & 0xF_FFFF_FFFFULL != UUID_BITS or not (p[8] == p[13] == p[18] == p[23] == b'-'):
        return False
    if p > text and is_alnum(p[-1]) or is_alnum(peek(p + 36, end)):
        return False
    return is_mixed(p + 24, p + 36) or is_mixed(p, p + 8)


cdef inline bint may_be_number(Text text, Text start, Text stop) noexcept nogil:
    """`1048576B`, the `2345678e` of `1.2345678e-05`, glog's level and date (`E20270104`), or an IBAN (`DE89...`)."""
    if is_letter(start[0]) and is_letter(start[1]):
        return stop - start >= 15 and skip_digits(start + 2, stop) == stop
    if is_upper(start[0]):
        return stop - start == 9 and skip_digits(start + 1, stop) == stop
    return (stop - start < 16 or start > text and start[-1] == b'.') and skip_digits(start, stop) == stop - 1


cdef inline Text next_id(Text text, Text p, Text end, Text* id_end) noexcept nogil:
    """From `p` on, the first UUID, or word of eight or more hex digits and letters."""
    cdef Text start, word, earliest = p
    cdef uint64_t bits
    while end - p >= 8:
        bits = eight_in_a_row(hex_bits(text, p, end, 10))
        if not bits or not (bits := bits & ~eight_in_a_row(~hex_bits(text, p, end, 0))):  # long numbers are many
            p += min(<Py_ssize_t>(end - p), 64 - 7)
            continue
        start = p + trailing_zeros(bits)
        while start > earliest and is_hex(start[-1]):
            start -= 1
        if start - earliest >= 24 and start[-1] == start[-16] == b'-':  # a UUID's first group may have no letter
            start -= 24 * is_uuid(text, start - 24, end, hex_bits(text, start - 24, end, 10))
        bits = hex_bits(text, start, end, 10)
        if is_uuid(text, start, end, bits):
            id_end[0] = start + 36
            return start
        p = id_end[0] = start + trailing_zeros(~bits) if ~bits else skip_hex(start + 64, end)
        word = start - 2 if start - text >= 2 and start[-1] == b'x' and is_digit(start[-2]) else start
        if word > text and is_alnum(word[-1]) or is_alnum(peek(p, end)) or not is_mixed(start, p):
            continue
        if word != start or not may_be_number(text, start, p):
            return start
    return NULL


cdef void normalise_ids(Text text, Text end, unsigned char* copy) noexcept nogil:
    """Makes each of the text's ids read 0a0a... in a copy of it."""
    cdef Text start, stop = text
    cdef Py_ssize_t place
    while start := next_id(text, stop, end, &stop):
        if stop - start == 36 and start[8] == b'-':
            memcpy(copy + (start - text), NORMAL_UUID, 36)
            continue
        for place in range(start - text, stop - text - 8, 8):
            memcpy(copy + place, NORMAL_ID, 8)
        memcpy(copy + (stop - text - 8), NORMAL_ID + (stop - start & 1), 8)
