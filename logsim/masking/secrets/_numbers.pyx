"""Finds the numbers that belong to a person and are known by their form: cards, IBANs, phones, identity numbers."""

from logsim.masking.secrets._places cimport spans_found_by
from logsim.scan._bytes cimport *

cdef enum:
    MIN_DIGITS = 9
    SHORTEST_IBAN = 15
    LONGEST_IBAN = 34

# In a form, `d` is a digit, `t` a digit from 3 up, `b` 0 or 1, `x` a digit or X, `s` a dot or a dash,
# and `_` an optional space or dash. Other characters stand for themselves.
cdef const char* FORMS = (
    b"(ddd)_ddd_dddd|dddsdddsdddd|ddd-dd-dddd|"  # North American phones; a social security number
    b"1td_dddd_dddd|861td_dddd_dddd|0dd-dddddddd|0ddd-ddddddd|0ddd-dddddddd|"  # Chinese phones
    b"dddddd19ddbddddddx|dddddd20ddbddddddx|"  # Chinese identity numbers
)


cdef inline bint in_word(unsigned char c) noexcept:
    return is_alnum(c) or c == b'_'


cdef inline bint ends_number(Text p, Text end) noexcept:
    cdef unsigned char c = peek(p, end)
    return not (in_word(c) or c == b'-' or c == b'.' and is_digit(peek(p + 1, end)))


cdef inline bint fits(char wanted, unsigned char c) noexcept:
    if wanted == b'd':
        return is_digit(c)
    if wanted == b't':
        return b'3' <= c <= b'9'
    if wanted == b'b':
        return c in b'01'
    if wanted == b'x':
        return is_digit(c) or c in b'xX'
    return c in b'.-' if wanted == b's' else c == wanted


cdef inline Text after_mark(Text p, Text end) noexcept:
    """A run of white space is one mark."""
    return p + 1 if peek(p, end) in b'().-' else skip_spaces(p, end)


cdef Text form_end(Text start, Text end) noexcept:
    cdef const char* form = FORMS
    cdef Text p
    while form[0]:
        p = start
        while form[0] != b'|' and (form[0] == b'_' or fits(form[0], peek(p, end))):
            p = p + 1 if form[0] != b'_' or peek(p, end) == b'-' else skip_spaces(p, end)
            form += 1
        if form[0] == b'|' and ends_number(p, end):
            return p
        while form[0] != b'|':
            form += 1
        form += 1
    return NULL


cdef Text international_end(Text p, Text end) noexcept:
    """From after the `+`: 9 to 15 digits, with up to two marks between any two."""
    cdef Text stop = skip_digits(p, end)
    if peek(stop, end) == b'.' and skip_digits(stop + 1, end) - stop > 6:  # a decimal, as in Go's `m=+8.639966923`
        return NULL
    cdef int digits = 0
    stop = NULL
    while digits < 15 and is_digit(peek(p, end)):
        digits, p = digits + 1, p + 1
        if digits >= MIN_DIGITS and ends_number(p, end):
            stop = p
        for _ in range(2):
            p = after_mark(p, end)
    return stop


cdef bint is_card(Text start, Text stop, int digits) noexcept:
    """Its length suits the issuer that its first digit names, and it passes the Luhn check."""
    cdef int total = 0, doubled
    if not (
        digits == 16 and b'2' <= start[0] <= b'6'
        or start[0] == b'3' and digits in (14, 15)
        or start[0] == b'4' and digits in (13, 19)
        or start[0] == b'6' and 16 < digits <= 19
    ):
        return False
    while start < stop:
        if is_digit(start[0]):
            digits -= 1
            doubled = (start[0] - 48) << (digits & 1)
            total += doubled - 9 * (doubled > 9)
        start += 1
    return total % 10 == 0


cdef Text card_end(Text start, Text end) noexcept:
    """In one piece, or in groups. The longest that passes, since a number may follow the card."""
    cdef Text p = skip_digits(start, end), group, stop = NULL
    cdef int digits = p - start
    cdef bint has_dashes = peek(p, end) == b'-'
    if digits != 4:
        return p if not in_word(peek(p, end)) and is_card(start, p, digits) else NULL
    while digits < 19 and p < end and (p[0] == b'-' if has_dashes else p[0] <= 32):
        group = after_mark(p, end)
        p = skip_digits(group, end)
        digits += p - group
        if not 0 < p - group <= 6 or p - group < 4 and digits < 13 or in_word(peek(p, end)):
            break
        if is_card(start, p, digits):
            stop = p
    return stop


cdef inline bint follows_country(Text text, Text start) noexcept:
    """Whether the digits at `start` follow a word's first two letters, and those are capitals."""
    if start - text < 2 or not (is_upper(start[-1]) and is_upper(start[-2])):
        return False
    return start - text == 2 or not is_alnum(start[-3])


cdef inline int with_character(int remainder, unsigned char c) noexcept:
    """An IBAN is read as one number, in which A is 10 and Z is 35, modulo 97."""
    return (remainder * 10 + c - 48 if is_digit(c) else remainder * 100 + c - 55) % 97


cdef Text iban_end(Text start, Text end, bint checks) noexcept:
    """In one piece, or in groups of four. The longest that passes its check, or without `checks` that has the form."""
    cdef Text p = start + 4, stop = NULL
    cdef int length = 4, remainder = 0, whole
    if skip_digits(start + 2, end) < p:
        return NULL
    cdef bint has_groups = not is_alnum(peek(p, end))
    while length < LONGEST_IBAN:
        if has_groups and length % 4 == 0:
            p = p + 1 if peek(p, end) == b'-' else skip_spaces(p, end)
        if not (is_digit(peek(p, end)) or is_upper(peek(p, end))):
            break
        remainder, length, p = with_character(remainder, p[0]), length + 1, p + 1
        if length >= SHORTEST_IBAN and not is_alnum(peek(p, end)):
            whole = remainder
            for c in start[:4]:  # the country and the check digits count last
                whole = with_character(whole, c)
            if whole == 1 or not checks:
                stop = p
    return stop


cdef inline bint has_enough_digits(Text p, Text end) noexcept:
    cdef int digits = 0
    while digits < MIN_DIGITS and p < end and (is_digit(p[0]) or p[0] in b' \t\n\r().-'):
        digits += is_digit(p[0])
        p += 1
    return digits == MIN_DIGITS


cdef inline bint may_start_number(Text text, Text start, Text stop, Text end) noexcept:
    """A run of digits that is not the tail of a word, a decimal or an id such as `block_-4111`."""
    cdef unsigned char before = start[-1] if start > text else 0, earlier = start[-2] if start - text > 1 else 0
    if in_word(before) or before == b'.' and is_digit(earlier) or before == b'-' and earlier == b'_':
        return False
    return (stop - start >= 3 or before == b'+') and has_enough_digits(start, end)


cdef Text next_private_number(Text text, Text p, Text end, Text* stop) noexcept:
    cdef Text start, first = p
    while p < end:
        if not is_digit(p[0]):
            p += 1
            continue
        start, p = p, skip_digits(p, end)
        if start - first >= 2 and follows_country(text, start):
            stop[0] = iban_end(start - 2, end, True)
            if stop[0]:
                return start - 2
        if not may_start_number(text, start, p, end):
            continue
        if start > first and not (start - text > 1 and in_word(start[-2])):
            stop[0] = NULL
            if start[-1] == b'+' and start[0] != b'0':
                stop[0] = international_end(start, end)
            elif start[-1] == b'(':
                stop[0] = form_end(start - 1, end)
            if stop[0]:
                return start - 1
        stop[0] = card_end(start, end)
        if not stop[0]:
            stop[0] = form_end(start, end)
        if stop[0]:
            return start
    return NULL


cdef inline bint is_grouped(Text p, Text end) noexcept:
    """Whether more digits follow as they would in a phone number or a card, and not as in an IP address."""
    cdef Text group = after_mark(p, end), stop = skip_digits(group, end)
    if peek(p, end) == b'.':
        return stop - p == 4 and skip_digits(min(stop + 1, end), end) - stop == 5
    return group > p and stop - group > 1


cdef bint has_long_number(Text text, Text end) noexcept:
    """Whether other digits in the same places could make a private number."""
    cdef Text p = text, start
    while p < end:
        start, p = p, max(skip_digits(p, end), p + 1)
        if is_digit(start[0]) and follows_country(text, start) and iban_end(start - 2, end, False):
            return True
        if is_digit(start[0]) and may_start_number(text, start, p, end):
            if start > text and start[-1] in b'+(' or 10 < p - start < 20 or is_grouped(p, end):
                return True
    return False


def private_numbers(str text not None):
    return spans_found_by(next_private_number, text)
