# Chooses the events for the sample: whole requests by the hashes of their ids, and the first few of each series.
#
# An event's rarity is the number of zeros that its hash starts with. A minute keeps those whose rarity reaches its
# level, so every replica and every replay picks the same requests.

cdef extern from *:
    int __builtin_clzll(uint64_t) nogil

cpdef enum:
    CHOSEN_IN_A_MINUTE = 4000
    FIRSTS_OF_A_SERIES = 8
    RARE_AFTER = 10  # minutes without a row
    LIVE_FOR = 120  # seconds from a minute's start
    # Taking values out is slow. The clock bounds the live minutes, and the others pay for their rows from an allowance.
    BURST = 200_000
    LONG_BACKLOG = 500_000  # records; the burst is saved for the last so many, which are asked about the most
    BURST_IN_A_LONG_BACKLOG = 10_000
    ROWS_A_SECOND = 300
    EVENTS_FOR_A_ROW = 256
    FILE_BURST = 500_000  # a file is read once, and has no live minutes
    FILE_EVENTS_FOR_A_ROW = 16
    MINUTE_COSTS = 10  # rows, since each checkpoint writes each minute apart
    LATE_MINUTE_COSTS = 100  # since its stored rows are written again
    MINUTES_ALLOWED_FOR = 20  # a minute's budget is at most this part of the allowance
    LEAST_BUDGET = 40
    MAX_DEBT = 2000  # for rare lines
    LEVEL_IN_DEBT = 32
    LINES_OF_A_REQUEST = 500  # an id on more is a process's or a session's, and counts as none
    ASKED_EVERY = 4096  # events of a series that have no id
    ASKED_IN_A_MINUTE = 10_000
    MAX_MINUTES = 3000
    SERIES_PLACES = 1 << 16
    REQUEST_PLACES = 1 << 10

cdef struct SeriesPlace:
    uint64_t key
    long long minute  # of its latest firsts
    unsigned int without_id, text, column  # the last two are where its latest id was
    unsigned char firsts, marker_length, shortest, longest
    unsigned char[24] marker

cdef struct RequestPlace:
    unsigned int request, lines


cdef inline uint64_t mixed(uint64_t value) noexcept:
    """SplitMix64's last step."""
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ value >> 27) * 0x94D049BB133111EBULL
    return value ^ value >> 31


cdef inline uint64_t series_key(Template template, Event* event) noexcept:
    return template.number * 0x9E3779B97F4A7C15ULL + event.label


cdef unsigned char[256] ID_BYTES  # in lower case; 0 ends an id
for id_byte in list(b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"):
    ID_BYTES[id_byte] = id_byte | 32


cdef uint64_t id_hash(Text p, Text end, Py_ssize_t shortest) noexcept:
    """Of the id that starts here, whatever its case and its dashes. 0 for none, as for `null` or all zeros.

    Digits and letters come at random, so no branch tells them apart.
    """
    cdef uint64_t value = 0, word = 0
    cdef Text start = p
    cdef unsigned char byte
    cdef bint has_digit = False
    while p < end and (byte := ID_BYTES[p[0]]):
        has_digit |= <unsigned char>(byte - c'1') < 9
        if byte != c'-':
            word = word << 8 | byte
            if word >> 56:
                value, word = mixed(value ^ word), 0
        p += 1
    return mixed(value + word) if has_digit and p - start >= shortest else 0


def request_hash(str request_id not None):
    cdef bytes text = request_id.encode(errors="replace")
    return id_hash(text, <Text>text + len(text), 1)


cdef uint64_t request_of(Event* event, SeriesPlace* series) noexcept:
    cdef Span text
    cdef Text found
    cdef uint64_t request
    cdef int number
    if not series.marker_length:
        return 0
    if series.text <= event.field_text_count:  # it is often where it last was
        text = event_text(event, series.text)
        if series.column <= text.end - text.start:
            found = text.start + series.column
            if not memcmp(found - series.marker_length, series.marker, series.marker_length):
                if request := id_hash(found, min(text.end, found + series.longest), series.shortest):
                    return request
    for number in range(event.field_text_count + 1):
        text = event_text(event, number)
        while found := <Text>memmem(text.start, text.end - text.start, series.marker, series.marker_length):
            text.start = found + series.marker_length
            if request := id_hash(text.start, min(text.end, text.start + series.longest), series.shortest):
                series.text, series.column = number, text.start - event_text(event, number).start
                return request
    return 0


@cython.final
cdef class Minute:
    cdef long long number, events, written_in
    cdef int level, budget, chosen, firsts, asked


@cython.final
cdef class Chooser:
    """`marker_in(an event's texts)` is asked where a series has its request's id.

    Add to `checkpoints` at each, and keep `backlog` at the number of records that are still to be read.
    """

    cdef object marker_in
    cdef SeriesPlace* places
    cdef Py_ssize_t used
    cdef RequestPlace[REQUEST_PLACES] requests
    cdef dict minutes
    cdef Minute minute
    cdef public long long checkpoints, backlog
    cdef long long busiest, last_chosen  # the events in a recent minute; the minute of the latest row
    cdef double time, now, burst, events_for_a_row, allowance, saved, credit  # the last is what this event may draw on
    cdef bint is_live

    def __cinit__(self, marker_in, bint reads_files):
        self.marker_in, self.minutes, self.minute = marker_in, {}, Minute()
        self.allowance = self.burst = FILE_BURST if reads_files else BURST
        self.events_for_a_row = FILE_EVENTS_FOR_A_ROW if reads_files else EVENTS_FOR_A_ROW
        self.minute.number = LLONG_MIN
        self.places = <SeriesPlace*>PyMem_Calloc(SERIES_PLACES, sizeof(SeriesPlace))
        if not self.places:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.places)

    def choose(
        self, list templates not None, EventBatch batch not None, list offsets, uint64_t seed, double now,
        RowWriter writer not None, Rows rows not None,
    ):
        """An event with no request's id is hashed by `seed` and its record's offset, or else its origin."""
        cdef Event* event
        cdef SeriesPlace* series
        cdef Template template
        cdef Py_ssize_t place, in_record = 0
        cdef uint64_t request, key
        cdef long long offset
        cdef int rarity, level
        cdef bint is_first
        cdef EventRow row
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        self.earn(batch.count, now)
        writer.series = {}
        for place in range(batch.count):
            template, event = templates[place], &batch.events[place]
            in_record = in_record + 1 if place and event.origin == event[-1].origin else 0
            self.move_to(event.time)
            series = self.series_of(series_key(template, event))
            is_first = self.takes_first(series)
            request = request_of(event, series)
            if not request and self.asks_again(series, is_first):
                request = self.find_request(batch, place, series)
            if request and self.is_on_too_many_lines(request):
                request = 0
            offset = event.origin if offsets is None else offsets[event.origin]
            key = request or mixed(seed + (<uint64_t>offset << 17) + in_record)
            rarity, level = __builtin_clzll(key | 1), max(self.minute.level, LEVEL_IN_DEBT * (self.credit < 0))
            if is_first or rarity >= level:
                self.count_chosen(rarity >= level)
                row.time, row.request, row.offset, row.rarity, row.needed = self.time, request, offset, rarity, level
                writer.write(rows, template, batch, place, row, is_first)

    cdef void earn(self, Py_ssize_t events, double now) noexcept:
        self.allowance += events / self.events_for_a_row + ROWS_A_SECOND * max(now - self.now, 0)
        self.backlog, self.now = self.backlog - events, now
        cdef double saving = -self.saved
        if self.backlog > LONG_BACKLOG:
            saving = max(self.allowance - BURST_IN_A_LONG_BACKLOG, 0)
        self.saved, self.allowance = min(self.saved + saving, self.burst), min(self.allowance - saving, self.burst)

    cdef inline bint is_present(self, long long minute) noexcept:
        return self.now and fabs(self.now - 60.0 * minute) < LIVE_FOR

    cdef inline int move_to(self, double time) except -1:
        """An event with no time has that of the one before it."""
        self.time = self.time if isnan(time) else time
        cdef long long number = <long long>floor(self.time / 60)
        if number != self.minute.number:
            self.minute = self.minutes.get(number) or self.new_minute(number)
        self.minute.events += 1
        self.is_live = self.is_present(number)
        self.credit = self.burst if self.is_live else self.allowance
        return 0

    cdef Minute new_minute(self, long long number):
        """It starts at the level that the one before it needed. A busy backlog's budgets fall with their age."""
        cdef Minute minute = Minute(), former = self.minutes.get(number - 1) or self.minute
        cdef double age = fabs(self.now - 60.0 * number), budget = CHOSEN_IN_A_MINUTE
        self.busiest = max(former.events, self.busiest * 7 // 8)
        if self.now and age >= LIVE_FOR and self.busiest > CHOSEN_IN_A_MINUTE:
            budget *= LIVE_FOR / 2 / age
        if not self.now or age >= LIVE_FOR:
            budget = min(budget, self.allowance / MINUTES_ALLOWED_FOR)
        minute.number, minute.budget, minute.written_in = number, <int>max(budget, LEAST_BUDGET), -1
        while number == former.number + 1 and former.events >> minute.level > minute.budget:
            minute.level += 1
        if len(self.minutes) == MAX_MINUTES:
            for earlier in list(self.minutes)[:MAX_MINUTES // 4]:
                if not self.is_present(earlier):  # which would get a new budget that no allowance pays for
                    del self.minutes[earlier]
        self.minutes[number] = minute
        return minute

    cdef inline void count_chosen(self, bint by_hash) noexcept:
        """At its budget, a minute's level rises, which leaves half of what it had chosen."""
        cdef int cost = 1
        if self.minute.written_in != self.checkpoints:
            self.minute.written_in = self.checkpoints
            cost += LATE_MINUTE_COSTS if self.minute.number < self.last_chosen - 1 else MINUTE_COSTS
        self.last_chosen = self.minute.number
        self.allowance -= 0 if self.is_live else cost
        self.minute.chosen += by_hash
        if self.minute.chosen > self.minute.budget:
            self.minute.level, self.minute.chosen = self.minute.level + 1, self.minute.chosen // 2

    cdef inline bint takes_first(self, SeriesPlace* series) noexcept:
        """There is the most room for a series that has long had no row, so that busy ones cannot crowd it out."""
        cdef int firsts = series.firsts if series.minute == self.minute.number else 0
        cdef int room = self.minute.budget // (8 if firsts else 4) if self.credit > 0 else 0
        if not series.firsts or self.minute.number > series.minute + RARE_AFTER:
            room = self.minute.budget // 2 + LEAST_BUDGET if self.credit > -MAX_DEBT else 0
        if firsts == FIRSTS_OF_A_SERIES or self.minute.firsts >= room:
            return False
        series.minute, series.firsts, self.minute.firsts = self.minute.number, firsts + 1, self.minute.firsts + 1
        return True

    cdef inline bint asks_again(self, SeriesPlace* series, bint is_first) noexcept:
        """Ever more seldom: at the first event without an id, the second, the fourth. And once in a live minute."""
        series.without_id += 1
        cdef unsigned int count = series.without_id
        if count & (count - 1) and count % ASKED_EVERY and not (self.is_live and is_first and series.firsts == 1):
            return False
        if self.credit <= -MAX_DEBT or self.minute.asked == ASKED_IN_A_MINUTE:
            return False
        self.minute.asked += 1
        self.allowance -= not self.is_live
        return True

    cdef inline bint is_on_too_many_lines(self, uint64_t request) noexcept:
        """Ids that share a place wear down each other's counts, so only a frequent one stays."""
        cdef RequestPlace* place = &self.requests[request % REQUEST_PLACES]
        if not place.lines:
            place.request = request >> 16
        if place.request != <unsigned int>(request >> 16):
            place.lines -= 1
            return False
        place.lines += place.lines < 2 * LINES_OF_A_REQUEST
        return place.lines > LINES_OF_A_REQUEST

    cdef uint64_t find_request(self, EventBatch batch, Py_ssize_t place, SeriesPlace* series) except? 0:
        cdef bytes text
        if (marker := self.marker_in(batch.texts(place))) is None:
            return 0
        text, series.shortest, series.longest = marker
        series.marker_length = min(len(text), <Py_ssize_t>sizeof(series.marker))
        series.column = series.marker_length
        memcpy(series.marker, <Text>text + len(text) - series.marker_length, series.marker_length)
        return request_of(&batch.events[place], series)

    cdef inline SeriesPlace* series_of(self, uint64_t key) noexcept:
        """A hash table that starts again when it is half full."""
        cdef uint64_t at = mixed(key := key or 1)
        while self.places[at % SERIES_PLACES].key not in (0, key):
            at += 1
        cdef SeriesPlace* series = &self.places[at % SERIES_PLACES]
        if not series.key:
            if self.used == SERIES_PLACES // 2:
                memset(self.places, 0, SERIES_PLACES * sizeof(SeriesPlace))
                self.used = 0
                return self.series_of(key)
            series.key, self.used = key, self.used + 1
        return series
