# Finds the numbers that are long enough to be a person's, whatever their digits. `private_numbers.py` judges them.

cdef enum:
    MIN_DIGITS = 9
    SHORTEST_IBAN = 15
    LONGEST_IBAN = 34
    LONGEST_SPELLING = 200  # bytes, with the white space between the groups

cdef WordTable CARD_PREFIXES = WordTable({1: secrets.TABLE.words["card_prefixes"]})
cdef tuple IBAN_PREFIXES = encoded("iban_prefixes")
cdef WordTable IBAN_LENGTHS = WordTable(secrets.IBAN_LENGTHS)


cdef Text country_before(Text text, Text start) noexcept:
    """The two letters before the digits at `start`, if they start a word or come after `IBAN`; or NULL."""
    while start > text and start[-1] <= 32:
        start -= 1
    if start - text < 2 or not (is_letter(start[-1]) and is_letter(start[-2])):
        return NULL
    start -= 2
    if start == text or not is_alnum(start[-1]) or ends_with_any(text, start, IBAN_PREFIXES):
        return start
    return NULL


cdef Text iban_end(Text p, Text end, bint must_have_letters) noexcept:
    """The end of what has an IBAN's form: its country's length, or any length in capitals."""
    cdef int length = 0, digits = 0, usual_length = IBAN_LENGTHS.get(p, p + 2)
    cdef bint in_capitals = not must_have_letters
    cdef Text stop = NULL
    while is_alnum(peek(p, end)) and length < (LONGEST_IBAN if in_capitals else usual_length):
        in_capitals &= not is_lower(p[0])
        length, digits, p = length + 1, digits + is_digit(p[0]), p + 1
        if length == 4 and digits < 2:
            return NULL
        if not is_alnum(peek(p, end)):
            if length == usual_length and MIN_DIGITS <= digits < length - 2 * must_have_letters:
                return p
            stop = p if in_capitals and length >= SHORTEST_IBAN else stop
            if length == 2 or length % 4 == 0 or in_capitals and length > 4:
                p = p + 1 if peek(p, end) in b'-._+' else skip_spaces(p, end)
    return stop


cdef Text lettered_iban_end(Text start, Text end) noexcept:
    """The end of what has the form of an IBAN in groups, if a group has letters that would pass for a word."""
    return iban_end(start, end, True) if peek(skip_spaces(start + 2, end) + 2, end) == b' ' else NULL


cdef bint may_overlap_iban(Text text, Text start, Text stop, Text end) noexcept:
    """Whether a piece of the text lies in something that has an IBAN's form."""
    cdef Text p = text + 2, country, last = min(skip_spaces(stop, end) + 2, end)
    while p < last:
        if is_digit(p[0]) and (country := country_before(text, p)) and iban_end(country, end, False) > start:
            return True
        p += 1
    return False


cdef inline bint is_grouped(Text start, Text p, Text end) noexcept:
    """Whether the digits from `start` to `p` go on as those of a phone or a card do, and not as an address or a date."""
    cdef unsigned char mark = peek(p, end)
    cdef Text group = p + 1 if mark in b'().-_' else skip_spaces(p, end), stop = skip_digits(group, end)
    if mark in b'._':
        return 3 <= stop - group <= 6 and peek(stop, end) in b'.-_' and skip_digits(stop + 1, end) - stop > 4
    if p - start == 4 and stop - group == 2 and mark == b'-' == peek(stop, end):
        return False
    return group > p and stop - group > (p - start != 4)


cdef inline bint has_enough_digits(Text p, Text end) noexcept:
    cdef int digits = 0
    while digits < MIN_DIGITS and p < end and (is_digit(p[0]) or p[0] in b' \t\n\r().-_'):
        digits += is_digit(p[0])
        p += 1
    return digits == MIN_DIGITS


cdef bint may_be_card_after_word(Text text, Text start, Text stop, Text end) noexcept:
    """One id in ten passes a card's check, so it needs groups, a card's usual length, or a name as in `card_`."""
    cdef Text word_end = start - (start[-1] == b'_'), p = start
    if 13 <= stop - start <= 19:
        if CARD_PREFIXES.get(part_start(text, word_end), word_end) or kind_of_key(text, word_end) == PHONE_KIND:
            return True
    while p > text and is_hex(p[-1]):
        p -= 1
    if p < start and not (p > text and is_letter(p[-1])):  # a hex id
        return False
    if stop - start == 4:
        return not (word_end > text and is_digit(word_end[-1])) and is_grouped(start, stop, end)
    return 15 <= stop - start <= 16


cdef inline Text number_start(Text text, Text start, Text stop, Text end) noexcept:
    """For a run of digits. NULL for the tail of a decimal, or of an id such as `block_-4111`."""
    cdef unsigned char before = start[-1] if start > text else 0, earlier = start[-2] if start - text > 1 else 0
    if before == b'.' and is_digit(earlier) or before == b'-' and earlier == b'_':
        return NULL
    if stop - start < 3 and before != b'+' or not has_enough_digits(start, end):
        return NULL
    if is_letter(before) or before == b'_':
        return start if may_be_card_after_word(text, start, stop, end) else NULL
    if (
        before in b'+('
        and not (is_alnum(earlier) or earlier == b'_')
        and (before == b'+' or peek(stop, end) == b')' and stop - start == 3)
    ):
        return start - 1
    if stop - start > 4 and peek(stop, end) == b'_':  # the start of an id, unless it has a card's usual length
        return start if 15 <= stop - start <= 16 else NULL
    return start if 10 < stop - start < 20 or is_grouped(start, stop, end) else NULL


cdef Text next_long_number(Text text, Text p, Text end, Text* stop) noexcept:
    """Its start, which can be a `+`, a `(` or a country. Sets `stop` to where the search should go on."""
    cdef Text start, found, first = p
    while p < end:
        if not is_digit(p[0]):
            p += 1
            continue
        start, p = p, skip_digits(p, end)
        stop[0] = start  # after a country or a mark, the digits are also tried on their own
        if p - start > 1 and (found := country_before(text, start)) and found >= first and iban_end(found, end, False):
            return found
        if (found := number_start(text, start, p, end)) and found < first:
            found = start
        if found:
            stop[0] = start if found < start else p
            return found
    return NULL


cdef bint has_private_number(Text text, Text end) noexcept:
    cdef Text start, p = text
    while start := next_long_number(text, p, end, &p):
        if private_number_end(start[:min(end - start, LONGEST_SPELLING)].decode("latin-1"), 0):
            return True
    return False


def long_numbers(str text not None):
    return spans_found_by(next_long_number, text)
