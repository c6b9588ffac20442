"""A look-up of words that makes no Python object."""

cimport cython

from logsim.scan._bytes cimport lanes, load, trailing_zeros


cdef inline uint64_t word_hash(Text p, Text end) noexcept:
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
    """Up to 512 words, each with a number above zero. Look-up ignores ASCII case and `_`."""

    def __init__(self, dict words_by_value):
        cdef bytes word
        cdef uint64_t key, place
        if sum(len(words.split()) for words in words_by_value.values()) > 512:
            raise ValueError("too many words")
        for value, words in words_by_value.items():
            for word in words.encode().split():
                key = word_hash(word, <Text>word + len(word))
                place = key >> 54
                while self.hashes[place]:
                    place = (place + 1) % 1024
                self.hashes[place], self.values[place] = key, value

    cdef int get(self, Text word, Text end) noexcept:
        cdef uint64_t key = word_hash(word, end), place = key >> 54
        while self.hashes[place] and self.hashes[place] != key:
            place = (place + 1) % 1024
        return self.values[place]
