# Finds the lists in a masked text whose members are masked alike, such as `<IP>:<NUM>, <IP>:<NUM>`.
#
# It runs only on a miss, but in a flood every line misses, and in Python it would take longer than all the rest.

cdef enum:
    LONGEST_MEMBER = 100


cdef inline bint is_boundary(Py_UCS4 c) noexcept:
    return not (is_alnum(<int>c) or c in "_<>" if c < 128 else c.isalnum())


cdef inline bint is_repeated(str text, Py_ssize_t start, Py_ssize_t length, Py_ssize_t again) noexcept:
    cdef Py_ssize_t place
    if again + length > len(text):
        return False
    for place in range(length):
        if text[start + place] != text[again + place]:
            return False
    return again + length == len(text) or is_boundary(text[again + length]) and text[again + length] not in ":=/"


cdef Py_ssize_t member_before(str text, Py_ssize_t first, Py_ssize_t gap, Py_ssize_t after) noexcept:
    """The start of the member that ends at a separator and comes again after it, or -1."""
    cdef Py_ssize_t start
    cdef bint has_slot = False
    for start in range(gap - 1, max(first, gap - LONGEST_MEMBER) - 1, -1):
        if text[start] == " " and text[gap] == " ":  # only a comma parts members that have spaces in them
            break
        has_slot |= text[start] == "<" and "A" <= text[start + 1] <= "Z"
        if has_slot and (start == 0 or is_boundary(text[start - 1])) and is_repeated(text, start, gap - start, after):
            return start
    return -1


def repeats(str text not None):
    """Edits that leave one member of each list. Its last slot takes the other members."""
    cdef Py_ssize_t gap = 0, done = 0, start, after, stop, length, width, last_slot = -LONGEST_MEMBER
    edits = []
    while gap < len(text) - 1:
        if text[gap] == ">":
            last_slot = gap
        elif text[gap] in ",; ，、" and gap - last_slot < LONGEST_MEMBER:
            width = 1 + (text[gap + 1] == " ")
            if (start := member_before(text, done, gap, gap + width)) >= 0 and last_slot > start:
                length, stop = gap - start, gap
                while stop < len(text) and text[stop] == text[gap] and is_repeated(text, start, length, stop + width):
                    stop += width + length
                start = text.rfind("<", start, last_slot)
                if start >= 0:
                    edits.append((start, last_slot + 1 + stop - gap, text[start:last_slot + 1]))
                gap = done = stop
        gap += 1
    return edits
