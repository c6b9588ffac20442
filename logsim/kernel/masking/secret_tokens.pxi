# Finds long random tokens, whatever their prefix. Hex ids, UUIDs and names in camel case are not such tokens.

cdef enum:
    SHORTEST = 24
    SHORTEST_IN_ONE_CASE = 30  # a ULID has 26

cdef struct Mix:
    int case_changes, numbers, beyond_hex, marks

cdef struct Parts:
    int count, odd, odd_letters  # an odd part is no word

cdef WordTable SHORT_WORDS = WordTable({1: TABLE.words["short_words"]})
cdef bint[256] IN_RANDOM_TOKEN
for byte in range(256):
    IN_RANDOM_TOKEN[byte] = is_alnum(byte) or chr(byte) in "+/_-"


cdef inline bint is_word(Text p, Text stop) noexcept:
    """Four or more letters pass if they can be read aloud. Few short English words end in a, i, o or u."""
    cdef int vowels = 0, consonants = 0
    cdef Text letter = p
    if stop - p <= 5 and SHORT_WORDS.get(p, stop):
        return True
    if stop - p <= 5 and stop[-1] in b'aiou':
        return False
    while letter < stop and consonants < 5:
        if 0x2208222 >> (letter[0] & 31) & 1:  # a e i o u y
            vowels, consonants = vowels + 1, 0
        else:
            consonants += 1
        letter += 1
    return stop - p > 3 and consonants < 5 and vowels * 6 >= stop - p


cdef inline Mix mix_of(Text p, Text stop) noexcept:
    cdef Mix mix = Mix(0, 0, 0, stop - p)
    cdef uint64_t block, upper, lower, digits, last_upper = 0, last_lower = 0, last_digit = 0
    while p < stop:
        block = load(p, stop)
        upper, lower, digits = lanes(block, b'A', b'Z'), lanes(block, b'a', b'z'), lanes(block, b'0', b'9')
        mix.case_changes += popcount(upper & (lower << 8 | last_lower) | lower & (upper << 8 | last_upper))
        mix.numbers += popcount(digits & ~(digits << 8 | last_digit))
        mix.beyond_hex += popcount((upper | lower) & ~hex_letter_lanes(block))
        mix.marks -= popcount(upper | lower | digits)
        last_upper, last_lower, last_digit = upper >> 56, lower >> 56, digits >> 56
        p += 8
    return mix


cdef Parts parts_of(Text p, Text stop) noexcept:
    """Cuts the letters where a name's words would part."""
    cdef Parts parts = Parts(0, 0, 0)
    cdef Text start
    while p < stop:
        start, p = p, p + 1
        if not is_letter(start[0]):
            continue
        while p < stop and (is_lower(p[0]) or is_upper(p[0]) and is_upper(p[-1]) and not is_lower(peek(p + 1, stop))):
            p += 1
        parts.count += 1
        if not is_word(start, p):
            parts.odd += 1
            parts.odd_letters += p - start
    return parts


cdef bint is_random(Text start, Text stop) noexcept:
    """Random text changes case or turns to digits often, and most of its parts are no words."""
    cdef int length = stop - start
    cdef Parts parts
    if length < SHORTEST:
        return False
    cdef Mix mix = mix_of(start, stop)
    if mix.beyond_hex * 4 < length:
        return False
    if (
        mix.case_changes * 8 >= length
        or mix.case_changes * 16 >= length and mix.numbers * 8 >= length and mix.marks < 3
    ):
        parts = parts_of(start, stop)
        return parts.odd >= 5 and parts.odd * 2 >= parts.count and parts.odd_letters * 4 >= length
    if length < SHORTEST_IN_ONE_CASE or mix.marks or mix.beyond_hex * 3 < length:
        return False
    return parts_of(start, stop).odd_letters * 5 >= length * 2


cdef inline Text skip_alnums(Text p, Text end) noexcept:
    while p < end and is_alnum(p[0]):
        p += 1
    return p


cdef inline Text span_end(Text p, Text end) noexcept:
    while p < end and IN_RANDOM_TOKEN[p[0]]:
        p += 1
    return p


cdef inline Text after_directories(Text p, Text stop) noexcept:
    """The words at the start of a path, as in `/reset/...`, are no part of a token."""
    cdef Text word = p + 1, rest = p
    while peek(word - 1, stop) == b'/':
        rest = p = word
        while is_lower(peek(p, stop)):
            p += 1
        if p - word < 2:
            break
        word = p + 1
    return rest


cdef inline Text after_padding(Text p, Text end) noexcept:
    cdef Text stop = p + (peek(p, end) == b'=')
    stop += peek(stop, end) == b'='
    return p if is_alnum(peek(stop, end)) else stop


cdef Text random_token_end(Text start, Text end) noexcept:
    """The end of the random token that starts at `start`, or NULL. The value of a digit makes no difference."""
    cdef Text stop = span_end(start, end)
    return after_padding(stop, end) if is_random(start, stop) else NULL


cdef Text next_random_token(Text text, Text p, Text end, Text* stop) noexcept:
    """Tries each run of base64's characters whole, and then its runs of letters and digits."""
    cdef Text start, last
    while end - p >= SHORTEST:
        start = p + SHORTEST
        while start > p and IN_RANDOM_TOKEN[start[-1]]:  # from the far end, so that most of a line is never read
            start -= 1
        if start > p:
            p = start
            continue
        last = span_end(p, end)
        start = p = after_directories(p, last)
        if is_random(start, last):
            stop[0] = after_padding(last, end)
            return start
        while last - p >= SHORTEST:
            start = p
            p = skip_alnums(p, last)
            if is_random(start, p):
                stop[0] = p
                return start
            p += 1
        p = last
    return NULL


def random_tokens(str text not None):
    return spans_found_by(next_random_token, text)
