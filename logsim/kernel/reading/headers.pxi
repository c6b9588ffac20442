# A line's header: by the table of layouts, or else by the rule for unknown ones.
#
# Both read the start of the line with its digits made 0 and its hex ids normalised. Lines that then read the same have
# the same header, so it is found once and then looked up. Values are read from each line itself.

cdef enum:
    LONGEST_HEADER = 16384  # bytes

cdef struct KnownHeader:
    Digest key
    Header header
    char[64 - 16 - 42] padding  # to one line of the processor's cache

cdef enum:
    HEADER_PLACES = 1 << 14
    LOOKAHEAD = 8  # bytes past a field that can change how it is read

# Most headers end in the first window, and the rest of the line then costs nothing and spoils no look-up.
cdef int[3] WINDOWS = [128, 256, LONGEST_HEADER]

HeaderInfo = namedtuple("HeaderInfo", "message level is_timed layout")


cdef inline Text window_end(Text line, Text end, int length) noexcept nogil:
    """At a space if one is near, so that no id is cut in two, and never inside a character."""
    if end - line <= length:
        return end
    cdef Text stop = line + length
    while stop > line + length - 40 and stop[0] != b' ':
        stop -= 1
    while stop[0] & 0xC0 == 0x80 and stop > line + length - 44:
        stop -= 1
    return stop


cdef Text before_secret(Text line, Text message, Text end) noexcept nogil:
    """A header ends outside a word or a character, and never with the name of the secret that follows it."""
    while line < message < end and (message[0] & 0xC0 == 0x80 or is_alnum(message[0]) and is_alnum(message[-1])):
        message -= 1
    cdef Text name = trimmed(line, message)
    if name > line and name[-1] in b':=':
        name = trimmed(line, name - 1)
    elif name == line or peek(skip_spaces(message, end), end) not in (0x3A, 0x3D, 0xE2, 0xEF):  # or a wide or odd mark
        return message
    if not ends_in_secret_name(line, name - (name > line and name[-1] in b'])')):
        return message
    while name > line and name[-1] > 32:
        name -= 1
    return name


@cython.final
cdef class Headers:
    cdef LayoutTable table
    cdef KnownHeader* known
    cdef bint reads_own_levels
    cdef WordTable own_levels, blurred_levels

    def __cinit__(self, LayoutTable table not None, bint cached=True, dict own_levels=None):
        self.table = table
        if own_levels:
            names = {level: " ".join([own for own in own_levels if own_levels[own] == level]) for level in range(1, 6)}
            self.own_levels, self.reads_own_levels = WordTable(names), True
            self.blurred_levels = WordTable({INFO: " ".join({re.sub("[0-9]", "0", name) for name in own_levels})})
        if cached:
            self.known = <KnownHeader*>new_table(HEADER_PLACES * sizeof(KnownHeader))

    def __dealloc__(self):
        free_table(self.known)

    def of(self, str line not None):
        """`message` is where the header ends, in characters; `layout` counts from 1, and is 0 for an unknown one."""
        cdef bytes data = line.encode()
        cdef Text start = skip_spaces(data, <Text>data + len(data))
        cdef Header header
        self.read(start, trimmed(start, <Text>data + len(data)), &header)
        return HeaderInfo(
            len(data[:start - <Text>data + header.message].decode()),
            0 if header.traits & LEVEL_STAYS else header.level,
            has_part(&header, TIME_PART),
            header.layout,
        )

    cdef void read(self, Text line, Text end, Header* header) noexcept nogil:
        """The line has no white space at either end."""
        cdef Text stop
        cdef int length
        for length in WINDOWS:
            stop = window_end(line, end, length)
            self.read_window(line, stop, stop == end or length == LONGEST_HEADER, header)
            if not header.traits & NEEDS_MORE:
                break

    cdef bint settle_level(self, Span line, Header* header) noexcept nogil:
        """By the line's own digits. False if the word only looks like one of the site's names."""
        cdef Text p = line.start + header.own_level - 1, stop = p
        while stop < line.end and (stop[0] in b'-.' or word_end(stop, line.end) > stop):
            stop = max(word_end(stop, line.end), stop + 1)
        header.level = self.own_levels.get(p, stop) or self.own_levels.get(p, word_end(p, stop))
        return header.level != UNKNOWN

    cdef void read_window(self, Text line, Text end, bint is_whole, Header* header) noexcept nogil:
        cdef unsigned char[1 + LONGEST_HEADER] blurred
        cdef Digest key
        cdef KnownHeader* pair = NULL
        blurred[0] = 0  # so that a rule can look at the byte before a field
        line, end = blurred + 1, blur(line, end, blurred + 1)
        if self.known:
            key = digest_of(line, end)
            key.high ^= is_whole | self.reads_own_levels << 1
            pair = &self.known[key.low % HEADER_PLACES & ~1]
            if is_same(pair[0].key, key) or is_same(pair[1].key, key):
                header[0] = pair[not is_same(pair[0].key, key)].header
                return
        self.find(line, end, is_whole, header)
        if pair:
            pair[1] = pair[0]
            pair.key, pair.header = key, header[0]

    cdef void find(self, Text line, Text end, bint is_whole, Header* header) noexcept nogil:
        cdef Search search
        search.line, search.furthest, search.end = line, line, end
        search.own_levels = <void*>self.blurred_levels if self.reads_own_levels else NULL
        memset(&search.header, 0, sizeof(Header))
        if not self.table.match(&search):
            read_unknown_header(&search)
        cdef Text message = search.line + search.header.message
        if search.header.layout and not search.header.traits & (ENVELOPE | CONTAINER | MARKED):
            message = after_ids(&search, skip_spaces(message, search.end))
        header[0] = search.header
        header.message = before_secret(search.line, message, search.end) - search.line
        if not is_whole and search.furthest + LOOKAHEAD > search.end:
            header.traits |= NEEDS_MORE
