from logsim.events._clock cimport Moment
from logsim.events._text cimport Span

cdef enum:
    KNOWN_LABELS = 6
    LABELS = 14
    HOST = 5
    MOST_DETAILS = 10

cdef struct Context:  # what the envelopes taken off so far say about the event inside them
    Span service, outer_service, line
    Moment moment
    int level
    int least_level  # a failed request's, which no inner header lowers
    int envelopes, detail_count
    unsigned int has_labels  # a bit for each
    bint level_is_transport, names_service, keeps_service, in_file, is_ahead
    Span[<int>LABELS] labels
    Span[<int>MOST_DETAILS] details  # what other fields add to the message
