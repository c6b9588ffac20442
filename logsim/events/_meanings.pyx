"""Remembers what each key means, and each value that matters. Only a new one is put to fields.py.

An answer stays in its place only until the next question.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.string cimport memset

from logsim.events._syntax cimport STRING, short_unescaped, text_of, SHORT
from logsim.events._text cimport bytes_of
from logsim.scan._blur cimport blur
from logsim.scan._bytes cimport is_digit
from logsim.scan._word_table cimport WordTable

import json

from logsim.rules.outcomes import FAILURE_VALUES

cdef enum:
    MEANING_PLACES = 1 << 15
    LONGEST_CODE = 15  # bytes; in a longer value no digit matters

cdef WordTable FAILURE_VALUE_TABLE = WordTable(
    {1: " ".join(FAILURE_VALUES | {json.dumps(word)[1:-1] for word in FAILURE_VALUES})}
)


cdef bint is_failure_value(Text p, Text end) noexcept:
    return end - p <= LONGEST_CODE and FAILURE_VALUE_TABLE.get(p, end) != 0


cdef tuple keys_on(KeyPath* path):
    if not path:
        return ()
    return (*keys_on(path.parent), text_of(Value(path.key.start, path.key.end, STRING)).decode(errors="replace"))


cdef Text stand_in(Span text, int digits, unsigned char* output) noexcept:
    """Writes a value that means the same, and is shared by all the numbers and ids that do. Returns its end."""
    cdef bint is_zero = True
    if text.end - text.start > LONGEST_CODE:
        return blur(text.start, text.end, output)
    for character in text.start[:text.end - text.start]:
        output[0] = character
        if is_digit(character):
            if digits <= 0 and not is_zero:
                output[0] = b'9'
            digits, is_zero = digits - 1, is_zero and character == b'0'
        output += 1
    return output


@cython.final
cdef class Meanings:
    def __cinit__(self, rules):
        self.rules, self.known = rules, <KnownMeaning*>PyMem_Calloc(MEANING_PLACES, sizeof(KnownMeaning))
        if not self.known:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.known)

    cdef Meaning* of_key(self, KeyPath* path, int form, bint is_blank) except NULL:
        cdef uint64_t hash = mixed_in(path.hash, 2 * form + is_blank + 1)
        cdef KnownMeaning* known = self.place_of(hash)
        return &known.meaning if known.hash else self.remember(hash, self.rules.of_key(keys_on(path), form, is_blank))

    cdef Meaning* of_value(self, KeyPath* path, Meaning* key, Value value) except NULL:
        """Most values leave the key's meaning as it is."""
        cdef unsigned char[SHORT] room, copy
        if not key.longest or key.is_screened and not is_failure_value(value.start, value.end):
            return key
        cdef Span text = short_unescaped(value, room)
        if text.end - text.start > min(key.longest, SHORT):
            return key
        text = Span(<Text>copy, stand_in(text, key.digits, copy))
        cdef uint64_t hash = text_mixed_in(mixed_in(~path.hash, value.form), text.start, text.end)
        cdef KnownMeaning* known = self.place_of(hash)
        if known.hash:
            return &known.meaning
        return self.remember(hash, self.rules.of_value(keys_on(path), value.form, bytes_of(text)))

    cdef Meaning* of_scale(self, uint32_t number, uint32_t markers) except NULL:
        cdef uint64_t hash = mixed_in(mixed_in(~0ULL, number), markers)
        cdef KnownMeaning* known = self.place_of(hash)
        return &known.meaning if known.hash else self.remember(hash, self.rules.of_scale(number, markers))

    cdef inline KnownMeaning* place_of(self, uint64_t hash) noexcept:
        cdef uint64_t place = hash % MEANING_PLACES
        while self.known[place].hash and self.known[place].hash != hash:
            place = (place + 1) % MEANING_PLACES
        return &self.known[place]

    cdef Meaning* remember(self, uint64_t hash, dict meaning) except NULL:
        cdef KnownMeaning answer = KnownMeaning(hash, meaning)
        if self.count == MEANING_PLACES // 4 * 3:
            memset(self.known, 0, MEANING_PLACES * sizeof(KnownMeaning))
            self.count = 0
        cdef KnownMeaning* known = self.place_of(hash)
        known[0], self.count = answer, self.count + 1
        return &known.meaning
