# Dates and times of day. Where one ends never depends on the values of its digits.

cdef enum:
    WEEKDAY = 13  # 1 to 12 are the months
    VAGUE_ZONE = 1
    UTC = 100  # other zones are this plus their offset in half hours

cdef enum Half:  # of the day
    NEITHER, BEFORE_NOON, AFTER_NOON

cdef enum Counter:  # what a Chinese number counts
    OF_YEAR = 1, OF_MONTH, OF_DAY, OF_HOUR, OF_MINUTE, OF_SECOND, OF_WEEKDAY

cdef WordTable DATE_NAMES = WordTable({**dict(enumerate(TIME_WORDS.months, 1)), WEEKDAY: TIME_WORDS.weekdays})
cdef WordTable HALVES = WordTable({BEFORE_NOON: TIME_WORDS.before_noon, AFTER_NOON: TIME_WORDS.after_noon})
cdef WordTable AREAS = WordTable({1: TIME_WORDS.areas})
cdef WordTable ZONES = WordTable(
    {VAGUE_ZONE: TIME_WORDS.vague_zones}
    | {UTC + int(2 * float(hours)): names for hours, names in TIME_WORDS.zones.items()}
)

cdef WordTable CHINESE_MONTHS = WordTable(dict(enumerate(TIME_WORDS.chinese["numerals"].split(), 1)))
cdef WordTable COUNTERS = WordTable({
    counter: TIME_WORDS.chinese[key]
    for counter, key in enumerate("year month day hour minute second weekday".split(), 1)
})

cdef double[16] POWERS_OF_TEN = [10.0**power for power in range(16)]


cdef inline Text read_digits(Text p, Text end, int fewest, int most, int* value) noexcept nogil:
    cdef Text start = p
    cdef int total = 0
    while p < end and is_digit(p[0]):
        if p - start == most:
            return NULL
        total, p = total * 10 + p[0] - 48, p + 1
    if p - start < fewest:
        return NULL
    value[0] = total
    return p


cdef inline Text after(Text p, Text end, const char* prefix) noexcept nogil:
    return p + strlen(prefix) if starts_with(p, end, prefix) else NULL


cdef inline Text after_counter(Text p, Text end, Counter counter, int length=3) noexcept nogil:
    return p + length if end - p >= length and COUNTERS.get(p, p + length) == counter else NULL


cdef inline Text after_space(Text p, Text end) noexcept nogil:
    return p + (peek(p, end) == b' ')


cdef inline Text read_date_name(Text p, Text end, int* value) noexcept nogil:
    """A month or a weekday."""
    if not is_upper(peek(p, end)):
        return NULL
    cdef Text stop = skip_letters(p, end)
    value[0] = DATE_NAMES.get(p, stop) if stop - p <= 9 else 0
    return stop if value[0] else NULL


cdef Text half_end(Text p, Text end, Half* half) noexcept nogil:
    """`PM`, `p. m.`, `下午`"""
    cdef Text stop
    cdef unsigned char first = peek(p, end) | 32
    if first in b'ap' and peek(p + 1, end) == b'.':
        stop = after_space(p + 2, end)
        if not (peek(stop, end) | 32 == b'm' and peek(stop + 1, end) == b'.'):
            return NULL
        half[0] = BEFORE_NOON if first == b'a' else AFTER_NOON
        return stop + 2
    stop = p + 6 if first >= 128 else p + 2
    if not (first in b'ap' or first >= 128) or stop > end or first < 128 and is_alnum(peek(stop, end)):
        return NULL
    cdef int found = HALVES.get(p, stop)
    if found:
        half[0] = <Half>found
    return stop if found else NULL


cdef Text offset_end(Text p, Text end, bint may_be_short, Stamp* stamp) noexcept nogil:
    """`+0100`, `-05:30`, `+08`"""
    cdef int hours, minutes = 0
    cdef Text stop, more
    if peek(p, end) not in b'+-':
        return NULL
    if stop := read_digits(p + 1, end, 4, 4, &hours):
        hours, minutes = hours // 100, hours % 100
    elif not (may_be_short and (stop := read_digits(p + 1, end, 2 - is_letter(p[-1]), 2, &hours))):
        return NULL
    elif peek(stop, end) == b':' and (more := read_digits(stop + 1, end, 2, 2, &minutes)):
        stop = more
    elif p[-1] == b' ' and peek(stop, end) == b' ' and is_lower(peek(stop + 1, end)):
        return NULL  # a count at the start of a sentence
    if is_alnum(peek(stop, end)):
        return NULL
    stamp.has_offset, stamp.offset = True, (hours * 3600 + minutes * 60) * (-1 if p[0] == b'-' else 1)
    return stop


cdef Text zone_end(Text p, Text end, Stamp* stamp) noexcept nogil:
    """`UTC`, `CEST`, `Asia/Shanghai`"""
    cdef Text stop = skip_letters(p, end)
    cdef int zone
    if peek(stop, end) == b'/' and is_upper(peek(stop + 1, end)) and stop - p > 2 and AREAS.get(p, stop):
        while is_letter(peek(stop, end)) or peek(stop, end) in b'/_':
            stop += 1
        stamp.zone, stamp.zone_end = p, stop
        return stop
    if stop - p > 4 or not is_upper(stop[-1]) or is_digit(peek(stop, end)) or not (zone := ZONES.get(p, stop)):
        return NULL
    if zone != VAGUE_ZONE and not stamp.has_offset:
        stamp.has_offset, stamp.offset = True, (zone - UTC) * 1800
    return stop


cdef Text chinese_clock_end(Text p, Text end, Stamp* stamp) noexcept nogil:
    """From the end of the hour's digits in `8时30分5秒`."""
    cdef int minute, second = 0
    cdef Text stop = after_counter(p, end, OF_HOUR), more
    if not (stop and (stop := read_digits(stop, end, 1, 2, &minute)) and (stop := after_counter(stop, end, OF_MINUTE))):
        return NULL
    if (more := read_digits(stop, end, 1, 2, &second)) and (more := after_counter(more, end, OF_SECOND)):
        stop = more
    stamp.seconds = 60 * minute + (second if more else 0)
    return stop


cdef Text digital_clock_end(Text p, Text end, bint after_date, Stamp* stamp) noexcept nogil:
    """`8:15`, `08:15:02,117`; after a date also `08.15.02` and `081502`."""
    cdef int minute = 0, second = 0, fraction = 0
    cdef Text stop = read_digits(p, end, 1, 6, &stamp.hour), more
    if not stop:
        return NULL
    cdef unsigned char mark = peek(stop, end)
    if after_date and stop - p == 6:
        stamp.hour, minute, second = stamp.hour // 10000, stamp.hour // 100 % 100, stamp.hour % 100
    elif stop - p > 2:
        return NULL
    elif mark >= 128 and after_date:
        return chinese_clock_end(stop, end, stamp)
    elif not (mark == b':' or after_date and mark in b'.-,'):
        return NULL
    elif not (stop := read_digits(stop + 1, end, 2 - after_date, 2, &minute)):
        return NULL
    elif peek(stop, end) == mark and (more := read_digits(stop + 1, end, 2 - after_date, 2, &second)):
        stop = more
    else:
        stamp.seconds = 60 * minute
        return stop if mark == b':' else NULL
    stamp.seconds = 60 * minute + second
    if peek(stop, end) == b'.' and (more := skip_digits(stop + 1, end)) - stop > 10:
        read_digits(stop + 1, stop + 10, 9, 9, &fraction)
        stamp.seconds += fraction / POWERS_OF_TEN[9]
        return more
    if peek(stop, end) in b'.,:' and (more := read_digits(stop + 1, end, 1, 9, &fraction)):
        # After a colon it counts milliseconds, and may lack its leading zeros.
        stamp.seconds += fraction / POWERS_OF_TEN[3 if stop[0] == b':' and more - stop < 4 else more - stop - 1]
        return more
    return stop


cdef Text clock_end(Text p, Text end, bint after_date, Stamp* stamp) noexcept nogil:
    cdef Half half = NEITHER
    cdef Text stop, more
    if peek(p, end) >= 128 and (more := half_end(p, end, &half)):
        p = after_space(more, end)
    if not (stop := digital_clock_end(p, end, after_date, stamp)):
        return NULL
    for _ in range(3):  # PM, an offset and a zone's name can all follow
        p = after_space(stop, end)
        if peek(p, end) in b'+-':
            more = offset_end(p, end, after_date or is_letter(p[-1]), stamp)
        elif peek(p, end) >= 128:  # a word of the message can start with 下午
            more = NULL if half or end - p > 6 and p[6] >= 128 else half_end(p, end, &half)
        else:
            more = half_end(p, end, &half)
            if not more and is_upper(peek(p, end)):
                more = zone_end(p, end, stamp)
        if not more:
            break
        stop = more
    if is_alnum(peek(stop, end)) and stop[-1] < 128:
        return NULL
    if half and stamp.hour <= 12:
        stamp.hour = stamp.hour % 12 + 12 * (half == AFTER_NOON)
    stamp.has_clock = True
    return stop


cdef Text clock_after(Text date_end, Text end, Stamp* stamp) noexcept nogil:
    cdef Text p = date_end, stop
    if peek(p, end) >= 128 or p[-1] >= 128:  # Chinese needs no space, and may name the weekday
        p = after_space(p, end)
        stop = after_counter(p, end, OF_WEEKDAY, 6) or after_counter(p, end, OF_WEEKDAY)
        if stop and end - stop > 3:
            p = after_space(stop + 3, end)
    elif stop := after(p, end, "][") or after(p, end, "::"):
        p = stop
    elif stop := after(p, end, " - ") or after(p, end, " -- ") or after(p, end, " | "):
        p = stop
    elif peek(p, end) in b' T-_:,;|\t':
        p = skip_spaces(p + 1, min(end, p + 3))
    else:
        return NULL
    return clock_end(p, end, True, stamp)


cdef Text chinese_date_end(Text p, Text end, Stamp* stamp) noexcept nogil:
    """`2027年1月4日`; with a clock also `1月 04` and `一月 04, 2027`."""
    cdef Text stop = read_digits(p, end, 4, 4, &stamp.date[0]), more
    stamp.orders, stamp.has_year = "ymd", stop != NULL
    if stop and not (p := after_counter(stop, end, OF_YEAR)):
        return NULL
    if not (stop := read_digits(p, end, 1, 2, &stamp.date[1])):
        stop = p + (6 if end - p > 6 and CHINESE_MONTHS.get(p, p + 6) else 3)
        stamp.date[1] = CHINESE_MONTHS.get(p, stop) if stop < end else 0
        if not stamp.date[1]:
            return NULL
    if not (stop := after_counter(stop, end, OF_MONTH)):
        return NULL
    if not (stop := read_digits(skip_spaces(stop, end), end, 1, 2, &stamp.date[2])):
        return NULL
    if more := after_counter(stop, end, OF_DAY):
        return clock_after(more, end, stamp) or (more if stamp.has_year else NULL)
    if starts_with(stop, end, ", ") and (more := read_digits(stop + 2, end, 4, 4, &stamp.date[0])):
        stop, stamp.has_year = more, True
    return clock_after(stop, end, stamp)


cdef Text numeric_date_end(Text p, Text end, Stamp* stamp) noexcept nogil:
    """A whole date, or one that only the clock after it shows to be a date: `01-04`, `270104`."""
    cdef int* date = stamp.date
    cdef Text first = read_digits(p, end, 1, 8, date), second, third, clock
    if not first:
        return NULL
    cdef unsigned char mark = peek(first, end)
    stamp.orders, stamp.has_year = "ymd", True
    if first - p == 6 or first - p == 8:
        date[0], date[1], date[2] = date[0] // 10000, date[0] // 100 % 100, date[0] % 100
        return clock_after(first, end, stamp)
    if (
        first - p > 4
        or first - p == 3
        or mark not in b'-/.'
        or not (second := read_digits(first + 1, end, 1, 2, date + 1))
    ):
        return NULL
    if peek(second, end) != mark or not (third := read_digits(second + 1, end, 1, 4, date + 2)):
        stamp.orders, stamp.has_year = "mdy dmy", False
        return clock_after(second, end, stamp) if second - p == 5 and peek(second, end) == b' ' else NULL
    if first - p < 4 and third - second == 5:
        stamp.orders = "mdy dmy" if mark == b'/' else "dmy mdy"
    elif first - p < 4:
        stamp.orders = "mdy ymd dmy" if mark == b'/' else "dmy ymd" if mark == b'.' else "ymd dmy mdy"
    if (first - p == 4 or third - second == 5) and (clock := clock_after(third, end, stamp)):
        return clock
    if is_alnum(peek(third, end)) or peek(third, end) == mark and is_alnum(peek(third + 1, end)):
        return NULL
    return third if first - p == 4 or third - second == 5 else clock_after(third, end, stamp)


cdef Text named_date_end(Text p, Text end, Stamp* stamp) noexcept nogil:
    """`Jan  4 08:15:02`, `04 Jan 2027`, `04/Jan/2027:08:15:02 +0000`, `Jan 4 08:15:02 UTC 2027`, `2027 Jan 4`."""
    cdef int* date = stamp.date
    cdef int lead = 0
    cdef Text stop = read_digits(p, end, 1, 4, &lead), more
    cdef bint day_first = stop != NULL and stop - p <= 2
    stamp.orders, stamp.has_year = "ymd", stop != NULL and stop - p == 4
    if stop:
        if stop - p == 3 or peek(stop, end) not in b' /-':
            return NULL
        p, date[2 * day_first] = stop + 1, lead
    if not (stop := read_date_name(p, end, date + 1)) or date[1] == WEEKDAY or peek(stop, end) not in b' /-':
        return NULL
    p = skip_spaces(stop + 1, end)
    if day_first:
        more = read_digits(p, end, 2, 4, date)
        if not more or more - p < 4 and stop[0] == b' ' and peek(more, end) == b':':
            return clock_after(stop, end, stamp)
        stop, stamp.has_year = more, True
    elif not (stop := read_digits(p, end, 1, 4, date + 2)):
        return NULL
    elif not stamp.has_year:
        p = stop + (peek(stop, end) == b',')
        if peek(p, end) in b' /-' and (more := read_digits(p + 1, end, 4, 4, date)):
            stop, stamp.has_year = more, True
    if more := clock_after(stop, end, stamp):
        stop = more
        if not stamp.has_year and peek(stop, end) == b' ' and (more := read_digits(stop + 1, end, 4, 4, date)):
            stop, stamp.has_year = more, True
    return NULL if is_alnum(peek(stop, end)) else stop


cdef Text read_timestamp(Text p, Text end, Stamp* stamp) noexcept nogil:
    """The end of the date, time or both at `p`, or NULL."""
    cdef Text stop
    cdef int kind
    stamp.orders, stamp.zone, stamp.has_clock, stamp.has_offset = NULL, NULL, False, False
    if is_letter(peek(p, end)):
        # A month's or a weekday's first three letters are its short name.
        if (
            end - p <= 4
            or not is_upper(p[0])
            or not DATE_NAMES.get(p, p + 3)
            or not (stop := read_date_name(p, end, &kind))
        ):
            return NULL
        if kind == WEEKDAY:
            p = skip_spaces(stop + (peek(stop, end) == b','), end)
    stop = skip_digits(p, end)
    cdef unsigned char mark = peek(stop, end)
    if mark >= 128:
        if stop == p and end - p > 6 and HALVES.get(p, p + 6):
            return clock_end(p, end, False, stamp)
        return chinese_date_end(p, end, stamp)
    if stop == p or mark in b' /-' and is_upper(peek(stop + 1, end)):
        return named_date_end(p, end, stamp)
    if mark == b':' and stop - p <= 2:
        return clock_end(p, end, False, stamp)
    return numeric_date_end(p, end, stamp) if mark in b'-/.' or stop - p == 6 or stop - p == 8 else NULL


cdef Text timestamp_end(Text p, Text end) noexcept nogil:
    cdef Stamp stamp
    return read_timestamp(p, end, &stamp)
