"""The keys that play a role, each under its parent, in a hash table that the kernel can ask."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free


@cython.final
cdef class KeyTable:
    def __cinit__(self, list keys not None, list scales not None, uint32_t info_markers):
        """A record that has `info_markers` and no level is at `info`."""
        cdef Key* key
        cdef unsigned int place
        if len(keys) > 4096 or len(scales) > MAX_SCALES:
            raise ValueError("too many keys or scales")
        self.names, self.info_markers = [given.name.encode() for given in keys], info_markers
        self.keys = <Key*>PyMem_Calloc(len(keys) + 1, sizeof(Key))
        if not self.keys:
            raise MemoryError
        for number, given in enumerate(keys, 1):
            key = &self.keys[<int>number]
            key.name, key.length = <bytes>self.names[number - 1], len(self.names[number - 1])
            key.parent, key.scope, key.markers, key.scales = given.parent, given.scope, given.markers, given.scales
            key.is_container, key.is_cause = given.is_container, given.is_cause
            if len(given.ranks) > MAX_ROLES:
                raise ValueError(f"{given.name} is given too many meanings")
            for role, rank in given.ranks.items():
                key.roles[key.role_count], key.ranks[key.role_count] = role, rank
                key.role_count += 1
            place = place_of(key.parent, Span(key.name, key.name + key.length))
            while self.places[place]:
                place = (place + 1) % 8192
            self.places[place] = number
        for place, (markers, scale) in enumerate(scales):
            self.scales[place].markers = (markers * MAX_MARKERS)[:MAX_MARKERS]
            self.scales[place].is_transport = scale.is_transport
            for number, level in scale.levels.items():
                self.scales[place].levels[min(<int>number, HIGHEST_LEVEL_NUMBER - 1)] = level

    def __dealloc__(self):
        PyMem_Free(self.keys)
