# A hash table of fixed size for the caches, in which a newer entry may take an older one's place.

cdef enum:
    CACHE_PLACES = 1 << 16
    MAX_PROBES = 4


cdef inline void empty(CacheEntry* entry) noexcept:
    cdef PyObject* value = entry.value
    memset(entry, 0, sizeof(CacheEntry))
    Py_XDECREF(value)


@cython.final
cdef class CacheTable:
    def __cinit__(self):
        self.entries = <CacheEntry*>new_table((CACHE_PLACES + MAX_PROBES) * sizeof(CacheEntry))

    def __dealloc__(self):
        if self.entries:
            self.clear()
        free_table(self.entries)

    cdef void prefetch(self, Digest key) noexcept:
        prefetch(&self.entries[key.low % CACHE_PLACES])

    cdef CacheEntry* get(self, Digest key) noexcept:
        cdef CacheEntry* entry = self.place_for(key)
        return entry if is_same(entry.key, key) else NULL

    cdef CacheEntry* put(self, Digest key, object value) noexcept:
        cdef CacheEntry* entry = self.place_for(key)
        Py_XINCREF(<PyObject*>value)
        empty(entry)
        entry.key, entry.value = key, <PyObject*>value
        return entry

    cdef CacheEntry* get_by_layout(self, Layout layout) noexcept:
        """The entry for the messages that are masked as this one is."""
        cdef CacheEntry* entry = self.get(layout.digest)
        return self.get(layout.digest_with(&entry.windows)) if entry and not entry.value else entry

    cdef CacheEntry* put_by_layout(self, Layout layout, object value) noexcept:
        """After the message has been masked. NULL if it is not kept.

        If anything was revealed, the layout's own entry only lists the windows, which lead to a second entry.
        Many layouts never come again, so that entry is made only when one does.
        """
        cdef CacheEntry* entry
        cdef Window window
        if layout.end - layout.text > LONGEST_LAYOUT:
            return NULL
        if not layout.revealed.each[0].stop:
            return self.put(layout.digest, value)
        entry = self.place_for(layout.digest)
        cdef bint is_new = entry.value or not is_same(entry.key, layout.digest)
        if is_new:
            empty(entry)
            entry.key = layout.digest
        for window in layout.revealed.each:
            if window.stop:
                add_window(&entry.windows, window)
        return NULL if is_new else self.put(layout.digest_with(&entry.windows), value)

    cdef inline CacheEntry* place_for(self, Digest key) noexcept:
        """The entry that has the key; failing that an empty one, or one to give up."""
        cdef CacheEntry* home = &self.entries[key.low % CACHE_PLACES]
        cdef int probe
        for probe in range(MAX_PROBES):
            if not home[probe].key.low or is_same(home[probe].key, key):
                return &home[probe]
        return &home[key.high % MAX_PROBES]

    cdef void clear(self) noexcept:
        cdef int place
        for place in range(CACHE_PLACES + MAX_PROBES):
            if self.entries[place].key.low:
                empty(&self.entries[place])
