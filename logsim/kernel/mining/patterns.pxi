# Matches pins' patterns against a message, in time that grows only with the product of their lengths.
#
# RE2 could, but a call to it costs as much as mining dozens of lines. This also reads the message's layout, as the
# masker does, so the caches can keep its answers.

cdef enum:
    TAKES_WORD = 0xFC, TAKES_NUMBER, TAKES_QUANTITY, TAKES_ANYTHING  # as `pin_syntax.SlotForm`
    LONGEST_NUMBER = 64  # bytes, and twice that with a unit

cdef enum:  # which slots take anything, whatever their type
    STRICT, UNNAMED_LOOSE, ALL_LOOSE


cdef inline bint is_space(unsigned char c) noexcept:
    return c == 32 or 9 <= c <= 13


cdef inline bint may_be_blurred(Text text, Text p) noexcept:
    return p[0] == b'0' or p[0] == b'a' and p > text and p[-1] == b'0'


cdef inline int script_of(unsigned char c) noexcept:
    """By a character's first byte. A word keeps to one script, since no space ends a Chinese word; 0 is in none."""
    if is_space(c) or c in (0xE3, 0xEF) or c >= TAKES_QUANTITY:  # 0xE3 and 0xEF start Chinese punctuation
        return 0
    return 2 if 0xE4 <= c <= 0xE9 else 1


cdef inline Text next_character(Text p, Text end) noexcept:
    p += 1
    while p < end and p[0] & 0xC0 == 0x80:
        p += 1
    return p


cdef int masked_place(Masker masker, int place, bint is_start) noexcept:
    """Where a slot's start or stop lies in the masked text. A masked value that it cuts is left outside the slot."""
    cdef int found = place
    for done in masker.replacements[:masker.count]:
        if done.start < place < done.stop:
            return done.slot_stop if is_start else done.slot_start
        if done.stop <= place:
            found = done.slot_stop + place - done.stop
    return found


@cython.final
cdef class PinMatcher:
    """Takes `PinPattern`s with their pins' ids. An earlier one wins.

    `slots_fit(number, masked text, spans in it)` has the last word on a match, and is asked once for each.
    """

    def __cinit__(self, list patterns not None, slots_fit):
        cdef CompiledPattern* pattern
        cdef bytes data
        most_slots = max([len(given.slots) for _, given in patterns], default=0)
        self.owners, self.numbers_by_pin, self.own_masker = [], {}, Masker()
        self.slots_fit, self.fits = slots_fit, CacheTable() if patterns else None
        self.patterns = <CompiledPattern*>PyMem_Calloc(len(patterns), sizeof(CompiledPattern))
        self.spans = <SlotSpan*>PyMem_Calloc(most_slots, sizeof(SlotSpan))
        self.failed_from = <Text*>PyMem_Calloc(most_slots, sizeof(Text))
        if not (self.patterns and self.spans and self.failed_from):
            raise MemoryError
        for pin, given in patterns:
            self.numbers_by_pin.setdefault(pin, []).append(self.count)
            pattern, self.count = &self.patterns[self.count], self.count + 1
            pattern.slots, pattern.has_unnamed = len(given.slots), None in given.names
            pattern.pieces = <PatternPiece*>PyMem_Calloc(pattern.slots + 1, sizeof(PatternPiece))
            if not pattern.pieces:
                raise MemoryError
            pieces = zip(given.constants, [*given.forms, TAKES_WORD], [*given.names, None], strict=True)
            for place, (constant, form, name) in enumerate(pieces):
                self.owners.append(data := constant.encode())
                pattern.pieces[<int>place] = PatternPiece(data, len(data), form, name is not None)
            self.owners.append(data := given.steady_word.encode())
            pattern.word, pattern.word_length = data, len(data)

    def __dealloc__(self):
        for pattern in self.patterns[:self.count]:
            PyMem_Free(pattern.pieces)
        PyMem_Free(self.patterns)
        PyMem_Free(self.spans)
        PyMem_Free(self.failed_from)
        PyMem_Free(self.dead_ends)

    def matching_message(self, str message not None):
        """The number of the first pattern that takes a message, or None."""
        cdef bytes data = message.encode(errors="replace")
        self.own_masker.layout.read(data, <Text>data + len(data))
        return None if (number := self.first_match(self.own_masker)) < 0 else number

    def matches_by_form(self, bytes data not None):
        """(number, its slots' spans) for each pattern that matches, without asking `slots_fit`."""
        self.own_masker.layout.read(data, <Text>data + len(data))
        return [
            (number, self.last_spans(number))
            for number in range(self.count)
            if self.matches(&self.patterns[number], self.own_masker.layout, STRICT)
        ]

    cdef list last_spans(self, int number):
        return [(span.start, span.stop) for span in self.spans[:self.patterns[number].slots]]

    cdef int first_match(self, Masker masker) except -2:
        """For the message whose layout the masker has read. The pattern's number, or -1."""
        cdef int number
        for number in range(self.count):
            if self.matches(&self.patterns[number], masker.layout, STRICT):
                if not self.patterns[number].has_unnamed or self.last_match_fits(number, masker):
                    return number
        return -1

    cdef bint last_match_fits(self, int number, Masker masker) except -1:
        cdef Digest key = masker.mask()
        cdef SlotSpan* end = self.spans + self.patterns[number].slots
        cdef SlotSpan* span
        for span in self.spans[:end - self.spans]:
            span[0] = SlotSpan(masked_place(masker, span.start, True), masked_place(masker, span.stop, False))
        key = joined(key, digest_of(<Text>self.spans, <Text>end))
        key.high += number
        cdef CacheEntry* entry = self.fits.get(key)
        if not entry:
            entry = self.fits.put(key, self.slots_fit(number, masker.output[:masker.length], self.last_spans(number)))
        return <object>entry.value

    cdef int locate(self, Layout layout, str pin) except -2:
        """The number among one pin's patterns, or -1. It may have taken the message masked, so types give way."""
        cdef int looseness, number
        for looseness in range(STRICT, ALL_LOOSE + 1):
            for number in self.numbers_by_pin.get(pin, ()):
                if self.matches(&self.patterns[number], layout, looseness):
                    return number
        return -1

    cdef inline int matches(self, CompiledPattern* pattern, Layout layout, int looseness) except -1:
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

    cdef inline Text constant_end(self, PatternPiece* piece, Text p) noexcept:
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

    cdef bint slot_matches(self, CompiledPattern* pattern, int slot, Text start) noexcept:
        """Whether a slot and all that follows it match from `start` on."""
        cdef Text end = self.end, stop
        cdef Quantity quantity
        if slot == pattern.slots:
            return start == end
        cdef PatternPiece* piece = &pattern.pieces[slot]
        if piece.takes == TAKES_ANYTHING or self.looseness > piece.is_named:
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
        if piece.takes == TAKES_NUMBER:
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
        if piece.takes == TAKES_QUANTITY:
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

    cdef inline bint rest_matches(self, CompiledPattern* pattern, int slot, Text start, Text stop) noexcept:
        cdef Text p = self.constant_end(&pattern.pieces[slot + 1], stop)
        if not (p and self.slot_matches(pattern, slot + 1, p)):
            return False
        self.spans[slot] = SlotSpan(start - <Text>self.layout.text, stop - <Text>self.layout.text)
        return True

    cdef inline bint is_dead_end(self, int row, Text start) noexcept:
        cdef Py_ssize_t place = start - <Text>self.layout.text
        return self.has_failed and self.dead_ends[row * self.width + place // 8] >> (place & 7) & 1

    cdef void note_failure(self, CompiledPattern* pattern, int row, Text start, Text stop) noexcept:
        cdef Py_ssize_t place
        if not self.has_failed:  # most matches never go back, and need no clean table
            memset(self.dead_ends, 0, 2 * pattern.slots * self.width)
            memset(self.failed_from, 0, pattern.slots * sizeof(Text))
            self.has_failed = True
        for place in range(start - <Text>self.layout.text, stop - <Text>self.layout.text):
            self.dead_ends[row * self.width + place // 8] |= 1 << (place & 7)
