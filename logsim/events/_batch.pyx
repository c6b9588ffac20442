"""A batch of events, and the loops that fill it with lines that need no more than their header found.

Whatever else a line might be, the loops stop at it and leave it to the decoder.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memchr

from logsim._scan cimport *
from logsim.events._header cimport ERROR, INFO, WARN, Header
from logsim.events._layout cimport *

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

    cpdef bint add_plain(self, str line, int level, str service, bint keeps_service) except -1:
        """Adds a line that an envelope held, if it is plain. Returns whether it was."""
        cdef Text end, start = utf8(line, &end)
        end = trimmed(start, end)
        cdef Layout layout = layout_of(start, end)
        if layout.is_plain:
            self.owners.append(line)
            self.append_plain(start, end, &layout, level, service, keeps_service)
        return layout.is_plain

    def add_plain_records(self, list values not None, list topics not None):
        """Adds the records from `origin` on, until one is not plain."""
        cdef Text start, end
        cdef Layout layout
        while 0 <= self.origin < min(len(values), len(topics)) and isinstance(value := values[self.origin], bytes):
            start = <bytes>value
            end = trimmed(start, start + len(<bytes>value))
            layout = layout_of(start, end)
            if not layout.is_plain:
                return
            self.owners.append(value)
            self.append_plain(start, end, &layout, 0, topics[self.origin], False)
            self.origin += 1

    def add_plain_lines(self, bytes text not None, Py_ssize_t start):
        """Adds the lines from `start` on, while the next one shows each to be a whole event. Returns where it stopped."""
        cdef Text first = text, end = first + len(text), line = first + min(max(start, 0), len(text))
        cdef Text following = line, stop, line_end = NULL
        cdef Layout layout, below
        self.owners.append(text)
        while stop := <Text>memchr(following, b'\n', end - following):
            below = layout_of(following, trimmed(following, stop))
            if line_end:
                if below.may_continue or layout.reach == UNTIMED and not below.timestamped:
                    break
                self.append_plain(line, line_end, &layout, 0, "", False)
                self.origin += 1
            line, line_end, layout, following = following, trimmed(following, stop), below, stop + 1
            if not layout.is_plain or layout.reach == ANY:
                break
        return line - first

    cdef inline int label(self, str service) except -1:
        label = self.known_services.get(service)
        return self.names.number(service) if label is None else label

    cdef int append_plain(self, Text line, Text end, Layout* layout, int level, str service, bint keeps) except -1:
        if layout.service_end and not keeps:
            service = text_of(line + layout.service, line + layout.service_end)
        level = inner_level(level, layout.level, layout.timestamped)
        if layout.holds_request:
            level = raised(level, line + layout.message, end)
        return self.append(line + layout.message, end, self.label(service) + level, layout.digest)

    cdef inline int append(self, Text message, Text end, int label, Digest layout) except -1:
        if self.count == self.room:
            grown = <Event*>PyMem_Realloc(self.events, (2 * self.room + 8) * sizeof(Event))
            if not grown:
                raise MemoryError
            self.events, self.room = grown, 2 * self.room + 8
        self.events[self.count] = Event(message, end - message, label, self.origin, layout)
        self.count += 1
        return 0
