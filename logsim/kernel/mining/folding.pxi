# Finds the pairs in a masked text: `key=value`, and `key: value` where the value is one word or slot.


cdef inline Py_UCS4 at(str text, Py_ssize_t place) noexcept:
    return text[place] if place < len(text) else 0


cdef inline bint in_key(Py_UCS4 c) noexcept:
    return c in "<>_.*-" or is_alnum(<int>c) if c < 128 else c.isalnum()


cdef Py_ssize_t enclosed_end(str text, Py_ssize_t start) noexcept:
    """The end of a value in quotes or square brackets, or 0."""
    cdef Py_UCS4 opener = at(text, start), closer = "]" if opener == "[" else opener
    cdef Py_ssize_t place = start + 1
    if opener not in "\"'[":
        return 0
    while place < min(len(text), start + 1000) and text[place] != closer:
        place += 1 + (text[place] == "\\")
    return place + 1 if at(text, place) == closer else 0


cdef Py_ssize_t bare_end(str text, Py_ssize_t place) noexcept:
    cdef int depth = 0
    while at(text, place) > " " and text[place] not in ",;&，":
        depth += (text[place] in "([{") - (text[place] in ")]}")
        if depth < 0:
            break
        place += 1
    return place


cdef Py_ssize_t short_end(str text, Py_ssize_t start) noexcept:
    """After a colon, more than this could be the rest of a sentence. 0 if there is no such value."""
    cdef Py_ssize_t stop = start
    if at(text, start) == '"':
        return enclosed_end(text, start)
    while in_key(at(text, stop)):
        stop += 1
    if stop == start or at(text, stop) in "=:":
        return 0
    return stop if text[start] == "<" and text[stop - 1] == ">" or at(text, stop) in ",;，\0" else 0


cdef bint only_separates(str text, Py_ssize_t start, Py_ssize_t stop) noexcept:
    cdef Py_ssize_t place
    for place in range(start, stop):
        if text[place] not in " ,;&|，":
            return False
    return 0 < stop - start <= 3


def longest_run(str text not None):
    """Of the runs of pairs that follow each other, the longest or else the last, as (key, value, start, stop)."""
    cdef Py_ssize_t place = 0, start, value, stop, last_stop = 0
    cdef list best = [], run = []
    while place < len(text):
        start = place
        while in_key(at(text, place)):
            place += 1
        value, stop = place + 1, 0
        if place > start and at(text, place) == "=":
            stop = enclosed_end(text, value) or bare_end(text, value)
        elif place > start and at(text, place) in ":：":
            value += at(text, value) == " "
            stop = short_end(text, value)
        if not stop:
            place += 1
            continue
        if not only_separates(text, last_stop, start):
            run = []
        run.append((text[start:place], text[value:stop], start, stop))
        place = last_stop = stop
        if len(run) >= len(best):
            best = run
    return best
