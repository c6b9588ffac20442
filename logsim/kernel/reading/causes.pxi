# The root cause of a stack trace, as `Type: its words`. traces.py says where those stand in a line.

cdef enum:
    MAX_DETAIL_WORDS = 24  # in words, so that longer numbers do not move the cut
    LONGEST_CAUSE_LINE = 1000  # bytes searched
    SHORTEST_QUOTATION = 12  # characters; fewer can stand in a line by chance
    CAUSE_PLACES = 1 << 14

cdef struct Cause:
    Span name, words

cdef struct KnownPlaces:  # of a cause's parts in a line's layout; or a line's role, and the places of its match
    Digest key
    int[4] numbers


cdef Span first_words(Span text) noexcept nogil:
    cdef Text p = text.start
    for _ in range(MAX_DETAIL_WORDS):
        while p < text.end and p[0] in b' \t':
            p += 1
        while p < text.end and p[0] not in b' \t\r\n':
            p += 1
    return Span(text.start, trimmed(text.start, p))


cdef Span copy_name(Span name, unsigned char* output) noexcept nogil:
    """A PHP namespace's backslashes may have been escaped."""
    cdef Text start = output
    while name.start < name.end:
        output[0], output = name.start[0], output + 1
        name.start += 1 + starts_with(name.start, name.end, b"\\\\")
    return Span(start, output)


cdef Span copy_words(Span words, unsigned char* output) noexcept nogil:
    """With one space between them, and no bar, which would end the cause in the message."""
    cdef Text start = output
    for place in range(length_of(words)):
        character = words.start[place]
        if character > 32 or output > start and output[-1] != b' ':
            output[0], output = b'/' if character == b'|' else max(character, <unsigned char>32), output + 1
    return first_words(Span(start, output))


cdef bint is_quoted(Span words, Span line) noexcept nogil:
    cdef int characters = 0
    for place in range(length_of(words)):
        characters += words.start[place] & 0xC0 != 0x80
    return characters >= SHORTEST_QUOTATION and contains(line, words)


@cython.final
cdef class Causes:
    cdef object helpers
    cdef KnownPlaces* known
    cdef bint is_cached

    def __cinit__(self, helpers, bint is_cached):
        self.helpers, self.is_cached = helpers, is_cached
        self.known = <KnownPlaces*>new_table(CAUSE_PLACES * sizeof(KnownPlaces))

    def __dealloc__(self):
        free_table(self.known)

    cdef int find(self, EventBatch batch, Span trace, bint is_below, Span* shown) except -1 nogil:
        """Empty for none. If the trace `is_below` a message, that is not searched, and its words are not repeated."""
        cdef Span first = first_line(trace, LINE_BREAK), root
        cdef unsigned char[LONGEST_CAUSE_LINE] name, words
        cdef Cause cause
        shown[0] = NO_TEXT
        self.find_root_line(trace, &root)
        if is_below and not root.start:
            return 0
        self.split(root if root.start else first, not root.start, &cause)
        cause = Cause(copy_name(cause.name, name), copy_words(cause.words, words))
        if is_below and is_quoted(cause.words, first):
            cause.words = NO_TEXT
        elif root.start and not length_of(cause.name) and ends_with(first.start, first.end, b":"):
            with gil:
                cause.name = batch.keep(self.helpers.key_above(str_of(first)).encode())
        cdef Span[3] pieces = [
            cause.name, AFTER_NAME if length_of(cause.name) and length_of(cause.words) else NO_TEXT, cause.words
        ]
        return concatenate(batch, pieces, 3, shown)

    cdef inline KnownPlaces* place_of(self, Digest key) noexcept nogil:
        """The key's entry, or else the one that it may take. Of a pair, the older gives way."""
        cdef KnownPlaces* pair = &self.known[key.low % CAUSE_PLACES & ~1]
        if self.is_cached and (is_same(pair[0].key, key) or is_same(pair[1].key, key)):
            return pair + (not is_same(pair[0].key, key))
        pair[1], pair.key = pair[0], Digest(0, 0)
        return pair

    cdef int split(self, Span line, bint needs_type, Cause* cause) except -1 nogil:
        cdef unsigned char[LONGEST_CAUSE_LINE] layout
        if length_of(line) > LONGEST_CAUSE_LINE:  # without the word that is cut, since half a secret is not recognised
            line.end = line.start + LONGEST_CAUSE_LINE
            while line.end > line.start and line.end[-1] != b' ':
                line.end -= 1
        cdef Text end = blur(line.start, trimmed(line.start, line.end), layout)
        cdef Digest key = digest_of(layout, end)
        key.high += 1 + needs_type
        cdef KnownPlaces* known = self.place_of(key)
        if not known.key.low:
            with gil:
                known.numbers = self.helpers.cause_places(bytes_of(Span(<Text>layout, end)), needs_type)
            known.key = key
        cause.name = Span(line.start + known.numbers[0], line.start + known.numbers[1])
        cause.words = Span(line.start + known.numbers[2], line.start + known.numbers[3])
        return 0

    cdef inline int read_line(self, Span line, TraceLine* kind) except -1 nogil:
        """Frames come again and again, and a look-up is ten times as quick as the automaton."""
        cdef Digest key = digest_of(line.start, line.end)
        cdef KnownPlaces* known = self.place_of(key)
        if not known.key.low:
            read_trace_line(line.start, line.end, kind)
            known.key, known.numbers = key, [kind.role, kind.level, kind.start - line.start, kind.stop - line.start]
        cdef int* numbers = known.numbers
        kind[0] = TraceLine(<LineRole>numbers[0], numbers[1], line.start + numbers[2], line.start + numbers[3])
        return 0

    cdef int find_root_line(self, Span text, Span* root) except -1 nogil:
        """The line below the first that names the error that started it all. It starts at NULL if there is none.

        Python prints that one first, after its frames. The others print it last, or before the first frame.
        """
        cdef Text end = text.end, p = skip_spaces(text.start, end), stop = <Text>memchr(p, b'\n', end - p) or end
        cdef Span line = Span(p, trimmed(p, stop))
        cdef TraceLine kind
        read_trace_line(line.start, line.end, &kind)
        cdef int topic = line_topic(line.start, line.end) if ends_with(line.start, line.end, b":") else NO_TOPIC
        cdef bint is_awaited = topic == QUOTED_TRACEBACK or kind.role == OUTERMOST, is_announced = topic == TROUBLE
        cdef bint is_named = kind.role in (EXCEPTION, CAUGHT, FRAME)
        cdef bint is_indented, is_aside = False, is_listed = False
        root[0] = Span(NULL, NULL)
        while stop < end:
            p, stop = stop + 1, <Text>memchr(stop + 1, b'\n', end - stop - 1) or end
            line, is_indented = Span(p, trimmed(p, stop)), peek(p, end) <= 32
            self.read_line(line, &kind)
            if kind.role == BLANK:
                continue
            is_aside = is_indented and (is_aside or kind.role == ASIDE)
            if kind.role == TRACEBACK:
                is_awaited = True
            elif is_awaited:
                if kind.role in (CAUSED_BY, EXCEPTION) or not (is_indented or kind.role in (FRAME, OUTERMOST, REMARK)):
                    root[0] = line
                    break
            elif kind.role == CAUSED_BY and not is_aside:
                root[0], is_named, is_listed = line, True, kind.stop == line.end
            elif kind.role in (EXCEPTION, CAUGHT) and not is_named:
                root[0], is_named = line, True
            elif kind.role in (FRAME, HEADING):
                is_named, is_listed = True, False
            elif is_listed and is_indented:
                root[0] = line
            elif is_announced and kind.role not in (MEMBER, NUMBERED_LINE) and kind.start[0] not in b'{[(':
                root[0] = line
            is_announced = False
        return 0
