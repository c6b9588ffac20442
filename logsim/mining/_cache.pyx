"""The exact cache: from a masked message to its template. It only accelerates.

A message whose layout has come before is looked up by that, which spares masking it too.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from libc.stdint cimport uint64_t

from logsim.events._batch cimport Event, EventBatch
from logsim.masking._masks cimport Masker
from logsim.mining._shape cimport Shape, Template
from logsim.scan._bytes cimport Text, prefetch
from logsim.scan._digests cimport Digest, is_same

cdef enum:
    PLACES = 1 << 16
    MOST_PROBES = 4
    MOST_DOUBTS = 4096

cdef struct Doubt:
    uint64_t signature, compared_bits

cdef struct Entry:
    Digest key  # of a masked message, or of a layout
    PyObject* template  # a counted reference; NULL for a layout whose digits matter
    uint64_t signature
    Py_ssize_t doubts_cleared


cdef inline void store(Entry* place, Entry entry) noexcept:
    Py_XINCREF(entry.template)
    Py_XDECREF(place.template)
    place[0] = entry


cdef inline Template seen(Template template, double now):
    cdef Template current = template.resolved()
    current.hits += 1
    current.last_seen = max(current.last_seen, now)
    return template


@cython.final
cdef class Cache:
    cdef Masker masker
    cdef Entry* entries
    cdef Doubt[MOST_DOUBTS] doubts
    cdef Py_ssize_t doubt_count
    cdef bint is_on
    cdef object shape_of, template_for

    def __cinit__(self, bint is_on, shape_of, template_for):
        """On a miss, the answer is `template_for(shape_of(masked message), now)`."""
        self.masker, self.is_on, self.shape_of, self.template_for = Masker(), is_on, shape_of, template_for
        self.entries = <Entry*>PyMem_Calloc(PLACES + MOST_PROBES, sizeof(Entry))
        if not self.entries:
            raise MemoryError

    def __dealloc__(self):
        if self.entries:
            self.clear()
        PyMem_Free(self.entries)

    def doubt(self, uint64_t signature, bint takes_words):
        """The answer may have changed for a message that has these words, and with `takes_words` any others too."""
        if self.doubt_count == MOST_DOUBTS:  # starting again also lets go of evicted templates
            self.clear()
        self.doubts[self.doubt_count] = Doubt(signature, signature if takes_words else ~(<uint64_t>0))
        self.doubt_count += 1

    def assign(self, EventBatch batch not None, double now):
        """A template for each event."""
        cdef list templates = []
        cdef Event* event
        cdef Py_ssize_t place
        for place in range(batch.count):
            prefetch(&self.entries[batch.events[min(place + 8, batch.count - 1)].layout.low % PLACES])
            event = &batch.events[place]
            templates.append(seen(self.look_up(event.message, event.message + event.length, &event.layout, now), now))
        return templates

    def assign_one(self, bytes message not None, double now):
        return seen(self.look_up(message, <Text>message + len(message), NULL, now), now)

    cdef Template look_up(self, Text message, Text end, Digest* layout, double now):
        cdef Entry* by_layout = self.place_for(layout[0]) if self.is_on and layout != NULL and layout.low else NULL
        cdef bint digits_matter = by_layout != NULL and is_same(by_layout.key, layout[0]) and not by_layout.template
        if by_layout and self.holds(by_layout, layout[0]):
            return <Template>by_layout.template
        cdef Digest masked = self.masker.masked_digest(message, end)
        cdef Entry* entry = self.place_for(masked)
        cdef Entry known
        cdef Shape shape
        cdef Template template
        if not (self.is_on and self.holds(entry, masked)):
            shape = self.shape_of(self.masker.output[:self.masker.length].decode("utf-8", "replace"))
            template = self.template_for(shape, now)
            store(entry, Entry(masked, <PyObject*>template, shape.signature, self.doubt_count))
        template = <Template>entry.template
        if by_layout and not digits_matter:
            known = Entry(layout[0], entry.template, entry.signature, self.doubt_count)
            if self.masker.depends_on_digits(message, end, masked):
                known.template = NULL
            store(by_layout, known)
        return template

    cdef inline Entry* place_for(self, Digest key) noexcept:
        """The entry that has the key; failing that an empty one, or one to give up."""
        cdef Entry* home = &self.entries[key.low % PLACES]
        cdef int probe
        for probe in range(MOST_PROBES):
            if not home[probe].key.low or is_same(home[probe].key, key):
                return &home[probe]
        return &home[key.high % MOST_PROBES]

    cdef inline bint holds(self, Entry* entry, Digest key) noexcept:
        if not entry.template or not is_same(entry.key, key):
            return False
        while entry.doubts_cleared < self.doubt_count:
            doubt = &self.doubts[entry.doubts_cleared]
            if entry.signature & doubt.compared_bits == doubt.signature:
                return False
            entry.doubts_cleared += 1
        return not (<Template>entry.template).removed

    cdef void clear(self) noexcept:
        cdef int place
        self.doubt_count = 0
        for place in range(PLACES + MOST_PROBES):
            if self.entries[place].key.low:
                store(&self.entries[place], Entry(Digest(0, 0), NULL, 0, 0))
