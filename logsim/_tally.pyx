"""Counts events by template and label between two checkpoints."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport NAN, floor, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memset

from logsim.events._batch cimport Event, EventBatch
from logsim.mining._shape cimport Template
from logsim.scan._digests cimport digest_of

cdef struct Place:
    void* template  # its count keeps it alive
    unsigned int label, number  # of that count
    uint64_t detail  # stands for the minute and the source
    long long events, bytes
    double first, last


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
    """

    cdef list counts
    cdef Place* places
    cdef Py_ssize_t size
    cdef bint detailed
    cdef public double time

    def __cinit__(self, bint detailed=False):
        self.counts, self.detailed, self.time = [], detailed, NAN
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
        cdef uint64_t detail = 0
        cdef double time
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for number in range(batch.count):
            template, event = templates[number], &batch.events[number]
            time = event.time
            if self.detailed:
                time = self.time = self.time if isnan(time) else time
                detail = 0 if isnan(time) else <uint64_t><long long>floor(time / 60) * 2 + 1
                if event.source_length:
                    detail ^= digest_of(event.source, event.source + event.source_length, False).low
            place = self.place_for(<void*>template, event.label, detail)
            if place.template:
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
            place[0] = Place(<void*>template, event.label, len(self.counts) - 1, detail, 1, event.size, time, time)
            if 2 * len(self.counts) > self.size:
                self.resize(2 * self.size)

    def take(self):
        """The counts so far, in the order in which they began. The tally starts again."""
        cdef Count count
        counts, self.counts = self.counts, []
        for place in self.places[:self.size]:
            if place.template:
                count = counts[place.number]
                count.events, count.bytes, count.first, count.last = place.events, place.bytes, place.first, place.last
        memset(self.places, 0, self.size * sizeof(Place))
        return counts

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
