# Returns the start of the first find from `p` on, and sets its end; or returns NULL.
ctypedef Text (*Finder)(Text text, Text p, Text end, Text* stop) noexcept


cdef inline Py_ssize_t characters(Text p, Text stop) noexcept:
    cdef Py_ssize_t count = 0
    while p < stop:
        count += p[0] & 0xC0 != 0x80
        p += 1
    return count


cdef inline list spans_found_by(Finder find, str text):
    """(start, stop) in characters."""
    cdef bytes data = text.encode(errors="replace")
    cdef Text first = data, end = first + len(data), done = first, start, stop
    cdef Py_ssize_t place = 0
    cdef list spans = []
    while start := find(first, done, end, &stop):
        place += characters(done, stop)
        spans.append((place - characters(start, stop), place))
        done = stop
    return spans
