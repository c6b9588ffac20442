"""Counts events by template and label between two checkpoints."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint64_t
from libc.string cimport memset

from logsim.events._batch cimport Event, EventBatch
from logsim.mining._shape cimport Template

cdef struct Place:
    void* template  # its count keeps it alive
    unsigned int label, number  # of that count
    long long events


@cython.final
cdef class Count:
    cdef readonly Template template
    cdef readonly unsigned int label
    cdef readonly long long events
    cdef readonly object example


@cython.final
cdef class Tally:
    """A hash table, at most half full, since a dict would need a key made for each event."""

    cdef list counts
    cdef Place* places
    cdef Py_ssize_t size

    def __cinit__(self):
        self.counts = []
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
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for number in range(batch.count):
            template, event = templates[number], &batch.events[number]
            place = self.place_for(<void*>template, event.label)
            if place.template:
                place.events += 1
                continue
            count = Count.__new__(Count)
            count.template, count.label = template, event.label
            count.example = None if records is None else records.__getitem__(event.origin)
            self.counts.append(count)
            place[0] = Place(<void*>template, event.label, len(self.counts) - 1, 1)
            if 2 * len(self.counts) > self.size:
                self.resize(2 * self.size)

    def take(self):
        """The counts so far, in the order in which they began. The tally starts again."""
        counts, self.counts = self.counts, []
        for place in self.places[:self.size]:
            if place.template:
                (<Count>counts[place.number]).events = place.events
        memset(self.places, 0, self.size * sizeof(Place))
        return counts

    cdef inline Place* place_for(self, void* template, unsigned int label) noexcept:
        cdef uint64_t key = (<uint64_t>template ^ <uint64_t>label << 20) * 0x9E3779B97F4A7C15ULL >> 32
        cdef Place* place = &self.places[key & (self.size - 1)]
        while place.template and (place.template != template or place.label != label):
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
                self.place_for(place.template, place.label)[0] = place
        PyMem_Free(old)
        return 0
