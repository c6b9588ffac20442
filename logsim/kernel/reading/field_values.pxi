# Finds a field of an event that has been read. Only a pin's events are asked, so the others pay nothing for it.

cdef WordTable CONTAINER_KEYS = WordTable({1: " ".join(CONTAINERS)})


cdef bint find_in_json(Text p, Text end, Span path, Field* field, bint is_top) noexcept nogil:
    """A dotted path is looked for both flat and nested; failing that, where loggers nest an application's fields."""
    cdef Span key
    cdef Value value
    cdef Py_ssize_t length
    cdef bint is_in_container = False
    p = skip_spaces(p + 1, end)
    while p and peek(p, end) == b'"' and (p := read_key(p, end, &key)) and (p := read_value(p, end, &value)):
        length = key.end - key.start
        if length <= path.end - path.start and not memcmp(key.start, path.start, length):
            if path.start + length == path.end:
                field.key, field.value = key.start - 1, value
                return True
            if value.form == OBJECT and path.start[length] == b'.':
                if find_in_json(value.start, value.end, Span(path.start + length + 1, path.end), field, False):
                    return True
        if is_top and value.form == OBJECT and not is_in_container and CONTAINER_KEYS.get(key.start, key.end):
            is_in_container = find_in_json(value.start, value.end, path, field, False)
        p = next_item(p, end)
    return is_in_container


cdef bint find_in_pairs(Text p, Text end, Span path, Field* field) noexcept nogil:
    """`key=value`, among any other words."""
    cdef Text mark, stop
    while p < end:
        if (mark := logfmt_key_end(p, end)) and (stop := read_logfmt_value(mark + 1, end, &field.value)):
            if mark - p == path.end - path.start and not memcmp(p, path.start, mark - p):
                if field.value.form == BARE and stop[-1] in b',;':
                    field.value.end -= 1
                field.key = p
                return True
            p = stop
        p = skip_spaces(next_space(p, end), end)
    return False


cdef bint find_field(Event* event, Span path, Field* field) noexcept nogil:
    """In the innermost JSON or logfmt that has it, or else in the message."""
    cdef int place
    for place in range(event.field_text_count):
        field.text = event_text(event, 1 + place)
        if peek(field.text.start, field.text.end) == b'{':
            if find_in_json(field.text.start, field.text.end, path, field, True):
                return True
        elif find_in_pairs(field.text.start, field.text.end, path, field):
            return True
    field.text = Span(event.message, event.message + event.length)
    return find_in_pairs(field.text.start, field.text.end, path, field)
