from logsim.events._batch cimport Event
from logsim.events._syntax cimport Value
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text

cdef struct Field:
    Span text  # that holds it
    Text key
    Value value


cdef bint find_field(Event* event, Span path, Field* field) noexcept
