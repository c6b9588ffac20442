# The quick test that spares ordinary lines the search for secrets. It knows nothing of the user's own patterns.
#
# It also reads the escapes of JSON, URLs and HTML, which can hide a name or its `=`: `\\npass=`, `token%3D`.

cdef Gate SECRETS_GATE = Gate([keywords(rule) for rule in RULES])
cdef RuleBits RULES_AFTER_NAMES = 0  # those that are tried only after a name
cdef RuleBits RULES_FOR_SECRETS = 0  # and not for a person's text
cdef RuleBits[PLACE_KIND + 1] RULES_AFTER_KIND
for number, rule in enumerate(RULES):
    if rule.slot == secrets.SECRET and not rule.judge_as:
        RULES_FOR_SECRETS |= <RuleBits>1 << <int>number
    for kind in rule.after:
        RULES_AFTER_KIND[<int>Kind[kind.upper()]] |= <RuleBits>1 << <int>number
        RULES_AFTER_NAMES |= <RuleBits>1 << <int>number


cdef inline Text escape_end(Text p, Text end) noexcept:
    """For backslashes, `p` is the last of them."""
    cdef unsigned char letter = peek(p + 1, end)
    if p[0] == b'&' and letter == b'#':
        return p + 5 if skip_digits(p + 2, end) == p + 4 and peek(p + 4, end) == b';' else NULL
    if p[0] == b'&':
        return p + 6 if starts_with(p, end, b"&quot;") else NULL
    if p[0] == b'%':
        p += 3 if starts_with(p, end, b"%25") and hex_number_at(p + 3, end, 2) >= 0 else 1
        return p + 2 if 9 <= hex_number_at(p, end, 2) < 128 else NULL
    if letter == b'u':
        return p + 6 if hex_number_at(p + 2, end, 4) >= 0 else NULL
    if letter == b'x':
        return p + 4 if 9 <= hex_number_at(p + 2, end, 2) < 128 else NULL
    return p + 2 if letter in b'/nrtf' else NULL


cdef Text next_escape(Text text, Text p, Text end, Text* stop) noexcept:
    cdef Text start
    while p < end:
        if p[0] in b'\\%&':
            start = p
            while p[0] == b'\\' and peek(p + 1, end) == b'\\':
                p += 1
            stop[0] = escape_end(p, end)
            if stop[0]:
                return start
        p += 1
    return NULL


cdef Py_UCS4 escaped_character(Text start, Text stop) noexcept:
    cdef int code
    if start[0] == b'&':
        return <Py_UCS4>(10 * (start[2] & 15) + (start[3] & 15)) if start[1] == b'#' else '"'
    if stop[-2] == b'\\':
        return '/' if stop[-1] == b'/' else '\n' if stop[-1] == b'n' else ' '
    code = (
        hex_number_at(stop - 4, stop, 4) if stop - start >= 6 and stop[-5] == b'u' else hex_number_at(stop - 2, stop, 2)
    )
    return '?' if 0xD800 <= code <= 0xDFFF else <Py_UCS4>code


def escapes(str text not None):
    """The edits that undo them."""
    cdef bytes escape
    cdef list edits = []
    for start, stop in spans_found_by(next_escape, text):
        escape = text[start:stop].encode()
        edits.append((start, stop, escaped_character(escape, <Text>escape + len(escape))))
    return edits


cdef bint has_unusual(Text p, Text end) noexcept:
    """A character that the search reads as another, or as none. Tabs, line ends and the decoder's STX and ETX do not count."""
    while p < end:
        if p[0] < 128:
            if not 32 <= p[0] <= 126 and p[0] not in b'\t\n\r\2\3':
                return True
        elif not 0xE4 <= p[0] <= 0xE9 and p[0] >= 0xC0 and is_unusual(wide_code_point(p, end)):
            return True
        p += 3 if 0xE4 <= p[0] <= 0xE9 else 1
    return False


cdef inline bint is_unusual(unsigned int code) noexcept:
    """A full-width digit or mark of a number, an invisible character, or a space beyond ASCII."""
    if 0xFF10 <= code <= 0xFF19 or code in (0xFF0B, 0xFF0D, 0xFF0E):
        return True
    return code > 0x10FFFF or not Py_UNICODE_ISPRINTABLE(code) or 0xFE00 <= code <= 0xFE0F or code in (0x34F, 0x3164)


cdef inline unsigned int wide_code_point(Text p, Text end) noexcept:
    cdef int length = 2 + (p[0] >= 0xE0) + (p[0] >= 0xF0), place
    cdef unsigned int code = p[0] & 0x7F >> length
    for place in range(1, length):
        code = code << 6 | peek(p + place, end) & 63
    return code


cdef bint has_sign(Text text, Text end, bint only_secret_words) noexcept:
    cdef RuleBits rules = SECRETS_GATE.open_mask(text, end)
    cdef Name name
    cdef Text p = text
    if only_secret_words:
        rules &= RULES_FOR_SECRETS
    if rules & ~RULES_AFTER_NAMES:
        return True
    while p := next_name(text, p, end, rules != 0, &name):
        if name.is_marked and not (only_secret_words and name.kind > SECRET_IF_LAST_KIND):
            return True
        if rules & RULES_AFTER_KIND[name.kind]:
            return True
    if not only_secret_words and (has_private_number(text, end) or next_random_token(text, text, end, &p)):
        return True
    return has_unusual(text, end)


cdef bint has_sign_behind_escapes(Text text, Text end, bint only_secret_words) noexcept:
    cdef Text done = text, stop, start = next_escape(text, text, end, &stop)
    if not start:
        return False
    cdef unsigned char* plain = <unsigned char*>malloc(end - text)
    cdef unsigned char* p = plain
    if not plain:
        return True
    while start:
        memcpy(p, done, start - done)
        p, done = put_utf8(escaped_character(start, stop), p + (start - done)), stop
        start = next_escape(text, done, end, &stop)
    memcpy(p, done, end - done)
    cdef bint found = has_sign(plain, p + (end - done), only_secret_words)
    free(plain)
    return found


cdef inline bint may_hold_escape(Text text, Text end) noexcept:
    return memchr(text, b'\\', end - text) or memchr(text, b'%', end - text) or memchr(text, b'&', end - text)


cdef bint may_hold_secret(Text text, Text end) noexcept:
    """False only where the built-in search finds nothing."""
    return has_sign(text, end, False) or may_hold_escape(text, end) and has_sign_behind_escapes(text, end, False)


cdef bint may_hold_secret_word(Text text, Text end) noexcept:
    """The same for a <SECRET> that a name or a pattern gives away."""
    return has_sign(text, end, True) or may_hold_escape(text, end) and has_sign_behind_escapes(text, end, True)


cdef bint has_unusual_number(Text p, Text end) noexcept:
    """Whether a long number has unusual characters in it, which keep `next_long_number` from seeing it whole."""
    cdef int length = 0
    cdef bint is_mixed = False
    while p < end:
        if is_digit(p[0]):
            length += 1
        elif p[0] >= 0xC0 and is_unusual(wide_code_point(p, end)):
            length, is_mixed = length + 1, True
        elif p[0] > 32 and p[0] not in b'().-_' and not 0x80 <= p[0] < 0xC0:
            length, is_mixed = 0, False
        if is_mixed and length >= 9:
            return True
        p += 1
    return False


cdef inline bint starts_code(Text p, Text end) noexcept:
    """Whether an escape starts here that gives a character by its number."""
    cdef unsigned char following = peek(p + 1, end)
    if p[0] == b'%':
        return is_hex(following)
    return p[0] == b'\\' and following in b'ux' or p[0] == b'&' and following == b'#'


cdef bint has_code(Text p, Text end) noexcept:
    while p < end and not starts_code(p, end):
        p += 1
    return p < end


cdef bint may_hold_secret_number(Text text, Text end) noexcept:
    """False only where lines that differ from this one in their digits and hex ids have secrets in the same places."""
    cdef Text stop
    return (
        has_code(text, end)
        or next_long_number(text, text, end, &stop)
        or has_unusual_number(text, end)
        or next_random_token(text, text, end, &stop)
    )


def open_rules(str text not None):
    """The table's patterns whose keywords are in the text."""
    return [RULES[number] for number in SECRETS_GATE.open_rules(text)]


def is_suspect(str text not None):
    cdef bytes data = text.encode(errors="replace")
    return may_hold_secret(data, <Text>data + len(data))
