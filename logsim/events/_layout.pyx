"""A line's layout: whether it is plain, so that only its header needs finding, and where its parts lie.

Lines that differ only in their digits and hex ids share a layout, so it is worked out once and then looked up.
"""

from libc.string cimport memchr, memset

from logsim.events._header cimport find_header
from logsim.scan._bytes cimport *
from logsim.scan._digests cimport Digest, digest_of, is_same
from logsim.scan._hex_ids cimport with_even_ids
from logsim.scan._requests cimport holds_request
from logsim.scan._secret_names cimport ends_in_secret_name

cdef enum:
    KNOWN_LAYOUTS = 1 << 15

cdef enum:  # the bits of `oddities`
    CONTROL = 1, BEYOND_ASCII = 128

cdef Layout[KNOWN_LAYOUTS + 2] table
cdef Layout* known_layouts = <Layout*>(<size_t>&table[2] & ~63)  # each pair fills one of the processor's cache lines
cdef Layout UNKNOWN_LAYOUT, JSON_LAYOUT  # neither is plain
UNKNOWN_LAYOUT.may_continue = True


cdef inline Layout* pair_for(Digest digest) noexcept:
    return &known_layouts[digest.low % KNOWN_LAYOUTS & ~1]


cdef inline Text find(Text p, Text end, const char* wanted) noexcept:
    """Quicker than memmem on one line, given a first character that is rare."""
    while (p := <Text>memchr(p, wanted[0], end - p)) and not starts_with(p, end, wanted):
        p += 1
    return p


cdef inline unsigned char oddities(Text p, Text end) noexcept:
    """Without a branch, so that the compiler takes many bytes at a time."""
    cdef unsigned char found = 0
    cdef Py_ssize_t place
    for place in range(end - p):
        found |= (p[place] & 128) | ((p[place] < 32) & (p[place] != 9))
    return found


cdef inline Text name_end(Text p, Text end) noexcept:
    while p < end and (is_alnum(p[0]) or p[0] in b'_./-$@'):
        p += 1
    return p


cdef bint may_be_more(Text line, Text p, Text end) except -1:
    """Whether the message at `p` could be JSON, logfmt, base64, a container runtime's line or a stack frame."""
    cdef Text brace
    if line[0] <= 32 or starts_with(line, end, b"\xef\xbb\xbf") or p[0] == b'{':
        return True
    if line[0] in b'[]' and peek(skip_spaces(line + 1, end), end) in b'{\0':
        return True
    if (brace := find(line, end, b'{"')) and (ends_with(line, brace, b" | ") or ends_with(line, brace, b"] ")):
        return True
    if p[0] >= 127 and not text_of(p, min(end, p + 4))[0].isprintable():  # there may be nothing to see
        return True
    if end - line > 20 and line[10] == b'T' and find(line + 19, min(end, line + 46), b"std"):
        return True
    cdef Text word = name_end(p, end)
    if end - p in (64, 70) and peek(word, end) in b'+\0':
        return True
    if peek(word, end) == b'=':
        return memchr(word, b' ', end - word) != NULL or memchr(word, b'\t', end - word) != NULL
    if peek(word, end) in b'([' and end[-1] == b')':
        if memchr(p, b'.', word - p) or memchr(p, b'/', word - p) or starts_with(p, end, b"panic("):
            return True
    if p[0] == b'/':
        return find(p, end, b".go:") != NULL
    return (
        starts_with(p, end, b"at ") or starts_with(p, end, b'File "') or starts_with(p, end, b"created by ")
        or starts_with(p, end, b"goroutine ") or starts_with(p, end, b"Traceback (") or starts_with(p, end, b"... ")
        or starts_with(p, end, b"--- End") or starts_with(p, end, b"[signal ") or starts_with(p, end, b"[Previous ")
        or starts_with(p, end, b"During handling") or starts_with(p, end, b"The above exception")
    )


cdef bint may_continue(Text p, Text end) noexcept:
    """Whether the line could belong to the event above it, whatever that is."""
    if p[0] <= 32 or p[0] in b'}])' or starts_with(p, end, b"[signal "):
        return True
    cdef Text word = name_end(p, end), last_part = word
    if ends_with(p, word, b"Error") or ends_with(p, word, b"Exception"):
        return True
    if word == end or word[0] in b':(':  # a dotted name: a type, or Go's function
        while last_part > p and last_part[-1] != b'.':
            last_part -= 1
        if last_part > p and (peek(word, end) != b':' or is_upper(last_part[0])):
            return True
    return starts_with(p, end, b"Traceback (") or starts_with(p, end, b"goroutine ")


cdef Reach reach_of(Text line, Text end) noexcept:
    """A line that starts Node's report or a private key can take in any; one that names an exception, its message."""
    if line[0] == b'/' or starts_with(line, end, b"node:") or starts_with(line, end, b"file:"):
        return ANY
    if ends_with(line, end, b"KEY-----"):
        return ANY
    return UNTIMED if find(line, end, b"Error") or find(line, end, b"Exception") else FEW


cdef Header header_of(Text line, Text end) noexcept:
    """A header ends outside a word or a character, and never with the name of the secret that follows it.

    The line's ids must be even.
    """
    cdef Header header = find_header(line, end)
    header.message = skip_spaces(header.message, end)
    while line < header.message < end and (
        header.message[0] & 0xC0 == 0x80 or is_alnum(header.message[0]) and is_alnum(header.message[-1])
    ):
        header.message -= 1
    cdef Text name = trimmed(line, header.message)
    if name == line or name[-1] != b':':
        return header
    name = trimmed(line, name - 1)
    if ends_in_secret_name(line, name - (name > line and name[-1] in b'])')):
        while name > line and name[-1] > 32:
            name -= 1
        header.message = name
    return header


cdef bint may_hold_escape(Text p, Text end) noexcept:
    """rsyslog writes a control character as # and three digits."""
    while p := find(p, end, b"#"):
        p += 1
        if skip_digits(p, end) - p >= 3:
            return True
    return False


cdef bint is_clean(Text line, Text end) except -1:
    cdef unsigned char odd = oddities(line, end)
    if odd & CONTROL or find(line, end, b"#01") or find(line, end, b"#033"):
        return False
    return not (odd & BEYOND_ASCII and "\ufffd" in text_of(line, end))


cdef Layout worked_out(Text line, Text end) except *:
    cdef Header header = header_of(line, end)
    cdef Layout layout
    memset(&layout, 0, sizeof(Layout))
    layout.is_plain = header.message < end and is_clean(line, end) and not may_be_more(line, header.message, end)
    layout.timestamped, layout.level, layout.message = header.timestamped, header.level, header.message - line
    layout.may_continue, layout.reach = may_continue(line, end), reach_of(line, end)
    layout.holds_request = holds_request(header.message, end)
    if header.service:
        layout.service, layout.service_end = header.service - line, header.service_end - line
    return layout


cdef Line line_of(Text start, Text end) noexcept:
    """Memory is slow, so this starts to fetch the layout, and is best called a line ahead."""
    cdef Line line = Line(start, trimmed(start, end), Digest(0, 0))
    if 0 < line.end - start <= LONGEST_PLAIN and start[0] != b'{':
        line.digest = digest_of(start, line.end, True)
        if start[0] == b'<':  # the digits of syslog's priority and version do matter
            line.digest.high ^= load(start, line.end)
        prefetch(pair_for(line.digest))
    return line


cdef inline Layout* known_layout(Digest digest) noexcept:
    cdef Layout* known = pair_for(digest)
    known += known.digest.low != digest.low
    return known if is_same(known.digest, digest) else NULL


cdef Layout layout_of(Line* line) except *:
    """The layout has a digest only if it has come before."""
    if not line.digest.low:
        return JSON_LAYOUT if peek(line.start, line.end) == b'{' else UNKNOWN_LAYOUT
    cdef Layout* known = known_layout(line.digest)
    if known:
        return known[0]
    cdef bytes evened = with_even_ids(line.start, line.end)
    cdef Line even = line[0]
    if evened is not None:
        even = line_of(evened, <Text>evened + len(evened))
        if known := known_layout(even.digest):
            return known[0]
    cdef Layout layout = worked_out(even.start, even.end)
    if not may_hold_escape(even.start, even.end):
        known = pair_for(even.digest)
        known[1], known[0] = known[0], layout
        known.digest = even.digest
    return layout
