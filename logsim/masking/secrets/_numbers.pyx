"""Finds the numbers that belong to a person and are known by their form: cards, IBANs, phones, identity numbers."""

from logsim.masking.secrets._places cimport spans_found_by
from logsim.scan._bytes cimport *
from logsim.scan._keys cimport part_start
from logsim.scan._secret_names cimport PHONE, kind_of_key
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

cdef WordTable CARD_PREFIXES = WordTable({1: "cc credit debit pay payment visa mastercard amex unionpay"})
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
    cdef unsigned char mark = peek(p, end)
    if digits != 4:
        return p if not is_alnum(mark) and is_card(start, p, digits) else NULL
    if mark == b'.' and start[0] == b'2' and start[1] < b'2':  # a version that starts with its year
        return NULL
    while digits < 19 and p < end and (p[0] == mark if mark in b'-._' else p[0] <= 32):
        group = skip_spaces(p, end) if mark <= 32 else p + 1
        p = skip_digits(group, end)
        digits += p - group
        if not 0 < p - group <= 6 or p - group < 4 and digits < 13 or is_alnum(peek(p, end)):
            break
        if is_card(start, p, digits):
            stop = p
    return stop


cdef inline bint may_be_joined_card(Text text, Text start, Text stop, Text end) noexcept:
    """Digits after an underscore. One id in ten passes the Luhn check, so they need groups, or a name as in `card_`."""
    if start == text or start[-1] != b'_':
        return False
    if stop - start == 4:
        return not (start - text > 1 and is_digit(start[-2])) and is_grouped(stop, end) and has_enough_digits(start, end)
    if not 13 <= stop - start <= 19:
        return False
    cdef Text name = start - 1
    while name > text and start - name < 32 and name[-1] > 32:
        name -= 1
    return CARD_PREFIXES.get(part_start(name, start - 1), start - 1) or kind_of_key(name, start - 1) == PHONE


cdef Text grouped_identity_end(Text start, Text end) noexcept:
    """A Chinese identity number: `110105 19491231 002X`. A row of figures can look so, so its check digit must be right."""
    cdef unsigned char[18] number
    cdef Text p = start
    cdef int place, total = 0
    for place in range(18):
        if place in (6, 10, 12, 14):
            p = p + 1 if peek(p, end) == b'-' else skip_spaces(p, end)
        number[place] = peek(p, end)
        if not fits(b'x' if place == 17 else b'd', number[place]):
            return NULL
        total, p = (2 * total + (number[place] - 48 if is_digit(number[place]) else 10)) % 11, p + 1
    return p if total == 1 and ends_number(p, end) and form_end(number, number + 18) == number + 18 else NULL


cdef Text country_before(Text text, Text start) noexcept:
    """The two letters before the digits at `start`, if they start a word or come after `IBAN`; or NULL."""
    while start > text and start[-1] <= 32:
        start -= 1
    if start - text < 2 or not (is_letter(start[-1]) and is_letter(start[-2])):
        return NULL
    start -= 2
    if start == text or not is_alnum(start[-1]) or ends_with(text, start, b"IBAN") or ends_with(text, start, b"iban"):
        return start
    return NULL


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
    standard way: in capitals, with no space after the country, and any groups of four. Only one in capitals may have
    other groups.
    """
    cdef Text check = skip_spaces(start + 2, end)
    if not (is_digit(peek(check, end)) and is_digit(peek(check + 1, end))):
        return NULL
    cdef Text p = check + 2, stop = NULL, group
    cdef int length = 4, digits = 2, remainder = 0, whole, place, usual_length = IBAN_LENGTHS.get(start, start + 2)
    cdef bint in_capitals = is_upper(start[0]) and is_upper(start[1]), is_spaced = check > start + 2
    cdef bint is_standard = in_capitals and not is_spaced
    cdef unsigned char mark = b' ' if is_spaced and is_alnum(peek(p, end)) else peek(p, end)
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
            for place in range(4):  # the country and the check digits count last
                whole = with_character(whole, start[place] if place < 2 else check[place - 2])
            if whole == 1 or not checks:
                stop = p
    return stop


cdef Text lettered_iban_end(Text start, Text end) noexcept:
    """The end of what has the form of an IBAN in groups, if a group has letters that would pass for a word."""
    if peek(skip_spaces(start + 2, end) + 2, end) != b' ' or not iban_end(start, end, False):
        return NULL
    cdef Text p = start
    cdef int length = IBAN_LENGTHS.get(start, start + 2), digits = 0, place
    for place in range(length):
        p = p if place % 4 and place != 2 else skip_spaces(p, end)
        if not is_alnum(peek(p, end)):
            return NULL
        digits, p = digits + is_digit(p[0]), p + 1
    return p if MIN_DIGITS <= digits < length - 2 and not is_alnum(peek(p, end)) else NULL


cdef bint may_overlap_iban(Text text, Text start, Text stop, Text end) noexcept:
    """Whether a piece of the text lies in something that has an IBAN's form."""
    cdef Text p = text + 2, country, last = min(skip_spaces(stop, end) + 2, end)
    while p < last:
        if is_digit(p[0]) and (country := country_before(text, p)) and iban_end(country, end, False) > start:
            return True
        p += 1
    return False


cdef inline bint has_enough_digits(Text p, Text end) noexcept:
    if peek(p + 4, end) == b'_':  # only a card has these between its groups
        return is_grouped(p + 4, end)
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
    cdef Text start, country, first = p
    while p < end:
        if not is_digit(p[0]):
            p += 1
            continue
        start, p = p, skip_digits(p, end)
        if p - start < 2 and not (start > text and start[-1] == b'+'):  # too short to start any of them
            continue
        if (country := country_before(text, start)) and country >= first:
            stop[0] = iban_end(country, end, True)
            if stop[0]:
                return country
        if may_be_joined_card(text, start, p, end):
            stop[0] = card_end(start, end)
            if stop[0]:
                return start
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
        if p - start > 4 and peek(p, end) == b'_':  # the start of an id
            continue
        stop[0] = grouped_identity_end(start, end) if p - start == 6 else card_end(start, end)
        if not stop[0]:
            stop[0] = form_end(start, end)
        if stop[0]:
            return start
    return NULL


cdef inline bint is_grouped(Text p, Text end) noexcept:
    """Whether more digits follow as they would in a phone number or a card, and not as in an IP address."""
    cdef Text group = p + 1 if peek(p, end) == b'_' else after_mark(p, end), stop = skip_digits(group, end)
    if peek(p, end) in b'._':
        return 3 <= stop - group <= 6 and peek(stop, end) in b'.-_' and skip_digits(stop + 1, end) - stop > 4
    return group > p and stop - group > 1


cdef bint has_long_number(Text text, Text end) noexcept:
    """Whether other digits in the same places could make a private number."""
    cdef Text p = text, start, country
    while p < end:
        start, p = p, max(skip_digits(p, end), p + 1)
        if not is_digit(start[0]):
            continue
        if (country := country_before(text, start)) and iban_end(country, end, False):
            return True
        if may_be_joined_card(text, start, p, end):
            return True
        if may_start_number(text, start, p, end):
            if start > text and start[-1] in b'+(' or 10 < p - start < 20 or is_grouped(p, end):
                return True
            if p - start == 4 and peek(p, end) in b' -' and is_grouped(min(p + 2, end), end):  # `0033 1 23 45 67 89`
                return True
    return False


def private_numbers(str text not None):
    return spans_found_by(next_private_number, text)
