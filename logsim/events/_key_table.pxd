cimport cython
from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp

from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text, load

cdef enum:
    MAX_ROLES = 4  # of one key
    MAX_SCALES = 16
    MAX_MARKERS = 4
    HIGHEST_LEVEL_NUMBER = 700

cdef struct Key:
    Text name
    int length, parent
    int scope  # the parent of the keys below it, or 0
    uint32_t markers
    uint16_t scales
    bint is_container, is_cause
    uint8_t role_count
    uint8_t[<int>MAX_ROLES] roles
    int16_t[<int>MAX_ROLES] ranks

cdef struct Scale:
    uint32_t[<int>MAX_MARKERS] markers
    bint is_transport
    uint8_t[<int>HIGHEST_LEVEL_NUMBER] levels


cdef inline unsigned int place_of(int parent, Span name) noexcept:
    cdef uint64_t head = load(name.start, name.end), tail = load(max(name.start, name.end - 8), name.end)
    return ((head + parent) * 0x9E3779B97F4A7C15ULL + tail) * 0xD6E8FEB86659FD93ULL >> 51


@cython.final
cdef class KeyTable:
    cdef list names
    cdef Key* keys
    cdef uint16_t[8192] places
    cdef Scale[<int>MAX_SCALES] scales
    cdef uint32_t info_markers

    cdef inline Key* get(self, int parent, Span name) noexcept:
        cdef unsigned int place = place_of(parent, name)
        cdef Py_ssize_t length = name.end - name.start
        cdef Key* key
        while self.places[place]:
            key = &self.keys[self.places[place]]
            if key.parent == parent and key.length == length and not memcmp(key.name, name.start, length):
                return key
            place = (place + 1) % 8192
        return NULL
