"""Matches pins' patterns against a message, in time that grows only with the product of their lengths.

RE2 could, but a call to it costs as much as mining dozens of lines. This also reads the message's layout, as the masker
does, so the caches can keep its answers.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.string cimport memset

from logsim.scan._bytes cimport *
from logsim.scan._quantities cimport Quantity, read_quantity
from logsim.scan._times cimport timestamp_end

import re

from logsim.mining.words import SLOT_PATTERN

cdef extern from "<string.h>":
    void* memmem(const void*, size_t, const void*, size_t) noexcept nogil

cdef enum:
    # What a slot takes. In a template's text each slot is written as one of these bytes, which UTF-8 never has.
    WORD = 0xFC, NUMBER, QUANTITY, ANYTHING
    LONGEST_NUMBER = 64  # bytes, and twice that with a unit

cdef enum:  # which slots take anything, whatever their type
    STRICT, UNNAMED_LOOSE, ALL_LOOSE

_TAKES = {
    **dict.fromkeys(("<NUM>", "<SOME>"), NUMBER),
    **dict.fromkeys(("<TIME>", "<SIZE>"), QUANTITY),
    **dict.fromkeys(("<*>", "<DATA>", "<CUT>", "<TEXT>", "<PAIRS>", "<MORE>"), ANYTHING),
}
_SLOT = re.compile(SLOT_PATTERN.encode())
_NEVER_BLURRED = re.compile(r"[a-z]*[g-wyz][a-z]*|[^\0-\x7f]+", re.I | re.A)


def _as_byte(found):
    return bytes([_TAKES.get(found[0].decode(), WORD)])


cdef inline bint is_space(unsigned char c) noexcept:
    return c == 32 or 9 <= c <= 13


cdef inline bint may_be_blurred(Text text, Text p) noexcept:
    return p[0] == b'0' or p[0] == b'a' and p > text and p[-1] == b'0'


cdef inline int script_of(unsigned char c) noexcept:
    """By a character's first byte. A word keeps to one script, since no space ends a Chinese word; 0 is in none."""
    if is_space(c) or c in (0xE3, 0xEF) or c >= QUANTITY:  # 0xE3 and 0xEF start Chinese punctuation
        return 0
    return 2 if 0xE4 <= c <= 0xE9 else 1


cdef inline Text next_character(Text p, Text end) noexcept:
    p += 1
    while p < end and p[0] & 0xC0 == 0x80:
        p += 1
    return p


@cython.final
cdef class Patterns:
    """Each is (its pin's id, its constants, the slots between them, the slots' names). An earlier one wins."""

    def __cinit__(self, patterns):
        cdef Pattern* pattern
        cdef bytes data
        most_slots = max([len(slots) for _, _, slots, _ in patterns], default=0)
        self.owners, self.numbers_by_pin, self.own_layout = [], {}, Layout()
        self.patterns = <Pattern*>PyMem_Calloc(len(patterns), sizeof(Pattern))
        self.spans = <Span*>PyMem_Calloc(most_slots, sizeof(Span))
        self.failed_from = <Text*>PyMem_Calloc(most_slots, sizeof(Text))
        if not (self.patterns and self.spans and self.failed_from):
            raise MemoryError
        for pin, constants, slots, names in patterns:
            self.numbers_by_pin.setdefault(pin, []).append(self.count)
            pattern, self.count = &self.patterns[self.count], self.count + 1
            pattern.pieces, pattern.slots = <Piece*>PyMem_Calloc(len(constants), sizeof(Piece)), len(slots)
            if not pattern.pieces:
                raise MemoryError
            for place, (constant, slot, name) in enumerate(zip(constants, [*slots, ""], [*names, None], strict=True)):
                self.owners.append(data := constant.encode())
                pattern.pieces[<int>place] = Piece(data, len(data), _TAKES.get(slot, WORD), name is not None)
            self.owners.append(data := max(_NEVER_BLURRED.findall(" ".join(constants)), key=len, default="").encode())
            pattern.word, pattern.word_length = data, len(data)

    def __dealloc__(self):
        for pattern in self.patterns[:self.count]:
            PyMem_Free(pattern.pieces)
        PyMem_Free(self.patterns)
        PyMem_Free(self.spans)
        PyMem_Free(self.failed_from)
        PyMem_Free(self.dead_ends)

    def matching_message(self, str message not None):
        """The number of the first pattern that matches, or None."""
        return self._matching(message.encode(errors="replace"))

    def matching_template(self, str text not None):
        """The same for a masked text. A pattern's slot takes one of the text's that is no wider."""
        return self._matching(_SLOT.sub(_as_byte, text.encode(errors="replace")))

    def _matching(self, bytes data):
        self.own_layout.read(data, <Text>data + len(data))
        return None if (number := self.first_match(self.own_layout)) < 0 else number

    cdef int first_match(self, Layout layout) except -2:
        """Its number, or -1."""
        cdef int number
        for number in range(self.count):
            if self.matches(&self.patterns[number], layout, STRICT):
                return number
        return -1

    cdef int locate(self, Layout layout, str pin) except -2:
        """The same among one pin's patterns. It may have taken the message for its masked text, so types give way."""
        cdef int looseness, number
        for looseness in range(STRICT, ALL_LOOSE + 1):
            for number in self.numbers_by_pin.get(pin, ()):
                if self.matches(&self.patterns[number], layout, looseness):
                    return number
        return -1

    cdef inline int matches(self, Pattern* pattern, Layout layout, int looseness) except -1:
        cdef Text p = layout.text, end = layout.end
        while p < end and is_space(p[0]):
            p += 1
        if pattern.pieces[0].length and p[0] != pattern.pieces[0].text[0] and p[0] != b'0':
            return False
        while p < end and is_space(end[-1]):
            end -= 1
        self.layout, self.end, self.looseness, self.has_failed = layout, end, looseness, False
        if not pattern.pieces[0].length and not memmem(p, end - p, pattern.word, pattern.word_length):
            return False
        if not (p := self.constant_end(pattern.pieces, p)):
            return False
        self.width = (end - <Text>layout.text) // 8 + 1
        if 2 * pattern.slots * self.width > self.room:
            grown = <unsigned char*>PyMem_Realloc(self.dead_ends, 4 * pattern.slots * self.width)
            if not grown:
                raise MemoryError
            self.dead_ends, self.room = grown, 4 * pattern.slots * self.width
        return self.slot_matches(pattern, 0, p)

    cdef inline Text constant_end(self, Piece* piece, Text p) noexcept:
        """A space stands for any run of white space. Digits are revealed only once all else has matched."""
        cdef Text start, text = self.layout.text, end = self.end
        cdef bint has_blurred = False, is_revealing = False
        cdef unsigned char wanted
        start = p
        while True:
            for wanted in piece.text[:piece.length]:
                if p == end:
                    return NULL
                if wanted == 32 and is_space(p[0]):
                    while p + 1 < end and is_space(p[1]):
                        p += 1
                elif may_be_blurred(text, p):
                    if not is_hex(wanted) or is_revealing and self.layout.reveal(p, p + 1)[0] != wanted:
                        return NULL
                    has_blurred = True
                elif p[0] != wanted:
                    return NULL
                p += 1
            if is_revealing or not has_blurred:
                return p
            p, is_revealing = start, True

    cdef bint slot_matches(self, Pattern* pattern, int slot, Text start) noexcept:
        """Whether a slot and all that follows it match from `start` on."""
        cdef Text end = self.end, stop
        cdef Quantity quantity
        if slot == pattern.slots:
            return start == end
        cdef Piece* piece = &pattern.pieces[slot]
        if piece.takes == ANYTHING or self.looseness > piece.is_named:
            stop = end if slot + 1 == pattern.slots and not piece[1].length else start
            while not (self.has_failed and self.failed_from[slot] and stop >= self.failed_from[slot]):
                if self.rest_matches(pattern, slot, start, stop):
                    return True
                if stop == end:
                    break
                stop = next_character(stop, end)
            self.note_failure(pattern, 2 * slot, start, start)
            self.failed_from[slot] = min(self.failed_from[slot] or start, start)
            return False
        if start == end or self.is_dead_end(2 * slot, start):
            return False
        if start[0] == piece.takes and self.rest_matches(pattern, slot, start, start + 1):
            return True
        if piece.takes == NUMBER:
            stop = start + (start[0] in b'+-')
            if is_digit(peek(stop, end)):
                while stop < min(end, start + LONGEST_NUMBER) and (is_digit(stop[0]) or stop[0] in b'.,'):
                    stop += 1
                while stop > start:  # the longest first
                    if is_digit(stop[-1]) and not is_digit(peek(stop, end)):
                        if self.rest_matches(pattern, slot, start, stop):
                            return True
                    stop -= 1
            self.note_failure(pattern, 2 * slot, start, start + 1)
            return False
        if piece.takes == QUANTITY:
            stop = timestamp_end(start, min(end, start + 2 * LONGEST_NUMBER))
            if stop and self.rest_matches(pattern, slot, start, stop):
                return True
            stop = read_quantity(start, min(end, start + 2 * LONGEST_NUMBER), &quantity)
            if stop and self.rest_matches(pattern, slot, start, stop):
                return True
        cdef int script = script_of(start[0])
        stop = start
        while script and stop < end and script_of(stop[0]) == script and not self.is_dead_end(2 * slot + 1, stop):
            stop = next_character(stop, end)
            if self.rest_matches(pattern, slot, start, stop):
                return True
        self.note_failure(pattern, 2 * slot, start, start + 1)
        self.note_failure(pattern, 2 * slot + 1, start, stop)  # a later start in the word has no other ends
        return False

    cdef inline bint rest_matches(self, Pattern* pattern, int slot, Text start, Text stop) noexcept:
        cdef Text p = self.constant_end(&pattern.pieces[slot + 1], stop)
        if not (p and self.slot_matches(pattern, slot + 1, p)):
            return False
        self.spans[slot] = Span(start - <Text>self.layout.text, stop - <Text>self.layout.text)
        return True

    cdef inline bint is_dead_end(self, int row, Text start) noexcept:
        cdef Py_ssize_t place = start - <Text>self.layout.text
        return self.has_failed and self.dead_ends[row * self.width + place // 8] >> (place & 7) & 1

    cdef void note_failure(self, Pattern* pattern, int row, Text start, Text stop) noexcept:
        cdef Py_ssize_t place
        if not self.has_failed:  # most matches never go back, and need no clean table
            memset(self.dead_ends, 0, 2 * pattern.slots * self.width)
            memset(self.failed_from, 0, pattern.slots * sizeof(Text))
            self.has_failed = True
        for place in range(start - <Text>self.layout.text, stop - <Text>self.layout.text):
            self.dead_ends[row * self.width + place // 8] |= 1 << (place & 7)
