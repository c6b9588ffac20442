# SimHash, and the index that finds the fingerprints near one.

cdef struct Votes:
    double[64] bits

cdef extern from *:
    """
    /* In C so that it can be compiled twice: AVX-512 counts the bits of eight fingerprints at once. */
    #define MARK_PARAMETERS char* restrict marks, const uint64_t* fingerprints, const uint64_t* signatures, \\
        Py_ssize_t count, uint64_t fingerprint, int radius, uint64_t signature

    static inline __attribute__((always_inline)) void mark_each(MARK_PARAMETERS) {
        long long features = __builtin_popcountll(signature);
        long long margin = features > 5;  /* among many features, half in common comes too often by chance */
        for (Py_ssize_t i = 0; i < count; i++) {
            long long distance = __builtin_popcountll(fingerprints[i] ^ fingerprint);
            long long common = __builtin_popcountll(signatures[i] & signature);
            long long own = __builtin_popcountll(signatures[i]);
            marks[i] = (distance <= radius) & (2 * common >= (own < features ? own : features) + (margin & (own > 5)));
        }
    }

    #ifdef __x86_64__
    __attribute__((target("avx512vpopcntdq,avx512bw,avx512vl")))
    static void mark_wide(MARK_PARAMETERS) {
        mark_each(marks, fingerprints, signatures, count, fingerprint, radius, signature);
    }
    #define mark_related(...) (__builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512vl") \\
        ? mark_wide(__VA_ARGS__) : mark_each(__VA_ARGS__))
    #else
    #define mark_related mark_each
    #endif
    """
    void mark_related(char*, const uint64_t*, const uint64_t*, Py_ssize_t, uint64_t, int, uint64_t) noexcept nogil

cdef enum:
    SCAN_BLOCK = 2048
    CODE_WORDS = 4

cdef double[16][4] SIGNS
SIGNS = [[1 if nibble >> bit & 1 else -1 for bit in range(4)] for nibble in range(16)]


cdef void vote(Votes* votes, uint64_t feature, double weight) noexcept:
    cdef int nibble, bit
    for nibble in range(16):
        for bit in range(4):
            votes.bits[4 * nibble + bit] += weight * SIGNS[feature >> 4 * nibble & 15][bit]


cdef uint64_t elect(Votes* votes) noexcept:
    cdef uint64_t fingerprint = 0
    cdef int bit
    for bit in range(64):
        fingerprint |= <uint64_t>(votes.bits[bit] > 0) << bit
    return fingerprint


def combine(weighted_hashes):
    """The SimHash of (64-bit hash, weight) pairs."""
    cdef Votes votes
    memset(&votes, 0, sizeof(Votes))
    for feature, weight in weighted_hashes:
        vote(&votes, feature, weight)
    return elect(&votes)


def hamming(first, second):
    """The number of bits in which two fingerprints, or two semantic codes of one space, differ."""
    if (space := space_of(first)) is None and space_of(second) is None:
        return popcount(<uint64_t>first ^ <uint64_t>second)
    require_space(second, space)
    return (first ^ second).bit_count()


cdef inline object space_of(fingerprint):
    """A semantic code names the model and settings that made it. A SimHash is a plain number."""
    return None if type(fingerprint) is int else getattr(fingerprint, "space", None)


cdef inline int require_space(fingerprint, space) except -1:
    if (own := space_of(fingerprint)) != space:
        names = " and ".join(f"a semantic code of {each}" if each else "a plain number" for each in (space, own))
        raise ValueError(f"cannot compare {names}: they were not made by the same model and settings")
    return 0


cdef int split(fingerprint, uint64_t* words) except -1:
    """A semantic code's words, the lowest first."""
    if fingerprint >> 64 * CODE_WORDS:
        raise OverflowError(f"a semantic code has at most {64 * CODE_WORDS} bits")
    cdef int word
    for word in range(CODE_WORDS):
        words[word] = fingerprint >> 64 * word & 0xFFFFFFFFFFFFFFFF
    return 0


cdef uint64_t* resized(uint64_t* values, Py_ssize_t room) except NULL:
    values = <uint64_t*>PyMem_Realloc(values, room * sizeof(uint64_t))
    if not values:
        raise MemoryError
    return values


cdef class FingerprintIndex:
    """Keys with 64-bit fingerprints, or with semantic codes of one space, searched exactly at any radius.

    A search scans packed fingerprints: at the radius that short texts need, band tables would prune nothing.
    """

    cdef uint64_t* fingerprints
    cdef uint64_t* signatures
    cdef uint64_t* codes  # in place of the fingerprints, if there is a space
    cdef object space
    cdef Py_ssize_t room
    cdef list keys
    cdef dict places

    def __cinit__(self):
        self.keys, self.places = [], {}

    def __dealloc__(self):
        PyMem_Free(self.fingerprints)
        PyMem_Free(self.signatures)
        PyMem_Free(self.codes)

    def __class_getitem__(cls, key_type):
        return cls

    def __len__(self):
        return len(self.keys)

    def __contains__(self, key):
        return key in self.places

    def __iter__(self):
        return iter(self.keys)

    def add(self, key, fingerprint, uint64_t signature=0):
        """Adds a key, or gives it a new fingerprint. `signature` is a set of features as bits; see `related`."""
        cdef uint64_t[CODE_WORDS] words
        if not self.keys and (space := space_of(fingerprint)) != self.space:
            self.space, self.room = space, 0
        self.read(fingerprint, words)
        if len(self.keys) == self.room:
            if self.space is not None:
                self.codes = resized(self.codes, CODE_WORDS * (2 * self.room + 64))
            self.fingerprints = resized(self.fingerprints, 2 * self.room + 64)
            self.signatures = resized(self.signatures, 2 * self.room + 64)
            self.room = 2 * self.room + 64
        cdef Py_ssize_t place = self.places.setdefault(key, len(self.keys))
        if place == len(self.keys):
            self.keys.append(key)
        self.fingerprints[place], self.signatures[place] = words[0], signature
        if self.space is not None:
            memcpy(self.codes + CODE_WORDS * place, words, sizeof(words))

    cdef int read(self, fingerprint, uint64_t* words) except -1:
        require_space(fingerprint, self.space)
        if self.space is not None:
            return split(fingerprint, words)
        words[0] = fingerprint
        return 0

    def remove(self, key):
        """Raises KeyError for a key that is not there."""
        cdef Py_ssize_t place = self.places.pop(key), last = len(self.keys) - 1
        moved = self.keys.pop()
        if place != last:
            self.keys[place], self.places[moved] = moved, place
            self.fingerprints[place], self.signatures[place] = self.fingerprints[last], self.signatures[last]
            if self.space is not None:
                memcpy(self.codes + CODE_WORDS * place, self.codes + CODE_WORDS * last, CODE_WORDS * sizeof(uint64_t))

    def near(self, fingerprint, int radius):
        """(key, distance) for every key within `radius` bits, nearest first."""
        cdef uint64_t[CODE_WORDS] words
        cdef uint64_t* stored = self.fingerprints if self.space is None else self.codes
        cdef Py_ssize_t place, word, width = 1 if self.space is None else CODE_WORDS
        cdef int distance
        if self.keys:
            self.read(fingerprint, words)
        found = []
        for place in range(len(self.keys)):
            distance = 0
            for word in range(width):
                distance += popcount(stored[width * place + word] ^ words[word])
            if distance <= radius:
                found.append((self.keys[place], distance))
        return sorted(found, key=itemgetter(1))

    def related(self, uint64_t fingerprint, int radius, uint64_t signature, Py_ssize_t most=PY_SSIZE_T_MAX):
        """The keys within `radius` bits that also have most of their own features, or of these, in common.

        If there are more than `most`, it gives the nearest, and of equals the last.
        """
        cdef char[SCAN_BLOCK] marks
        cdef Py_ssize_t[65] at_distance
        cdef Py_ssize_t start, count, place, within = 0
        cdef int distance
        radius = min(radius, 64)
        memset(at_distance, 0, sizeof(at_distance))
        found = []
        for start in reversed(range(0, len(self.keys), SCAN_BLOCK)):
            count = min(len(self.keys) - start, SCAN_BLOCK)
            mark_related(
                marks, self.fingerprints + start, self.signatures + start, count, fingerprint, radius, signature
            )
            for place in reversed(range(start, start + count if memchr(marks, 1, count) else start)):
                if marks[place - start] and (distance := popcount(self.fingerprints[place] ^ fingerprint)) <= radius:
                    found.append((distance, place))
                    at_distance[distance] += 1
                    within += 1
                    while within >= most and radius >= 0:  # only a nearer one could still count
                        within, radius = within - at_distance[radius], radius - 1
        found.sort(key=itemgetter(0))
        return [self.keys[place] for _, place in found[:most]]

    def holding(self, uint64_t signature):
        """The keys that have all of these features."""
        cdef Py_ssize_t place
        return [self.keys[place] for place in range(len(self.keys)) if not signature & ~self.signatures[place]]

    def held_by(self, uint64_t signature):
        """The keys that have no features but these."""
        cdef Py_ssize_t place
        return [self.keys[place] for place in range(len(self.keys)) if not self.signatures[place] & ~signature]
