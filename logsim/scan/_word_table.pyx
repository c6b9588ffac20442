"""A look-up of words that makes no Python object."""

cimport cython

from logsim.scan._bytes cimport is_upper


cdef inline uint64_t word_hash(Text p, Text end) noexcept:
    cdef uint64_t result = 1
    while p < end:
        if p[0] != b'_':
            result = (result ^ (p[0] | 32 * is_upper(p[0]))) * 0x9E3779B97F4A7C15ULL
        p += 1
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
