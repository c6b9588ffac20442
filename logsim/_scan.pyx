"""Recognisers for timestamps, request lines and the names of secrets. One that finds nothing returns NULL."""

cimport cython
from libc.string cimport memchr

from random import SystemRandom

from logsim.vocabulary import HTTP_METHODS

cdef extern from *:
    """
    /* In C for its vector types: sixteen bytes, with each digit made 0 if `blur` is 15. */
    static inline void load_blurred(uint64_t* halves, const unsigned char* p, unsigned char blur) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        Bytes bytes;
        memcpy(&bytes, p, 16);
        bytes &= ~((Bytes)(bytes - '0' < 10) & blur);
        memcpy(halves, &bytes, 16);
    }
    """
    void load_blurred(uint64_t*, Text, unsigned char) noexcept nogil

cdef Digest SEED = Digest(SystemRandom().getrandbits(64), SystemRandom().getrandbits(64))
cdef const char* EVEN_UUID = b"0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a"


cdef Digest digest_of(Text p, Text end, bint blurs_digits) noexcept:
    """Stands for a text in a cache: 128 bits, seeded anew in each process so that no line can be made to collide."""
    cdef Py_ssize_t length = end - p, place
    cdef uint64_t low = SEED.low + 2 * length + blurs_digits, high = SEED.high + blurs_digits
    cdef uint64_t[2] half, padded = [0, 0]
    if length < 16:
        p, length = <Text>memcpy(padded, p, length), 16
    for place in range(0, length, 16):  # the last block overlaps the one before, which spares a loop over the tail
        load_blurred(half, p + min(place, length - 16), 15 * blurs_digits)
        low = folded_product(half[0] ^ SEED.high, half[1] ^ low)
        high = folded_product(half[0] + high, half[1] + SEED.low)
    return Digest(low, high)


cdef inline uint64_t hex_letters(uint64_t block) noexcept:
    return lanes(block | 32 * ONES, b'a', b'f')


cdef inline uint64_t mixed_lanes(uint64_t block) noexcept:
    cdef uint64_t digits = lanes(block, b'0', b'9'), letters = hex_letters(block)
    return digits & letters >> 8 | letters & digits >> 8


cdef inline Text skip_hex(Text p, Text end) noexcept:
    cdef int length = 8
    while length == 8:
        length = run_length(lanes(load(p, end), b'0', b'9') | hex_letters(load(p, end)))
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


cdef bytes with_even_ids(Text text, Text end):
    """A copy in which each UUID, and each word of eight or more hex digits and letters, reads 0a0a...; or None.

    The header finder and the masker read this, so that no id is taken for something else by the luck of its draw,
    and lines that differ only in their ids share a layout.
    """
    cdef bytes copy = None
    cdef Text p = text, start, stop, word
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
        if copy is None:
            copy = text[:end - text]
        even = copy
        if word := uuid_around(text, start, stop, end):
            memcpy(even + (word - text), EVEN_UUID, 36)
            p = word + 36
        else:
            for place in range(stop - start):
                even[start - text + place] = EVEN_UUID[place & 1]
    return copy


cdef inline uint64_t word_hash(Text p, Text end) noexcept:
    cdef uint64_t result = 1
    while p < end:
        if p[0] != b'_':
            result = (result ^ (p[0] | 32)) * 0x9E3779B97F4A7C15ULL
        p += 1
    return result


@cython.final
cdef class WordTable:
    """Up to 512 words, each with a number above zero. Look-up ignores ASCII case and `_`."""

    def __init__(self, dict words_by_value):
        cdef bytes word
        cdef uint64_t key, place
        if sum(len(words.split()) for words in words_by_value.values()) > 512:
            raise ValueError("too many words")
        for value, words in words_by_value.items():
            for word in words.encode().split():
                key = word_hash(word, <Text>word + len(word))
                place = key >> 54
                while self.hashes[place]:
                    place = (place + 1) % 1024
                self.hashes[place], self.values[place] = key, value

    cdef int get(self, Text word, Text end) noexcept:
        cdef uint64_t key = word_hash(word, end), place = key >> 54
        while self.hashes[place] and self.hashes[place] != key:
            place = (place + 1) % 1024
        return self.values[place]


cdef enum:
    MONTH = 1, WEEKDAY, ZONE, METHOD, SECRET_WORD, SECRET_ENDING, PASSWORD

cdef WordTable NAMES = WordTable({
    MONTH: "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august "
           "september october november december",
    WEEKDAY: "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday",
    ZONE: "am pm z utc gmt cet cest eet eest bst ist jst kst hkt sgt msk aest aedt est edt cst cdt mst mdt pst pdt",
    METHOD: " ".join(HTTP_METHODS),
    SECRET_WORD: "auth pin otp totp cvv cvc",
    SECRET_ENDING: "pass pw pwd psw pswd psk key keys jwt token cookie authorization signature sessionid sessid",
    PASSWORD: "password passwd passwort passwrd passphrase passcode secret secrets credential credentials",
})


cdef inline Text digits(Text p, Text end, int fewest, int most) noexcept:
    cdef Text after = skip_digits(p, end)
    return after if fewest <= after - p <= most else NULL


cdef inline Text name(Text p, Text end, int kind) noexcept:
    if not is_upper(peek(p, end)):
        return NULL
    cdef Text after = skip_letters(p, end)
    return after if after - p <= 9 and NAMES.get(p, after) == kind else NULL


cdef Text clock_end(Text p, Text end, bint after_date) noexcept:
    """`8:15`, `08:15:02,117 PM`, `08:15:02.1+01:00`; after a date also `08.15.02` and `081502`."""
    cdef Text q = skip_digits(p, end), more
    cdef unsigned char mark = peek(q, end)
    cdef int parts = 1
    if not (after_date and q - p == 6):
        if not 1 <= q - p <= 2 or not (mark == b':' or after_date and mark in b'.-,'):
            return NULL
        while parts < 3 and peek(q, end) == mark and (more := digits(q + 1, end, 2 - after_date, 2)):
            q, parts = more, parts + 1
        if parts < (2 if mark == b':' else 3):
            return NULL
    if parts != 2 and peek(q, end) in b'.,:' and (more := digits(q + 1, end, 1, 9)):
        q = more
    for _ in range(3):  # PM, an offset and a zone's name can all follow
        p = q + (peek(q, end) == b' ')
        if peek(p, end) in b'+-' and (more := digits(p + 1, end, 4, 4)):
            q = more
        elif peek(p, end) in b'+-' and after_date and (more := digits(p + 1, end, 2, 2)):
            q = more + 3 if peek(more, end) == b':' and digits(more + 1, end, 2, 2) else more
        elif more := name(p, end, ZONE):
            q = more
        else:
            break
    return NULL if is_alnum(peek(q, end)) else q


cdef Text clock_after(Text date_end, Text end) noexcept:
    if peek(date_end, end) not in b' T-_:,':
        return NULL
    return clock_end(skip_spaces(date_end + 1, min(end, date_end + 3)), end, True)


cdef Text numeric_date_end(Text p, Text end) noexcept:
    """A whole date, or one that only the clock after it shows to be a date: `01-04`, `270104`."""
    cdef Text first = skip_digits(p, end), second, third, clock
    cdef unsigned char mark = peek(first, end)
    if first - p == 6 or first - p == 8:
        return clock_after(first, end)
    if first - p > 4 or first - p == 3 or mark not in b'-/.' or not (second := digits(first + 1, end, 1, 2)):
        return NULL
    if peek(second, end) != mark or not (third := digits(second + 1, end, 1, 4)):
        return clock_after(second, end) if second - p == 5 and peek(second, end) == b' ' else NULL
    if (first - p == 4 or third - second == 5) and (clock := clock_after(third, end)):
        return clock
    if is_alnum(peek(third, end)) or peek(third, end) == mark and is_alnum(peek(third + 1, end)):
        return NULL
    return third if first - p == 4 or third - second == 5 else clock_after(third, end)


cdef Text named_date_end(Text p, Text end) noexcept:
    """`Jan  4 08:15:02`, `Mon, 04 Jan 2027`, `04/Jan/2027:08:15:02 +0000`, `Mon Jan 4 08:15:02 UTC 2027`."""
    cdef Text q, more
    if q := name(p, end, WEEKDAY):
        p = skip_spaces(q + (peek(q, end) == b','), end)
    if (q := digits(p, end, 1, 2)) and peek(q, end) in b' /-':
        p = q + 1
    if not (q := name(p, end, MONTH)) or peek(q, end) not in b' /-':
        return NULL
    if not (q := digits(skip_spaces(q + 1, end), end, 1, 4)):
        return NULL
    p = q + (peek(q, end) == b',')
    if peek(p, end) == b' ' and (more := digits(p + 1, end, 4, 4)):
        q = more
    if more := clock_after(q, end):
        q = more
        if peek(q, end) == b' ' and (more := digits(q + 1, end, 4, 4)):
            q = more
    return NULL if is_alnum(peek(q, end)) else q


cdef Text timestamp_end(Text p, Text end) noexcept:
    cdef Text after = skip_digits(p, end)
    cdef unsigned char mark = peek(after, end)
    if after - p > 2 or after > p and mark in b'-/.' and is_digit(peek(after + 1, end)):
        return numeric_date_end(p, end) if mark in b'-/.' or after - p == 6 or after - p == 8 else NULL
    if after > p and mark == b':':
        return clock_end(p, end, False)
    after += after > p
    # A month's or a weekday's first three letters are its short name.
    if end - after > 4 and is_upper(after[0]) and NAMES.get(after, after + 3) in (MONTH, WEEKDAY):
        return named_date_end(p, end)
    return NULL


cdef bint is_http_method(Text word, Text end) noexcept:
    return end - word >= 3 and is_upper(word[1]) and NAMES.get(word, end) == METHOD


cdef Text http_status_after(Text route_end, Text end) noexcept:
    """The status that follows the route in an access log: ` HTTP/1.1" 200`, ` 200`."""
    cdef Text p = route_end
    if starts_with(p, end, b" HTTP/"):
        p += 6
        while is_digit(peek(p, end)) or peek(p, end) == b'.':
            p += 1
    p += peek(p, end) == b'"'
    if peek(p, end) != b' ' or not digits(p + 1, end, 3, 3) or not b'1' <= p[1] <= b'5':
        return NULL
    return p + 1 if peek(p + 4, end) <= 32 else NULL


cdef bint follows_method(Text text, Text route) noexcept:
    """Whether an HTTP method, and then spaces or a quote, come before `route` in the text."""
    cdef Text method_end = route - (route > text and route[-1] == b'"')
    while method_end > text and method_end[-1] == b' ':
        method_end -= 1
    cdef Text method = method_end
    while method > text and method_end - method < 8 and is_upper(method[-1]):
        method -= 1
    return method_end < route and is_http_method(method, method_end)


cdef bint holds_request(Text text, Text end) noexcept:
    """A method and then a route, anywhere in the text."""
    cdef Text p = text
    while (p := <Text>memchr(p, b'/', end - p)) and not follows_method(text, p):
        p += 1
    return p != NULL


cdef Text first_status(Text p, Text end) noexcept:
    """Access logs put the status in any column, but before the sizes: it is the first number that could be one."""
    cdef Text start = p, stop
    cdef int code
    while p < end:
        stop = skip_digits(p, end)
        if stop - p == 3 and (p == start or p[-1] in b' =[(|\t') and peek(stop, end) in b' ,])|\t\0':
            code = (p[0] - 48) * 100 + (p[1] - 48) * 10 + p[2] - 48
            if 200 <= code <= 208 or 300 <= code <= 308 or 400 <= code <= 431 or 499 <= code <= 530 or code == 101:
                if not (starts_with(stop, end, b" ms") or starts_with(stop, end, b" bytes")):
                    return p
        p = min(stop + 1, end)
        while p < end and not (is_digit(p[0]) and p[-1] in b' =[(|\t'):
            p += 1
    return NULL


cdef bint ends_in_secret_name(Text start, Text stop) noexcept:
    """`adminToken`, `PGPASSWORD`, `pin2`, `API_KEY_PROD`, `dbPasswordOld`; but not the class `SecretStore`."""
    cdef Text name = stop, part, ending, end = stop
    cdef int least
    while name > start and stop - name < 40 and (is_alnum(name[-1]) or name[-1] in b'_-='):
        name -= 1
    cdef bint is_class = end - name > 1 and is_upper(name[0]) and is_lower(name[1]), is_last = True
    if NAMES.get(max(name, end - 10), end) == SECRET_ENDING:  # session_id
        return True
    while stop > name:
        part = stop
        while part > name and is_letter(part[-1]):
            part -= 1
            if is_upper(part[0]) and part + 1 < stop and is_lower(part[1]):
                break
        is_last &= end - stop <= 4
        least = SECRET_WORD if is_last else SECRET_ENDING if stop[0] == b'_' else PASSWORD + is_class
        ending = part
        while stop - ending >= 2:
            if NAMES.get(ending, stop) >= (least if ending == part else max(least, SECRET_ENDING)):
                return True
            ending += 1
        is_last &= stop - part <= 2
        stop = min(part, stop - 1)
    return False
