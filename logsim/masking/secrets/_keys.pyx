"""Finds where a known key announces a value. `credentials.py` and `personal.py` then judge the value."""

from logsim.masking.secrets._places cimport characters
from logsim.scan._bytes cimport *
from logsim.scan._secret_names cimport NAME_IF_FULL, NO_KIND, PLACE, SECRET_IF_LAST, TEXT_IF_PROSE, kind_of_key

cdef enum:
    BY_MARK, BY_QUOTE, BY_COMMA, BY_FLAG

ASSIGNED = BY_MARK  # key=value, "key": value, key => value
QUOTED = BY_QUOTE  # key 'value', setKey("value")
LISTED = BY_COMMA  # ("key", "value")
FLAG = BY_FLAG  # --key value

cdef bint[256] STARTS_MARK
for byte in bytearray(b":=-\"'`\2\xe2\xe3\xef"):
    STARTS_MARK[byte] = True


cdef inline Text before_spaces(Text text, Text p) noexcept:
    while p > text and p[-1] <= 32 and p[-1] != 3:
        p -= 1
    return p


cdef inline Text after_spaces(Text p, Text end) noexcept:
    while p < end and p[0] <= 32 and p[0] != 2:
        p += 1
    return p


cdef inline Text before_backslashes(Text text, Text p) noexcept:
    while p > text and p[-1] == b'\\':
        p -= 1
    return p


cdef inline Text before_quote(Text text, Text p) noexcept:
    return before_backslashes(text, p - 1) if p > text and p[-1] in b'"\'`' else p


cdef inline int mark_length(Text p, Text end) noexcept:
    cdef unsigned char following = peek(p + 1, end)
    if p[0] == b':':
        return 0 if following == b':' or starts_with(p, end, b"://") else 1 + (following == b'=')
    if p[0] == b'=':
        return 1 + (following in b'=>')
    if p[0] == b'-':
        return 2 * (following == b'>')
    return 3 * (p[0] == 0xEF and following == 0xBC and peek(p + 2, end) in (0x9A, 0x9D))  # ： ＝


cdef inline bint opens_wide_quote(Text p, Text end) noexcept:
    """“ ‘ 「 『 【"""
    if peek(p + 1, end) != 0x80:
        return False
    return peek(p + 2, end) in (0x9C, 0x98) if p[0] == 0xE2 else peek(p + 2, end) in (0x8C, 0x8E, 0x90)


cdef bint may_be_words(int kind, Text p, Text end) noexcept:
    """False for the commonest values of keys such as `name` and `address`: a single word, number or path."""
    cdef Text limit = min(end, p + 200)
    cdef bint spaced = False
    while p < limit and p[0] in b'"\'\\[\2':
        p += 1
    if kind == NAME_IF_FULL and p < limit and p[0] < 128 and not (is_upper(p[0]) or p[0] in b'(`' or p[0] <= 32):
        return False
    while p < limit and p[0] not in b'="]':
        if p[0] >= 128 or p[0] == b'+':
            return True
        if spaced and is_letter(p[0]):
            p = skip_letters(p, end)
            if peek(skip_spaces(p, end), end) not in b'=_':
                return True
            continue
        spaced = p[0] <= 32
        p += 1
    return False


cdef inline bint read_flag(Text text, Text p, Text end, Announced* found) noexcept:
    """`--key value`, and `"--key", "value"` in a list of arguments."""
    if p > text and p[-1] > 32 and p[-1] not in b'"\'[(,':
        return False
    cdef Text stop = p, limit = min(end, p + 64)
    while stop < limit and (is_alnum(stop[0]) or stop[0] in b'_-.<>'):
        stop += 1
    cdef Text value = stop
    while peek(value, end) == b'\\':
        value += 1
    value += peek(value, end) in b'"\''
    value = after_spaces(value + (peek(value, end) == b','), end)
    found[0] = Announced(kind_of_key(p, stop), BY_FLAG, stop, value)
    return value > stop and NO_KIND < found.kind <= SECRET_IF_LAST


cdef inline bint read_quote(Text text, Text p, Text end, Announced* found) noexcept:
    cdef Text value = before_backslashes(text, p), key = value
    cdef int form = BY_QUOTE
    key -= key - text > 1 and key[-1] == b'b' and key[-2] == b' '  # Python's bytes
    if key > text and key[-1] == b'(':
        key -= 1
    elif ends_with(text, key, b"<KEY>"):  # the masks took the `=` of `/login?password="..."` with the name
        if key - text > 5 and key[-6] in b'"\'`':
            return False
    elif p[0] < 128 and key > text and 32 < key[-1] < 128 and key[-1] != b',':  # it closes, or is in a word
        return False
    key = before_spaces(text, key)
    if key > text and key[-1] == b',':
        if before_quote(text, key - 1) == key - 1:
            return False
        key, form = before_quote(text, key - 1), BY_COMMA
    found[0] = Announced(kind_of_key(text, key), form, key, value)
    return True


cdef Text next_announced(Text text, Text p, Text end, Announced* found) noexcept:
    """Fills `found` with the first from `p` on, and returns where to go on; or NULL."""
    cdef Text key
    cdef int length
    cdef bint is_read
    while p < end:
        if not STARTS_MARK[p[0]]:
            p += 1
            continue
        if length := mark_length(p, end):
            key = before_spaces(text, p)
            key = before_quote(text, key - (key > text and key[-1] in b'])'))
            key -= 3 * (ends_with(text, key, b"\xe3\x80\x91") or ends_with(text, key, b"\xe2\x80\x9d"))  # 】 ”
            found[0] = Announced(kind_of_key(text, key), BY_MARK, key, after_spaces(p + length, end))
            is_read = found.kind != SECRET_IF_LAST or not ends_with(text, key + 1, b":auth)")  # PAM's `(sshd:auth):`
        elif p[0] == b'-':
            is_read = read_flag(text, p, end, found)
        else:
            is_read = (p[0] < 128 and p[0] != b':' or opens_wide_quote(p, end)) and read_quote(text, p, end, found)
        p += max(length, 1)
        if is_read and found.kind and found.value < end:
            if found.kind < TEXT_IF_PROSE or found.kind == PLACE or may_be_words(found.kind, found.value, end):
                return p
    return NULL


def announced_values(str text not None):
    """(kind, form, where the key stops, where the value starts) for each, in characters."""
    cdef bytes data = text.encode(errors="replace")
    cdef Text start = data, end = start + len(data), p = start, counted = start
    cdef Announced found
    cdef Py_ssize_t place = 0
    cdef list result = []
    while p := next_announced(start, p, end, &found):
        place += characters(counted, found.key_stop) - characters(found.key_stop, counted)
        counted = found.key_stop
        result.append((found.kind, found.form, place, place + characters(counted, found.value)))
    return result
