"""The loop over a file's lines. It stops at a line that the next may belong to, for joining.py to judge."""

cimport cython
from libc.string cimport memchr

from logsim.events._batch cimport EventBatch
from logsim.events._classifier cimport *
from logsim.events._frames cimport may_be_continued, may_continue
from logsim.events._lexer cimport CONTAINER, TIME_PART, has_part
from logsim.events._reader cimport Reader
from logsim.scan._bytes cimport *

from logsim.events.containers import DOCKER_FRAGMENT

cdef Py_ssize_t SHORTEST_FRAGMENT = DOCKER_FRAGMENT

cdef struct FileLine:
    Line line
    Text next  # NULL if no whole line was left


cdef inline Span docker_text(Line* line) noexcept:
    """From the start of the container's own text, which is still escaped; or NULL for another line."""
    cdef Span text = line.text
    text.start = text.start + 8 if starts_with(text.start, text.end, b'{"log":"') else NULL
    return text


@cython.final
cdef class LineReader:
    cdef Reader reader
    cdef Classifier classifier
    cdef double now
    cdef public long long number  # of the next line

    def __cinit__(self, Reader reader not None, double now):
        self.reader, self.classifier, self.now, self.number = reader, reader.classifier, now, 1
        reader.clock.nearby = now

    def start_batch(self):
        return self.reader.start_batch(self.now, True)

    def read_lone_lines(self, bytes text not None, Py_ssize_t start):
        """Reads on from `start` while each line is a whole event. Returns where it stopped."""
        cdef Span rest = self.reader.batch.keep(text)
        cdef FileLine[3] lines
        cdef FileLine* line = &lines[0]
        cdef FileLine* below = &lines[1]
        cdef FileLine* ahead = &lines[2]
        self.start_line(line, rest.start + min(max(start, 0), len(text)), rest.end)
        self.start_line(below, line.next, rest.end)
        while below.next:
            self.start_line(ahead, below.next, rest.end)
            if not self.stands_alone(&line.line, &below.line):
                break
            self.read(&line.line, line.next - line.line.text.start)
            start, self.number = line.next - rest.start, self.number + 1
            line, below, ahead = below, ahead, line
        return start

    def read_joined(self, bytes text not None, Py_ssize_t size):
        """Reads the event that starts at line `number`, and takes `size` bytes of the file."""
        cdef Line line
        self.reader.start_record(&line, self.reader.batch.keep(text))
        self.read(&line, size)

    cdef inline void start_line(self, FileLine* line, Text start, Text end) noexcept:
        line.next = <Text>memchr(start, b'\n', end - start) if start else NULL
        if line.next:
            self.reader.start_record(&line.line, Span(start, line.next))
            line.next += 1

    cdef int read(self, Line* line, Py_ssize_t size) except -1:
        cdef EventBatch batch = self.reader.batch
        cdef Py_ssize_t first = batch.count
        self.reader.columns.origin = self.number
        self.reader.read_record(line, Span(NULL, NULL), True)
        batch.share_size(first, size)
        return 0

    cdef bint stands_alone(self, Line* line, Line* below) except -1:
        if peek(line.text.start, line.text.end) <= 32:
            return False
        if line.layout.kind == JSON:
            if docker_text(line).start:
                return self.docker_line_stands_alone(line, below)
            return line.text.end[-1] == b'}' or ends_with(line.text.start, line.text.end, b"},")
        if peek(below.text.start, below.text.end) <= 32:
            return False
        if line.layout.kind == LOGFMT and below.layout.kind == LOGFMT:
            return True
        self.classifier.finish(line)
        self.classifier.finish(below)
        cdef Header* header = &below.layout.header
        if line.layout.header.traits & CONTAINER:
            if ends_with(line.text.start, line.text.start + line.layout.header.message, b" P "):
                return False  # a fragment
        if not (line.layout.facts & MAY_BE_CONTINUED or below.layout.facts & MAY_CONTINUE):
            return True
        if header.traits & CONTAINER:
            return self.starts_event(Span(below.text.start + header.message, below.text.end))
        return line.text.start[0] != b'#' and has_part(header, TIME_PART)

    cdef bint docker_line_stands_alone(self, Line* line, Line* below) except -1:
        cdef Span text = docker_text(line), text_below = docker_text(below)
        if not text_below.start:
            return True
        if not (text.end - text.start >= SHORTEST_FRAGMENT or may_be_continued(text.start, text.end)):
            if not may_continue(text_below.start, text_below.end):
                return True
        if text.end - text.start >= SHORTEST_FRAGMENT and peek(text_below.start, text_below.end) == b'{':
            return False  # the next fragment can start with anything, but hardly with a timestamp
        return self.starts_event(text_below)

    cdef bint starts_event(self, Span text) except -1:
        cdef Header header
        if peek(text.start, text.end) in b' \t\\\0':
            return False
        if text.start[0] == b'{':
            return True
        self.classifier.headers.read(text.start, text.end, &header)
        return has_part(&header, TIME_PART)
