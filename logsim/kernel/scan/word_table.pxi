# A look-up of words that makes no Python object.


cdef inline uint64_t word_hash(Text p, Text end) noexcept nogil:
    """Of the word in lower case and without `_`, eight bytes at a time."""
    cdef uint64_t result = 1, block, underscores, before
    cdef Py_ssize_t taken
    while p < end:
        block, taken = load(p, end), 8
        while underscores := lanes(block, b'_', b'_'):
            before = (<uint64_t>1 << trailing_zeros(underscores) - 7) - 1
            block = block & before | block >> 8 & ~before
            if taken < end - p:
                block |= <uint64_t>p[taken] << 56
            taken += 1
        if block:
            result = (result ^ result >> 32 ^ (block | lanes(block, b'A', b'Z') >> 2)) * 0x9E3779B97F4A7C15ULL
        p += min(taken, <Py_ssize_t>(end - p))
    return result


@cython.final
cdef class WordTable:
    """Words, each with a number above zero. Look-up ignores ASCII case and `_`."""

    def __cinit__(self, dict words_by_value):
        cdef bytes word
        cdef WordPlace* place
        count = sum(len(words.split()) for words in words_by_value.values())
        self.bits = (4 * count + 256).bit_length()  # most look-ups are of other words, and end at an empty place
        self.places = <WordPlace*>PyMem_Calloc(1 << self.bits, sizeof(WordPlace))
        if not self.places:
            raise MemoryError
        for value, words in words_by_value.items():
            for word in words.encode().split():
                place = place_of_word(self, word_hash(word, <Text>word + len(word)))
                if not place.hash:
                    place[0] = WordPlace(word_hash(word, <Text>word + len(word)), value)

    def __dealloc__(self):
        PyMem_Free(self.places)

    cdef int get(self, Text word, Text end) noexcept nogil:
        return place_of_word(self, word_hash(word, end)).value


cdef inline WordPlace* place_of_word(WordTable table, uint64_t key) noexcept nogil:
    cdef uint64_t place = key >> 64 - table.bits
    while table.places[place].hash and table.places[place].hash != key:
        place = (place + 1) & (1 << table.bits) - 1
    return &table.places[place]


cdef bint starts_with_any(Text p, Text end, tuple prefixes) noexcept:
    for prefix in prefixes:
        if starts_with(p, end, <bytes>prefix):
            return True
    return False


cdef bint ends_with_any(Text p, Text end, tuple suffixes) noexcept:
    for suffix in suffixes:
        if ends_with(p, end, <bytes>suffix):
            return True
    return False
