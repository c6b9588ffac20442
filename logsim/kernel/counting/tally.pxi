# Counts events by template and label between two checkpoints.

cdef struct Place:
    void* template  # its count keeps it alive
    unsigned int label, number  # of that count
    uint64_t span  # stands for the minute or the hour
    long long events, bytes
    double first, last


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


@cython.final
cdef class Tally:
    """A hash table, at most half full, since a dict would need a key made for each event.

    A detailed tally also keeps apart each minute. There an event with no time takes `time`, which is that of the
    event before it.

    The other arguments bound its size. Before `minutes_from` it keeps only hours apart, and before `hours_from` no
    times. Those two move on, so as to lie at most `minutes_kept` and `hours_kept` seconds before the latest event.
    """

    cdef list counts
    cdef Place* places
    cdef Py_ssize_t size
    cdef bint detailed
    cdef double minutes_from, hours_from, minutes_kept, hours_kept
    cdef public double time

    def __cinit__(
        self, bint detailed=False, double minutes_from=-INFINITY, double hours_from=-INFINITY,
        double minutes_kept=INFINITY, double hours_kept=INFINITY,
    ):
        self.counts, self.detailed, self.time = [], detailed, NAN
        self.minutes_from, self.hours_from = minutes_from, hours_from
        self.minutes_kept, self.hours_kept = minutes_kept, hours_kept
        self.resize(64)

    def __dealloc__(self):
        PyMem_Free(self.places)

    def __len__(self):
        return len(self.counts)

    def add(self, list templates not None, EventBatch batch not None):
        cdef Event* event
        cdef Place* place
        cdef Count count
        cdef Py_ssize_t number
        cdef uint64_t span = 0
        cdef double time
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for number in range(batch.count):
            template, event = templates[number], &batch.events[number]
            time = event.time
            if 2 * len(self.counts) > self.size:
                self.resize(2 * self.size)
            if self.detailed:
                time = self.time = self.time if isnan(time) else time
                span = self.span_of(time)
            place = self.place_for(<void*>template, event.label, span)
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
            self.counts.append(count)
            place.template, place.label, place.span = <void*>template, event.label, span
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
        return counts

    cdef inline uint64_t span_of(self, double time) noexcept:
        if isnan(time) or time < self.hours_from:
            return 0
        self.minutes_from = max(self.minutes_from, time - self.minutes_kept)
        self.hours_from = max(self.hours_from, time - self.hours_kept)
        return <uint64_t><long long>(floor(time / 60) if time >= self.minutes_from else 60 * floor(time / 3600)) * 2 + 1

    cdef inline Place* place_for(self, void* template, unsigned int label, uint64_t span) noexcept:
        cdef uint64_t key = (
            (<uint64_t>template ^ <uint64_t>label << 20 ^ span * 0xFF51AFD7ED558CCDULL) * 0x9E3779B97F4A7C15ULL >> 32
        )
        cdef Place* place = &self.places[key & (self.size - 1)]
        while place.template and (place.template != template or place.label != label or place.span != span):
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
                self.place_for(place.template, place.label, place.span)[0] = place
        PyMem_Free(old)
        return 0
