# Characters and runs of them. Here and in all of the kernel, a function takes a position and the end of the text,
# and reads nothing outside them.

cdef extern from *:
    """
    #if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    #error "logsim's kernel needs a little-endian processor"
    #endif
    #define LOGSIM_ONES 0x0101010101010101ULL
    """
    const uint64_t ONES "LOGSIM_ONES"
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil
    int popcount "__builtin_popcountll"(unsigned long long) noexcept nogil
    int trailing_zeros "__builtin_ctzll"(unsigned long long) noexcept nogil

cdef extern from "<string.h>":
    void* memmem(const void*, size_t, const void*, size_t) noexcept nogil

ctypedef const unsigned char* Text


cdef inline bint is_digit(unsigned char c) noexcept nogil:
    return <unsigned char>(c - 48) < 10


cdef inline bint is_upper(unsigned char c) noexcept nogil:
    return <unsigned char>(c - 65) < 26


cdef inline bint is_lower(unsigned char c) noexcept nogil:
    return <unsigned char>(c - 97) < 26


cdef inline bint is_letter(unsigned char c) noexcept nogil:
    return is_lower(c | 32)


cdef inline bint is_alnum(unsigned char c) noexcept nogil:
    return is_letter(c) or is_digit(c)


cdef inline bint is_hex(unsigned char c) noexcept nogil:
    return is_digit(c) or <unsigned char>((c | 32) - 97) < 6


cdef inline unsigned char peek(Text p, Text end) noexcept nogil:
    return p[0] if p < end else 0


cdef inline bint starts_with(Text p, Text end, const char* prefix) noexcept nogil:
    return end - p >= <Py_ssize_t>strlen(prefix) and memcmp(p, prefix, strlen(prefix)) == 0


cdef inline bint ends_with(Text p, Text end, const char* suffix) noexcept nogil:
    return end - p >= <Py_ssize_t>strlen(suffix) and starts_with(end - strlen(suffix), end, suffix)


# For loops that take eight bytes at a time. A set of lanes has the top bit of each byte that belongs to it.

cdef inline uint64_t load(Text p, Text end) noexcept nogil:
    """Eight bytes, with zeros past the end."""
    cdef uint64_t block = 0
    cdef uint32_t head, tail
    cdef Py_ssize_t length = end - p
    if length >= 8:
        memcpy(&block, p, 8)
    elif length >= 4:  # here and below, pieces that overlap spare a loop
        memcpy(&head, p, 4)
        memcpy(&tail, end - 4, 4)
        block = head | <uint64_t>tail << 8 * (length - 4)
    elif length > 0:
        block = p[0] | p[length >> 1] << 8 * (length >> 1) | end[-1] << 8 * (length - 1)
    return block


cdef inline uint64_t lanes(uint64_t block, unsigned char first, unsigned char last) noexcept nogil:
    """The lanes that hold an ASCII character from `first` to `last`."""
    cdef uint64_t low = block & 127 * ONES
    return (low + (128 - first) * ONES) & ~(low + (127 - last) * ONES) & ~block & 128 * ONES


cdef inline uint64_t hex_letter_lanes(uint64_t block) noexcept nogil:
    return lanes(block | 32 * ONES, b'a', b'f')


cdef inline int run_length(uint64_t chosen) noexcept nogil:
    chosen ^= 128 * ONES
    return trailing_zeros(chosen) >> 3 if chosen else 8


cdef inline Text skip_digits(Text p, Text end) noexcept nogil:
    while p < end and is_digit(p[0]):
        p += 1
    return p


cdef inline Text skip_letters(Text p, Text end) noexcept nogil:
    while p < end and is_letter(p[0]):
        p += 1
    return p


cdef inline Text skip_spaces(Text p, Text end) noexcept nogil:
    while p < end and p[0] <= 32:
        p += 1
    return p


cdef inline Text near_bracket(Text p, Text end) noexcept nogil:
    """The next bracket, quote or backslash; or one of the few other marks that lie between those in ASCII."""
    cdef uint64_t found
    while p < end:
        if found := lanes(load(p, end), b'"', b')') | lanes(load(p, end) | 32 * ONES, b'{', b'}'):
            return p + (trailing_zeros(found) >> 3)
        p += 8
    return end


cdef inline Text next_space_or(Text p, Text end, unsigned char stopper) noexcept nogil:
    while p < end and p[0] > 32 and p[0] != stopper:
        p += 1
    return p


cdef inline Text next_space(Text p, Text end) noexcept nogil:
    return next_space_or(p, end, 0)


cdef inline bint is_chinese(Text p, Text end) noexcept nogil:
    """Whether a Chinese character, which is three bytes long, starts at `p`."""
    return end - p >= 3 and 0xE4 <= p[0] <= 0xE9


cdef inline bint is_chinese_or_full_width(Text p, Text end) noexcept nogil:
    """The second are the forms from U+FF01 to U+FF3F, such as Chinese punctuation. They are as long."""
    return is_chinese(p, end) or end - p >= 3 and p[0] == 0xEF and p[1] == 0xBC and p[2] > 0x80


cdef inline int hex_number_at(Text p, Text end, int digits) noexcept nogil:
    """The number in some hex digits, or -1."""
    cdef int code = 0, place
    for place in range(digits):
        if not is_hex(peek(p + place, end)):
            return -1
        code = code << 4 | (p[place] & 15) + 9 * (p[place] > 64)
    return code


cdef inline unsigned char* put_utf8(unsigned int code, unsigned char* output) noexcept nogil:
    cdef int tails = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF), place
    output[0] = code >> 6 * tails | (0xF80 >> tails & 0xF0 if tails else 0)
    for place in range(tails):
        output[tails - place] = code >> 6 * place & 63 | 128
    return output + tails + 1
