"""Chooses the events for the sample: whole requests by the hashes of their ids, and the first few of each series.

An event's rarity is the number of zeros that its hash starts with. A minute keeps those whose rarity reaches its level,
so every replica and every replay picks the same requests.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport floor, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from logsim.events._batch cimport Event, EventBatch, event_text
from logsim.events._text cimport Span
from logsim.mining._shape cimport Template
from logsim.mining._value_finder cimport VALUE_FOUND, ValueFinder
from logsim.scan._bytes cimport Text, is_digit, is_letter

cdef extern from *:
    """
    #define _GNU_SOURCE
    #include <string.h>
    """
    void* memmem(const void* text, size_t length, const void* piece, size_t piece_length) nogil
    int __builtin_clzll(uint64_t) nogil

cpdef enum:
    CHOSEN_IN_A_MINUTE = 4000
    FIRSTS_IN_A_MINUTE = 2000  # half of them are only for a series' very first
    FIRSTS_OF_A_SERIES = 8
    # Taking values out is slow. So a backlog gets only so many rows at once, and then a share of its events.
    BURST = 200_000
    ROWS_A_SECOND = 300
    EVENTS_FOR_A_ROW = 32
    HURRIED_LEVEL = 6
    MAX_MINUTES = 3000
    MAX_SLOTS = 24
    SERIES_PLACES = 1 << 15

cdef struct SeriesPlace:
    uint64_t key
    long long minute
    unsigned char firsts, marker_length, shortest, longest
    unsigned char[24] marker


cdef inline uint64_t mixed(uint64_t value) noexcept:
    """SplitMix64's last step."""
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ value >> 27) * 0x94D049BB133111EBULL
    return value ^ value >> 31


cdef uint64_t id_hash(Text p, Text end, Py_ssize_t shortest) noexcept:
    """Of the id that starts here, whatever its case and its dashes. 0 for none, as for `null` or all zeros."""
    cdef uint64_t value = 0
    cdef Text start = p
    cdef bint has_digit = False
    while p < end and (is_digit(p[0]) or is_letter(p[0]) or p[0] in b'-_'):
        has_digit |= b'1' <= p[0] <= b'9'
        if p[0] != b'-':
            value = (value ^ (p[0] | 32)) * 0x100000001B3ULL
        p += 1
    return mixed(value) if has_digit and p - start >= shortest else 0


def request_hash(str request_id not None):
    cdef bytes text = request_id.encode(errors="replace")
    return id_hash(text, <Text>text + len(text), 1)


cdef uint64_t request_of(Event* event, SeriesPlace* series) noexcept:
    cdef Span text
    cdef Text found
    cdef uint64_t request
    cdef int number
    for number in range(event.field_text_count + 1 if series.marker_length else 0):
        text = event_text(event, number)
        while found := <Text>memmem(text.start, text.end - text.start, series.marker, series.marker_length):
            text.start = found + series.marker_length
            if request := id_hash(text.start, min(text.end, text.start + series.longest), series.shortest):
                return request
    return 0


@cython.final
cdef class Minute:
    cdef long long number, events
    cdef int level, chosen, firsts


@cython.final
cdef class Chooser:
    """`marker_in(an event's texts)` is asked where a series has its request's id."""

    cdef object marker_in
    cdef SeriesPlace* places
    cdef Py_ssize_t used
    cdef dict minutes
    cdef Minute minute
    cdef double time, allowance, allowed_at

    def __cinit__(self, marker_in):
        self.marker_in, self.minutes, self.minute, self.allowance = marker_in, {}, Minute(), BURST
        self.places = <SeriesPlace*>PyMem_Calloc(SERIES_PLACES, sizeof(SeriesPlace))
        if not self.places:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.places)

    def choose(
        self, list templates not None, EventBatch batch not None, list offsets, uint64_t seed, ValueFinder finder,
        double now,
    ):
        """An event with no request's id is hashed by `seed` and its record's offset, or else its origin.

        Returns for each chosen event: its place, label, offset, source and time, its request's hash or 0, its rarity,
        its minute's level, whether it is its series' first in that minute, and its slots' values.
        """
        cdef Event* event
        cdef SeriesPlace* series
        cdef Template template
        cdef Py_ssize_t place, in_record = 0
        cdef uint64_t request, key
        cdef long long offset
        cdef int rarity, level
        cdef bint is_first
        cdef list chosen = []
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        self.allowance += <double>batch.count / EVENTS_FOR_A_ROW + ROWS_A_SECOND * max(now - self.allowed_at, 0)
        self.allowance, self.allowed_at = min(self.allowance, BURST), now
        for place in range(batch.count):
            template, event = templates[place], &batch.events[place]
            in_record = in_record + 1 if place and event.origin == event[-1].origin else 0
            self.move_to(event.time)
            series = self.series_of(template.number * 0x9E3779B97F4A7C15ULL + event.label)
            is_first = self.takes_first(series)
            request = request_of(event, series)
            if is_first and not request and series.firsts == 1:
                request = self.find_request(batch, place, series)
            offset = event.origin if offsets is None else offsets[event.origin]
            key = request or mixed(seed + (<uint64_t>offset << 17) + in_record)
            rarity, level = __builtin_clzll(key | 1), max(self.minute.level, HURRIED_LEVEL * (self.allowance < 0))
            if is_first or rarity >= level:
                self.allowance -= 1
                self.count_chosen(rarity >= level)
                chosen.append((
                    place, event.label, offset, event.source[:event.source_length], self.time, request, rarity, level,
                    is_first and series.firsts == 1, slot_values(finder, template, event),
                ))
        return chosen

    cdef inline int move_to(self, double time) except -1:
        """An event with no time has that of the one before it. A minute starts at the level that the last one needed."""
        cdef Minute former = self.minute
        self.time = self.time if isnan(time) else time
        cdef long long number = <long long>floor(self.time / 60)
        if number != former.number:
            if (known := self.minutes.get(number)) is None:
                if len(self.minutes) == MAX_MINUTES:
                    del self.minutes[next(iter(self.minutes))]
                self.minute = self.minutes[number] = Minute()
                self.minute.number = number
                while number == former.number + 1 and former.events >> self.minute.level > CHOSEN_IN_A_MINUTE:
                    self.minute.level += 1
            else:
                self.minute = known
        self.minute.events += 1
        return 0

    cdef inline void count_chosen(self, bint by_hash) noexcept:
        """At its budget, a minute's level rises, which leaves half of what it had chosen."""
        self.minute.chosen += by_hash
        if self.minute.chosen > CHOSEN_IN_A_MINUTE:
            self.minute.level, self.minute.chosen = self.minute.level + 1, self.minute.chosen // 2

    cdef inline bint takes_first(self, SeriesPlace* series) noexcept:
        if series.minute != self.minute.number:
            series.minute, series.firsts = self.minute.number, 0
        if series.firsts:
            if series.firsts == FIRSTS_OF_A_SERIES or 2 * self.minute.firsts >= FIRSTS_IN_A_MINUTE or self.allowance < 0:
                return False
        elif self.minute.firsts >= FIRSTS_IN_A_MINUTE or self.allowance < -FIRSTS_IN_A_MINUTE:
            return False
        series.firsts, self.minute.firsts = series.firsts + 1, self.minute.firsts + 1
        return True

    cdef uint64_t find_request(self, EventBatch batch, Py_ssize_t place, SeriesPlace* series) except? 0:
        cdef bytes text
        if (marker := self.marker_in(batch.texts(place))) is None:
            return 0
        text, series.shortest, series.longest = marker
        series.marker_length = min(len(text), <Py_ssize_t>sizeof(series.marker))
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
            series.key, series.minute, self.used = key, -1, self.used + 1
        return series


cdef list slot_values(ValueFinder finder, Template template, Event* event):
    """None for a secret."""
    cdef Span value
    cdef int slot
    finder.read(template, event.message, event.message + event.length, event.layout)
    return [
        value.start[:value.end - value.start] if finder.slot_value(slot, &value) == VALUE_FOUND else None
        for slot in range(min(finder.plan.count, MAX_SLOTS))
    ]
