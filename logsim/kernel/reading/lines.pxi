# The loop over a file's lines, or a record's. It notes what it sees in each, and joining.py says where it goes.

cpdef enum Joining:
    JOINS, UNDECIDED, APART

cpdef enum:  # a line is described by its role, then its level, and then a bit for each sign
    LEVEL_SHIFT = 5, SIGN_SHIFT = 8

cpdef enum LineSign:  # see `Line` in joining.py
    HAS_HEADER, HAS_LEVEL, IS_PREFIXED, IS_INDENTED, IS_FLUSH, IS_OBJECT, IS_RECORD, IS_ONE_WORD, IS_OPENER
    STARTS_PAYLOAD, ENDS_IN_COLON, ENDS_STATEMENT, IS_INSIDE, CLOSES, IS_SAME_SERVICE, FOLLOWS_UNDECIDED
    IS_ROW, STARTS_KEY, IS_TROUBLED

cdef enum:
    LONGEST_EVENT = 16 << 20  # bytes
    LONGEST_BRACKETED = 2000  # bytes; of a longer line, only a bracket at its end counts
    MAX_BLANK_LINES = 20  # in a row, behind a prefix; each that does not join is looked at again
    SHORTEST_FRAGMENT = 16000  # bytes; Docker splits a line at 16 KiB
    LONGEST_PREFIX = 120  # bytes, from the time to the message
    MOVE_BITS = 12
    FRAME_PLACES = 1 << 14

cdef struct JoiningMove:
    uint64_t key
    int joining, phase, patience

cdef struct KnownFrame:
    Digest key
    int signs

cdef struct FileLine:
    Line line
    Text next  # NULL if no whole line was left


cdef inline int sign(LineSign which, bint is_seen) noexcept nogil:
    return (is_seen != 0) << SIGN_SHIFT + which


cdef inline Text docker_text(Span line) noexcept nogil:
    """Where the container's own text starts in a line of Docker's json-file, or NULL."""
    return line.start + 8 if starts_with(line.start, line.end, b'{"log":"') and line.end[-1] == b'}' else NULL


cdef int indent_of(Span line) noexcept nogil:
    cdef int width = 0
    while line.start < line.end and line.start[0] <= 32:
        width, line.start = width + (8 if line.start[0] == b'\t' else 1), line.start + 1
    return width


cdef int depth_after(Span line, int depth, bint is_row) noexcept nogil:
    """How many brackets are open, outside strings; or in a row of CSV, whether a quote is."""
    cdef Text p = line.start if is_row or line.end - line.start <= LONGEST_BRACKETED else line.end - 1
    while (p := near_bracket(p, line.end)) < line.end:
        if p[0] != b'"':
            depth = depth if is_row else max(depth + (p[0] in b'([{') - (p[0] in b')]}'), 0)
        elif is_row:
            depth ^= 1
        else:
            p = closing_quote(p + 1, line.end, b'"') or p
        p += 1
    return depth


cdef Text shared_end(Span line, Span* model) noexcept nogil:
    """How far a line starts as the model does, but for its times. Leaves what is not shared in the model."""
    cdef Text p = line.start, own, other
    while p < line.end and model.start < model.end:
        if (p == line.start or not is_alnum(p[-1])) and (own := moment_end(p, line.end)):
            if other := moment_end(model.start, model.end):
                p, model.start = own, other
                continue
        if p[0] != model.start[0]:
            break
        p, model.start = p + 1, model.start + 1
    return p


cdef inline Text moment_end(Text p, Text end) noexcept nogil:
    return stamp_end(p, end) or form_end(UPTIME_FORM, p, end)


@cython.final
cdef class Joiner:
    """Finds where an event ends, and gathers its lines without the prefixes that the later ones repeat."""

    cdef Classifier classifier
    cdef Pairs pairs
    cdef object judge, rewritten, own_header, own_start
    cdef JoiningMove[1 << MOVE_BITS] moves
    cdef KnownFrame* frames
    cdef unsigned char* room
    cdef Py_ssize_t room_size
    cdef unsigned char* cursor  # in `room`, after the lines so far
    cdef Text gathered  # after those of them that have joined
    cdef Span docker_line, source, prefix, service  # of the first line; `source` names its container, if any
    cdef int first, indent, depth
    cdef bint reads_json, reads_logfmt, in_record, is_fragment

    def __cinit__(self, Reader reader not None, judge, rewritten, own_header, own_start):
        """It becomes the reader's, and keeps no reference to that, so that both are freed without the collector."""
        self.classifier, self.pairs, reader.joiner = reader.classifier, reader.pairs, self
        self.reads_json, self.reads_logfmt = reader.reads_json, reader.reads_logfmt
        self.judge, self.rewritten, self.own_header, self.own_start = judge, rewritten, own_header, own_start
        if self.classifier.known:
            self.frames = <KnownFrame*>new_table(FRAME_PLACES * sizeof(KnownFrame))

    def __dealloc__(self):
        free_table(self.frames)
        free(self.room)

    def entries(self, str text not None):
        """The events in a record of several lines."""
        cdef EventBatch batch = EventBatch()
        cdef Span rest, event
        self.take_first_event(batch.keep(text.encode()), &rest, &event, batch)
        events = [bytes_of(event)]
        while self.take_event(&rest, &event, batch):
            events.append(bytes_of(event))
        return events

    cdef int take_first_event(self, Span record, Span* rest, Span* event, EventBatch batch) except -1 nogil:
        """A lone CR ends a line only where that gives several events."""
        cdef Span[2] pieces = [record, LINE_END]
        cdef bint has_line_end = holds(record.start, record.end, b'\n')
        concatenate(batch, pieces, 2, rest)
        for place in range(0 if has_line_end else length_of(record)):
            (<unsigned char*>rest.start)[place] = b'\n' if record.start[place] == b'\r' else record.start[place]
        is_taken = self.take_event(rest, event, batch)
        if not (is_taken and has_line_end or skip_spaces(rest.start, rest.end) < rest.end):
            event[0] = record
        return 0

    cdef bint take_event(self, Span* lines, Span* event, EventBatch batch) except -1 nogil:
        """The next in a record. False if none is left."""
        cdef Text start = skip_spaces(lines.start, lines.end)
        if start == lines.end:
            return False
        while start > lines.start and start[-1] != b'\n':
            start -= 1
        self.in_record = True
        lines.start = self.join(Span(start, lines.end), True)
        event[0] = Span(start, lines.start)
        self.make_event(event, batch)
        return True

    cdef int make_event(self, Span* lines, EventBatch batch) except -1 nogil:
        """Makes the lines that have just been joined into their event's text."""
        cdef Span text = Span(self.room, self.gathered)
        if not holds(lines.start, lines.end - 1, b'\n'):
            return 0
        if self.docker_line.start or self.first % (1 << LEVEL_SHIFT) == QUERY_START or self.first & sign(IS_ROW, True):
            with gil:
                lines[0] = batch.keep(self.rewritten(bytes_of(text), self.first, bytes_of(self.docker_line)))
            return 0
        return concatenate(batch, &text, 1, lines)

    cdef Text join(self, Span text, bint is_last) except NOT_A_PLACE nogil:
        """The end of the event with which the text starts, or NULL if only further lines can show it."""
        cdef Text p = <Text>memchr(text.start, b'\n', text.end - text.start) + 1, stop = p
        cdef JoiningMove move = JoiningMove(0, JOINS, 0, 0)
        cdef Line line
        cdef Span body
        cdef int signs, undecided = 0, blanks = 0, waiting = 0  # the signs of the last line that has not joined yet
        cdef bint goes_on, is_frame, follows_frame = False
        if self.room_size <= length_of(text):
            free(self.room)
            self.room_size, self.room = 0, <unsigned char*>malloc(length_of(text) + 1)
            if not self.room:
                with gil:
                    raise MemoryError
            self.room_size = length_of(text) + 1
        self.start_event(Span(text.start, p - 1))
        cdef bint keeps_frames = self.in_record or self.first % (1 << LEVEL_SHIFT) == QUERY_START
        while p < text.end and p - text.start < LONGEST_EVENT and blanks < MAX_BLANK_LINES:
            body = Span(p, <Text>memchr(p, b'\n', text.end - p))
            p, goes_on = body.end + 1, self.is_fragment
            if self.source.start and trimmed(body.start, body.end) > body.start:
                if not (self.unwrap(&body) or self.in_record):
                    return stop
            signs = self.describe(&line, body, goes_on)
            if goes_on:  # a fragment goes where its line does, unless the others have been lost
                if line.layout.facts & IS_TIMED and body.start[0] > 32:
                    return stop
            elif line.text.end == body.start:
                blanks += self.source.start != NULL
                continue
            else:
                if waiting and (signs ^ waiting) & sign(IS_PREFIXED, True):
                    return stop  # a trace has its prefix on all lines or none
                if signs % (1 << LEVEL_SHIFT) == BLANK and not signs & (sign(HAS_HEADER, True) | sign(HAS_LEVEL, True)):
                    blanks, waiting = blanks + 1, signs if signs & sign(IS_PREFIXED, True) else waiting
                    continue
                self.advance(&move, signs | sign(FOLLOWS_UNDECIDED, undecided))
                undecided, waiting, blanks = undecided + 1, signs | 1, 0
                if move.joining == JOINS:
                    undecided = waiting = 0
                if move.joining == APART or undecided > move.patience:
                    return stop
                is_frame = signs % (1 << LEVEL_SHIFT) == FRAME and move.joining == JOINS and line.text.start[0] <= 32
                if is_frame and follows_frame and not (self.depth or self.is_fragment or keeps_frames):
                    stop = p  # only the first of a run says anything of the cause, so the others are not gathered
                    continue
                follows_frame = is_frame
                self.cursor[0], self.cursor, body.start = b'\n', self.cursor + 1, line.text.start
            self.gather(body)
            if move.joining == JOINS:
                stop, self.gathered = p, self.cursor
        return stop if is_last or p < text.end else NULL

    cdef inline int describe(self, Line* line, Span text, bint goes_on) except -1 nogil:
        """Its signs, unless it is blank or goes on from a fragment. Frames come again letter for letter."""
        cdef KnownFrame* known = NULL
        cdef Digest key
        if self.frames and not goes_on and peek(text.start, text.end) <= 32:
            key = digest_of(text.start, text.end)
            key.high += self.indent
            known = &self.frames[key.low % FRAME_PLACES]
            if is_same(known.key, key):
                line.text = Span(text.start, trimmed(text.start, text.end))
                return known.signs | sign(IS_INSIDE, self.depth)
        self.classifier.classify(line, text)
        cdef int signs = 0 if goes_on or line.text.start == line.text.end else self.signs_below(line)
        if known and signs % (1 << LEVEL_SHIFT) == FRAME:
            known[0] = KnownFrame(key, signs & ~sign(IS_INSIDE, True))
        return signs

    cdef inline void gather(self, Span text) noexcept nogil:
        if not self.is_fragment:
            text.end = trimmed(text.start, text.end)
        elif ends_with(text.start, text.end, b"\r"):
            text.end -= 1
        memmove(self.cursor, text.start, text.end - text.start)
        self.cursor += text.end - text.start

    cdef int advance(self, JoiningMove* move, int signs) except -1 nogil:
        """From the move for the line above to that for one with these signs."""
        if self.own_start is not None:
            move.joining = APART if signs & sign(HAS_HEADER, True) else JOINS
            return 0
        cdef uint64_t key = (<uint64_t>self.first << 28 | signs) << 8 | move.phase << 2 | self.in_record << 1 | 1
        cdef JoiningMove* known = &self.moves[key * 0x9E3779B97F4A7C15ULL >> 64 - MOVE_BITS]
        if known.key != key:
            with gil:
                known.joining, known.phase, known.patience = self.judge(self.first, move.phase, signs, self.in_record)
            known.key = key
        move[0] = known[0]
        return 0

    cdef int start_event(self, Span whole) except -1 nogil:
        cdef Span text = Span(whole.start, trimmed(whole.start, whole.end))
        cdef Text quote = docker_text(text)
        cdef Line line
        self.cursor, self.source, self.docker_line, self.is_fragment = self.room, Span(NULL, NULL), Span(NULL, NULL), 0
        if quote and (quote := closing_quote(quote, text.end, b'"')) and find_text(quote, text.end, b'"stream"'):
            self.docker_line, self.source = text, Span(quote, text.end)
            self.unwrap(&whole)
        elif text_kind(text.start, text.end) != JSON:
            self.classifier.classify(&line, text)
            if line.layout.header.traits & CONTAINER:  # its last mark may differ from line to line
                self.source = Span(text.start, trimmed(text.start, text.start + line.layout.header.message) - 1)
                self.is_fragment = line.layout.header.traits & FRAGMENT
                text.start += line.layout.header.message
        self.gather(whole)
        if self.docker_line.start:
            text = Span(self.room, self.cursor)
        self.gathered, self.indent = self.cursor, indent_of(text)
        self.classifier.classify(&line, text)
        text = first_line(line.text, 0)
        cdef Peeled inner = self.classifier.peel(text, line.layout.header)
        cdef int topic = line_topic(text.start, text.end)
        cdef bint is_row = line.layout.facts & MAY_BE_ROW and depth_after(text, 0, True)
        MARGIN.run(inner.message, text.end, &inner.message)
        self.prefix, self.service = Span(line.text.start, inner.message), service_of(&line)
        self.depth = depth_after(text, 0, is_row)
        if topic == QUOTED_TRACEBACK:
            line.layout.role = TRACEBACK
        self.first = self.signs_of_line(&line) | (line.layout.header.level or inner.level) << LEVEL_SHIFT
        self.first |= sign(STARTS_KEY, topic == PRIVATE_KEY) | sign(IS_TROUBLED, topic == TROUBLE)
        self.first |= sign(IS_ROW, is_row) | sign(IS_OBJECT, self.is_fragment and line.layout.kind == JSON)
        return 0

    cdef bint unwrap(self, Span* line) except -1 nogil:
        """Leaves the text that the container wrote. False for a line of another, which stays as it is."""
        cdef Span source = self.source, text = Span(line.start, trimmed(line.start, line.end))
        cdef Text start = docker_text(text), stop = closing_quote(start, text.end, b'"') if start else NULL
        cdef Line wrapped
        self.is_fragment = False
        if (stop != NULL) != (self.docker_line.start != NULL):
            return False
        cdef Text mark = shared_end(Span(stop or text.start, text.end), &source)
        if source.start < source.end:
            return False
        if stop:
            line[0] = Span(self.cursor + 1, unescape(start, stop, self.cursor + 1))
            self.is_fragment = line.end - line.start >= SHORTEST_FRAGMENT and line.end[-1] != b'\n'
        else:
            self.classifier.classify(&wrapped, text)
            line.start, self.is_fragment = min(mark + 2, line.end), wrapped.layout.header.traits & FRAGMENT
        return True

    cdef int signs_below(self, Line* line) except -1 nogil:
        """If the line repeats the first one's header, it becomes what follows that."""
        cdef Span prefix = self.prefix, service = service_of(line)
        cdef Text start = line.text.start, p
        cdef Line rest
        cdef bint is_frame
        cdef int signs = 0, depth = self.depth
        if line.layout.role == SEQUEL:
            signs = sign(IS_SAME_SERVICE, not line.layout.header.message or is_same_text(service, self.service))
        elif prefix.start < prefix.end and self.own_start is None and line.text.start[0] > 32:
            p = shared_end(line.text, &prefix)
            while start < p < line.text.end and p[-1] not in b' \t]|:':
                p -= 1
            if p > start and (line.layout.header.message or prefix.start == prefix.end):
                self.classifier.classify(&rest, Span(p, line.text.end))
                # The rule for unknown layouts may have taken the start of a frame for header.
                is_frame = service.start == service.end and (rest.layout.role or peek(p, line.text.end) <= 32)
                if is_frame or p >= start + line.layout.header.message:
                    line[0], signs = rest, sign(IS_PREFIXED, True)
        if line.layout.role != FRAME:
            self.depth = depth_after(line.text, depth, self.first & sign(IS_ROW, True))
        return signs | self.signs_of_line(line) | sign(IS_INSIDE, depth) | sign(CLOSES, depth and not self.depth)

    cdef int signs_of_line(self, Line* line) except -1 nogil:
        cdef LineForm* layout = &line.layout
        cdef Span text = first_line(line.text, 0)
        cdef int indent = indent_of(line.text)
        if text.start == text.end:
            return BLANK
        cdef bint has_header = layout.facts & IS_TIMED or layout.header.traits & CONTAINER
        cdef bint is_object = layout.kind == JSON and text.end[-1 - (text.end[-1] == b',')] == b'}'
        if self.in_record and layout.kind in (JSON, LOGFMT) and not indent:
            has_header = self.has_message(text) or has_header and layout.kind != JSON
        if self.own_start is not None:
            with gil:
                has_header = bool(self.own_start(str_of(line.text)))
        elif self.own_header is not None:
            with gil:
                has_header |= bool(self.own_header(str_of(line.text)))
        return (
            layout.role | sign(HAS_HEADER, has_header)
            | sign(HAS_LEVEL, starts_with_level(&layout.header) and not has_header and indent < 4)
            | sign(IS_INDENTED, indent > self.indent) | sign(IS_FLUSH, not indent)
            | sign(IS_OBJECT, is_object) | sign(IS_RECORD, is_object or layout.kind == LOGFMT)
            | sign(IS_ONE_WORD, not holds(text.start, text.end, b' '))
            | sign(IS_OPENER, text.end - text.start == 1 and text.start[0] in b'([{')
            | sign(STARTS_PAYLOAD, text.start[0] == b'{')
            | sign(ENDS_IN_COLON, text.end[-1] == b':') | sign(ENDS_STATEMENT, text.end[-1] == b';')
        )

    cdef bint has_message(self, Span line) except -1 nogil:
        """Whether it is JSON or logfmt with its message in a known field."""
        cdef TextKind kind = text_kind(line.start, line.end)
        cdef Found found
        if kind == JSON and self.reads_json:
            return self.pairs.read_json(line.start, line.end, &found) != NULL and has(&found, MESSAGE_ROLE)
        if kind == LOGFMT and self.reads_logfmt and self.pairs.read_logfmt(line.start, line.end, &found):
            return found.pairs > 1 and has(&found, MESSAGE_ROLE)
        return False


cdef inline Span service_of(Line* line) noexcept nogil:
    return part_of(&line.layout.header, SERVICE_PART, skip_spaces(line.text.start, line.text.end))


@cython.final
cdef class LineReader:
    cdef Joiner joiner
    cdef Reader reader
    cdef double now
    cdef public long long number  # of the next line

    def __cinit__(self, Reader reader not None, double now):
        self.joiner, self.reader, self.now, self.number = reader.joiner, reader, now, 1
        self.reader.clock.nearby = now

    @property
    def nearby(self):
        """The time of the latest event that had one. It is all that an event takes from those above it."""
        return self.reader.clock.nearby

    @nearby.setter
    def nearby(self, double time):
        self.reader.clock.nearby, self.reader.clock.is_given, self.reader.clock.used_given = time, True, False

    @property
    def used_nearby(self):
        """Whether the time that it was last set to has mattered."""
        return self.reader.clock.used_given

    @property
    def found_time(self):
        """Whether an event has had a time since then."""
        return not self.reader.clock.is_given

    def read(self, bytes text not None, bint is_last, Py_ssize_t start=0, bint frees_gil=False):
        """The events in some whole lines, and where the first starts that further lines could still join."""
        cdef EventBatch batch = self.reader.start_batch(self.now, True)
        cdef Span rest = batch.keep(text)
        rest.start += min(max(start, 0), len(text))
        if frees_gil:
            with nogil:
                self.read_events(&rest, is_last)
        else:
            self.read_events(&rest, is_last)
        return batch, rest.start - <Text>text

    cdef int read_events(self, Span* rest, bint is_last) except -1 nogil:
        cdef Text start, stop
        cdef Span text
        cdef Line event
        while (start := self.read_lone_lines(rest[0])) < rest.end:
            rest.start, stop = start, <Text>memchr(start, b'\n', rest.end - start) + 1
            if trimmed(start, stop) > start:
                self.joiner.in_record = False
                if not (stop := self.joiner.join(rest[0], is_last)):
                    return 0
                text = Span(start, stop)
                self.joiner.make_event(&text, self.reader.batch)
                self.reader.start_record(&event, text)
                self.read_event(&event, stop - start)
            while rest.start < stop:
                rest.start, self.number = <Text>memchr(rest.start, b'\n', stop - rest.start) + 1, self.number + 1
        rest.start = rest.end
        return 0

    cdef Text read_lone_lines(self, Span rest) except NULL nogil:
        """Reads on while it is plain that each line is a whole event. Returns where it stopped."""
        cdef FileLine[3] lines
        cdef FileLine* line = &lines[0]
        cdef FileLine* below = &lines[1]
        cdef FileLine* ahead = &lines[2]
        self.start_line(line, rest.start, rest.end)
        self.start_line(below, line.next, rest.end)
        while below.next and self.joiner.own_start is None:
            self.start_line(ahead, below.next, rest.end)
            if not self.stands_alone(&line.line, &below.line):
                break
            self.read_event(&line.line, line.next - rest.start)
            rest.start, self.number = line.next, self.number + 1
            line, below, ahead = below, ahead, line
        return rest.start

    cdef inline void start_line(self, FileLine* line, Text start, Text end) noexcept nogil:
        line.next = <Text>memchr(start, b'\n', end - start) if start else NULL
        if line.next:
            self.reader.start_record(&line.line, Span(start, line.next))
            line.next += 1

    cdef int read_event(self, Line* line, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t first = self.reader.batch.count
        self.reader.columns.origin = self.number
        self.reader.read_record(line, Span(NULL, NULL), True)
        self.reader.batch.share_size(first, size)
        return 0

    cdef bint stands_alone(self, Line* line, Line* below) except -1 nogil:
        """A shortcut past the joiner, for the usual cases."""
        cdef Text p
        if line.text.start == line.text.end:
            return False
        if line.layout.kind == JSON and not docker_text(line.text):
            return line.text.end[-1 - (line.text.end[-1] == b',')] == b'}'
        if line.layout.kind == JSON:
            if line.text.end - line.text.start >= SHORTEST_FRAGMENT or not (p := docker_text(below.text)):
                return False
            if starts_with(p, below.text.end, b'{\\"'):
                return True
            p = stamp_end(p + (p[0] == b'['), below.text.end)  # PostgreSQL's further lines have one too
            return p != NULL and not find_text(p, min(below.text.end, p + LONGEST_PREFIX), b":  ")
        if line.layout.kind == LOGFMT and below.layout.kind == LOGFMT and peek(below.text.start, below.text.end) > 32:
            return True
        self.joiner.classifier.finish(line)
        self.joiner.classifier.finish(below)
        if line.layout.facts & AWAITS_MORE:
            return False
        return below.layout.facts & STARTS_EVENT or below.layout.facts & IS_ORDINARY and line.layout.facts & IS_QUIET
