from logsim.events._layout cimport Layout, Line
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest

cdef struct Event:
    Text message
    unsigned int length, label
    long long origin
    Digest layout  # 0 if unknown


cdef class EventBatch:
    cdef Event* events
    cdef Py_ssize_t count, room
    cdef list owners  # of the messages' bytes
    cdef readonly int cut
    cdef public long long origin
    cdef object names
    cdef dict known_services

    cpdef bint add_plain(self, str text, int level, str service, bint keeps_service) except -1
    cdef inline int label(self, str service) except -1
    cdef int append_plain(self, Line* line, Layout* layout, int level, str service, bint keeps_service) except -1
    cdef inline int append(self, Text message, Text end, int label, Digest layout) except -1
