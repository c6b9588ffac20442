# A digest stands for a text in a cache: 128 bits, seeded anew in each process so that no line is made to collide.
#
# XXH3 is as quick in C, but its Python package has no C interface, and a call through Python would slow every line.

cdef extern from *:
    """
    static inline uint64_t folded_product(uint64_t one, uint64_t other) {
        return (uint64_t)((unsigned __int128)one * other >> 64) ^ one * other;
    }
    """
    uint64_t folded_product(uint64_t, uint64_t) noexcept nogil

cdef Digest SEED = Digest(SystemRandom().getrandbits(64), SystemRandom().getrandbits(64))
cdef Digest STEP = Digest(SystemRandom().getrandbits(64), SystemRandom().getrandbits(64))  # from block to block


cdef Digest digest_of(Text p, Text end) noexcept nogil:
    cdef Py_ssize_t length = end - p, place
    cdef uint64_t low = 0, high = 0, one = SEED.low + length * STEP.high, other = SEED.high + length * STEP.low
    cdef uint64_t[2] half, padded
    if length < 16:
        padded[0], padded[1] = load(p, end), load(min(p + 8, end), end)
        p, length = <Text>padded, 16
    for place in range(0, length, 16):  # the last block overlaps the one before, which spares a loop over the tail
        memcpy(half, p + min(place, length - 16), 16)
        low += folded_product(half[0] ^ one, half[1] ^ other)  # no product waits for the one before it
        high += folded_product(half[0] + other, half[1] + one)
        one, other = one + STEP.low, other + STEP.high
    return Digest(low, high)


cdef Digest joined(Digest one, Digest other) noexcept nogil:
    """A digest of the pair."""
    return Digest(
        folded_product(one.low ^ SEED.high, other.low ^ SEED.low) + one.high,
        folded_product(one.high + SEED.low, other.high + SEED.high) + other.low,
    )
