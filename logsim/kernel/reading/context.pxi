# Which of the things that an event's envelopes and its header say of it counts.

cdef enum:
    KNOWN_LABELS = 6
    LABELS = 14
    HOST_LABEL = 5
    MAX_DETAILS = 10
    MAX_FIELD_TEXTS = 4

cdef struct Context:  # what the envelopes taken off so far say about the event inside them
    Span service, outer_service, line, trace
    Moment moment
    Digest layout  # of the message, or 0
    int level
    int least_level  # a failed request's, which no inner header lowers
    int envelopes, detail_count, field_text_count
    unsigned int has_labels  # a bit for each
    bint level_is_transport, names_service, keeps_service, in_file
    Span[<int>LABELS] labels
    Span[<int>MAX_DETAILS] details  # what other fields add to the message
    Span[<int>MAX_FIELD_TEXTS] field_texts  # the JSON and logfmt that it came in, the outermost first

cdef enum:
    LONGEST_SHARED_TEXT = 8192  # bytes

cdef int[8] SEVERITIES = SYSLOG_LEVELS

assert (len(FIELD_TABLE.labels), list(FIELD_TABLE.labels).index("host")) == (KNOWN_LABELS, HOST_LABEL)


cdef inline void note_field_text(Context* context, Span text) noexcept nogil:
    context.field_text_count += context.field_text_count < MAX_FIELD_TEXTS
    context.field_texts[context.field_text_count - 1] = text


cdef inline bint is_dash(Span value) noexcept nogil:
    return value.end - value.start == 1 and value.start[0] == b'-'


cdef void start_context(Context* context, Span service, bint in_file) noexcept nogil:
    memset(context, 0, <size_t>&context.labels - <size_t>context)
    context.service, context.in_file = service, in_file


cdef void share_among_events(Context* context) noexcept nogil:
    """Lets go of the long texts, which would be searched for fields once for each of the events inside them."""
    cdef int place, count = context.field_text_count
    context.field_text_count, context.trace = 0, Span(NULL, NULL)
    for place in range(count):
        if context.field_texts[place].end - context.field_texts[place].start <= LONGEST_SHARED_TEXT:
            note_field_text(context, context.field_texts[place])


cdef void enter(Context* context) noexcept nogil:
    """What follows is a text of its own, with a first line of its own."""
    context.envelopes, context.line, context.in_file = context.envelopes + 1, Span(NULL, NULL), False
    context.layout.low = 0


cdef void note_service(Context* context, Span service) noexcept nogil:
    if context.keeps_service or is_dash(service):
        return
    if context.names_service and not context.outer_service.start:
        context.outer_service = context.service
    context.service, context.names_service = service, True


cdef void note_label(Context* context, int place, Span value) noexcept nogil:
    """A shipper knows best where a line came from, so here the outer value wins."""
    if not (context.has_labels >> place & 1 or is_dash(value)):
        context.labels[place] = value
        context.has_labels |= 1 << place


cdef void note_moment(Context* context, Moment moment) noexcept nogil:
    """An inner time beats an outer one that is no more certain."""
    if moment.trust and moment.trust >= context.moment.trust:
        context.moment = moment


cdef void note_status(Context* context, int first_digit) noexcept nogil:
    context.least_level = max(context.least_level, ERROR if first_digit == b'5' else WARN if first_digit == b'4' else 0)
    context.level = context.level or INFO


cdef void note_priority(Context* context, Span digits) noexcept nogil:
    """syslog's, which whoever carried the line may have given it. So it gives way to an application's level."""
    cdef int priority = 0
    while digits.start < digits.end:
        priority, digits.start = priority * 10 + digits.start[0] - 48, digits.start + 1
    if not context.level or context.level_is_transport:
        context.level, context.level_is_transport = SEVERITIES[priority % 8], True


cdef bint note_level(Context* context, int level, bint is_timed, bint is_cut_off) noexcept nogil:
    """A header's. Returns False if the line only starts like a level, since its application has given another."""
    if context.level and not context.level_is_transport and not (is_timed and is_cut_off):
        return is_timed or level == context.level
    if is_cut_off or level > context.level:
        context.level, context.level_is_transport = level, False
    return True
