# Recognisers for the values that the masker replaces. One that finds nothing returns NULL.

cdef enum:
    NO_SLOT, NUM, HEX, ID, UUID, IP, MAC, HOST, EMAIL, URL, PATH, KEY, SOME, TIME, SIZE, DATA, CUT
    KEPT  # no slot after all

cdef struct Word:
    Text stop
    int digits, digit_runs, upper, lower, hex_letters, humps, dots, dashes

cdef enum:
    KNOWN_NAME = 20, DOMAIN

cdef WordTable UNIT_SLOTS = WordTable({
    SIZE: listed("size_units"), TIME: listed("time_units"), NUM: listed("other_units")
})
cdef WordTable NAME_WORDS = WordTable({KNOWN_NAME: listed("names_with_digits"), DOMAIN: listed("domains")})
cdef WordTable AFTER_UNIT = WordTable({1: listed("after_a_unit")})
cdef tuple PROGRAM_FOLDERS = encoded("program_folders"), VERSION_STAGES = encoded("version_stages")
cdef tuple UNITS_IN_WORDS = encoded("units_in_words")
cdef WordTable PROGRAMS = WordTable({1: secrets.PROGRAMS})
cdef WordTable NAME_STEMS = WordTable({1: " ".join(re.split("[0-9]", name)[0] for name in NAMES_WITH_DIGITS)})


cdef inline bint is_accented(Text p, Text end) noexcept:
    """A two-byte letter: accented Latin, Greek, Cyrillic."""
    return 0xC3 <= p[0] <= 0xDF and p + 1 < end


cdef inline bint is_wide_digit(Text p, Text end) noexcept:
    return p[0] == 0xEF and peek(p + 1, end) == 0xBC and 0x90 <= peek(p + 2, end) <= 0x99


cdef inline bint continues_word(Text p, Text end) noexcept:
    cdef unsigned char c = peek(p, end)
    if c not in b'.-~':
        return is_alnum(c) or c == b'_'
    for _ in range(3):  # xn--host, 1.2~~beta
        p += 1
        if c == b'.' or peek(p, end) != c:
            break
    return is_alnum(peek(p, end)) or peek(p, end) == b'_'


cdef void read_word(Text p, Text end, Word* word) noexcept:
    cdef uint64_t block, digits, upper, lower, inside, last_digit = 0, last_lower = 0
    cdef int length
    memset(word, 0, sizeof(Word))
    while True:
        block = load(p, end)
        digits, upper, lower = lanes(block, b'0', b'9'), lanes(block, b'A', b'Z'), lanes(block, b'a', b'z')
        length = run_length(digits | upper | lower | lanes(block, b'_', b'_'))
        inside = ~(<uint64_t>0) >> 64 - 8 * length if length else 0
        word.digits += popcount(digits & inside)
        word.upper += popcount(upper & inside)
        word.lower += popcount(lower & inside)
        word.hex_letters += popcount(hex_letter_lanes(block) & inside)
        word.digit_runs += popcount(digits & ~(digits << 8 | last_digit) & inside)
        word.humps += popcount(upper & (lower << 8 | last_lower) & inside)
        p += length
        if length == 8:
            last_digit, last_lower = digits >> 56, lower >> 56
            continue
        last_digit = last_lower = 0
        if continues_word(p, end):
            word.dots += p[0] == b'.'
            word.dashes += p[0] == b'-'
            p += 1
        elif p < end and is_accented(p, end):
            word.lower += 1
            p += 2
        else:
            word.stop = p
            return


cdef int vowels(Text p, Text stop) noexcept:
    """Any letter beyond ASCII passes for one."""
    cdef int count = 0
    while p < stop:
        count += (is_letter(p[0]) & 0x2208222 >> (p[0] & 31)) | (p[0] >= 128)  # a e i o u y
        p += 1
    return count


cdef int word_slot(Text start, Word* word, Text end) noexcept:
    """The slot that a word stands for, or NOTHING for a word that is a name."""
    cdef Text stop = word.stop, tail = stop
    cdef int length = stop - start, letters = word.upper + word.lower
    cdef unsigned char following = peek(stop, end)
    if length > 200:
        return DATA
    if length == 36 and word.dashes == 4 and word.digits + word.hex_letters == 32 and start[8] == b'-':
        return UUID
    if word.digits + word.hex_letters == length:
        if length >= 8 or word.digits and (length >= 4 or is_digit(start[0])):
            return HEX
    if length > 2 and word.digits + word.hex_letters == length - 1 and is_digit(start[0]) and start[1] | 32 == b'x':
        return HEX
    while (word.dots or word.dashes > 1) and tail > start and is_letter(tail[-1]):
        tail -= 1
    if word.dots and stop > tail > start and tail[-1] == b'.' and is_lower(tail[0]):
        if (
            NAME_WORDS.get(tail, stop) == DOMAIN
            or word.dots > 1 and following == b':' and is_digit(peek(stop + 1, end))
        ):
            return HOST
    if not word.digits:
        if length >= 12 and letters == length and vowels(start, stop) * (4 if word.humps >= 3 else 6) < length:
            return ID  # too few vowels to be read aloud
        if stop - tail == 5 and tail > start and tail[-1] == b'-' and word.dashes > 1 and not vowels(tail, stop):
            return ID  # Kubernetes ends a pod's name with five consonants
        return NO_SLOT
    if not letters:
        return NUM
    if following in b'"\'':
        following = peek(stop + 1, end)
    if word.digit_runs == 1 and word.digits <= 3 and is_letter(start[0]):
        if following == b'=' or following in b':(' and letters >= 3 and word.digits <= 2:
            return NO_SLOT  # a key or a function
    if word.humps and not word.dashes and word.digit_runs <= 2 and word.digits <= 3 and letters >= 8:
        if word.lower >= 2 * word.upper and vowels(start, stop) * 4 >= letters:
            return NO_SLOT  # a class such as AmazonS3Exception
    return ID


cdef bint is_known_name(Layout layout, Text start, Text stop) noexcept:
    """`s3`, `ipv6`"""
    cdef Text stem = skip_letters(start, stop), name
    if stop - start > 6 or not is_digit(peek(stem, stop)) or not NAME_STEMS.get(start, stem):
        return False
    name = layout.reveal(start, stop)
    return NAME_WORDS.get(name, name + (stop - start)) == KNOWN_NAME


cdef bint is_numbered_name(Text start, Text stop) noexcept:
    """Whether an id is words with a number or two: `worker1_started`, but not a pod's name."""
    cdef Word word
    read_word(start, stop, &word)
    cdef int letters = word.upper + word.lower
    return word.digit_runs <= 2 and letters >= 4 and 5 * vowels(start, stop) >= letters


cdef Text skip_blanks(Text p, Text end) noexcept:
    """Spaces of any width, and characters that cannot be seen."""
    cdef int length
    while (p := skip_spaces(p, end)) < end and p[0] >= 127 and not is_chinese(p, end):
        length = 1 + (p[0] >= 0xC0) + (p[0] >= 0xE0) + (p[0] >= 0xF0)
        if end - p < length or Py_UNICODE_ISPRINTABLE(code_point(p, length)):
            break
        p += length
    return p


cdef inline Py_UCS4 code_point(Text p, int length) noexcept:
    cdef unsigned int code = p[0] & (0x7F >> length if length > 1 else 0x7F)
    cdef int place
    for place in range(1, length):
        code = code << 6 | p[place] & 63
    return min(code, 0x10FFFF)


cdef Text program_start(Text start, Text stop, Text end) noexcept:
    """The slash before a program that takes a password, which must stay so that the password is found."""
    cdef Text slash = stop
    while slash > start and stop - slash < 20 and slash[-1] not in b'/\\':
        slash -= 1
    if slash - start < 2 or skip_blanks(stop, end) == stop or not PROGRAMS.get(slash, stop):
        return NULL
    cdef bint is_run = ends_with_any(start, slash - 1, PROGRAM_FOLDERS) or start[0] == b'.'
    return slash - 1 if is_run or peek(skip_blanks(stop, end), end) == b'-' else NULL


cdef bint names_secret(Text text, Text start, Text stop, Text end) noexcept:
    """Whether a value that is about to be masked is really the name of a secret: `s3_key=`, `--db2-password`."""
    cdef Text mark = stop + (peek(stop, end) in b'"\'')
    mark = skip_blanks(mark + (peek(mark, end) == b']'), end)
    cdef bint is_name = stop[-1] == b'=' or peek(mark, end) in b'=:>' or starts_with(mark, end, b"\xef\xbc\x9a")
    return (is_name or ends_with(text, start, b"--")) and ends_in_secret_name(start, stop)


cdef bint is_version(Text p, Text stop) noexcept:
    """An API's: `v2`, `v1.2`, `v1beta1`."""
    cdef Text q = skip_digits(p + 1, stop)
    if p[0] != b'v' or not 0 < q - p - 1 <= 8:
        return False
    if peek(q, stop) == b'.' or starts_with_any(q, stop, VERSION_STAGES):
        q = skip_digits(q + 1 if q[0] == b'.' else skip_letters(q, stop), stop)
    return q == stop


cdef bint is_route_name(Layout layout, Text p, Text stop) noexcept:
    cdef Word word
    if p == stop or stop - p == 1 and p[0] == b'-' or is_version(p, stop) or is_known_name(layout, p, stop):
        return True
    read_word(p, stop, &word)
    return word.stop == stop and stop - p <= 40 and word.dashes < 3 and word_slot(p, &word, stop) == NO_SLOT


cdef Text action_start(Text segment, Text stop) noexcept:
    """The colon of a custom method, as in `jobs/7:cancel`; or `stop`."""
    cdef Text p = stop
    while p > segment and is_letter(p[-1]):
        p -= 1
    if not (p - segment > 1 and p[-1] == b':' and 3 <= stop - p <= 30 and is_lower(p[0])):
        return stop
    return p - 1 if 4 * vowels(p, stop) >= stop - p else stop


cdef bint may_cut_word(Text unit, Text stop, Text end, int slot_so_far) noexcept:
    """Whether a Chinese unit may be the start of a word, as 分 is of 分配. The end of a date or time is not."""
    if not is_chinese(stop, end) or AFTER_UNIT.get(stop, stop + 3):
        return False
    return starts_with_any(unit, end, UNITS_IN_WORDS) if stop - unit == 6 else slot_so_far != TIME


cdef Text unit_end(Text p, Text end, int* slot) noexcept:
    cdef Text unit = p + (peek(p, end) == b' '), stop
    if peek(unit, end) < b'A':
        return NULL
    if is_chinese(unit, end):
        stop = unit + 6 if end - unit >= 6 and UNIT_SLOTS.get(unit, unit + 6) else unit + 3
        if may_cut_word(unit, stop, end, slot[0]):
            return NULL
    else:
        stop = skip_letters(unit + 2 * (peek(unit, end) in (0xC2, 0xCE) and end - unit > 2), end)
        if unit > p and (continues_word(stop, end) or peek(stop, end) in b'=('):
            return NULL
        if unit > p and stop - unit == 1 and unit[0] not in b'sB':  # too likely a word or a name of its own
            return NULL
    cdef int kind = UNIT_SLOTS.get(unit, stop) if 0 < stop - unit <= 12 else NO_SLOT
    if not kind or kind == NUM and unit > p:
        return NULL
    slot[0] = SIZE if stop - unit == 1 and unit[0] in b'MKG' else kind
    return stop


cdef Text quantity_end(Text p, Text end, int* slot) noexcept:
    """A number with its unit, if it has one: `7`, `1.5e3`, `20MB`, `950 ms`, `2m3s`, `8时30分`."""
    cdef Text unit
    while True:
        p = skip_digits(p, end)
        if peek(p, end) == b'.' and is_digit(peek(p + 1, end)):
            p = skip_digits(p + 1, end)
        if peek(p, end) in b'eE' and peek(p + 1, end) in b'+-' and 1 <= skip_digits(min(p + 2, end), end) - p - 2 <= 3:
            p = skip_digits(p + 2, end)
        if not (unit := unit_end(p, end, slot)):
            break
        p = unit
        if p[-1] >= 128 and not is_digit(peek(p, end)):
            return p
        if slot[0] != TIME or not is_digit(peek(p, end)):
            break
    return NULL if continues_word(p, end) or peek(p, end) == b'@' and email_end(p, end) else p


cdef Text ipv4_end(Text p, Text end) noexcept:
    cdef Text stop
    for part in range(4):
        stop = skip_digits(p, end)
        if not 1 <= stop - p <= 3 or part < 3 and peek(stop, end) != b'.':
            return NULL
        p = stop + 1
    return NULL if continues_word(stop, end) else stop


cdef Text colon_address_end(Text p, Text end, int* slot) noexcept:
    """An IPv6 or MAC address."""
    cdef Text start = p, group, stop
    cdef int colons = 0, pairs = 0
    cdef bint shortened = False, has_digit = False
    while colons < 32:
        group = p
        while p < end and p - group < 5 and is_hex(p[0]):
            has_digit |= is_digit(p[0])
            p += 1
        pairs += p - group == 2
        if p - group > 4 or peek(p, end) != b':' or not (is_hex(peek(p + 1, end)) or peek(p + 1, end) == b':'):
            break
        shortened |= p[1] == b':'
        colons += 1
        p += 1
    if not colons or is_alnum(peek(p, end)) or not (colons >= 5 or shortened and has_digit):
        return NULL
    slot[0] = MAC if pairs > colons else IP
    return stop if (stop := ipv4_end(group, end)) else p + (peek(p, end) == b':' and p[-1] == b':')


cdef Text hex_dump_end(Text p, Text end) noexcept:
    """Six or more bytes in hex, with spaces between."""
    cdef Text start = p
    cdef bint has_letter = False
    while end - p >= 2 and is_hex(p[0]) and is_hex(p[1]) and not continues_word(p + 2, end):
        has_letter |= is_letter(p[0]) or is_letter(p[1])
        p += 3
        if peek(p - 1, end) != b' ' or not has_letter and p - start > 96:  # or a list of numbers would be read again
            break
    return p - 1 if has_letter and p - start >= 18 else NULL


cdef Text email_end(Text p, Text end) noexcept:
    """From the end of the address's first word."""
    cdef Word word
    cdef Text limit = min(end, p + 320)
    while peek(p, limit) in b"+%'" and is_alnum(peek(p + 1, limit)):
        read_word(p + 1, limit, &word)
        p = word.stop
    if peek(p, limit) != b'@':
        return NULL
    read_word(p + 1, limit, &word)
    return word.stop if word.dots and is_letter(word.stop[-1]) else NULL


cdef Text without_last_marks(Text start, Text p) noexcept:
    while p - start > 1 and p[-1] in b'.,;:!?':
        p -= 1
    return p


cdef Text url_end(Text start, Text p, Text end, unsigned char opener) noexcept:
    cdef unsigned char closer = opener + (2 if opener in b'<[{' else opener == b'(') if opener in b"<[{('" else 0
    cdef Text stop = p
    while 32 < peek(stop, end) and stop[0] != b'"':
        if stop[0] == b'@':  # a password can hold any character
            p = stop
        stop += 1
    while p < stop and p[0] < 128 and p[0] != closer:
        p += 1
        if p[-1] == b'=':  # a query's value
            while is_chinese(p, stop):
                p += 3
    return without_last_marks(start, p)


cdef bint starts_path(Text start, Text p, Text end) noexcept:
    """`p` is the end of the word at `start`. One slash between two words (`read/write`) is no path."""
    cdef Word word
    if p == start:
        if p[0] == b'/':
            return not ipv4_end(p + 1, end) and peek(p + 1, end) not in b'/>*'
        return starts_with(p + 1, end, b"/") or starts_with(p, end, b"../") or (
            starts_with(p, end, b"\\\\") and is_alnum(peek(p + 2, end))
        )
    if p[0] == b':':
        return p - start == 1 and is_letter(start[0]) and peek(p + 1, end) in b'\\/'
    read_word(p + 1, end, &word)
    if not word.upper + word.lower:
        return False
    return peek(word.stop, end) == p[0] or word.dots and is_letter(word.stop[-1])


cdef Text path_end(Text start, Text end) noexcept:
    cdef Text p = start + 1, stop
    cdef int depth = 0
    cdef bint is_in_name
    while p < end:
        if is_alnum(p[0]) or p[0] in b'/._-':
            p += 1
        elif is_accented(p, end):
            p += 2
        elif is_chinese(p, end):  # a query's value, or part of a file's name if the name goes on after it
            stop = p
            while is_chinese(stop, end):
                stop += 3
            is_in_name = p[-1] in b'/\\_-' and (continues_word(stop, end) or peek(stop, end) in b'/\\')
            if not is_in_name and p[-1] != b'=':
                break
            p = stop
        else:
            depth += (p[0] in b'([{') - (p[0] in b')]}')
            if p[0] <= 32 or p[0] >= 127 or depth < 0 or p[0] in b'"\'<>|`' or p[0] in b',;' and not depth:
                break
            p += 1
    return without_last_marks(start, p)


cdef bint starts_field(Text p, Text end) noexcept:
    cdef Text name = p
    while is_alnum(peek(p, end)) or peek(p, end) in b'_.-' or peek(p, end) >= 128:
        p += 1
    cdef Text mark = skip_spaces(p, end)
    if p == name or peek(mark, end) not in b'=:':
        return False
    return not is_digit(name[0]) or mark[0] == b'=' or not is_digit(peek(mark + 1, end))  # not a time or a port


cdef bint starts_quoted_fields(Text p, Text end) noexcept:
    """`vary:"Origin", pragma:"no-cache"`, as headers are printed."""
    for _ in range(2):
        p = skip_spaces(p, end)
        if not starts_field(p, end):
            return False
        while p[0] not in b'=:':
            p += 1
        if not starts_with(p, end, b':"') or not (p := <Text>memchr(p + 2, b'"', end - p - 2)):
            return False
        p += 1 + (peek(p + 1, end) == b',')
    return True


cdef Text closing_bracket(Text p, Text end) noexcept:
    """The bracket that closes the one at `p`, or `end` where a shipper cut the line."""
    cdef int depth = 0
    cdef unsigned char quote = 0
    while (p := near_bracket(p, end)) < end:
        if quote:
            if p[0] == quote:
                quote = 0
            p += p[0] == b'\\'
        elif p[0] in b'"\'' and depth and not is_alnum(p[-1]) and p[-1] != b'\\':
            quote = p[0]
        else:
            depth += (p[0] in b'([{') - (p[0] in b')]}')
            if not depth:
                return p
        p += 1
    return end


cdef Text payload_end(Text p, Text end) noexcept:
    """The closing bracket of JSON, a dict or a list of either; but not of the subscript in `config["pin"] = ...`."""
    cdef Text inside = skip_spaces(p + 1, end), stop
    cdef bint has_fields = starts_field(inside, end) if p[0] == b'{' else starts_quoted_fields(inside, end)
    if has_fields or peek(inside, end) in b'"\'{\\' or p[0] == b'{' and peek(inside, end) == b'}':
        stop = closing_bracket(p, end)
        return NULL if p[0] == b'[' and stop - p < 80 and peek(skip_blanks(stop + 1, end), end) == b'=' else stop
    return NULL


cdef Text dump_end(Text name, Text bracket, Text end) noexcept:
    """The closing bracket of an object printed as `Name(field=...)` or `Name{...}`, or of Go's `map[key:...]`."""
    if not (is_upper(name[0]) and is_lower(bracket[-1]) or starts_with(name, end, b"map[")):
        return NULL
    return closing_bracket(bracket, end) if bracket[0] == b'{' or starts_field(bracket + 1, end) else NULL


cdef Text last_ellipsis_end(Text start, Text stop) noexcept:
    """With a note such as `(truncated)` after it."""
    cdef Text p = stop, note
    if not (find_text(start, stop, b"...") or find_text(start, stop, b"\xe2\x80\xa6")):  # a quick test
        return NULL
    while p > start and not (ends_with(start, p, b"...") or ends_with(start, p, b"\xe2\x80\xa6")):
        p -= 1
    if p == start:
        return NULL
    note = p + (peek(p, stop) == b' ')
    return min(closing_bracket(note, stop) + 1, stop) if peek(note, stop) in b'([' else p


cdef Pair first_key(Text start, Text stop) noexcept:
    """A payload's first key with its quotes and its mark, as a pair whose value is empty."""
    cdef Text p = start, mark
    while peek(p, stop) in b'[{ \2':
        p += 1
    mark = p
    while peek(mark, stop) in b'"\'\\':
        mark += 1
    if not (is_letter(peek(mark, stop)) or peek(mark, stop) >= 128):
        return Pair(NULL, NULL, NULL, NULL)
    while is_alnum(peek(mark, stop)) or peek(mark, stop) in b'_.-"\'\\ ' or peek(mark, stop) >= 128:
        mark += 1
    if peek(mark, stop) not in b'=:':
        p = NULL
    return Pair(p, mark + 1, mark + 1, mark + 1)
