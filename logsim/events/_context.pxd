from logsim.events._clock cimport Moment
from logsim.events._text cimport Span
from logsim.scan._digests cimport Digest

cdef enum:
    KNOWN_LABELS = 6
    LABELS = 14
    HOST = 5
    MAX_DETAILS = 10
    MAX_FIELD_TEXTS = 4

cdef struct Context:  # what the envelopes taken off so far say about the event inside them
    Span service, outer_service, line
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


cdef inline void note_field_text(Context* context, Span text) noexcept:
    context.field_text_count += context.field_text_count < MAX_FIELD_TEXTS
    context.field_texts[context.field_text_count - 1] = text


cdef void start_context(Context* context, Span service, bint in_file) noexcept
cdef void share_among_events(Context* context) noexcept
cdef void enter(Context* context) noexcept
cdef void note_service(Context* context, Span service) noexcept
cdef void note_label(Context* context, int place, Span value) noexcept
cdef void note_moment(Context* context, Moment moment) noexcept
cdef void note_status(Context* context, int first_digit) noexcept
cdef void note_priority(Context* context, Span digits) noexcept
cdef bint note_level(Context* context, int level, bint is_timed, bint is_cut_off) noexcept
