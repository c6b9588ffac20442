from libc.stdint cimport uint64_t

cdef struct Votes:
    double[64] bits

cdef void vote(Votes* votes, uint64_t feature, double weight) noexcept
cdef uint64_t elect(Votes* votes) noexcept


cdef class FingerprintIndex:
    cdef uint64_t* fingerprints
    cdef uint64_t* signatures
    cdef uint64_t* codes  # in place of the fingerprints, if there is a space
    cdef object space
    cdef Py_ssize_t room
    cdef list keys
    cdef dict places

    cdef int read(self, fingerprint, uint64_t* words) except -1
