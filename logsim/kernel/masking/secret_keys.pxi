# Finds the names that could announce a value. Whether one does is judged in Python.

cdef struct Name:
    int kind
    bint is_marked  # whether it looks as if it announced a value

cdef bint[256] IN_NAME
for byte in range(256):  # E2, E3 and EF start the wide marks
    IN_NAME[byte] = is_alnum(byte) or chr(byte) in "_-.<>" or byte >= 128 and byte not in (0xE2, 0xE3, 0xEF)


cdef inline Text name_end(Text p, Text end) noexcept:
    """Chinese after an ASCII name is no part of it."""
    p += 1
    while p < end and IN_NAME[p[0]] and not (p[0] >= 0xE4 and p[-1] < 128) and not starts_with(p, end, b"->"):
        p += 1
    return p


cdef inline Text after_marks(Text p, Text end, bint* is_assigned, bint* is_quoted) noexcept:
    while p < end:
        if p[0] in b':=' or starts_with(p, end, b"->") or p[0] == 0xEF and peek(p + 2, end) in (0x9A, 0x9D):  # ： ＝
            is_assigned[0] = True
        elif p[0] in b'"\'`\2' or p[0] in (0xE2, 0xE3) or p[0] == b'[' and p[-1] > 32:
            is_quoted[0] = True
        elif p[0] > 32 and p[0] not in b'\\[](),>' and not (p[0] == b'b' and peek(p + 1, end) in b'"\'\\'):
            break
        elif p[0] == b',' and not is_quoted[0]:
            break
        p += 3 if p[0] >= 128 else 1
    return p


cdef bint may_be_words(int kind, Text p, Text end) noexcept:
    """False for the commonest values of keys such as `name` and `address`: a single word, number or path."""
    cdef Text start = p, limit = min(end, p + 200)
    if kind == NAME_IF_FULL_KIND and p < limit and p[0] < 128 and not is_upper(p[0]):
        return False
    while p < limit and p[0] not in b'="]':
        if p[0] >= 128 or p[0] == b'+':
            return True
        if (
            p > start
            and p[-1] <= 32
            and is_letter(p[0])
            and peek(skip_spaces(skip_letters(p, end), end), end) not in b'=_'
        ):
            return True
        p += 1
    return False


cdef Text next_name(Text text, Text p, Text end, bint also_unmarked, Name* found) noexcept:
    """The end of the first name from `p` on, or NULL."""
    cdef Text start, value
    cdef bint is_assigned, is_quoted, is_flag
    cdef int kind
    while p < end:
        if not IN_NAME[p[0]]:
            p += 3 if p[0] >= 128 else 1
            continue
        start, p = p, name_end(p, end)
        if start > text and start[-1] == b':' and peek(p, end) == b')':  # a part of a tag: `(sshd:auth): ...`
            continue
        is_assigned, is_quoted, is_flag = False, False, start[0] == b'-'
        value = after_marks(p, end, &is_assigned, &is_quoted)
        if not (is_assigned or is_quoted or is_flag or also_unmarked and not is_digit(start[0])):
            continue
        if not (kind := kind_of_key(text, p)):
            continue
        if kind < TEXT_IF_PROSE_KIND:
            found[0] = Name(kind, is_assigned or is_quoted or is_flag and kind <= SECRET_IF_LAST_KIND)
        else:
            found[0] = Name(kind, is_assigned and (kind == PLACE_KIND or may_be_words(kind, value, end)))
        return p
    return NULL


def names_in(str text not None):
    """Where each stops, in characters, its kind, and whether it is marked."""
    cdef bytes data = text.encode(errors="replace")
    cdef Text start = data, end = start + len(data), p = start, counted = start
    cdef Name found
    cdef Py_ssize_t place = 0
    cdef list result = []
    while p := next_name(start, p, end, True, &found):
        place, counted = place + characters(counted, p), p
        if found.is_marked or found.kind <= TEXT_IF_PROSE_KIND:
            result.append((place, found.kind, found.is_marked))
    return result
