from logsim.events._clock cimport Clock
from logsim.events._found cimport Found
from logsim.events._key_table cimport Key, KeyTable
from logsim.events._syntax cimport Value
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text

cdef int level_of(bytes text) except -1


cdef class Pairs:
    cdef KeyTable table
    cdef Clock clock

    cdef Text read_json(self, Text p, Text end, Found* found) except? NULL
    cdef bint read_logfmt(self, Text p, Text end, Found* found) except -1
    cdef Text read_object(
        self, Text p, Text end, Found* found, int scope, int penalty, bint is_container, int depth
    ) except? NULL
    cdef Text read_below(self, Key* key, Span name, Text p, Text end, Found* found, int penalty, int depth) except? NULL
    cdef int take(self, Key* key, Span name, Value value, Found* found, int penalty) except -1
    cdef int offer(self, Key* key, int role, int rank, Value value, Found* found) except -1
    cdef int offer_time(self, Key* key, int rank, Value value, Found* found) except -1
    cdef int settle(self, Found* found) except -1
