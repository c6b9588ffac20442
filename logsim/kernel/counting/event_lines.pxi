# Writes mined events as JSON lines. Making an object of each event would cost more than reading and mining it.

cdef enum:
    MAX_KEPT = 20_000  # pairs of a template and a label


@cython.final
cdef class EventLines:
    """`fields_of(template, label)` gives the fields that such events share. `encode` turns a value into safe JSON."""

    cdef ValueFinder values
    cdef object shown, fields_of, encode
    cdef dict shared  # by template, then by label
    cdef Py_ssize_t shared_count, length, room
    cdef unsigned char* output

    def __cinit__(self, rules, fields_of, encode):
        self.values, self.shown, self.fields_of, self.encode = rules.values, rules.shown, fields_of, encode
        self.shared = {}

    def __dealloc__(self):
        PyMem_Free(self.output)

    def of(self, EventBatch batch not None, list templates not None, list lines=None):
        """An event's `line` is its origin, or what `lines` has in that place."""
        cdef Py_ssize_t place
        cdef long long line
        if len(templates) != batch.count:
            raise ValueError("there must be a template for each event")
        self.length = 0
        for place in range(batch.count):
            event = &batch.events[place]
            line = event.origin if lines is None else <long long>lines.__getitem__(event.origin)
            self.add_event(event, <Template?>templates[place], line)
        return self.output[:self.length] if self.length else b""

    cdef int add_event(self, Event* event, Template template, long long line) except -1:
        cdef Text message = event.message, end = message + event.length
        self.values.read(template, message, end, event.layout)
        self.add_text(b'{"line":')
        self.add_number(line, 1)
        self.add_bytes(self.shared_fields(template, event.label))
        self.add_time(event.time)
        if self.values.may_show_secret():
            text, params = self.shown(template, message[:event.length].decode("utf-8", "replace"))
            self.add_bytes(b',"params":%s,"message":%s}\n' % (self.encode(params), self.encode(text)))
            return 0
        cdef Span value
        cdef int slot
        self.add_text(b',"params":[')
        for slot in range(self.values.plan.count):
            if slot:
                self.add_text(b",")
            value = self.values.slot_text(slot)
            self.add_string(value.start, value.end)
        self.add_text(b'],"message":')
        self.add_string(message, end)
        return self.add_text(b"}\n")

    cdef bytes shared_fields(self, Template template, label):
        cdef dict by_label = self.shared.get(template)
        cdef bytes fields = None if by_label is None else by_label.get(label)
        if fields is None:
            if self.shared_count == MAX_KEPT:
                self.shared, self.shared_count = {}, 0
            fields = b',%s,"time":' % self.encode(self.fields_of(template, label))[1:-1]
            self.shared.setdefault(template, {})[label] = fields
            self.shared_count += 1
        return fields

    cdef inline int add(self, Text start, Py_ssize_t length) except -1:
        if self.length + length > self.room:
            grown = <unsigned char*>PyMem_Realloc(self.output, 2 * (self.length + length))
            if not grown:
                raise MemoryError
            self.output, self.room = grown, 2 * (self.length + length)
        memcpy(self.output + self.length, start, length)
        self.length += length
        return 0

    cdef inline int add_text(self, const char* text) except -1:
        return self.add(<Text>text, strlen(text))

    cdef inline int add_bytes(self, bytes data) except -1:
        return self.add(data, len(data))

    cdef int add_number(self, unsigned long long number, int fewest_digits) except -1:
        cdef unsigned char[20] digits
        cdef int first = 20
        while number or 20 - first < fewest_digits:
            first -= 1
            digits[first], number = 48 + number % 10, number // 10
        return self.add(&digits[first], 20 - first)

    cdef int add_time(self, double time) except -1:
        """To the microsecond."""
        if not 0 <= time < 1e12:
            return self.add_text(b"null") if isnan(time) else self.add_bytes(self.encode(time))
        cdef long long microseconds = llround(time * 1e6)
        self.add_number(microseconds // 1_000_000, 1)
        self.add_text(b".")
        self.add_number(microseconds % 1_000_000, 6)
        while self.output[self.length - 1] == b'0' and self.output[self.length - 2] != b'.':
            self.length -= 1
        return 0

    cdef int add_string(self, Text p, Text end) except -1:
        """The reader's STX and ETX are left out. Whatever is not printable ASCII or Chinese is left to `encode`."""
        cdef Text start
        cdef uint64_t block
        cdef int length
        self.add_text(b'"')
        while p < end:
            start, length = p, 8
            while length == 8:
                block = load(p, end)
                length = run_length(lanes(block, 32, 126) & ~lanes(block, b'"', b'"') & ~lanes(block, b'\\', b'\\'))
                p += length
            while is_chinese_or_full_width(p, end):
                p += 3
            self.add(start, p - start)
            if p == end or p > start:
                continue
            p += 1
            if start[0] in b'"\\':
                self.add_text(b"\\")
                self.add(start, 1)
            elif start[0] not in b'\2\3':
                while p < end and p[0] >= 127:
                    p += 1
                self.add_bytes(self.encode(start[:p - start].decode("utf-8", "replace"))[1:-1])
        return self.add_text(b'"')
