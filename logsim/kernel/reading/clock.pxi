# From a timestamp's text to seconds since 1970. It is told the time, and reads no clock.

cdef enum Trust:  # how far a timestamp says when something happened
    NO_TIME, ZONE_ASSUMED, CERTAIN

cdef struct Moment:
    double time  # seconds since 1970
    Trust trust

cdef enum:
    DAY = 86400
    QUARTER = 900  # zones change their offset on a quarter of an hour

cdef double YEAR = 365.2425 * DAY
cdef Moment NO_MOMENT = Moment(NAN, NO_TIME)
cdef int[12] MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]


cdef inline double midnight(int year, int month, int day) noexcept nogil:
    """NaN for a date that there is not."""
    cdef bint is_leap = year % 4 == 0 and year != 2100
    if not (1970 <= year < 2200 and 1 <= month <= 12):
        return NAN
    if not 1 <= day <= MONTH_LENGTHS[month - 1] + (month == 2 and is_leap):
        return NAN
    if month < 3:  # a year that starts in March has its leap day last
        year, month = year - 1, month + 12
    return <double>DAY * (365 * year + year // 4 - year // 100 + year // 400 + (153 * month - 457) // 5 + day - 719469)


cdef double epoch_of(Text p, Text end) noexcept nogil:
    """Seconds, or milli-, micro- or nanoseconds, told apart by their size. NaN for any other number or text."""
    cdef double value = 0, scale = 1
    cdef int exponent = 0
    while p < end and is_digit(p[0]):
        value, p = value * 10 + (p[0] - 48), p + 1
    if peek(p, end) == b'.':
        while (p := p + 1) < end and is_digit(p[0]):
            value, scale = value * 10 + (p[0] - 48), scale * 10
    if peek(p, end) in b'eE':
        p += 1 + (peek(p + 1, end) == b'+')
        while p < end and is_digit(p[0]) and exponent < 100:
            exponent, p = exponent * 10 + p[0] - 48, p + 1
        value *= pow(10, exponent)
    value /= scale
    for _ in range(3):
        if value >= 1e10:
            value /= 1000
    return value if p == end and 6e8 <= value < 4.2e9 else NAN  # 1989 to 2103


@cython.final
cdef class Clock:
    """`zone` is that of timestamps that name none; without one they count as UTC only if `assumes_utc`.

    `nearby` is a time that the next event's is probably close to. It settles what a timestamp leaves open.
    """

    cdef object zone
    cdef double now, nearby
    cdef bint assumes_utc
    cdef bint is_given, used_given  # `nearby` is still what it was given from outside; a time has depended on that
    cdef long long known_quarter
    cdef int[2] known_offsets

    def __cinit__(self, zone):
        self.zone, self.now, self.nearby, self.known_quarter = zone, NAN, NAN, -1

    cdef int read(self, Span text, Moment* moment) except -1 nogil:
        cdef Stamp stamp
        cdef unsigned char[32] spaced
        moment[0] = self.as_written(text.start, text.end, &stamp, spaced)
        if moment.trust != ZONE_ASSUMED or stamp.zone and self.in_named_zone(&stamp, moment):
            return 0
        if self.zone is not None:
            return self.in_own_zone(moment)
        if not self.assumes_utc:
            moment[0] = NO_MOMENT
        return 0

    cdef Moment as_written(self, Text p, Text end, Stamp* stamp, unsigned char* spaced) noexcept nogil:
        cdef double time, other, seconds
        cdef const char* order
        if end - p == 14 and skip_digits(p, end) == end:  # 20270104081502
            memcpy(spaced, p, 8)
            memcpy(spaced + 9, p + 8, 6)
            spaced[8], p, end = b' ', <Text>spaced, <Text>spaced + 15
        elif 5 < end - p < 32 and p[4] == b' ' and skip_digits(p, end) == p + 4 and is_digit(p[5]):  # klog's 0104
            memcpy(spaced, p, 2)
            memcpy(spaced + 3, p + 2, end - p - 2)
            spaced[2], p, end = b'-', <Text>spaced, <Text>spaced + (end - p) + 1
        elif starts_with(p, end, b"/Date("):  # .NET's JSON
            p, end = p + 6, skip_digits(p + 6, end)
        if not read_timestamp(p, end, stamp):
            time = epoch_of(p, end)
            return NO_MOMENT if isnan(time) else Moment(time, CERTAIN)
        if not (stamp.orders and stamp.has_clock) or stamp.hour > 23 or stamp.seconds >= 3601:
            return NO_MOMENT
        if stamp.has_year and stamp.date[0] == 1 and not stamp.orders[3]:  # the year 1: an unset time in Go and .NET
            return NO_MOMENT if self.assumes_utc else Moment(0, CERTAIN)
        order, seconds = stamp.orders, 3600 * stamp.hour + stamp.seconds
        time = self.local_time(stamp.date, order, stamp.has_year, seconds)
        while order[3]:  # the usual order of day and month, unless only another gives a date, or one close at hand
            order += 4
            other = self.local_time(stamp.date, order, stamp.has_year, seconds)
            self.used_given |= self.is_given
            if isnan(time) or fabs(other - self.nearby) < 2 * DAY <= fabs(time - self.nearby):
                time = other
        if isnan(time):
            return NO_MOMENT
        if stamp.has_offset and abs(stamp.offset) <= 14 * 3600:
            return Moment(time - stamp.offset, CERTAIN)
        return Moment(time, ZONE_ASSUMED)

    cdef double local_time(self, const int* date, const char* order, bint has_year, double seconds) noexcept nogil:
        cdef int year = 0, month = 0, day = 0, place
        cdef double time
        for place in range(3):
            if order[place] == b'm':
                month = date[place]
            elif order[place] == b'd':
                day = date[place]
            elif has_year:
                year = date[place]
        if has_year:
            return midnight(year + (0 if year > 99 else 2000 if year < 70 else 1900), month, day) + seconds
        if isnan(self.now):
            return NAN
        year = 1971 + <int>(self.now / YEAR)
        for place in range(10):  # the latest year that is not in the future; local time can be most of a day ahead
            time = midnight(year - place, month, day) + seconds
            if time <= self.now + DAY:
                return time
        return NAN

    cdef bint in_named_zone(self, Stamp* stamp, Moment* moment) except -1 with gil:
        cdef int[2] offsets
        if not (zone := zone_named(stamp.zone[:stamp.zone_end - stamp.zone].decode())):
            return False
        offsets = offsets_at(zone, <long long>floor(moment.time / QUARTER) * QUARTER)
        moment[0] = self.in_utc(moment.time, offsets)
        return True

    cdef int in_own_zone(self, Moment* moment) except -1 nogil:
        cdef long long quarter = <long long>floor(moment.time / QUARTER)
        if quarter != self.known_quarter:
            with gil:
                self.known_offsets = offsets_at(self.zone, quarter * QUARTER)
            self.known_quarter = quarter
        moment[0] = self.in_utc(moment.time, self.known_offsets)
        return 0

    cdef Moment in_utc(self, double local, const int* offsets) noexcept nogil:
        """The hour that comes twice when summer time ends is the one nearer to `nearby`."""
        cdef double first = local - offsets[0], second = local - offsets[1]
        self.used_given |= self.is_given and first != second
        return Moment(second if fabs(second - self.nearby) < fabs(first - self.nearby) else first, CERTAIN)
