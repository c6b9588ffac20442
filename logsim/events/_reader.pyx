"""Takes the envelopes off a record, one inside another, until its events' messages are left.

Every event comes this way. For what is rare it calls Python, which gives back text to read on in.
"""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN, isnan
from libc.stddef cimport size_t
from libc.string cimport memchr, memset

from logsim.events cimport _lexer as lexer
from logsim.events._classifier cimport *
from logsim.events._context cimport HOST
from logsim.events._details cimport *
from logsim.events._lexer cimport has_part, part_of
from logsim.events._pairs cimport *
from logsim.events._syntax cimport *
from logsim.events._text cimport *
from logsim.scan._bytes cimport *
from logsim.scan._requests cimport first_status

from logsim.events.batches import entries_of
from logsim.events.cleaning import cleaned, is_binary
from logsim.events.fields import key_table
from logsim.events.levels import SYSLOG_LEVELS
from logsim.events.traces import stand_in, unflattened
from logsim.events.unlisted import inner_record, keys_message, sentence_in
from logsim.events.zones import zone_named
from logsim.events._syntax import objects_in

cpdef enum:
    LONGEST_RECORD = 16 << 20  # bytes; Kafka's default limit is 1 MiB

cdef enum:
    MOST_ENVELOPES = 8
    LONGEST_LOGFMT = 1 << 20
    LONGEST_AHEAD = 600  # seconds by which a sender's clock may be ahead of ours

cdef bytes SEVERITIES = bytes(SYSLOG_LEVELS)


cdef inline bint is_utf8_text(Span record) noexcept:
    """It does not start as OTLP's protobuf, gzip, the Schema Registry's frame or UTF-16 does."""
    return record.start == record.end or record.start[0] not in (0, 0x0A, 0x1F, 0xFE, 0xFF)


cdef inline bint is_one_clean_line(Span text) noexcept:
    cdef int signs = signs_of(text.start, text.end)
    return not (signs & LINE_BREAK or needs_cleaning(text.start, text.end, signs))


cdef inline bint ends_fields(Text p, Text end) noexcept:
    """Only the line's end, or Monolog's second set of fields, may follow."""
    return peek(p, end) in b'\r\n' or peek(skip_spaces(p, end), end) in b'[{\0'


cdef inline void start_context(Context* context, Span service, bint in_file) noexcept:
    memset(context, 0, <size_t>&context.labels - <size_t>context)
    context.service, context.in_file = service, in_file


cdef inline void enter(Context* context) noexcept:
    """What follows is a text of its own, with a first line of its own."""
    context.envelopes, context.line, context.in_file = context.envelopes + 1, Span(NULL, NULL), False


cdef inline void note_service(Context* context, Span service) noexcept:
    if context.keeps_service or service.end - service.start == 1 and service.start[0] == b'-':
        return
    if context.names_service and not context.outer_service.start:
        context.outer_service = context.service
    context.service, context.names_service = service, True


cdef inline void note_label(Context* context, int place, Span value) noexcept:
    """A shipper knows best where a line came from, so here the outer value wins."""
    if not context.has_labels >> place & 1 and not (value.end - value.start == 1 and value.start[0] == b'-'):
        context.labels[place] = value
        context.has_labels |= 1 << place


cdef inline void note_part(Found* found, int role, Header* header, int part, Text line) noexcept:
    cdef Span span = part_of(header, part, line)
    if has_part(header, part) and (role != STATUS or span.end - span.start == 3 and is_digit(span.start[0])):
        put(found, role, Value(span.start, span.end, BARE), 0)


@cython.final
cdef class Reader:
    def __cinit__(self, decoder, settings, Headers headers not None, own_header):
        """`own_header` gives a line's `OwnHeader` by the user's pattern, or None."""
        self.decoder, self.classifier, self.own_header = decoder, Classifier(headers), own_header
        self.clock = Clock(zone_named(settings.timezone) if settings.timezone else None)
        self.pairs = Pairs(key_table(settings), self.clock)
        self.sink = Sink(decoder.labels, settings.drop, decoder.skipped, decoder.altered)
        self.reads_json, self.reads_logfmt, self.reads_otlp = [
            settings.format in ("auto", name) for name in ("json", "logfmt", "otlp")
        ]

    def read_records(
        self, list values not None, list topics not None, const double[::1] times, double now, bint are_utf8
    ):
        cdef EventBatch batch = self.start_batch(now, False)
        cdef Py_ssize_t place, first, length
        cdef Span topic
        cdef bytes value
        cdef Context context
        cdef Line[2] lines
        if len(topics) != len(values) or times is not None and len(times) != len(values):
            raise ValueError("there must be a topic, and a time if any, for each value")
        values = values[:]
        batch.owners.append(values)
        if values:
            self.start_record(&lines[0], span_of(values[0] or b""))
        for place in range(len(values)):
            if place + 1 < len(values):
                self.start_record(&lines[~place & 1], span_of(values[place + 1] or b""))
            if (value := values[place]) is None:
                self.sink.skip("tombstone")
                continue
            topic.start = <Text>PyUnicode_AsUTF8AndSize(topics[place], &length)
            topic.end, first, self.sink.origin = topic.start + length, batch.count, place
            self.sink.default_time = now if times is None or not times[place] <= now + LONGEST_AHEAD else times[place]
            self.clock.nearby, self.is_undecodable = self.sink.default_time, False
            if are_utf8 and is_utf8_text(span_of(value)):
                self.read_record(&lines[place & 1], topic, False)
            elif (contents := self.decoder.contents_of(value, are_utf8)) is None:
                continue
            elif contents.sources is None:
                self.is_undecodable = contents.is_undecodable
                self.start_record(&lines[place & 1], batch.keep(contents.text))
                self.read_record(&lines[place & 1], topic, False)
            else:
                start_context(&context, topic, False)
                self.read_sources(contents.sources, &context)
            if batch.count > first:
                batch.share_size(first, len(value))
                if self.is_undecodable:
                    self.sink.altered["undecodable"] += 1
                if times is not None and times[place] > now + LONGEST_AHEAD and batch.events[first].time == now:
                    self.sink.altered["future_time"] += batch.count - first
        self.batch = None
        return batch

    def has_message(self, str line not None):
        """Whether a line is JSON or logfmt with its message in a known field."""
        cdef bytes data = line.encode()
        cdef Span text = span_of(data)
        cdef Kind kind = kind_of(text.start, text.end)
        cdef Found found
        if kind == JSON and self.reads_json:
            return self.pairs.read_json(text.start, text.end, &found) != NULL and has(&found, MESSAGE)
        if kind == LOGFMT and self.reads_logfmt:
            return self.pairs.read_logfmt(text.start, text.end, &found) and found.pairs > 1 and has(&found, MESSAGE)
        return False

    cdef EventBatch start_batch(self, double now, bint in_file):
        self.batch, self.clock.now, self.clock.assumes_utc = EventBatch(), now, in_file
        self.sink.start_batch()
        return self.batch

    cdef void start_record(self, Line* line, Span record) noexcept:
        self.classifier.start(line, Span(record.start, min(record.end, record.start + LONGEST_RECORD)))

    cdef int read_record(self, Line* line, Span service, bint in_file) except -1:
        """Or a file's line, with those that belong to it. `service` stands in for one that it does not name."""
        cdef Context context
        start_context(&context, service, in_file)
        return self.read_started(line, &context)

    cdef int read_text(self, Span text, Context* context) except -1:
        cdef Line line
        self.classifier.start(&line, text)
        return self.read_started(&line, context)

    cdef int read_started(self, Line* line, Context* context) except -1:
        """A record, or an envelope's message, as it came."""
        cdef Span text = line.text
        cdef Layout* layout = &line.layout
        # Pairs seldom come twice, so they are read before anything is looked up.
        if layout.kind == JSON and self.read_json(text, context):
            return 0
        if layout.kind == LOGFMT and self.own_header is None and is_one_clean_line(text):
            if self.read_logfmt(first_line(text, 0), False, context):
                return 0
        self.classifier.finish(line)
        if layout.facts & MAY_BE_UNCLEAN and needs_cleaning(text.start, text.end, layout.signs):
            if not context.envelopes and is_binary(str_of(text)):
                return self.sink.skip("binary")
            try:
                decoded = bytes_of(text).decode()
            except UnicodeDecodeError:
                decoded, self.is_undecodable = str_of(text), True
            self.classifier.classify(line, self.batch.keep(cleaned(decoded).encode()))
        if layout.kind in (JSON, JSON_ARRAY) and self.reads_json:
            if len(objects := objects_in(bytes_of(line.text))) > (layout.kind == JSON):
                return self.read_each(objects, context)
        if layout.signs & LINE_BREAK and not context.detail_count:
            return self.read_each(self.decoder.entries(str_of(line.text)), context)
        return self.read_entry(line, context)

    cdef int read_each(self, list texts, Context* context) except -1:
        cdef Context own
        for text in texts:
            own = context[0]
            self.read_clean(self.batch.keep(text), &own)
        return 0

    cdef int read_clean(self, Span text, Context* context) except -1:
        cdef Line line
        self.classifier.classify(&line, text)
        return self.read_entry(&line, context)

    cdef int read_entry(self, Line* entry, Context* context) except -1:
        """One event's clean text, or what is left of it after an envelope's header."""
        cdef Layout* layout = &entry.layout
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
                return self.read_text(unescaped(self.batch, value), context)
        if text.end - line.start == 1 and context.in_file and line.start[0] in b'[]':  # around an export's objects
            return self.sink.skip("empty")
        own = None if self.own_header is None or header.traits & lexer.CONTAINER else self.own_header(str_of(line))
        if own is not None:
            message = self.apply_own_header(own, header, context)
            describe_message(layout, message)
            return self.read_message(text, message, layout, context)
        cdef Span rest = Span(line.start + header.message, text.end)
        message = self.apply_header(header, line, context)
        if message.start != skip_spaces(rest.start, line.end):
            describe_message(layout, message)
        elif header.message and context.envelopes < MOST_ENVELOPES and not has_part(header, lexer.ROUTE_PART):
            if header.traits & lexer.CONTAINER:
                enter(context)
                return self.read_clean(rest, context)
            if message.start == message.end and line.end < text.end:  # the message is on the next line
                context.envelopes += 1
                return self.read_clean(Span(skip_spaces(line.end, text.end), text.end), context)
            if header.traits & lexer.ENVELOPE and message.start < message.end:
                context.envelopes += 1
                return self.read_clean(rest, context)
        return self.read_message(text, message, layout, context)

    cdef Span apply_own_header(self, own, Header* header, Context* context) except *:
        cdef Span stamp = self.batch.keep(own.time.encode())
        self.note_moment(self.clock.moment_of(stamp.start, stamp.end), context)
        if own.service:
            note_service(context, self.batch.keep(own.service.encode()))
        context.level = level_of(own.level.encode()) or context.level
        memset(header, 0, sizeof(Header))
        header.message = 1  # there is one
        return self.batch.keep(own.message.encode())

    cdef Span apply_header(self, Header* header, Span line, Context* context) except *:
        """Notes what the header says, and returns the message."""
        cdef Span part, message = Span(skip_spaces(line.start + header.message, line.end), line.end)
        cdef bint is_timed = has_part(header, lexer.TIME_PART), is_cut_off = not header.traits & lexer.LEVEL_STAYS
        cdef int priority = 0
        cdef Found found
        if is_timed:
            part = part_of(header, lexer.TIME_PART, line.start)
            self.note_moment(self.clock.moment_of(part.start, part.end), context)
        if has_part(header, lexer.PRIORITY_PART):
            part = part_of(header, lexer.PRIORITY_PART, line.start)
            while part.start < part.end:
                priority, part.start = priority * 10 + part.start[0] - 48, part.start + 1
            context.level, context.level_is_transport = (<Text>SEVERITIES)[priority % 8], True
        elif header.level and (not context.level or context.level_is_transport or is_timed and is_cut_off):
            if is_cut_off or header.level > context.level:
                context.level, context.level_is_transport = header.level, False
        elif header.level and header.level != context.level and not is_timed:
            header.message, message = 0, line  # it only starts like a level, since its record gives another
        if not header.layout:
            return message
        if has_part(header, lexer.SERVICE_PART):
            note_service(context, part_of(header, lexer.SERVICE_PART, line.start))
        if has_part(header, lexer.HOST_PART):
            note_label(context, HOST, part_of(header, lexer.HOST_PART, line.start))
        if has_part(header, lexer.MESSAGE_PART):
            column = bytes_of(part_of(header, lexer.MESSAGE_PART, line.start))
            return self.batch.keep(column.replace(b'""', b'"').strip())
        if has_part(header, lexer.ROUTE_PART):
            clear(&found)
            note_part(&found, METHOD, header, lexer.METHOD_PART, line.start)
            note_part(&found, ROUTE, header, lexer.ROUTE_PART, line.start)
            note_part(&found, STATUS, header, lexer.STATUS_PART, line.start)
            note_part(&found, CAUSE, header, lexer.CAUSE_PART, line.start)
            add_details(self.batch, context, &found)
            return Span(line.end, line.end) if has_request(&found) else line
        if has_part(header, lexer.STATUS_PART):
            note_status(context, part_of(header, lexer.STATUS_PART, line.start).start[0])
        return message

    cdef int read_message(self, Span text, Span message, Layout* layout, Context* context) except -1:
        """`text` is the event's, from its header to the end of any lines below the message."""
        cdef bint has_header = layout.header.message != 0
        cdef bint has_more = layout.signs & LINE_BREAK and first_line(text, LINE_BREAK).end < text.end
        cdef Text end = text.end if text.start <= message.start <= text.end else message.end, status
        if layout.message_kind == JSON and has_header and self.read_json(Span(message.start, end), context):
            return 0
        if layout.message_kind == LOGFMT:
            if has_more:
                add_root_cause(self.batch, context, text, message)
            if self.read_logfmt(message, has_header, context):
                return 0
        elif layout.message_facts & MAY_HOLD_FIELDS:
            message = self.before_fields(message, end, &layout.header, context)
        if layout.message_facts & MAY_HOLD_FRAMES and not has_more and (lines := unflattened(str_of(message))):
            text = self.batch.keep(lines.encode())
            message, has_more = first_line(text, LINE_BREAK), True
        if has_more:
            add_root_cause(self.batch, context, text, message)
        # An indented line that comes alone is the source line of a Python frame, unless a file's lines all are so.
        cdef bint is_source = not (has_header or has_more or context.level or context.in_file) and (
            starts_with(text.start, text.end, b"\t") or starts_with(text.start, text.end, b"    ")
        )
        if is_source or layout.message_facts & MAY_BE_FRAME:
            if built_in := stand_in(str_of(message), is_source, has_more):
                message, context.detail_count = self.batch.keep(built_in.encode()), 0
        if layout.message_facts & HOLDS_REQUEST and (status := first_status(message.start, message.end)):
            note_status(context, status[0])
        if context.moment.trust:
            self.clock.nearby = context.moment.time
        return self.sink.add(self.batch, message, context)

    cdef Span before_fields(self, Span message, Text end, Header* header, Context* context) except *:
        """The message without the fields that its logger put after it, of which it keeps the details."""
        cdef Found found
        cdef Value value
        cdef Text p, stop
        cdef bint is_usual = header.traits & lexer.FIELDS_FOLLOW
        if peek(message.start, message.end) == b'"' and header.level and self.reads_logfmt:  # as klog writes them
            stop = read_value(message.start, message.end, &value)
            if stop and value.start < value.end and peek(stop, message.end) <= 32:
                if self.pairs.read_logfmt(skip_spaces(stop, message.end), message.end, &found):
                    forget(&found, ROUTE)  # such a message says what happened, and its routes would only split it
                    add_details(self.batch, context, &found)
                    return first_line(clean_text(self.batch, value), LINE_BREAK)
        p = message.start
        for _ in range(4 if self.reads_json else 0):
            if not (p := <Text>memchr(p, b'{', message.end - p)):
                break
            if p > message.start and (p[-1] == b'\t' or is_usual and p[-1] == b' ') and peek(p + 1, end) == b'"':
                stop = self.pairs.read_json(p, end, &found)
                if ends_fields(stop, end) if stop else is_usual and has(&found, TRACE):  # a trace's lines may be lost
                    add_details(self.batch, context, &found)
                    message.end = trimmed(message.start, p)
                    break
            p += 1
        while is_usual and ends_with(message.start, message.end, b" []"):
            message.end = trimmed(message.start, message.end - 3)
        return message

    cdef bint read_json(self, Span text, Context* context) except -1:
        """False if the text is not one object."""
        cdef Found found
        if context.envelopes >= MOST_ENVELOPES or not (self.reads_json or self.reads_otlp):
            return False
        text.start = skip_spaces(text.start, text.end)
        cdef Text stop = self.pairs.read_json(text.start, text.end, &found)
        if not stop and self.reads_json:  # cut short, perhaps; it is a plain line, but keeps its level and its time
            self.note_fields(&found, context)
        if not stop or stop + (peek(stop, text.end) == b',') != text.end:
            return False
        text.end = stop
        if has(&found, BATCH) and not has(&found, MESSAGE):
            if (sources := entries_of(bytes_of(text), self.reads_json, self.reads_otlp)) is not None:
                return self.read_sources(sources, context) == 0
        if not self.reads_json:
            return False
        self.note_fields(&found, context)
        cdef Value* message = &found.values[MESSAGE]
        cdef Span inner = found.inner
        cdef bint has_gist = has(&found, MESSAGE) or has_request(&found)
        if has(&found, MESSAGE) and found.ranks[MESSAGE] < VAGUE:  # unless it only names the record that it wraps
            if not (inner.start and bytes_of(found.inner_key) == text_of(message[0])):
                inner.start = NULL
        elif not inner.start and has(&found, PARSED) and not (has_gist or found.has_blank_message):
            inner = Span(found.values[PARSED].start, found.values[PARSED].end)
        if inner.start:
            add_details(self.batch, context, &found)
            context.envelopes += 1
            return self.read_text(inner, context) == 0
        if has_gist:
            return self.read_fields(&found, context) == 0
        return self.read_unlisted(text, &found, context) == 0

    cdef int read_sources(self, list sources, Context* context) except -1:
        """A batch's entries come as JSON, whatever `input.format` says."""
        cdef Context outer, own
        cdef Found found
        cdef Span entry
        if not any([entries for _, entries in sources]):
            self.sink.skip("empty")
        cdef bint reads_json = self.reads_json
        try:
            self.reads_json = True
            for source, entries in sources:
                outer, entry = context[0], self.batch.keep(source)
                self.pairs.read_json(entry.start, entry.end, &found)
                self.note_fields(&found, &outer)
                outer.envelopes += 1
                for given in entries:
                    own = outer
                    self.read_text(self.batch.keep(given), &own)
        finally:
            self.reads_json = reads_json
        return 0

    cdef int read_unlisted(self, Span text, Found* found, Context* context) except -1:
        """JSON with no message under a known key."""
        cdef bytes data = bytes_of(text)
        if found.has_blank_message and not (found.level or has(found, CAUSE) or has(found, TRACE)):
            return self.sink.skip("empty")  # a shipper's blank line
        add_details(self.batch, context, found)
        enter(context)
        if (inner := inner_record(data) or sentence_in(data)) and context.envelopes < MOST_ENVELOPES:
            return self.read_text(self.batch.keep(inner), context)
        self.is_undecodable |= "\ufffd" in data.decode(errors="replace") and b"\xef\xbf\xbd" not in data
        add_detail(context, self.batch.keep(keys_message(data).encode()), True)
        return self.sink.add(self.batch, Span(NULL, NULL), context)

    cdef bint read_logfmt(self, Span message, bint has_header, Context* context) except -1:
        """Pairs with no message among them are their own message, and only give their level, time and service."""
        cdef Found found
        if context.envelopes >= MOST_ENVELOPES or not self.reads_logfmt:
            return False
        if not self.pairs.read_logfmt(message.start, min(message.end, message.start + LONGEST_LOGFMT), &found):
            return False
        if found.pairs + (has_header and has(&found, MESSAGE)) < 2:
            return False
        if found.longest_prose <= 1 and (has(&found, MESSAGE) or has_request(&found)):
            self.note_fields(&found, context)
            return self.read_fields(&found, context) == 0
        if context.moment.trust:
            found.moment = context.moment
        if found.longest_prose <= 1 or found.level:
            self.note_fields(&found, context)
        if has(&found, STATUS) and found.ranks[STATUS] < VAGUE:
            note_status(context, found.values[STATUS].start[0])
        return False

    cdef int read_fields(self, Found* found, Context* context) except -1:
        add_details(self.batch, context, found)
        enter(context)
        if not has(found, MESSAGE):
            return self.sink.add(self.batch, Span(NULL, NULL), context)
        return self.read_text(unescaped(self.batch, found.values[MESSAGE]), context)

    cdef int note_fields(self, Found* found, Context* context) except -1:
        cdef int place
        if found.level:
            context.level, context.level_is_transport = found.level, found.level_is_transport
        self.note_moment(found.moment, context)
        if has(found, OWN_SERVICE):
            context.service = unescaped(self.batch, found.values[OWN_SERVICE])
            context.outer_service, context.keeps_service = Span(NULL, NULL), True
        elif has(found, SERVICE):
            note_service(context, unescaped(self.batch, found.values[SERVICE]))
        for place in range(LABELS if found.roles >> LABEL else 0):
            if has(found, LABEL + place):
                note_label(context, place, unescaped(self.batch, found.values[LABEL + place]))
        return 0

    cdef void note_moment(self, Moment moment, Context* context) noexcept:
        """An inner time beats an outer one that is no more certain."""
        if moment.trust and not self.clock.assumes_utc and moment.time > self.clock.now + LONGEST_AHEAD:
            context.is_ahead = True
        elif moment.trust and moment.trust >= context.moment.trust:
            context.moment, context.is_ahead = moment, False
