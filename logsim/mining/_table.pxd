from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from logsim.scan._blur cimport Layout, Windows
from logsim.scan._digests cimport Digest

cdef struct Entry:
    Digest key
    PyObject* value  # a counted reference; NULL for a layout whose windows matter
    Windows windows
    uint64_t signature  # this and `checked` are for the table's user
    Py_ssize_t checked


cdef class Table:
    cdef Entry* entries

    cdef void prefetch(self, Digest key) noexcept
    cdef Entry* get(self, Digest key) noexcept
    cdef Entry* put(self, Digest key, object value) noexcept
    cdef Entry* get_by_layout(self, Layout layout) noexcept
    cdef Entry* put_by_layout(self, Layout layout, object value) noexcept
    cdef Entry* place_for(self, Digest key) noexcept
    cdef void clear(self) noexcept
