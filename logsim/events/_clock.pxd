from logsim.scan._bytes cimport Text

cdef enum Trust:  # how far a timestamp says when something happened
    NO_TIME, ZONE_ASSUMED, CERTAIN

cdef struct Moment:
    double time  # seconds since 1970
    Trust trust


cdef class Clock:
    cdef object zone
    cdef double now, nearby
    cdef bint assumes_utc
    cdef long long known_quarter
    cdef int[2] known_offsets

    cdef Moment moment_of(self, Text p, Text end) except *
    cdef double local_time(self, const int* date, const char* order, bint has_year, double seconds) noexcept
    cdef double in_utc(self, double local, zone) except? -1
