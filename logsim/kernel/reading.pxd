# What other modules use of reading.pyx.

from libc.string cimport memcpy

from logsim.kernel.scan cimport Digest, Span, Text

# batch.pxi
cdef struct Event:
    Text message
    unsigned int length, label
    long long origin
    double time  # NaN for none
    Text source  # for `Labels.source`; after it come the spans of the texts that hold its fields
    unsigned short source_length, field_text_count
    unsigned int size
    Digest layout  # if not 0, events with the same one differ only in their messages' digits and hex ids
    Span line  # its first, with the header
    Span trace  # its stack trace, if it has one


cdef inline Span event_text(Event* event, int number) noexcept nogil:
    """Its first line, and then from 1 up to `field_text_count` the texts that hold its fields, the innermost first."""
    cdef Span text = event.line
    if number:
        memcpy(
            &text, event.source + event.source_length + (event.field_text_count - number) * sizeof(Span), sizeof(Span)
        )
    return text


cdef class EventBatch:
    cdef Event* events
    cdef Py_ssize_t count, room
    cdef list owners  # of the bytes that events point to
    cdef void* blocks  # of `allocate`; each starts with a pointer to the one before
    cdef unsigned char* spare
    cdef Py_ssize_t spare_length, allocated
    cdef readonly int cut

    cpdef EventBatch part(self, Py_ssize_t start, Py_ssize_t stop)
    cdef Event* append(self) except NULL nogil
    cdef unsigned char* allocate(self, Py_ssize_t length) except NULL nogil
    cdef Span keep(self, bytes text) except *
    cdef void share_size(self, Py_ssize_t first, Py_ssize_t size) noexcept nogil


# syntax.pxi
cpdef enum Form:  # of a value
    BARE, STRING, LITERAL, OBJECT, ARRAY  # a literal is JSON's number, true, false or null

cdef struct Value:
    Text start, end  # inside its quotes, with its escapes
    Form form

cdef Text read_key(Text p, Text end, Span* key) noexcept nogil
cdef Text read_value(Text p, Text end, Value* value) noexcept nogil
cdef Text next_item(Text p, Text end) noexcept nogil
cdef bytes text_of(Value value)


# field_values.pxi
cdef struct Field:
    Span text  # that holds it
    Text key
    Value value

cdef bint find_field(Event* event, Span path, Field* field) noexcept nogil
