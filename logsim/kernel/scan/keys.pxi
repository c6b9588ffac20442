# Finds the key that stands before a value.

cdef struct Key:
    Text start, stop  # of its last word; the same if there is no key
    bint assigns      # whether `=` or `:` follows it


cdef inline Text part_start(Text text, Text stop) noexcept nogil:
    """The start of the last word of a name that ends at `stop`: `Code` in `statusCode`, `code` in `exit_code`."""
    cdef Text p = stop
    while p > text and stop - p < 24 and is_lower(p[-1]):
        p -= 1
    if p < stop:
        return p - (p > text and is_upper(p[-1]))
    while p > text and stop - p < 24 and is_upper(p[-1]):
        p -= 1
    return p


cdef inline Key earlier_word(Text text, Key key) noexcept nogil:
    """`exit` in `exit code`, `exit_code` and `exitCode`."""
    cdef Text stop = key.start - (key.start > text and key.start[-1] in b' _.-')
    return Key(part_start(text, stop), stop, False)


cdef inline Key key_before(Text text, Text value) noexcept nogil:
    """The word before a value, past marks such as `": "`. Of Chinese it gives the last three characters."""
    cdef Text stop = value
    cdef bint assigns = False
    while stop > text and value - stop < 8 and stop[-1] in b' >=:"\'([\\\t':
        stop -= 1
        assigns |= stop[0] in b'=:'
    if stop - text >= 3 and stop[-1] == 0x9A and stop[-2] == 0xBC and stop[-3] == 0xEF:  # the full-width colon
        stop, assigns = stop - 3, True
    if stop - text >= 9 and stop[-1] >= 128:
        return Key(stop - 9, stop, assigns)
    return Key(part_start(text, stop), stop, assigns)


cdef inline Key last_word_in(WordTable table, Text start, Text stop) noexcept nogil:
    """The last word of a text, or part of a name in it, that the table has. A Chinese word has two characters."""
    cdef Text part
    while stop > start:
        part = max(start, stop - 6) if stop[-1] >= 128 else part_start(start, stop)
        if part < stop and table.get(part, stop):
            return Key(part, stop, False)
        stop = stop - 1 if stop[-1] >= 128 else min(part, stop - 1)
    return Key(NULL, NULL, False)
