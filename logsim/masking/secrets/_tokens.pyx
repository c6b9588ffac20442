"""Finds long random tokens, whatever their prefix. Hex ids, UUIDs and names in camel case are not such tokens."""

from logsim.masking.secrets._places cimport spans_found_by
from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

cdef enum:
    SHORTEST = 24
    SHORTEST_IN_ONE_CASE = 30  # a ULID has 26

# What the short parts of programmers' names mostly are.
cdef WordTable SHORT_WORDS = WordTable({1: """
    a an as at be by db do go id if in io ip is it me my no of ok on or os to ui up us vm ack add age all and any api app
    arg aws bad bar bin bit box buf bus can cfg cpu csv ctx dao day del dev did dir dns doc dto end env err ext fee few
    fix for gen get has hit hub ids int jpa job jwt key lib log low map max mem mgr min mix mod msg net new nil nio non
    not now num obj off old one opt org out own pay per pod pre put raw ref req res row rpc run sdk sec seq set sql src
    ssl str sub sum svc sys tag tax tcp the tls tmp top try two udp uid uri url use val var via was way web xml yet zip
    http https html jdbc grpc smtp
"""})
cdef bint[256] IN_TOKEN
for byte in range(256):
    IN_TOKEN[byte] = is_alnum(byte) or chr(byte) in "+/_-"


cdef inline bint is_word(Text p, Text stop) noexcept:
    """Four or more letters pass if they can be read aloud."""
    cdef int vowels = 0, consonants = 0
    cdef Text letter = p
    if stop - p <= 5 and SHORT_WORDS.get(p, stop):
        return True
    while letter < stop and consonants < 5:
        if 0x2208222 >> (letter[0] & 31) & 1:  # a e i o u y
            vowels, consonants = vowels + 1, 0
        else:
            consonants += 1
        letter += 1
    return stop - p > 3 and consonants < 5 and vowels * 6 >= stop - p


cdef bint is_random(Text start, Text stop) noexcept:
    """Cuts the text where a name's words would part, and counts the parts that are no words."""
    cdef Text p = start, part
    cdef int length = stop - start, parts = 0, odd = 0, odd_letters = 0, flips = 0, numbers = 0, not_hex = 0, joints = 0
    if length < SHORTEST:
        return False
    while p < stop:
        part = p
        if not is_letter(p[0]):
            numbers, joints = numbers + is_digit(p[0]), joints + (not is_digit(p[0]))
            p = max(skip_digits(p, stop), p + 1)
            continue
        p += 1
        while p < stop and (is_lower(p[0]) or is_upper(p[0]) and is_upper(p[-1]) and not is_lower(peek(p + 1, stop))):
            p += 1
        parts += 1
        if not is_word(part, p):
            odd, odd_letters = odd + 1, odd_letters + (p - part)
    for place in range(length):
        not_hex += is_letter(start[place]) and not is_hex(start[place])
        flips += place and is_letter(start[place]) and is_letter(start[place - 1]) and (start[place] ^ start[place - 1]) >> 5
    if flips * 8 >= length or flips * 16 >= length and numbers * 8 >= length and joints <= 2:
        return odd >= 5 and odd * 2 >= parts and odd_letters * 4 >= length and not_hex * 4 >= length
    return length >= SHORTEST_IN_ONE_CASE and not joints and not_hex * 3 >= length and odd_letters * 5 >= length * 2


cdef inline Text span_end(Text p, Text end) noexcept:
    while p < end and IN_TOKEN[p[0]]:
        p += 1
    return p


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
        while start > p and IN_TOKEN[start[-1]]:  # from the far end, so that most of a line is never read
            start -= 1
        if start > p:
            p = start
            continue
        last = span_end(p, end)
        if is_random(start, last):
            stop[0] = after_padding(last, end)
            return start
        while last - p >= SHORTEST:
            start = p
            while p < last and is_alnum(p[0]):
                p += 1
            if is_random(start, p):
                stop[0] = p
                return start
            p += 1
        p = last
    return NULL


def random_tokens(str text not None):
    return spans_found_by(next_random_token, text)
