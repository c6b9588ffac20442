"""A batch of events, and the loops that fill it with lines that need no more than their header found.

Whatever else a line might be, the loops stop at it and leave it to the decoder.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memchr

from logsim.events._header cimport ERROR, INFO, WARN, Header
from logsim.events._layout cimport *
from logsim.scan._bytes cimport *
from logsim.scan._digests cimport Digest
from logsim.scan._hex_ids cimport with_even_ids
from logsim.scan._requests cimport first_status, holds_request

cpdef enum:
    LONGEST_MESSAGE = LONGEST_PLAIN


cdef inline Text utf8(str text, Text* end) except NULL:
    cdef Py_ssize_t length
    cdef Text start = <Text>PyUnicode_AsUTF8AndSize(text, &length)
    end[0] = start + length
    return start


cdef inline int raised(int level, Text message, Text end) noexcept:
    """The status of a request raises its level."""
    cdef Text status = first_status(message, end)
    if not status:
        return level
    return max(level, ERROR if status[0] == b'5' else WARN if status[0] == b'4' else 0) or INFO


cdef inline int inner_level(int outer, int inner, bint timestamped) noexcept:
    """A message that only starts like a level does not overrule its envelope's."""
    return inner if inner and (timestamped or not outer) else outer


cdef inline Line record_at(list values, Py_ssize_t place):
    """An empty line if there is no such record, or it has no value."""
    cdef bytes value = values[place] if 0 <= place < len(values) and values[place] is not None else b""
    return line_of(value, <Text>value + len(value))


cdef inline Line next_line(Text* rest, Text end) noexcept:
    """An empty line if no whole one is left."""
    cdef Text start = rest[0], stop = <Text>memchr(start, b'\n', end - start)
    rest[0] = stop + 1 if stop else start
    return line_of(start, rest[0])


def split_header(str line not None, int level):
    """(message, level, service, timestamped). `level` is what the line's envelope gives."""
    cdef Text end, start = utf8(line, &end)
    cdef bytes evened = with_even_ids(start, end)
    cdef Text read = start if evened is None else <Text>evened
    cdef Header header = header_of(read, read + (end - start))
    service = text_of(start + (header.service - read), start + (header.service_end - read)) if header.service else ""
    level = inner_level(level, header.level, header.timestamped)
    return text_of(start + (header.message - read), end), level, service, header.timestamped


@cython.final
cdef class EventBatch:
    """An event's origin is its record's place, or its first line's number. Its message is not copied."""

    def __cinit__(self, names):
        self.owners, self.names, self.known_services = [], names, names.known

    def __dealloc__(self):
        PyMem_Free(self.events)

    def __len__(self):
        return self.count

    def part(self, Py_ssize_t start, Py_ssize_t stop):
        """The events from `start` up to `stop`, as a batch that shares this one's text."""
        cdef EventBatch part = EventBatch(self.names)
        cdef Py_ssize_t place
        part.owners = self.owners
        for place in range(max(start, 0), min(stop, self.count)):
            part.append(NULL, NULL, 0, Digest(0, 0))
            part.events[part.count - 1] = self.events[place]
        return part

    def messages(self):
        return [event.message[:event.length].decode() for event in self.events[:self.count]]

    def labels(self):
        return [event.label for event in self.events[:self.count]]

    def origins(self):
        return [event.origin for event in self.events[:self.count]]

    def add(self, str message not None, int level, str service not None):
        cdef Text end, start = utf8(message, &end)
        end = trimmed(start, end)
        if holds_request(start, end):
            level = raised(level, start, end)
        if end - start > LONGEST_MESSAGE:
            self.cut += 1
            message = start[:LONGEST_MESSAGE].decode(errors="ignore")
            start = utf8(message, &end)
        self.owners.append(message)
        self.append(start, end, self.label(service) + level, Digest(0, 0))

    cpdef bint add_plain(self, str text, int level, str service, bint keeps_service) except -1:
        """Adds a line that an envelope held, if it is plain. Returns whether it was."""
        cdef Text end, start = utf8(text, &end)
        cdef Line line = line_of(start, end)
        cdef Layout layout = layout_of(&line)
        if layout.is_plain:
            self.owners.append(text)
            self.append_plain(&line, &layout, level, service, keeps_service)
        return layout.is_plain

    def add_plain_records(self, list values not None, list topics not None):
        """Adds the records from `origin` on, until one is not plain."""
        cdef Line line, ahead = record_at(values, self.origin)
        cdef Layout layout
        while self.origin < len(topics):
            line, ahead = ahead, record_at(values, self.origin + 1)
            layout = layout_of(&line)
            if not layout.is_plain:
                return
            self.owners.append(values[self.origin])
            self.append_plain(&line, &layout, 0, topics[self.origin], False)
            self.origin += 1

    def add_plain_lines(self, bytes text not None, Py_ssize_t start):
        """Adds the lines from `start` on, while each is a whole plain event. Returns where it stopped."""
        cdef Text first = text, end = first + len(text), rest = first + min(max(start, 0), len(text))
        cdef Line line = next_line(&rest, end), below = next_line(&rest, end), ahead
        cdef Layout layout = layout_of(&line), layout_below
        self.owners.append(text)
        while layout.is_plain and layout.reach != ANY:
            ahead = next_line(&rest, end)
            layout_below = layout_of(&below)
            if layout_below.may_continue or layout.reach == UNTIMED and not layout_below.timestamped:
                break
            self.append_plain(&line, &layout, 0, "", False)
            self.origin += 1
            line, below, layout = below, ahead, layout_below
        return line.start - first

    cdef inline int label(self, str service) except -1:
        label = self.known_services.get(service)
        return self.names.number(service) if label is None else label

    cdef int append_plain(self, Line* line, Layout* layout, int level, str service, bint keeps_service) except -1:
        cdef Text message = line.start + layout.message
        if layout.service_end and not keeps_service:
            service = text_of(line.start + layout.service, line.start + layout.service_end)
        level = inner_level(level, layout.level, layout.timestamped)
        if layout.holds_request:
            level = raised(level, message, line.end)
        return self.append(message, line.end, self.label(service) + level, layout.digest)

    cdef inline int append(self, Text message, Text end, int label, Digest layout) except -1:
        if self.count == self.room:
            grown = <Event*>PyMem_Realloc(self.events, (2 * self.room + 8) * sizeof(Event))
            if not grown:
                raise MemoryError
            self.events, self.room = grown, 2 * self.room + 8
        self.events[self.count] = Event(message, end - message, label, self.origin, layout)
        self.count += 1
        return 0
