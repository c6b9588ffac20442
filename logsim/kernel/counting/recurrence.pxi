# Tells a slot's or field's few steady values from its ids and names, which the sample must not store.

cdef enum:
    MIN_OCCASIONS = 3
    MIN_PERCENT = 1
    HALVE_AT = 1000  # occasions
    MAX_DISTINCT = 200  # under one name
    MAX_COUNTS = 200_000
    WELL_KNOWN = 20  # occasions in one series, after which a new series can store the value from its first event
    RARE_LINE = 10  # occasions; so few cannot recur, but the address at which a server listens is logged only once


@cython.final
cdef class Occasions:
    cdef int count
    cdef uint64_t last, last_but_one
    cdef bint is_well_known


@cython.final
@cython.no_gc
cdef class NameOccasions:
    cdef dict by_value
    cdef int total


@cython.final
cdef class Recurrence:
    cdef dict names
    cdef set known  # names and values
    cdef Py_ssize_t size

    def __cinit__(self):
        self.names, self.known = {}, set()

    cpdef bint recurs(self, uint64_t series, str name, str value, uint64_t occasion, bint is_address) except -1:
        """Counts the value under a series and a name. The lines of one request are one occasion."""
        if self.size + len(self.known) > MAX_COUNTS:
            self.names, self.known, self.size = {}, set(), 0
        key = mixed(series) ^ <uint64_t>hash(name)
        cdef NameOccasions counts = <NameOccasions>self.names.get(key)
        if counts is None:
            counts = self.names[key] = NameOccasions()
            counts.by_value = {}
        cdef Occasions own = <Occasions>counts.by_value.get(value)
        if own is None:
            own = counts.by_value[value] = Occasions.__new__(Occasions)
            own.last, self.size = occasion, self.size + 1
        if not own.count or occasion not in (own.last, own.last_but_one):
            own.last, own.last_but_one = occasion, own.last
            own.count, counts.total = own.count + 1, counts.total + 1
        cdef int count = own.count, total = counts.total
        if total >= HALVE_AT or len(counts.by_value) > MAX_DISTINCT:
            self.halve(counts)
        if count >= WELL_KNOWN and not own.is_well_known:
            own.is_well_known = True
            self.known.add((name, value))
        if count >= MIN_OCCASIONS and 100 * count >= MIN_PERCENT * total:
            return True
        return (name, value) in self.known or is_address and total <= RARE_LINE

    cdef int halve(self, NameOccasions counts) except -1:
        cdef Occasions own
        cdef dict kept = {}
        for value, own in counts.by_value.items():
            own.count //= 2
            if own.count:
                kept[value] = own
        self.size -= len(counts.by_value) - len(kept)
        counts.by_value, counts.total = kept, counts.total // 2
        return 0
