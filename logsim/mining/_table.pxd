from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from logsim.scan._blur cimport Layout, Windows
from logsim.scan._digests cimport Digest

cdef struct CacheEntry:  # it fills one line of the processor's cache
    Digest key
    PyObject* value  # a counted reference; NULL for a layout whose windows matter
    Windows windows
    uint64_t signature  # this and `checked` are for the table's user
    Py_ssize_t checked


cdef class CacheTable:
    cdef CacheEntry* entries

    cdef void prefetch(self, Digest key) noexcept
    cdef CacheEntry* get(self, Digest key) noexcept
    cdef CacheEntry* put(self, Digest key, object value) noexcept
    cdef CacheEntry* get_by_layout(self, Layout layout) noexcept
    cdef CacheEntry* put_by_layout(self, Layout layout, object value) noexcept
    cdef CacheEntry* place_for(self, Digest key) noexcept
    cdef void clear(self) noexcept
