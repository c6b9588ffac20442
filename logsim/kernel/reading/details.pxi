# What a record's other fields add to its message: a failure, its cause, and the request.

cdef enum:
    MAX_DETAIL_WORDS = 24  # in words, so that longer numbers do not move the cut
    LONGEST_DETAIL = 4096
    LONGEST_SHOWN_CODE = 40

cdef Span NO_TEXT = span_of(b""), BAR = span_of(b" | "), EQUALS_SIGN = span_of(b"="), ONE_SPACE = span_of(b" ")


cdef inline Py_ssize_t length_of(Span span) noexcept:
    return span.end - span.start


cdef inline Span cut(Span span, Py_ssize_t longest) noexcept:
    """Between characters."""
    if length_of(span) > longest:
        span.end = span.start + longest
        while span.end > span.start and span.end[0] & 0xC0 == 0x80:
            span.end -= 1
    return span


cdef inline bint contains(Span text, Span piece) noexcept:
    return memmem(text.start, length_of(text), piece.start, length_of(piece)) != NULL


cdef inline bint is_same_text(Span one, Span other) noexcept:
    return length_of(one) == length_of(other) and not memcmp(one.start, other.start, length_of(one))


cdef inline bint is_in_role(Found* found, int role, Failure failure) noexcept:
    return has(found, role) and found.values[role].start == failure.value.start


cdef Span first_words(Span text) noexcept:
    cdef Text p = text.start
    for _ in range(MAX_DETAIL_WORDS):
        while p < text.end and p[0] in b' \t':
            p += 1
        while p < text.end and p[0] not in b' \t\r\n':
            p += 1
    return Span(text.start, trimmed(text.start, p))


cdef Span concatenated(EventBatch batch, Span* pieces, int count) except *:
    cdef Py_ssize_t length = 0
    for piece in pieces[:count]:
        length += length_of(piece)
    cdef unsigned char* output = batch.allocate(length)
    for piece in pieces[:count]:
        memcpy(output, piece.start, length_of(piece))
        output += length_of(piece)
    return Span(output - length, output)


cdef Span unescaped(EventBatch batch, Value value) except *:
    if value.form != STRING or not holds(value.start, value.end, b'\\'):
        return Span(value.start, value.end)
    cdef unsigned char* output = batch.allocate(value.end - value.start)
    return Span(output, unescape(value.start, value.end, output))


cdef void add_detail(Context* context, Span detail, bint goes_first) noexcept:
    cdef int place = context.detail_count
    for known in context.details[:place]:
        if is_same_text(known, detail):
            return
    if place < MAX_DETAILS:
        while goes_first and place:
            context.details[place], place = context.details[place - 1], place - 1
        context.details[place] = detail
        context.detail_count += 1


cdef Span with_details(EventBatch batch, Context* context, Span message, bint* is_cut) except *:
    """The event's whole message, cut to the limit."""
    cdef Span[2 * MAX_DETAILS + 1] pieces
    cdef int count = length_of(message) > 0
    cdef Py_ssize_t room = LONGEST_MESSAGE
    if context.detail_count:
        for detail in context.details[:context.detail_count]:
            if is_same_text(message, detail):
                continue
            if count:
                pieces[count], count = BAR, count + 1
            pieces[count], count, room = detail, count + 1, room - length_of(detail) - length_of(BAR)
        if length_of(message):  # the details outlast the end of a long message
            pieces[0] = cut(message, max(room, LONGEST_MESSAGE // 2))
            is_cut[0] |= pieces[0].end < message.end
        message = concatenated(batch, pieces, count)
    is_cut[0] |= length_of(message) > LONGEST_MESSAGE
    return cut(message, LONGEST_MESSAGE)


@cython.final
cdef class Details:
    cdef EventBatch batch
    cdef object helpers
    cdef list names

    def __cinit__(self, helpers):
        self.helpers, self.names = helpers, helpers.fields.detail_names

    cdef Span clean_text(self, Value value) except *:
        """Without white space at either end."""
        cdef Span text = unescaped(self.batch, value)
        if needs_cleaning(text.start, text.end, signs_of(text.start, text.end)):
            text = self.batch.keep(self.helpers.cleaned(str_of(text)).encode())
        text.start = skip_spaces(text.start, text.end)
        return Span(text.start, trimmed(text.start, text.end))

    cdef inline Span text_for(self, Found* found, int role) except *:
        return self.clean_text(found.values[role]) if has(found, role) else NO_TEXT

    cdef int add(self, Context* context, Found* found) except -1:
        """Only what says that things went wrong. Fields that say otherwise would just split the template."""
        cdef Span status = NO_TEXT
        if not (found.failure_count or found.roles & (1ULL << LABEL_ROLE) - (1ULL << CAUSE_ROLE)):
            return 0
        if has(found, STATUS_ROLE) and (has(found, ROUTE_ROLE) or not found.ranks[STATUS_ROLE] & VAGUE):
            status = Span(found.values[STATUS_ROLE].start, found.values[STATUS_ROLE].end)
        self.add_failures(context, found, status)
        self.add_cause(context, found)
        return self.add_request(context, found, status)

    cdef int add_named(self, Context* context, int role, Span value, bint goes_first=False) except -1:
        cdef Span[2] pieces = [span_of(self.names[role]), cut(value, LONGEST_DETAIL)]
        if length_of(value):
            add_detail(context, concatenated(self.batch, pieces, 2), goes_first)
        return 0

    cdef int add_root_cause(self, Context* context, Span text, Span message) except -1:
        """Of a trace that follows the message. It makes an error of an event that its application gave no level."""
        if not (cause := self.helpers.cause_below(str_of(text))):
            return 0
        if not context.level or context.level_is_transport:
            context.level = max(context.level, ERROR)
        cdef Span root = self.batch.keep(cause.encode())
        return 0 if contains(message, root) else self.add_named(context, TYPE_ROLE, root, True)

    cdef int add_failures(self, Context* context, Found* found, Span status) except -1:
        """Leaves out those that are shown as the level, the message or the status."""
        cdef Span[3] pieces
        cdef int role
        for failure in found.failures[:found.failure_count]:
            if (
                is_in_role(found, LEVEL_ROLE, failure)
                or is_in_role(found, MESSAGE_ROLE, failure)
                or is_same_text(failure.value, status)
            ):
                continue
            pieces[0] = self.clean_text(Value(failure.key.start, failure.key.end, STRING))
            pieces[1] = EQUALS_SIGN if length_of(pieces[0]) else NO_TEXT
            pieces[2] = self.clean_text(Value(failure.value.start, failure.value.end, STRING))
            add_detail(context, concatenated(self.batch, pieces, 3), False)
        for role in range(EXIT_CODE_ROLE, LABEL_ROLE):
            if has(found, role):
                self.add_named(context, role, cut(first_words(self.text_for(found, role)), LONGEST_SHOWN_CODE))
        return 0

    cdef int add_cause(self, Context* context, Found* found) except -1:
        cdef Span root = NO_TEXT, trace
        cdef int role = TRACE_ROLE if has(found, TRACE_ROLE) else CAUSE_ROLE
        if not found.roles & (1ULL << METHOD_ROLE) - (1ULL << CAUSE_ROLE):
            return 0
        if has(found, CAUSE_ROLE) and found.values[CAUSE_ROLE].form > LITERAL:
            # a whole object, for want of anything in it
            if has(found, TRACE_ROLE) or has(found, TYPE_ROLE) or has(found, ERROR_CODE_ROLE):
                forget(found, CAUSE_ROLE)
        trace = self.text_for(found, role)
        if holds(trace.start, trace.end, b'\n') or role == TRACE_ROLE and peek(trace.start, trace.end) == b'[':
            root = self.batch.keep((self.helpers.root_cause(str_of(trace)) or "").encode())
            if (
                role == TRACE_ROLE
                and has(found, CAUSE_ROLE)
                and found.values[CAUSE_ROLE].start == found.values[TRACE_ROLE].start
            ):
                forget(found, CAUSE_ROLE)
        if not length_of(root):
            root = first_words(self.text_for(found, TYPE_ROLE))
        role = CAUSE_ROLE if has(found, CAUSE_ROLE) else REASON_ROLE
        cdef Span error = first_words(self.text_for(found, role))
        if not contains(root, error):  # the reason for something routine is no error
            self.add_named(context, role if 0 < context.level < WARN else CAUSE_ROLE, error)
            root = NO_TEXT if contains(error, root) else root
        return self.add_named(context, TYPE_ROLE, root)

    cdef int add_request(self, Context* context, Found* found, Span status) except -1:
        """`GET /items/7 200`, or a bad status alone."""
        if length_of(status):
            note_status(context, status.start[0])
        if not has(found, ROUTE_ROLE):
            return self.add_named(context, STATUS_ROLE, status) if peek(status.start, status.end) >= b'4' else 0
        cdef Value* method = &found.values[METHOD_ROLE]
        cdef Span path = self.text_for(found, ROUTE_ROLE)
        path = cut(Span(path.start, next_space_or(path.start, path.end, b'"')), LONGEST_DETAIL)
        cdef Span[5] pieces = [
            Span(method.start, skip_letters(method.start, method.end)), ONE_SPACE, path, ONE_SPACE, status
        ]
        cdef Span request = concatenated(self.batch, pieces, 5 if length_of(status) else 3)
        for place in range(length_of(pieces[0])):
            (<unsigned char*>request.start)[place] &= ~32  # to capitals
        add_detail(context, request, False)
        return 0
