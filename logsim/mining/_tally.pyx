"""Counts events by template and label between two checkpoints."""

cimport cython

from logsim.events._batch cimport Event, EventBatch
from logsim.mining._shape cimport Template


@cython.final
cdef class Count:
    cdef readonly Template template
    cdef readonly unsigned int label
    cdef readonly long long events
    cdef readonly object example
    cdef Count next  # the same template's count under another label


@cython.final
cdef class Tally:
    cdef list counts

    def __cinit__(self):
        self.counts = []

    def __len__(self):
        return len(self.counts)

    def add(self, list templates not None, EventBatch batch not None, list records=None):
        """Counts a batch's events. Each count keeps, as its example, the first of `records` that it came from."""
        cdef Event* event
        cdef Count count
        cdef Template template
        cdef Py_ssize_t place
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        for place in range(batch.count):
            template, event = templates[place], &batch.events[place]
            count = <Count>template.first_count
            while count is not None and count.label != event.label:
                count = count.next
            if count is None:
                count = Count.__new__(Count)
                count.template, count.label = template, event.label
                count.example = None if records is None else records.__getitem__(event.origin)
                count.next, template.first_count = template.first_count, count
                self.counts.append(count)
            count.events += 1

    def take(self):
        """The counts so far, in the order in which they began. The tally starts again."""
        counts, self.counts = self.counts, []
        for count in counts:
            (<Count>count).template.first_count = (<Count>count).next = None
        return counts
