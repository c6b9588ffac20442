# What a record's other fields add to its message: a failure, its cause, and the request.

cdef enum:
    LONGEST_DETAIL = 4096
    LONGEST_SHOWN_CODE = 40


cdef inline bint is_in_role(Found* found, int role, Failure failure) noexcept nogil:
    return has(found, role) and found.values[role].start == failure.value.start


cdef void add_detail(Context* context, Span detail, bint goes_first) noexcept nogil:
    cdef int place = context.detail_count
    for known in context.details[:place]:
        if is_same_text(known, detail):
            return
    if place < MAX_DETAILS:
        while goes_first and place:
            context.details[place], place = context.details[place - 1], place - 1
        context.details[place] = detail
        context.detail_count += 1


cdef int append_details(EventBatch batch, Context* context, Span* message, bint* is_cut) except -1 nogil:
    """Makes it the event's whole message, cut to the limit."""
    cdef Span[2 * MAX_DETAILS + 1] pieces
    cdef int count = length_of(message[0]) > 0
    cdef Py_ssize_t room = LONGEST_MESSAGE
    if context.detail_count:
        for detail in context.details[:context.detail_count]:
            if is_same_text(message[0], detail):
                continue
            if count:
                pieces[count], count = BAR, count + 1
            pieces[count], count, room = detail, count + 1, room - length_of(detail) - length_of(BAR)
        if length_of(message[0]):  # the details outlast the end of a long message
            pieces[0] = cut(message[0], max(room, LONGEST_MESSAGE // 2))
            is_cut[0] |= pieces[0].end < message.end
        concatenate(batch, pieces, count, message)
    is_cut[0] |= length_of(message[0]) > LONGEST_MESSAGE
    message[0] = cut(message[0], LONGEST_MESSAGE)
    return 0


@cython.final
cdef class Details:
    cdef EventBatch batch
    cdef Causes causes
    cdef object helpers  # which keep the names alive
    cdef Span[<int>LABEL_ROLE] names

    def __cinit__(self, helpers, bint is_cached):
        self.helpers, self.causes = helpers, Causes(helpers, is_cached)
        for role in range(LABEL_ROLE):
            self.names[role] = span_of(helpers.fields.detail_names[role])

    cdef int read_clean(self, Value value, Span* text) except -1 nogil:
        """Without white space at either end."""
        read_unescaped(self.batch, value, text)
        if needs_cleaning(text.start, text.end, signs_of(text.start, text.end)):
            with gil:
                text[0] = self.batch.keep(self.helpers.cleaned(str_of(text[0])).encode())
        text.start = skip_spaces(text.start, text.end)
        text.end = trimmed(text.start, text.end)
        return 0

    cdef inline int read_role(self, Found* found, int role, Span* text) except -1 nogil:
        text[0] = NO_TEXT
        return self.read_clean(found.values[role], text) if has(found, role) else 0

    cdef int add(self, Context* context, Found* found) except -1 nogil:
        """Only what says that things went wrong. Fields that say otherwise would just split the template."""
        cdef Span status = NO_TEXT
        if not (found.failure_count or found.roles & (1ULL << LABEL_ROLE) - (1ULL << CAUSE_ROLE)):
            return 0
        if has(found, STATUS_ROLE) and (has(found, ROUTE_ROLE) or not found.ranks[STATUS_ROLE] & VAGUE):
            status = Span(found.values[STATUS_ROLE].start, found.values[STATUS_ROLE].end)
        self.add_failures(context, found, status)
        self.add_cause(context, found)
        return self.add_request(context, found, status)

    cdef int add_named(self, Context* context, int role, Span value, bint goes_first=False) except -1 nogil:
        cdef Span[2] pieces = [self.names[role], cut(value, LONGEST_DETAIL)]
        if length_of(value):
            concatenate(self.batch, pieces, 2, &value)
            add_detail(context, value, goes_first)
        return 0

    cdef int add_root_cause(self, Context* context, Span text, Span message) except -1 nogil:
        """Of a trace that follows the message. It makes an error of an event that its application gave no level."""
        cdef Span root
        self.causes.find(self.batch, text, True, &root)
        if not length_of(root):
            return 0
        context.trace = text
        if not context.level or context.level_is_transport:
            context.level = max(context.level, ERROR)
        return 0 if contains(message, root) else self.add_named(context, TYPE_ROLE, root, True)

    cdef int add_failures(self, Context* context, Found* found, Span status) except -1 nogil:
        """Leaves out those that are shown as the level, the message or the status."""
        cdef Span[3] pieces
        cdef Span text
        cdef int role
        for failure in found.failures[:found.failure_count]:
            if (
                is_in_role(found, LEVEL_ROLE, failure)
                or is_in_role(found, MESSAGE_ROLE, failure)
                or is_same_text(failure.value, status)
            ):
                continue
            self.read_clean(Value(failure.key.start, failure.key.end, STRING), &pieces[0])
            pieces[1] = EQUALS_SIGN if length_of(pieces[0]) else NO_TEXT
            self.read_clean(Value(failure.value.start, failure.value.end, STRING), &pieces[2])
            concatenate(self.batch, pieces, 3, &text)
            add_detail(context, text, False)
        for role in range(EXIT_CODE_ROLE, LABEL_ROLE):
            if has(found, role):
                self.read_role(found, role, &text)
                self.add_named(context, role, cut(first_words(text), LONGEST_SHOWN_CODE))
        return 0

    cdef int add_cause(self, Context* context, Found* found) except -1 nogil:
        cdef Span root = NO_TEXT, trace, error
        cdef int role = TRACE_ROLE if has(found, TRACE_ROLE) else CAUSE_ROLE
        if not found.roles & (1ULL << METHOD_ROLE) - (1ULL << CAUSE_ROLE):
            return 0
        if has(found, CAUSE_ROLE) and found.values[CAUSE_ROLE].form > LITERAL:
            # a whole object, for want of anything in it
            if has(found, TRACE_ROLE) or has(found, TYPE_ROLE) or has(found, ERROR_CODE_ROLE):
                forget(found, CAUSE_ROLE)
        self.read_role(found, role, &trace)
        if holds(trace.start, trace.end, b'\n') or role == TRACE_ROLE and peek(trace.start, trace.end) == b'[':
            self.causes.find(self.batch, trace, False, &root)
            context.trace = trace
            if (
                role == TRACE_ROLE
                and has(found, CAUSE_ROLE)
                and found.values[CAUSE_ROLE].start == found.values[TRACE_ROLE].start
            ):
                forget(found, CAUSE_ROLE)
        if not length_of(root):
            self.read_role(found, TYPE_ROLE, &root)
            root = first_words(root)
        role = CAUSE_ROLE if has(found, CAUSE_ROLE) else REASON_ROLE
        self.read_role(found, role, &error)
        error = first_words(error)
        if not contains(root, error):  # the reason for something routine is no error
            self.add_named(context, role if 0 < context.level < WARN else CAUSE_ROLE, error)
            root = NO_TEXT if contains(error, root) else root
        return self.add_named(context, TYPE_ROLE, root)

    cdef int add_request(self, Context* context, Found* found, Span status) except -1 nogil:
        """`GET /items/7 200`, or a bad status alone."""
        if length_of(status):
            note_status(context, status.start[0])
        if not has(found, ROUTE_ROLE):
            return self.add_named(context, STATUS_ROLE, status) if peek(status.start, status.end) >= b'4' else 0
        cdef Value* method = &found.values[METHOD_ROLE]
        cdef Span path, request
        self.read_role(found, ROUTE_ROLE, &path)
        path = cut(Span(path.start, next_space_or(path.start, path.end, b'"')), LONGEST_DETAIL)
        cdef Span[5] pieces = [
            Span(method.start, skip_letters(method.start, method.end)), ONE_SPACE, path, ONE_SPACE, status
        ]
        concatenate(self.batch, pieces, 5 if length_of(status) else 3, &request)
        for place in range(length_of(pieces[0])):
            (<unsigned char*>request.start)[place] &= ~32  # to capitals
        add_detail(context, request, False)
        return 0
