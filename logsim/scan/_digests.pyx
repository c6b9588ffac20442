"""A digest stands for a text in a cache: 128 bits, seeded anew in each process so that no line is made to collide.

XXH3 is as quick in C, but its Python package has no C interface, and a call through Python would slow every line.
"""

from libc.string cimport memcpy

from random import SystemRandom

cdef extern from *:
    """
    #define FOLD(a, b) ((uint64_t)((unsigned __int128)(a) * (b) >> 64) ^ (a) * (b))

    /* In C for its vector types: sixteen bytes, with each digit made 0 if `blur` is 15. */
    static inline void load_blurred(uint64_t* halves, const unsigned char* p, unsigned char blur) {
        typedef unsigned char __attribute__((vector_size(16))) Bytes;
        Bytes bytes;
        memcpy(&bytes, p, 16);
        bytes &= ~((Bytes)(bytes - '0' < 10) & blur);
        memcpy(halves, &bytes, 16);
    }
    """
    uint64_t folded_product "FOLD"(uint64_t, uint64_t) noexcept nogil
    void load_blurred(uint64_t*, Text, unsigned char) noexcept nogil

cdef Digest SEED = Digest(SystemRandom().getrandbits(64), SystemRandom().getrandbits(64))


cdef Digest digest_of(Text p, Text end, bint blurs_digits) noexcept:
    cdef Py_ssize_t length = end - p, place
    cdef uint64_t low = SEED.low + 2 * length + blurs_digits, high = SEED.high + blurs_digits
    cdef uint64_t[2] half, padded = [0, 0]
    if length < 16:
        p, length = <Text>memcpy(padded, p, length), 16
    for place in range(0, length, 16):  # the last block overlaps the one before, which spares a loop over the tail
        load_blurred(half, p + min(place, length - 16), 15 * blurs_digits)
        low = folded_product(half[0] ^ SEED.high, half[1] ^ low)
        high = folded_product(half[0] + high, half[1] + SEED.low)
    return Digest(low, high)


cdef Digest joined(Digest one, Digest other) noexcept:
    """A digest of the pair."""
    return Digest(
        folded_product(one.low ^ SEED.high, other.low ^ SEED.low) + one.high,
        folded_product(one.high + SEED.low, other.high + SEED.high) + other.low,
    )
