# The reader's last step: it drops an event, or fills its columns.

cdef enum:
    KNOWN_LABEL_PLACES = 8192
    LABEL_PROBES = 8  # or two busy services could keep taking each other's place, each time with a call into Python

cdef struct KnownLabel:
    Digest key
    int label

cdef enum:
    MAX_GROWTH = 32  # of a record, in the text that its events are given
    LARGEST_GROWING = 2 << 20  # bytes; a larger record gets no more
    LONGEST_NAME = 255  # bytes; well past what is shown, so that a secret in it is still recognised


cdef inline unsigned char* put_name(unsigned char* output, Span name) noexcept nogil:
    """After a byte with its length."""
    output[0] = min(<Py_ssize_t>(name.end - name.start), LONGEST_NAME)
    if output[0]:
        memcpy(output + 1, name.start, output[0])
    return output + 1 + output[0]


cdef inline unsigned char* put_label(unsigned char* output, Context* context, int place) noexcept nogil:
    return put_name(output, context.labels[place] if context.has_labels >> place & 1 else Span(NULL, NULL))


@cython.final
cdef class Columns:
    cdef object labels, skipped, drop, is_visible
    cdef Prefilter may_drop
    cdef int label_count
    cdef int[<int>LABELS] label_places
    cdef KnownLabel[<int>KNOWN_LABEL_PLACES + <int>LABEL_PROBES] known
    cdef long long generation
    cdef long long origin
    cdef double default_time
    cdef Py_ssize_t most_allocated

    def __cinit__(self, labels, drop, skipped, helpers):
        self.labels, self.skipped, self.is_visible = labels, skipped, helpers.is_visible
        if drop:
            self.drop, self.may_drop = compile_any(drop).search, Prefilter(drop)
        for place in map(helpers.fields.labels.index, labels.keys):
            self.label_places[self.label_count] = place
            self.label_count += 1

    cdef int start_batch(self) except -1:
        self.default_time = NAN
        if self.generation != self.labels.generation:
            self.generation = self.labels.generation
            memset(self.known, 0, sizeof(self.known))
        return 0

    cdef void start_record(self, EventBatch batch, Py_ssize_t size) noexcept nogil:
        self.most_allocated = batch.allocated + MAX_GROWTH * min(size, LARGEST_GROWING) + 8 * LONGEST_MESSAGE

    cdef int add(self, EventBatch batch, Span message, Context* context) except -1 nogil:
        # and spans, of two pointers each
        cdef unsigned char[KNOWN_LABELS * (LONGEST_NAME + 1) + MAX_FIELD_TEXTS * 16] source
        cdef unsigned char* stop = source
        cdef int place
        cdef Span given = message
        if not self.can_be_seen(message):
            message = Span(NULL, NULL) if context.detail_count else context.line
            if not (context.detail_count or self.can_be_seen(message)):
                return self.skip("empty")
        # What a record says of all its events is copied into each, which must not make a small record a huge batch.
        cdef bint is_cut = batch.allocated > self.most_allocated and context.detail_count > 0
        if is_cut:  # JSON with no message has its keys as its first detail
            context.detail_count = message.start == message.end
        append_details(batch, context, &message, &is_cut)
        if message.start != given.start or message.end != given.end:
            context.layout.low = 0
        if self.drop is not None and (self.is_dropped(context.line) or self.is_dropped(message)):
            return self.skip("dropped")
        batch.cut += is_cut
        cdef int label = self.label_of(context) + max(context.level, context.least_level)
        for place in range(KNOWN_LABELS if context.has_labels and batch.allocated <= self.most_allocated else 0):
            stop = put_label(stop, context, place)
        cdef Text kept = NO_TEXT.start
        cdef Py_ssize_t length = stop - source, spans = context.field_text_count * sizeof(Span)
        if length + spans:
            memcpy(stop, context.field_texts, spans)
            kept = <Text>memcpy(batch.allocate(length + spans), source, length + spans)
            self.most_allocated += spans
        cdef double time = context.moment.time if context.moment.trust else self.default_time
        batch.append()[0] = Event(
            message.start, message.end - message.start, label, self.origin, time,
            kept, length, context.field_text_count, 0, context.layout, context.line if context.line.start else message,
            context.trace,
        )
        return 0

    cdef int skip(self, const char* reason) except -1 with gil:
        self.skipped[reason.decode()] += 1
        return 0

    cdef inline bint can_be_seen(self, Span text) except -1 nogil:
        if text.start == text.end:
            return False
        if 32 < text.start[0] < 127 or is_chinese(text.start, text.end):
            return True
        with gil:
            return self.is_visible(str_of(text))

    cdef bint is_dropped(self, Span text) except -1 nogil:
        if not self.may_drop.may_match(text.start, text.end):
            return False
        with gil:
            return self.drop(str_of(text)) is not None

    cdef int label_of(self, Context* context) except -1 nogil:
        cdef unsigned char[(LABELS + 2) * (LONGEST_NAME + 1)] key
        memset(key, 0, 16)
        cdef unsigned char* stop = put_name(put_name(key, context.service), context.outer_service)
        cdef int place
        for place in range(self.label_count):
            stop = put_label(stop, context, self.label_places[place])
        cdef Digest digest = digest_of(key, stop if stop - key > 16 else <Text>key + 16)
        cdef KnownLabel* known = &self.known[digest.low % KNOWN_LABEL_PLACES]
        for place in range(LABEL_PROBES):
            if is_same(known[place].key, digest):
                return known[place].label
            if not known[place].key.low:
                break
        with gil:
            known[place] = KnownLabel(digest, self.labels.number(key[:stop - key]))
        return known[place].label
