"""Counts events by template and label between two checkpoints."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport INFINITY, NAN, floor, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memset

from logsim.events._batch cimport Event, EventBatch
from logsim.mining._shape cimport Template
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport digest_of

cdef uint64_t OTHER_SOURCES = 0xC2B2AE3D27D4EB4FULL

cdef struct Place:
    void* template  # its count keeps it alive
    unsigned int label, number  # of that count
    uint64_t detail  # stands for the minute and the source
    long long events, bytes
    double first, last
    int sources  # in the place for a span's other sources, how many have a count of their own


cdef bytes shared_fields(bytes source, Text theirs, Text their_end):
    """`source`, with the fields emptied in which another differs. Each field comes after a byte with its length."""
    cdef Text start = source
    cdef Text ours = start
    cdef Text end = start + len(source)
    while ours < end:
        if ours[0] and (theirs >= their_end or ours[0] != theirs[0] or memcmp(ours + 1, theirs + 1, ours[0])):
            return source[:ours - start] + b"\0" + shared_fields(
                source[ours + 1 + ours[0] - start:], theirs + 1 + theirs[0] if theirs < their_end else theirs, their_end
            )
        ours += 1 + ours[0]
        if theirs < their_end:
            theirs += 1 + theirs[0]
    return source


def bytes_in(list values not None):
    """Of records, among which a tombstone is None."""
    cdef Py_ssize_t total = 0
    for value in values:
        if value is not None:
            total += len(<bytes?>value)
    return total


@cython.final
cdef class Count:
    cdef readonly Template template
    cdef readonly unsigned int label
    cdef readonly long long events, bytes
    cdef readonly double first, last  # NaN if no event had a time
    cdef readonly object source  # for `Labels.source`; empty unless the tally is detailed
    cdef readonly object example


@cython.final
cdef class Tally:
    """A hash table, at most half full, since a dict would need a key made for each event.

    A detailed tally also keeps apart each minute and each source. There an event with no time takes `time`, which is
    that of the event before it.

    The other arguments bound its size. Before `minutes_from` it keeps only hours apart, and before `hours_from` no
    times. Those two move on, so as to lie at most `minutes_kept` and `hours_kept` seconds before the latest event.
    Past `most_sources` for one template, label and span of time, the rest share a count, whose source has only the
    fields on which they agree.
    """

    cdef list counts
    cdef Place* places
    cdef Py_ssize_t size, used
    cdef bint detailed
    cdef int most_sources
    cdef double minutes_from, hours_from, minutes_kept, hours_kept
    cdef public double time

    def __cinit__(
        self, bint detailed=False, double minutes_from=-INFINITY, double hours_from=-INFINITY, int most_sources=0,
        double minutes_kept=INFINITY, double hours_kept=INFINITY,
    ):
        self.counts, self.detailed, self.time = [], detailed, NAN
        self.minutes_from, self.hours_from, self.most_sources = minutes_from, hours_from, most_sources
        self.minutes_kept, self.hours_kept = minutes_kept, hours_kept
        self.resize(64)

    def __dealloc__(self):
        PyMem_Free(self.places)

    def __len__(self):
        return len(self.counts)

    def add(self, list templates not None, EventBatch batch not None, list records=None):
        """Counts a batch's events. Each count keeps, as its example, the first of `records` that it came from."""
        cdef Event* event
        cdef Place* place
        cdef Count count
        cdef Py_ssize_t number
        cdef uint64_t span = 0, detail = 0
        cdef double time
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for number in range(batch.count):
            template, event = templates[number], &batch.events[number]
            time = event.time
            if 2 * self.used > self.size:
                self.resize(2 * self.size)
            if self.detailed:
                time = self.time = self.time if isnan(time) else time
                detail = span = self.span_of(time)
                if event.source_length:
                    detail ^= digest_of(event.source, event.source + event.source_length).low
            place = self.place_for(<void*>template, event.label, detail)
            if not place.template and self.most_sources and detail != span:
                place = self.place_for_new_source(<void*>template, event, span, detail)
            if place.events:
                place.events += 1
                place.bytes += event.size
                if time > place.last:
                    place.last = time
                elif time < place.first:
                    place.first = time
                elif isnan(place.first):
                    place.first = place.last = time
                continue
            count = Count.__new__(Count)
            count.template, count.label = template, event.label
            count.source = event.source[:event.source_length] if self.detailed else b""
            count.example = None if records is None else records.__getitem__(event.origin)
            self.counts.append(count)
            if not place.template:
                self.claim(place, <void*>template, event.label, detail)
            place.number, place.events, place.bytes = len(self.counts) - 1, 1, event.size
            place.first = place.last = time

    def take(self):
        """The counts so far, in the order in which they began. The tally starts again."""
        cdef Count count
        counts, self.counts = self.counts, []
        for place in self.places[:self.size]:
            if place.events:
                count = counts[place.number]
                count.events, count.bytes, count.first, count.last = place.events, place.bytes, place.first, place.last
        memset(self.places, 0, self.size * sizeof(Place))
        self.used = 0
        return counts

    cdef inline uint64_t span_of(self, double time) noexcept:
        if isnan(time) or time < self.hours_from:
            return 0
        self.minutes_from = max(self.minutes_from, time - self.minutes_kept)
        self.hours_from = max(self.hours_from, time - self.hours_kept)
        return <uint64_t><long long>(floor(time / 60) if time >= self.minutes_from else 60 * floor(time / 3600)) * 2 + 1

    cdef Place* place_for_new_source(self, void* template, Event* event, uint64_t span, uint64_t detail) except NULL:
        cdef Place* others = self.place_for(template, event.label, span ^ OTHER_SOURCES)
        cdef Count count
        if not others.template:
            self.claim(others, template, event.label, span ^ OTHER_SOURCES)
        if others.sources < self.most_sources:
            others.sources += 1
            return self.place_for(template, event.label, detail)
        if others.events:
            count = self.counts[others.number]
            count.source = shared_fields(count.source, event.source, event.source + event.source_length)
        return others

    cdef inline void claim(self, Place* place, void* template, unsigned int label, uint64_t detail) noexcept:
        place.template, place.label, place.detail = template, label, detail
        self.used += 1

    cdef inline Place* place_for(self, void* template, unsigned int label, uint64_t detail) noexcept:
        cdef uint64_t key = (<uint64_t>template ^ <uint64_t>label << 20 ^ detail * 0xFF51AFD7ED558CCDULL) * 0x9E3779B97F4A7C15ULL >> 32
        cdef Place* place = &self.places[key & (self.size - 1)]
        while place.template and (place.template != template or place.label != label or place.detail != detail):
            key += 1
            place = &self.places[key & (self.size - 1)]
        return place

    cdef int resize(self, Py_ssize_t size) except -1:
        cdef Place* old = self.places
        cdef Place* new = <Place*>PyMem_Calloc(size, sizeof(Place))
        if not new:
            raise MemoryError
        self.places, self.size, size = new, size, self.size
        for place in old[:size]:
            if place.template:
                self.place_for(place.template, place.label, place.detail)[0] = place
        PyMem_Free(old)
        return 0
