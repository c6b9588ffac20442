# Takes the envelopes off a record, one inside another, until its events' messages are left.
#
# Every event comes this way. For what is rare it calls Python, which gives back text to read on in.

cpdef enum:
    LONGEST_RECORD = 16 << 20  # bytes; Kafka's default limit is 1 MiB
    MAX_EVENTS = 100_000  # in one record

cdef enum:
    MAX_ENVELOPES = 8
    LONGEST_LOGFMT = 1 << 20


cdef inline bint is_one_clean_line(Span text) noexcept nogil:
    cdef int signs = signs_of(text.start, text.end)
    return not (signs & LINE_BREAK or needs_cleaning(text.start, text.end, signs))


cdef inline void note_part(Found* found, int role, Header* header, int part, Text line) noexcept nogil:
    cdef Span span = part_of(header, part, line)
    if has_part(header, part) and (role != STATUS_ROLE or span.end - span.start == 3 and is_digit(span.start[0])):
        put(found, role, Value(span.start, span.end, BARE), 0)


@cython.final
cdef class Reader:
    cdef Classifier classifier
    cdef Pairs pairs
    cdef Details details
    cdef Clock clock
    cdef Columns columns
    cdef Joiner joiner  # which sets this
    cdef EventBatch batch
    cdef object decoder, own_header, helpers
    cdef bint reads_json, reads_logfmt, reads_otlp, is_undecodable
    cdef Py_ssize_t room  # for further entries of this record

    def __cinit__(self, decoder, settings, Headers headers not None, own_header, helpers):
        """`own_header` gives a line's `OwnHeader` by the user's pattern, or None."""
        self.helpers, self.details = helpers, Details(helpers, headers.known != NULL)
        self.decoder, self.classifier, self.own_header = decoder, Classifier(headers), own_header
        self.clock = Clock(helpers.zone)
        self.pairs = Pairs(helpers.fields, self.clock)
        self.columns = Columns(decoder.labels, settings.drop, decoder.skipped, helpers)
        self.reads_json, self.reads_logfmt, self.reads_otlp = [
            settings.format in ("auto", name) for name in ("json", "logfmt", "otlp")
        ]

    cdef EventBatch start_batch(self, double now, bint in_file):
        self.batch, self.clock.now, self.clock.assumes_utc = EventBatch(), now, in_file
        self.details.batch = self.batch
        self.columns.start_batch()
        return self.batch

    cdef void start_record(self, Line* line, Span record) noexcept nogil:
        self.classifier.start(line, Span(record.start, min(record.end, record.start + LONGEST_RECORD)))

    cdef int read_record(self, Line* line, Span service, bint in_file) except -1 nogil:
        """Or a file's line, with those that belong to it. `service` stands in for one that it does not name."""
        cdef Context context
        start_context(&context, service, in_file)
        self.columns.start_record(self.batch, line.text.end - line.text.start)
        self.room = MAX_EVENTS - 1
        return self.read_started(line, &context)

    cdef int read_batch_record(self, entries, Span service, Py_ssize_t size) except -1:
        cdef Context context
        start_context(&context, service, False)
        self.columns.start_record(self.batch, size)
        self.room = MAX_EVENTS - 1
        return self.read_entries(entries, &context)

    cdef int read_text(self, Span text, Context* context) except -1 nogil:
        cdef Line line
        self.classifier.start(&line, text)
        return self.read_started(&line, context)

    cdef int read_inner(self, Value value, Context* context) except -1 nogil:
        cdef Span text
        read_unescaped(self.batch, value, &text)
        return self.read_text(text, context)

    cdef int read_started(self, Line* line, Context* context) except -1 nogil:
        """A record, or an envelope's message, as it came."""
        cdef Span text = line.text
        cdef LineForm* layout = &line.layout
        # Pairs seldom come twice, so they are read before anything is looked up.
        if layout.kind == JSON and self.read_json(text, context):
            return 0
        if layout.kind == LOGFMT and self.own_header is None and is_one_clean_line(text):
            if self.read_logfmt(first_line(text, 0), False, context):
                return 0
        self.classifier.finish(line)
        if layout.facts & MAY_BE_UNCLEAN and needs_cleaning(text.start, text.end, layout.signs):
            if not self.clean(line, context):
                return self.columns.skip("binary")
        if layout.facts & HAS_ESCAPED_QUOTES and layout.kind == PLAIN:
            with gil:
                self.classifier.classify(line, self.batch.keep(bytes_of(line.text).replace(b'\\"', b'"')))
        if layout.kind in (JSON, JSON_ARRAY) and self.reads_json and self.read_objects(line, context):
            return 0
        if layout.signs & LINE_BREAK and not (context.in_file and holds(text.start, text.end, b'\n')):
            return self.read_lines(line.text, context)  # a file's have been joined already
        return self.read_entry(line, context)

    cdef bint clean(self, Line* line, Context* context) except -1 with gil:
        """False if it is no text."""
        if not context.envelopes and self.helpers.is_binary(str_of(line.text)):
            return False
        try:
            decoded = bytes_of(line.text).decode()
        except UnicodeDecodeError:
            decoded, self.is_undecodable = str_of(line.text), True
        self.classifier.classify(line, self.batch.keep(self.helpers.cleaned(decoded).encode()))
        return True

    cdef bint read_objects(self, Line* line, Context* context) except -1 with gil:
        """False unless it is several objects, or an array of them."""
        objects, count = objects_in(bytes_of(line.text), MAX_EVENTS)
        if count <= (line.layout.kind == JSON):
            return False
        self.leave_out(count - len(objects))
        return self.read_each(objects, context) == 0

    cdef int read_each(self, list texts, Context* context) except -1:
        if len(texts) > 1:
            share_among_events(context)
        self.room += 1  # they take the place of the entry that held them
        for text in texts:
            self.read_one_of_many(self.batch.keep(text), context)
        return 0

    cdef int read_lines(self, Span text, Context* context) except -1 nogil:
        """A record of several lines."""
        cdef Span rest, event
        self.keep_within_limit(&text)
        self.joiner.take_first_event(text, &rest, &event, self.batch)
        if skip_spaces(rest.start, rest.end) < rest.end:
            share_among_events(context)
        self.room += 1
        self.read_one_of_many(event, context)
        while self.joiner.take_event(&rest, &event, self.batch):
            self.read_one_of_many(event, context)
        return 0

    cdef int read_one_of_many(self, Span text, Context* context) except -1 nogil:
        cdef Context own = context[0]
        cdef Line line
        if not self.take_room():
            return 0
        self.classifier.classify(&line, text)
        return self.read_entry(&line, &own)

    cdef int keep_within_limit(self, Span* lines) except -1 nogil:
        """As many lines as a record may have events. Each further one that is not blank counts as left out."""
        cdef Py_ssize_t count = 0
        cdef Text p = lines.start, end = lines.end
        while end - lines.start > MAX_EVENTS and (p := p + 1) < end:
            if p[-1] in b'\r\n' and p[0] not in b'\r\n' and (count := count + 1) == MAX_EVENTS:
                lines.end = p
        return self.leave_out(count + 1 - MAX_EVENTS)

    cdef bint take_room(self) except -1 nogil:
        if not self.room:
            return self.leave_out(1)
        self.room -= 1
        return True

    cdef int leave_out(self, Py_ssize_t count) except -1 nogil:
        if count > 0:
            with gil:
                self.columns.skipped["too_many"] += count
        return 0

    cdef int read_rest(self, Line* line, Text start, Context* context) except -1 nogil:
        cdef Line rest
        self.classifier.classify_rest(&rest, line, min(start, line.text.end))
        return self.read_entry(&rest, context)

    cdef int read_entry(self, Line* entry, Context* context) except -1 nogil:
        """One event's clean text, or what is left of it after an envelope's header."""
        cdef LineForm* layout = &entry.layout
        cdef Header* header = &layout.header
        cdef Span text = entry.text, line = first_line(text, layout.signs), message
        cdef Value value
        if layout.kind == JSON and self.read_json(text, context):
            return 0
        if not context.line.start:
            context.line = line
        if layout.kind == QUOTED and self.reads_json and not context.envelopes:
            if read_value(line.start, text.end, &value) == text.end:
                enter(context)
                return self.read_inner(value, context)
        if text.end - line.start == 1 and context.in_file and line.start[0] in b'[]':  # around an export's objects
            return self.columns.skip("empty")
        if self.own_header is not None and self.apply_own_header(header, line, context, &message):
            describe_message(layout, message)
            return self.read_message(text, message, layout, context)
        cdef Text rest = line.start + header.message
        self.apply_header(header, line, context, &message)
        if message.start != skip_spaces(rest, line.end):
            describe_message(layout, message)
        elif header.message and context.envelopes < MAX_ENVELOPES and not has_part(header, ROUTE_PART):
            if header.traits & CONTAINER:
                enter(context)
                return self.read_rest(entry, rest, context)
            if message.start == message.end and line.end < text.end:  # the message is on the next line
                context.envelopes += 1
                return self.read_rest(entry, skip_spaces(line.end, text.end), context)
            if header.traits & ENVELOPE and message.start < message.end:
                context.envelopes += 1
                return self.read_rest(entry, rest, context)
        if message.end == line.end and text.start <= message.start:
            context.layout = key_from(entry, message.start)
        return self.read_message(text, message, layout, context)

    cdef bint apply_own_header(self, Header* header, Span line, Context* context, Span* message) except -1 with gil:
        """False if the line has none."""
        cdef Moment moment
        if header.traits & CONTAINER or (own := self.own_header(str_of(line))) is None:
            return False
        self.clock.read(self.batch.keep(own.time.encode()), &moment)
        note_moment(context, moment)
        if own.service:
            note_service(context, self.batch.keep(own.service.encode()))
        context.level = self.helpers.fields.level_of(own.level) or context.level
        memset(header, 0, sizeof(Header))
        header.message = 1  # there is one
        message[0] = self.batch.keep(own.message.encode())
        return True

    cdef int apply_header(self, Header* header, Span line, Context* context, Span* message) except -1 nogil:
        """Notes what the header says, and finds the message."""
        message[0] = Span(skip_spaces(line.start + header.message, line.end), line.end)
        cdef Span part
        cdef bint is_timed = has_part(header, TIME_PART), is_far
        cdef Moment moment
        cdef Found found
        if is_timed:
            part = part_of(header, TIME_PART, line.start)
            self.clock.read(part, &moment)
            # A bare number that is far from its envelope's time is an id, whatever it looks like.
            is_far = context.moment.trust and fabs(moment.time - context.moment.time) > DAY
            if not (is_far and skip_digits(part.start, part.end) == part.end):
                note_moment(context, moment)
        if has_part(header, PRIORITY_PART):
            note_priority(context, part_of(header, PRIORITY_PART, line.start))
        elif header.level and not note_level(context, header.level, is_timed, not header.traits & LEVEL_STAYS):
            header.message, message[0] = 0, line
        if not header.layout:
            return 0
        if has_part(header, SERVICE_PART):
            note_service(context, part_of(header, SERVICE_PART, line.start))
        if has_part(header, HOST_PART):
            note_label(context, HOST_LABEL, part_of(header, HOST_PART, line.start))
        if has_part(header, MESSAGE_PART):
            part = part_of(header, MESSAGE_PART, line.start)
            part.end = line.end if part.end - line.start > LONGEST_HEADER - 64 else part.end  # the header's search ends
            with gil:
                message[0] = self.batch.keep(bytes_of(part).replace(b'""', b'"').strip())
        elif has_part(header, ROUTE_PART):
            clear(&found)
            note_part(&found, METHOD_ROLE, header, METHOD_PART, line.start)
            note_part(&found, ROUTE_ROLE, header, ROUTE_PART, line.start)
            note_part(&found, STATUS_ROLE, header, STATUS_PART, line.start)
            note_part(&found, CAUSE_ROLE, header, CAUSE_PART, line.start)
            settle_request(&found)
            self.details.add(context, &found)
            message[0] = Span(line.end, line.end) if has(&found, ROUTE_ROLE) else line
        elif has_part(header, STATUS_PART):
            note_status(context, part_of(header, STATUS_PART, line.start).start[0])
        return 0

    cdef int read_message(self, Span text, Span message, LineForm* layout, Context* context) except -1 nogil:
        """`text` is the event's, from its header to the end of any lines below the message."""
        cdef bint has_header = layout.header.message != 0, has_details = context.detail_count > 0
        cdef bint has_more = layout.signs & LINE_BREAK and first_line(text, LINE_BREAK).end < text.end
        cdef Span given = message
        cdef Text end = text.end if text.start <= message.start <= text.end else message.end, status
        if layout.message_kind == JSON and has_header and self.read_json(Span(message.start, end), context):
            return 0
        if layout.message_kind == LOGFMT:
            if has_more:
                self.details.add_root_cause(context, text, message)
            if self.read_logfmt(message, has_header, context):
                return 0
        elif layout.message_facts & MAY_HOLD_FIELDS:
            self.take_off_fields(&message, end, &layout.header, context)
        if layout.message_facts & MAY_HOLD_FRAMES and not has_more and may_hold_frames(message.start, message.end):
            with gil:
                has_more = self.replace(self.helpers.unflattened(str_of(message)), &text)
            message = first_line(text, LINE_BREAK) if has_more else message
        if has_more:
            self.details.add_root_cause(context, text, message)
        # An indented line that comes alone is the source line of a Python frame, unless a file's lines all are so.
        cdef bint is_source = not (has_header or has_more or context.level or context.in_file) and (
            starts_with(text.start, text.end, b"\t") or starts_with(text.start, text.end, b"    ")
        )
        if (is_source or layout.message_facts & MAY_BE_FRAME) and not has_details:
            with gil:
                if self.replace(self.helpers.stand_in(str_of(message), is_source, has_more), &message):
                    context.detail_count = 0
        if layout.message_facts & HOLDS_REQUEST and (status := first_status(message.start, message.end)):
            note_status(context, status[0])
        if context.moment.trust:
            self.clock.nearby, self.clock.is_given = context.moment.time, False
        if message.start != given.start or message.end != given.end:
            context.layout.low = 0
        return self.columns.add(self.batch, message, context)

    cdef bint replace(self, str new, Span* text) except -1:
        if new:
            text[0] = self.batch.keep(new.encode())
        return bool(new)

    cdef int take_off_fields(self, Span* message, Text end, Header* header, Context* context) except -1 nogil:
        """Those that its logger put after a message. It keeps their details."""
        cdef Found found
        cdef Value value
        cdef Text p, stop
        cdef bint is_usual = header.traits & FIELDS_FOLLOW
        if peek(message.start, message.end) == b'"' and header.level and self.reads_logfmt:  # as klog writes them
            stop = read_value(message.start, message.end, &value)
            if stop and value.start < value.end and peek(stop, message.end) <= 32:
                p = skip_spaces(stop, message.end)
                if self.pairs.read_logfmt(p, message.end, &found) and found.longest_prose <= 1:
                    note_field_text(context, Span(p, message.end))
                    if not has(&found, STATUS_ROLE):  # the message says what happened, and routes would only split it
                        forget(&found, ROUTE_ROLE)
                    self.details.add(context, &found)
                    self.details.read_clean(value, message)
                    message[0] = first_line(message[0], LINE_BREAK)
                    return 0
        p = message.start
        for _ in range(4 if self.reads_json else 0):
            if not (p := <Text>memchr(p, b'{', message.end - p)):
                break
            if p > message.start and (p[-1] == b'\t' or is_usual and p[-1] == b' ') and peek(p + 1, end) == b'"':
                if self.read_last_fields(p, end, is_usual, context):
                    message.end = trimmed(message.start, p)
                    break
            p += 1
        while is_usual and ends_with(message.start, message.end, b" []"):
            message.end = trimmed(message.start, message.end - 3)
        return 0

    cdef bint read_last_fields(self, Text p, Text end, bint is_usual, Context* context) except -1 nogil:
        """One or two objects, or Monolog's `[]` for none, with which the line ends."""
        cdef Found[2] sets
        cdef Text[2] starts
        cdef int count = 0, place
        while p and p < end and p[0] not in b'\r\n':
            if starts_with(p, end, b"[]"):
                p += 2
            elif p[0] != b'{' or count == 2:
                return False
            else:
                starts[count] = p
                p, count = self.pairs.read_json(p, end, &sets[count]), count + 1
            while p and peek(p, end) == b' ':
                p += 1
        if not p and not (is_usual and has(&sets[0], TRACE_ROLE)):  # in Kafka, the trace's further lines can be missing
            return False
        for place in range(count):
            self.details.add(context, &sets[place])
            note_field_text(context, Span(starts[place], end))
        return True

    cdef bint read_json(self, Span text, Context* context) except -1 nogil:
        """False if the text is not one object."""
        cdef Found found
        if context.envelopes >= MAX_ENVELOPES or not (self.reads_json or self.reads_otlp):
            return False
        text.start = skip_spaces(text.start, text.end)
        cdef Text stop = self.pairs.read_json(text.start, text.end, &found)
        if not stop and self.reads_json:  # cut short, perhaps; it is a plain line, but keeps its level and its time
            self.note_fields(&found, context)
        if not stop or stop + (peek(stop, text.end) == b',') != text.end:
            return False
        text.end = stop
        if has(&found, BATCH_ROLE) and not has(&found, MESSAGE_ROLE):
            if self.read_batch(text, context):
                return True
        if not self.reads_json:
            return False
        self.note_fields(&found, context)
        note_field_text(context, text)
        cdef bint has_content = has(&found, MESSAGE_ROLE) or has(&found, ROUTE_ROLE)
        cdef int inner = INNER_MESSAGE_ROLE
        cdef Span message
        if has(&found, MESSAGE_ROLE) and not found.ranks[MESSAGE_ROLE] & VAGUE:
            if has(&found, inner):  # it counts only if the message just names the record that it wraps
                read_unescaped(self.batch, found.values[MESSAGE_ROLE], &message)
                if not is_same_text(found.inner_key, message):
                    forget(&found, inner)
        elif not (has_content or has(&found, inner) or has(&found, BLANK_MESSAGE_ROLE)):
            inner = PARSED_ROLE
        if has(&found, inner):
            self.details.add(context, &found)
            context.envelopes += 1
            return self.read_inner(found.values[inner], context) == 0
        return (self.read_fields(&found, context) if has_content else self.read_unlisted(text, &found, context)) == 0

    cdef bint read_batch(self, Span text, Context* context) except -1 with gil:
        entries = self.helpers.entries_of(bytes_of(text), self.reads_json, self.reads_otlp)
        return entries is not None and self.read_entries(entries, context) == 0

    cdef int read_entries(self, entries, Context* context) except -1:
        """A batch's entries come as JSON, whatever `input.format` says."""
        cdef Context outer, own
        cdef Found found
        cdef Span entry
        if entries.is_control or not entries.sources:
            return self.columns.skip("control" if entries.is_control else "empty")
        self.leave_out(entries.left_out)
        self.room += 1
        cdef bint reads_json = self.reads_json
        try:
            self.reads_json = self.joiner.reads_json = True
            for source, texts in entries.sources:
                outer, entry = context[0], self.batch.keep(source)
                self.pairs.read_json(entry.start, entry.end, &found)
                self.note_fields(&found, &outer)
                note_field_text(&outer, entry)
                share_among_events(&outer)
                outer.envelopes += 1
                for given in texts:
                    if self.take_room():
                        own = outer
                        self.read_text(self.batch.keep(given), &own)
        finally:
            self.reads_json = self.joiner.reads_json = reads_json
        return 0

    cdef int read_unlisted(self, Span text, Found* found, Context* context) except -1 with gil:
        """JSON with no message under a known key."""
        cdef bytes data = bytes_of(text), name = text_of(found.values[NAME_ROLE]) if has(found, NAME_ROLE) else None
        inner, detail = self.helpers.message_in(data, name)
        if name and inner == name:
            put(found, MESSAGE_ROLE, found.values[NAME_ROLE], VAGUE)
        self.details.add(context, found)
        if (
            has(found, BLANK_MESSAGE_ROLE)
            and not (found.level or context.detail_count or has(found, TRACE_ROLE) or name)
        ):
            return self.columns.skip("empty")  # a shipper's blank line
        enter(context)
        if detail:
            add_detail(context, self.batch.keep(detail.encode()), True)
        if inner:
            return self.read_text(self.batch.keep(inner), context)
        self.is_undecodable |= "\ufffd" in data.decode(errors="replace") and b"\xef\xbf\xbd" not in data
        return self.columns.add(self.batch, Span(NULL, NULL), context)

    cdef bint read_logfmt(self, Span message, bint has_header, Context* context) except -1 nogil:
        """Pairs with no message among them are their own message, and only give their level, time and service."""
        cdef Found found
        if context.envelopes >= MAX_ENVELOPES or not self.reads_logfmt:
            return False
        if not self.pairs.read_logfmt(message.start, min(message.end, message.start + LONGEST_LOGFMT), &found):
            return False
        if found.pairs + (has_header and has(&found, MESSAGE_ROLE)) < 2:
            return False
        note_field_text(context, message)
        if has(&found, NAME_ROLE) and not (found.ranks[NAME_ROLE] & VAGUE or found.has_sentence or found.longest_prose):
            if not (has(&found, MESSAGE_ROLE) or has(&found, ROUTE_ROLE)):
                put(&found, MESSAGE_ROLE, found.values[NAME_ROLE], VAGUE)
        if found.longest_prose <= 1 and (has(&found, MESSAGE_ROLE) or has(&found, ROUTE_ROLE)):
            self.note_fields(&found, context)
            return self.read_fields(&found, context) == 0
        if context.moment.trust:
            found.moment = context.moment
        if found.longest_prose <= 1 or found.level:
            self.note_fields(&found, context)
        if has(&found, STATUS_ROLE) and not found.ranks[STATUS_ROLE] & VAGUE:
            note_status(context, found.values[STATUS_ROLE].start[0])
        return False

    cdef int read_fields(self, Found* found, Context* context) except -1 nogil:
        self.details.add(context, found)
        enter(context)
        if not has(found, MESSAGE_ROLE):
            return self.columns.add(self.batch, Span(NULL, NULL), context)
        return self.read_inner(found.values[MESSAGE_ROLE], context)

    cdef int note_fields(self, Found* found, Context* context) except -1 nogil:
        cdef int place
        cdef Span name
        if found.level:
            context.level, context.level_is_transport = found.level, found.level_is_transport
        note_moment(context, found.moment)
        if has(found, OWN_SERVICE_ROLE):
            read_unescaped(self.batch, found.values[OWN_SERVICE_ROLE], &context.service)
            context.outer_service, context.keeps_service = Span(NULL, NULL), True
        elif has(found, SERVICE_ROLE):
            read_unescaped(self.batch, found.values[SERVICE_ROLE], &name)
            note_service(context, name)
        for place in range(LABELS if found.roles >> LABEL_ROLE else 0):
            if has(found, LABEL_ROLE + place):
                read_unescaped(self.batch, found.values[LABEL_ROLE + place], &name)
                note_label(context, place, name)
        return 0
