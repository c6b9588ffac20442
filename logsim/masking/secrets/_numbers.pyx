"""Finds the numbers that belong to a person and are known by their form: cards, IBANs, phones, identity numbers."""

from logsim.masking.secrets._places cimport spans_found_by
from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

cdef enum:
    MIN_DIGITS = 9
    SHORTEST_IBAN = 15
    LONGEST_IBAN = 34

# In a form, `d` is a digit, `t` a digit from 3 up, `b` 0 or 1, `x` a digit or X, `s` a dot or a dash,
# and `_` an optional space or dash. Other characters stand for themselves.
cdef const char* FORMS = (
    b"(ddd)_ddd_dddd|dddsdddsdddd|ddd-dd-dddd|"  # North American phones; a social security number
    b"1td_dddd_dddd|861td_dddd_dddd|00861td_dddd_dddd|"  # Chinese mobile phones
    b"0dd-dddddddd|0ddd-ddddddd|0ddd-dddddddd|"  # Chinese landlines
    b"dddddd19ddbddddddx|dddddd20ddbddddddx|"  # Chinese identity numbers
)

cdef WordTable IBAN_LENGTHS = WordTable({
    15: "no",
    16: "be",
    18: "dk fi fk fo gl nl sd",
    19: "mk si",
    20: "at ba ee kz lt lu mn xk",
    21: "ch hr li lv",
    22: "bg bh cr de gb ge ie me rs va",
    23: "ae gi il iq om so tl",
    24: "ad cz es md pk ro sa se sk tn vg",
    25: "ly pt st",
    26: "is tr",
    27: "bi dj fr gr it mc mr sm",
    28: "al az by cy do gt hn hu lb ni pl sv",
    29: "br eg ps qa ua",
    30: "jo kw mu ye",
    31: "mt sc",
    32: "lc",
    33: "ru",
})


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
    """Whether the digits at `start` follow two letters that start a word, or that come after `IBAN`."""
    if start - text < 2 or not (is_letter(start[-1]) and is_letter(start[-2])):
        return False
    if start - text == 2 or not is_alnum(start[-3]):
        return True
    return ends_with(text, start - 2, b"IBAN") or ends_with(text, start - 2, b"iban")


cdef inline int with_character(int remainder, unsigned char c) noexcept:
    """An IBAN is read as one number, in which A is 10 and Z is 35, modulo 97."""
    return (remainder * 10 + c - 48 if is_digit(c) else remainder * 100 + (c | 32) - 87) % 97


cdef bint is_hex_id(Text start, Text stop) noexcept:
    """An IBAN that is all hex has no letters but its country's."""
    for c in start[:stop - start]:
        if not is_hex(c):
            return False
    return skip_digits(start + 2, stop) < stop


cdef Text iban_end(Text start, Text end, bint checks) noexcept:
    """In one piece, or in groups. The longest that passes its check, or without `checks` that has the form.

    One id in 97 passes the check by chance, so it must also have its country's length, unless it is written the
    standard way: in capitals, and any groups of four. Only one in capitals may have other groups.
    """
    if skip_digits(start + 2, end) - start < 4:
        return NULL
    cdef Text p = start + 4, stop = NULL, group
    cdef int length = 4, digits = 2, remainder = 0, whole, usual_length = IBAN_LENGTHS.get(start, start + 2)
    cdef unsigned char mark = peek(p, end)
    cdef bint in_capitals = is_upper(start[0]) and is_upper(start[1]), is_standard = in_capitals
    while length < (LONGEST_IBAN if is_standard else usual_length):
        if length % 4 == 0 or in_capitals:
            group = p + 1 if mark in b'-._+' and peek(p, end) == mark else skip_spaces(p, end) if mark <= 32 else p
            is_standard &= group == p or length % 4 == 0
            p = group
        if not is_alnum(peek(p, end)):
            break
        in_capitals &= not is_lower(p[0])
        is_standard &= in_capitals
        remainder, length, digits, p = with_character(remainder, p[0]), length + 1, digits + is_digit(p[0]), p + 1
        if length < SHORTEST_IBAN or is_alnum(peek(p, end)):
            continue
        if is_standard or length == usual_length and digits >= MIN_DIGITS and not is_hex_id(start, p):
            whole = remainder
            for c in start[:4]:  # the country and the check digits count last
                whole = with_character(whole, c)
            if whole == 1 or not checks:
                stop = p
    return stop


cdef Text lettered_iban_end(Text start, Text end) noexcept:
    """The end of what has the form of an IBAN in groups, if a group has letters that would pass for a word."""
    if peek(start + 4, end) != b' ' or not iban_end(start, end, False):
        return NULL
    cdef Text p = start
    cdef int length = IBAN_LENGTHS.get(start, start + 2), digits = 0, place
    for place in range(length):
        p = p if place % 4 else skip_spaces(p, end)
        if not is_alnum(peek(p, end)):
            return NULL
        digits, p = digits + is_digit(p[0]), p + 1
    return p if MIN_DIGITS <= digits < length - 2 and not is_alnum(peek(p, end)) else NULL


cdef bint may_overlap_iban(Text text, Text start, Text stop, Text end) noexcept:
    """Whether a piece of the text lies in something that has an IBAN's form."""
    cdef Text p = text + 2
    while p < min(stop + 2, end):
        if is_digit(p[0]) and follows_country(text, p) and iban_end(p - 2, end, False) > start:
            return True
        p += 1
    return False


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
