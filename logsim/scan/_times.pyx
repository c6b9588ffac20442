"""Dates and times of day."""

from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

cdef enum:
    MONTH = 1, WEEKDAY, ZONE

cdef WordTable NAMES = WordTable({
    MONTH: "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august "
           "september october november december",
    WEEKDAY: "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday",
    ZONE: "am pm z utc gmt cet cest eet eest bst ist jst kst hkt sgt msk aest aedt est edt cst cdt mst mdt pst pdt",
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
