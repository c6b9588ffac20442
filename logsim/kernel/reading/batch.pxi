# A batch of events. Every format fills the same columns.

cpdef enum:
    LONGEST_MESSAGE = 16384  # bytes

cdef enum:
    BLOCK = 16384  # bytes allocated at a time


@cython.final
cdef class EventBatch:
    """An event's origin is its record's place, or its first line's number. A message is copied only to change it."""

    def __cinit__(self):
        self.owners = []

    def __dealloc__(self):
        cdef void* block
        free(self.events)
        while block := self.blocks:
            self.blocks = (<void**>block)[0]
            free(block)

    def __len__(self):
        return self.count

    cpdef EventBatch part(self, Py_ssize_t start, Py_ssize_t stop):
        """The events from `start` up to `stop`, as a batch that shares this one's text."""
        cdef EventBatch part = EventBatch()
        cdef Py_ssize_t place
        part.owners.append(self)
        for place in range(max(start, 0), min(stop, self.count)):
            part.append()[0] = self.events[place]
        return part

    def messages(self):
        return [event.message[:event.length].decode() for event in self.events[:self.count]]

    def labels(self):
        """Each stands for a service, a level and the values of `input.labels`; `Labels` has their names."""
        return [event.label for event in self.events[:self.count]]

    def origins(self):
        return [event.origin for event in self.events[:self.count]]

    def times(self):
        return [None if isnan(event.time) else event.time for event in self.events[:self.count]]

    def sizes(self):
        """In bytes. The sizes of a record's events add up to the record's."""
        return [event.size for event in self.events[:self.count]]

    def sources(self):
        """Where each event came from, for `Labels.source` to unpack."""
        return [event.source[:event.source_length] for event in self.events[:self.count]]

    def texts(self, Py_ssize_t place, Py_ssize_t longest=PY_SSIZE_T_MAX):
        """An event's first line, and then the texts that hold its fields, each cut to `longest` bytes."""
        cdef Span text
        cdef list texts = []
        if not 0 <= place < self.count:
            raise IndexError(place)
        for number in range(self.events[place].field_text_count + 1):
            text = event_text(&self.events[place], number)
            texts.append(text.start[:min(length_of(text), max(longest, 0))])
        return texts

    def trace(self, Py_ssize_t place):
        """Empty if the event has no stack trace."""
        if not 0 <= place < self.count:
            raise IndexError(place)
        return bytes_of(self.events[place].trace) if self.events[place].trace.start else b""

    def settle(self, list names not None, number_of, long long first_line):
        """For a batch that was read ahead. Its labels count through `names`, and its origins from 0."""
        cdef array.array labels = array.clone(array.array("i"), len(names), True)  # 1 more, once they are known
        cdef Py_ssize_t place, name
        for place in range(self.count):
            event = &self.events[place]
            name = event.label // SET_SIZE
            if not labels.data.as_uints[name]:
                labels.data.as_uints[name] = number_of(names[name]) + 1
            event.label = labels.data.as_uints[name] - 1 + event.label - name * SET_SIZE
            event.origin += first_line

    cdef Event* append(self) except NULL nogil:
        if self.count == self.room:
            grown = <Event*>realloc(self.events, (2 * self.room + 256) * sizeof(Event))
            if not grown:
                with gil:
                    raise MemoryError
            self.events, self.room = grown, 2 * self.room + 256
        self.count += 1
        return &self.events[self.count - 1]

    cdef unsigned char* allocate(self, Py_ssize_t length) except NULL nogil:
        """Room for text that lives as long as the batch."""
        if length >= self.spare_length:
            block = <void**>malloc(sizeof(void*) + length + BLOCK)
            if not block:
                with gil:
                    raise MemoryError
            block[0], self.blocks = self.blocks, block
            self.spare, self.spare_length = <unsigned char*>(block + 1), length + BLOCK
        self.allocated += length
        self.spare, self.spare_length = self.spare + length, self.spare_length - length
        return self.spare - length

    cdef Span keep(self, bytes text) except *:
        self.owners.append(text)
        return span_of(text)

    cdef void share_size(self, Py_ssize_t first, Py_ssize_t size) noexcept nogil:
        """Divides a record's bytes among its events, the batch's last ones, by the lengths of their messages."""
        cdef Py_ssize_t place, lengths = 0
        for place in range(first, self.count):
            lengths += self.events[place].length
        for place in range(first, self.count):
            self.events[place].size = size if place == self.count - 1 else size * self.events[place].length // lengths
            size, lengths = size - self.events[place].size, lengths - self.events[place].length
