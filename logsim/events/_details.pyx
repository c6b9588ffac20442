"""What a record's other fields add to its message: a failure, its cause, and the request."""

from libc.string cimport memchr

from logsim.events._batch cimport LONGEST_MESSAGE
from logsim.events._context cimport MAX_DETAILS, note_status
from logsim.events._found cimport *
from logsim.events._lexer cimport ERROR, WARN
from logsim.events._syntax cimport LITERAL, STRING, Value
from logsim.events._text cimport *
from logsim.scan._bytes cimport *
from logsim.scan._requests cimport is_http_method

from logsim.events.cleaning import cleaned
from logsim.events.traces import cause_below, root_cause

cdef enum:
    MAX_CAUSE_WORDS = 24  # in words, so that longer numbers do not move the cut
    LONGEST_DETAIL = 4096

cdef uint64_t DETAIL_ROLES = (<uint64_t>1 << OUTCOME) - (<uint64_t>1 << CAUSE)
cdef Span NOTHING = Span(<Text>"", <Text>"")
NOTHING.end = NOTHING.start


cdef inline Py_ssize_t length_of(Span span) noexcept:
    return span.end - span.start


cdef inline Span literal(const char* text) noexcept:
    return Span(<Text>text, <Text>text + strlen(text))


cdef inline Span cut(Span span, Py_ssize_t longest) noexcept:
    """Between characters."""
    if length_of(span) > longest:
        span.end = span.start + longest
        while span.end > span.start and span.end[0] & 0xC0 == 0x80:
            span.end -= 1
    return span


cdef bint contains(Span text, Span piece) noexcept:
    cdef Text p = text.start
    cdef Py_ssize_t length = length_of(piece)
    while text.end - p >= length and (p := <Text>memchr(p, piece.start[0], text.end - p - length + 1)):
        if not memcmp(p, piece.start, length):
            return True
        p += 1
    return False


cdef Span joined(EventBatch batch, Span* pieces, int count) except *:
    cdef Py_ssize_t length = 0
    cdef int place
    for place in range(count):
        length += length_of(pieces[place])
    cdef unsigned char* output = batch.allocate(length)
    for place in range(count):
        memcpy(output, pieces[place].start, length_of(pieces[place]))
        output += length_of(pieces[place])
    return Span(output - length, output)


cdef Span unescaped(EventBatch batch, Value value) except *:
    cdef unsigned char* output
    if value.form != STRING or not memchr(value.start, b'\\', value.end - value.start):
        return Span(value.start, value.end)
    output = batch.allocate(value.end - value.start)
    return Span(output, unescape(value.start, value.end, output))


cdef Span clean_text(EventBatch batch, Value value) except *:
    """Without white space at either end."""
    cdef Span text = unescaped(batch, value)
    if needs_cleaning(text.start, text.end, signs_of(text.start, text.end)):
        text = batch.keep(cleaned(str_of(text)).encode())
    text.start = skip_spaces(text.start, text.end)
    return Span(text.start, trimmed(text.start, text.end))


cdef int add_detail(Context* context, Span detail, bint goes_first) except -1:
    cdef int place
    for place in range(context.detail_count):
        if length_of(context.details[place]) == length_of(detail) and contains(context.details[place], detail):
            return 0
    if context.detail_count == MAX_DETAILS or not length_of(detail):
        return 0
    place = context.detail_count
    while goes_first and place:
        context.details[place], place = context.details[place - 1], place - 1
    context.details[place] = detail
    context.detail_count += 1
    return 0


cdef int add_named(EventBatch batch, Context* context, const char* name, Span value, bint goes_first=False) except -1:
    cdef Span[2] pieces = [literal(name), cut(value, LONGEST_DETAIL)]
    return add_detail(context, joined(batch, pieces, 2), goes_first)


cdef Span root_of(EventBatch batch, Span text) except *:
    root = root_cause(str_of(text))
    return batch.keep(root.encode()) if root else NOTHING


cdef int add_root_cause(EventBatch batch, Context* context, Span text, Span message) except -1:
    """Of a trace that follows the message. It makes an error of an event that its application gave no level."""
    if not (cause := cause_below(str_of(text))):
        return 0
    if not context.level or context.level_is_transport:
        context.level = max(context.level, ERROR)
    cdef Span root = batch.keep(cause.encode())
    return 0 if contains(message, root) else add_named(batch, context, b"cause: ", root, True)


cdef Span first_words(Span text) noexcept:
    cdef Text p = text.start
    for _ in range(MAX_CAUSE_WORDS):
        while p < text.end and p[0] in b' \t':
            p += 1
        while p < text.end and p[0] not in b' \t\r\n':
            p += 1
    return Span(text.start, trimmed(text.start, p))


cdef bint read_request(Found* found, Span route, Span* method, Span* path) noexcept:
    """The route can have the method before it, as nginx's `request` does, and a scheme and a host."""
    cdef Text p = route.start, stop = skip_letters(p, route.end)
    cdef unsigned char[8] capitals
    cdef int place
    if peek(stop, route.end) == b' ':
        method[0], p = Span(p, stop), stop + 1
    elif has(found, METHOD):
        method[0] = Span(found.values[METHOD].start, trimmed(found.values[METHOD].start, found.values[METHOD].end))
    else:
        return False
    if not 3 <= length_of(method[0]) <= 8 or skip_letters(method.start, method.end) != method.end:
        return False
    for place in range(length_of(method[0])):
        capitals[place] = method.start[place] & ~32
    stop = skip_letters(p, route.end)
    if stop > p and (starts_with(stop, route.end, b"://") or starts_with(stop, route.end, b":\\/\\/")):
        p = <Text>memchr(stop + 5, b'/', route.end - stop - 5) if route.end - stop > 5 else NULL
    if not p or peek(p + (peek(p, route.end) == b'\\'), route.end) != b'/':
        return False
    path[0] = Span(p, next_space_or(p, route.end, b'"'))
    return is_http_method(capitals, capitals + length_of(method[0]))


cdef bint has_request(Found* found) noexcept:
    cdef Span method, path
    cdef Value* route = &found.values[ROUTE]
    return has(found, ROUTE) and read_request(found, Span(route.start, route.end), &method, &path)


cdef Span request_of(EventBatch batch, Found* found) except *:
    """`GET /items/7 200`, or nothing."""
    cdef Span[5] pieces
    if not (has(found, ROUTE) and read_request(found, clean_text(batch, found.values[ROUTE]), &pieces[0], &pieces[2])):
        return NOTHING
    pieces[1] = pieces[3] = literal(b" ")
    pieces[2], pieces[4] = cut(pieces[2], LONGEST_DETAIL), Span(found.values[STATUS].start, found.values[STATUS].end)
    cdef Span request = joined(batch, pieces, 5 if has(found, STATUS) else 3)
    cdef Py_ssize_t place
    for place in range(length_of(pieces[0])):
        (<unsigned char*>request.start)[place] &= ~32
    return request


cdef int add_failures(EventBatch batch, Context* context, Found* found) except -1:
    cdef Span[3] pieces
    cdef Failure failure
    for failure in found.failures[:found.failure_count]:
        if has(found, LEVEL) and found.values[LEVEL].start == failure.value.start:
            continue
        pieces[0] = clean_text(batch, Value(failure.key.start, failure.key.end, STRING))
        pieces[1] = literal(b"=") if length_of(pieces[0]) else NOTHING
        pieces[2] = clean_text(batch, Value(failure.value.start, failure.value.end, STRING))
        add_detail(context, joined(batch, pieces, 3), False)
    return 0


cdef int add_code(EventBatch batch, Context* context, Found* found, int role, const char* name, Span cause) except -1:
    cdef Span code = cut(first_words(clean_text(batch, found.values[role])), 40) if has(found, role) else NOTHING
    return 0 if says_nothing(code) or contains(cause, code) else add_named(batch, context, name, code)


cdef int add_cause(EventBatch batch, Context* context, Found* found) except -1:
    cdef Span error = NOTHING, root = NOTHING, trace
    cdef const char* name = b"error: "
    cdef int role = CAUSE if has(found, CAUSE) else REASON
    cdef bint is_whole = has(found, role) and found.values[role].form > LITERAL
    if has(found, role) and not (is_whole and (has(found, TRACE) or has(found, TYPE) or has(found, ERROR_CODE))):
        error = clean_text(batch, found.values[role])
    trace = clean_text(batch, found.values[TRACE]) if has(found, TRACE) else error
    if has(found, TRACE) or memchr(trace.start, b'\n', length_of(trace)):
        root = root_of(batch, trace)
    if not length_of(root) and has(found, TYPE):
        root = first_words(clean_text(batch, found.values[TYPE]))
    error = first_words(error)
    if role == REASON and has(found, role) and 0 < context.level < WARN:  # the reason for something routine is no error
        name = b"reason: "
    if not says_nothing(error):
        add_named(batch, context, name, error)
    if not says_nothing(root) and not contains(error, root):
        add_named(batch, context, b"cause: ", root)
    return add_code(batch, context, found, ERROR_CODE, b"error_code=", error)


cdef int add_details(EventBatch batch, Context* context, Found* found) except -1:
    """Only what says that things went wrong. Fields that say otherwise would just split the template."""
    add_failures(batch, context, found)
    if not found.roles & DETAIL_ROLES:
        return 0
    cdef Span request = request_of(batch, found)
    cdef Value* status = &found.values[STATUS]
    add_code(batch, context, found, EXIT_CODE, b"exit_code=", NOTHING)
    add_code(batch, context, found, RPC_CODE, b"grpc_code=", NOTHING)
    cdef bint has_status = has(found, STATUS) and (length_of(request) > 0 or not is_vague(found.ranks[STATUS]))
    if has_status and not length_of(request) and status.start[0] >= b'4':
        add_named(batch, context, b"status=", Span(status.start, status.end))
    add_cause(batch, context, found)
    if has_status:
        note_status(context, status.start[0])
    return add_detail(context, request, False)


cdef Span with_details(EventBatch batch, Context* context, Span message, bint* is_cut) except *:
    """The event's whole message, cut to the limit."""
    cdef Span[2 * MAX_DETAILS + 1] pieces
    cdef int place, count = length_of(message) > 0
    cdef Py_ssize_t room = LONGEST_MESSAGE
    if context.detail_count:
        for place in range(context.detail_count):
            if length_of(context.details[place]) == length_of(message) and contains(message, context.details[place]):
                continue
            if count:
                pieces[count], count = literal(b" | "), count + 1
            pieces[count], count = context.details[place], count + 1
            room -= length_of(context.details[place]) + 3
        if length_of(message):  # the details outlast the end of a long message
            pieces[0] = cut(message, max(room, LONGEST_MESSAGE // 2))
            is_cut[0] |= pieces[0].end < message.end
        message = joined(batch, pieces, count)
    is_cut[0] |= length_of(message) > LONGEST_MESSAGE
    return cut(message, LONGEST_MESSAGE)
