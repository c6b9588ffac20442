# What a text holds that is out of the ordinary, and JSON's escapes.

cdef extern from *:
    """
    /* In C for its vector types. The bits are those in scan.pxd. */
    static inline int signs_in_blocks(const unsigned char* p, Py_ssize_t length) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        Bytes c, breaks, found = {0};
        uint64_t halves[2];
        for (Py_ssize_t place = 0; place < length; place += 16) {
            memcpy(&c, p + (place < length - 16 ? place : length - 16), 16);
            breaks = (Bytes)((c == 10) | (c == 13));
            found |= ((Bytes)(((c < 32) & (c != 9)) | (c == 127)) & ~breaks & 1) | (breaks & 2) | (c & 128)
                | ((Bytes)(c == '#') & 4) | ((Bytes)(c == '/') & 8)
                | ((Bytes)(c == '(') & 16) | ((Bytes)(c == '{') & 32);
        }
        memcpy(halves, &found, 16);
        halves[0] |= halves[1];
        for (int shift = 32; shift >= 8; shift /= 2) halves[0] |= halves[0] >> shift;
        return halves[0] & 255;
    }
    """
    int signs_in_blocks(Text, Py_ssize_t) noexcept nogil


cdef int signs_of(Text p, Text end) noexcept nogil:
    cdef unsigned char[16] padded
    if end - p >= 16:
        return signs_in_blocks(p, end - p)
    memset(padded, b' ', 16)
    memcpy(padded, p, end - p)
    return signs_in_blocks(padded, 16)


cdef Text find_text(Text p, Text end, const char* wanted) noexcept nogil:
    """Quicker than memmem on one line, given a first character that is rare."""
    while (p := <Text>memchr(p, wanted[0], end - p)) and not starts_with(p, end, wanted):
        p += 1
    return p


cdef inline bint is_tail(unsigned char c) noexcept nogil:
    return c & 0xC0 == 0x80


def is_utf8(bytes text not None):
    """Python would make a copy to tell, and slowly once it has met a character outside ASCII."""
    cdef Text p = text, end = p + len(text)
    cdef unsigned int code
    cdef int tails
    while p < end:
        if end - p >= 32 and not (load(p, end) | load(p + 8, end) | load(p + 16, end) | load(p + 24, end)) & 128 * ONES:
            p += 32
            continue
        while p < end and p[0] < 128:
            p += 1
        while p < end and p[0] >= 128:
            tails = 1 + (p[0] >= 0xE0) + (p[0] >= 0xF0)
            if not 0xC2 <= p[0] <= 0xF4 or end - p <= tails:
                return False
            code = p[0] & 63 >> tails
            for byte in p[1:1 + tails]:
                if not is_tail(byte):
                    return False
                code = code << 6 | byte & 63
            if tails != 1 + (code > 0x7FF) + (code > 0xFFFF) or code > 0x10FFFF or code >> 11 == 0x1B:
                return False
            p += 1 + tails
    return True


cdef bint is_usual_unicode(Text p, Text end) noexcept nogil:
    """Valid UTF-8 of only the letters, marks and emoji that are the same in NFC, and no odd space."""
    cdef unsigned int code
    while p < end:
        if p[0] < 128:
            p += 1
        elif p[0] >> 4 == 14 and end - p >= 3 and is_tail(p[1]) and is_tail(p[2]):
            code, p = (p[0] & 15) << 12 | (p[1] & 63) << 6 | p[2] & 63, p + 3
            if not (
                0x4E00 <= code <= 0x9FFF or 0xFF01 <= code <= 0xFF60 or 0x3001 <= code <= 0x3020
                or 0x2010 <= code <= 0x2027 or 0x2190 <= code <= 0x2328 or 0x2500 <= code <= 0x27BF or code == 0xFE0F
            ):
                return False
        elif starts_with(p, end, b"\xf0\x9f") and end - p >= 4 and 0x8C <= p[2] <= 0x99 and is_tail(p[3]):
            p += 4  # U+1F300 to U+1F67F
        elif p[0] >> 5 == 6 and end - p >= 2 and is_tail(p[1]):
            code, p = (p[0] & 31) << 6 | p[1] & 63, p + 2
            if not (0xAE <= code <= 0x24F or 0x400 <= code <= 0x45F):
                return False
        else:
            return False
    return True


cdef bint needs_cleaning(Text p, Text end, int signs) noexcept nogil:
    """Whether to call `cleaning.cleaned`, which costs a microsecond or more."""
    if signs & CONTROL or signs & HASH and find_text(p, end, b"#0"):
        return True
    return signs & BEYOND_ASCII and not is_usual_unicode(p, end)


cdef unsigned char* unescape(Text p, Text end, unsigned char* output) noexcept nogil:
    """Writes a JSON or Go string's text, which is never longer, and returns its end. An unknown escape stays."""
    cdef Text slash
    cdef int code, low
    while (slash := <Text>memchr(p, b'\\', end - p)) and end - slash > 1:
        memcpy(output, p, slash - p)
        output, p, code = output + (slash - p), slash + 2, slash[1]
        if code in b'nrtbf':
            code = 10 if code == b'n' else 13 if code == b'r' else 9 if code == b't' else 32
        elif code == b'x' and 0 <= (low := hex_number_at(p, end, 2)) < 128:
            code, p = low, p + 2
        elif code == b'u' and (low := hex_number_at(p, end, 4)) >= 0:
            code, p = low, p + 4
            if (
                code >> 10 == 0x36
                and starts_with(p, end, b"\\u")
                and (low := hex_number_at(p + 2, end, 4)) >> 10 == 0x37
            ):
                code, p = 0x10000 + ((code & 1023) << 10 | low & 1023), p + 6
            elif code >> 11 == 0x1B:  # half of a pair
                code = 0xFFFD
        elif code not in b'"\'\\/':
            code, p = b'\\', slash + 1
        output = put_utf8(code, output)
    memcpy(output, p, end - p)
    return output + (end - p)
