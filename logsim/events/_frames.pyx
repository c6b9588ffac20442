"""Cheap signs that a line has to do with a stack trace. Only a line that shows one goes to traces.py or joining.py."""

from libc.string cimport memchr

from logsim.events._text cimport PARENTHESIS, SLASH, find, holds
from logsim.scan._bytes cimport *

from logsim.events.traces import FRAME_STARTS

cdef enum:
    MAX_STARTS = 64

if len(FRAME_STARTS) > MAX_STARTS:
    raise ValueError(f"at most {MAX_STARTS} starts of frames")
cdef int start_count = len(FRAME_STARTS)
cdef uint64_t[MAX_STARTS] starts, start_masks
for place, start in enumerate(FRAME_STARTS):
    starts[place] = int.from_bytes(start.encode()[:8], "little")
    start_masks[place] = int.from_bytes(b"\xff" * len(start.encode()[:8]), "little")


cdef inline Text token_end(Text p, Text end) noexcept:
    return <Text>memchr(p, b' ', end - p) or end


cdef inline bint starts_as_frame(Text p, Text end) noexcept:
    cdef uint64_t block = load(p, end)
    cdef int place
    cdef bint found = False
    for place in range(start_count):
        found |= block & start_masks[place] == starts[place]
    return found


cdef bint may_be_frame(Text p, Text end, int signs) noexcept:
    """Or a line of base64."""
    cdef Text stop
    if p == end:
        return False
    if starts_as_frame(p, end) or p[0] == b'#' and is_digit(peek(p + 1, end)):
        return True
    if end - p in (64, 70) and token_end(p, end) == end:
        return True
    if end[-1] == b"'" and find(p, end, b":in "):
        return True
    if not (signs & SLASH or signs & PARENTHESIS and end[-1] == b')'):
        return False
    stop = token_end(p, end)
    if end[-1] == b')' and holds(p, stop, b'(') and (holds(p, stop, b'.') or starts_with(p, end, b"panic(")):
        return True
    return find(p, stop, b".go:") != NULL


cdef bint may_hold_frames(Text p, Text end) noexcept:
    """Of a trace that has been flattened onto the line: `at shop.Till.open(`, `at open (/`, `Traceback (`."""
    cdef Text start = p, name
    while p := <Text>memchr(p, b'(', end - p):
        name = p - (p > start and p[-1] == b' ')
        if name < p and ends_with(start, name, b"Traceback"):
            return True
        if name == p or peek(p + 1, end) in b'/nf':
            while name > start and p - name < 300 and name[-1] > 32:
                name -= 1
            if name - start > 3 and ends_with(start, name, b"at "):
                if not is_letter(name[-4]) or name - start > 4 and name[-5] == b'\\':  # not `seat `, but `\tat `
                    return True
        p += 1
    return False


cdef bint may_continue(Text p, Text end) noexcept:
    """Whether a line starts otherwise than with an ordinary word, a number or a key."""
    if p == end or not is_alnum(p[0]) and p[0] < 128 or starts_as_frame(p, end):
        return True
    cdef Text stop = p
    while stop < end and (is_alnum(stop[0]) or stop[0] in b'_-'):
        stop += 1
    if is_digit(p[0]) or stop == p:
        return False
    return peek(stop, end) in b'.:/\\(' or ends_with(p, stop, b"Error") or ends_with(p, stop, b"Exception")


cdef bint may_be_continued(Text p, Text end) noexcept:
    """Whether lines of any kind could belong to it: it names an exception, or starts a trace, a key or a block."""
    if p == end or p[0] in b'/#' or starts_as_frame(p, end) or ends_with(p, end, b"KEY-----"):
        return True
    if starts_with(p, end, b"node:") or starts_with(p, end, b"file:"):
        return True
    while p := <Text>memchr(p, b'E', end - p):
        if starts_with(p, end, b"Error") or starts_with(p, end, b"Exception"):
            return True
        p += 1
    return False
