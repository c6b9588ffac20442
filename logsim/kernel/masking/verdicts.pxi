# Asks the judge in rules/outcomes.py, and remembers its answers, so that a known pair makes no call into Python.

cdef enum:  # as in rules/outcomes.py
    NO_VERDICT, DOUBTFUL, FAILED, CAUSE

cdef enum:  # what the table says of a key
    KEY_DIGITS = 31  # how many matter; 0 if no entry judges the key's values
    REPLY_KEY = 32
    MESSAGE_KEY = 64
    DETAIL_KEY = 128
    DATA_KEY = 256

cdef enum:
    ANSWER_PLACES = 1 << 14
    ANSWER_PROBES = 4

cdef struct Answer:
    uint64_t low
    uint32_t high
    int value

cdef struct Gist:
    Text start, stop

cdef enum:
    LONGEST_PLAIN_VALUE = 12  # bytes. A longer value is asked about only if it is a code or has a telling word.
    LONGEST_CODE = 18
    LONGEST_NEGATIVE_CODE = 10  # digits
    LONGEST_STAND_IN = 20

cdef WordTable JUDGED_KEY_WORDS = WordTable({1: " ".join(outcomes.key_words(list(outcomes.PAIRS.values())))})
cdef WordTable FAILURE_VALUES = WordTable({1: " ".join(outcomes.FAILURE_VALUES)})
cdef WordTable BAD_STATE_PARTS = WordTable({1: " ".join(outcomes.BAD_STATE_PARTS)})
cdef WordTable FAILURE_ENDINGS = WordTable({1: " ".join(outcomes.WORDS["failure_endings"])})
cdef int LONGEST_STATE = outcomes.LONGEST_STATE
cdef dict KEY_ROLES = {"": 0, "reply": REPLY_KEY, "message": MESSAGE_KEY, "detail": DETAIL_KEY, "data": DATA_KEY}

# A piece of one of these stands in for all the values that the judge cannot tell apart.
cdef bytes SOME_ZEROS = b"-" + b"0" * LONGEST_STAND_IN
cdef bytes SOME_NUMBER = b"-" + b"9" * LONGEST_STAND_IN
cdef bytes SOME_FRACTION = b"-9.9"
cdef bytes SOME_PROSE = b"z" * (LONGEST_STATE + 1)


@cython.final
cdef class Answers:
    """Numbers from 0 up, by the digests of their questions. A newer one may take an older one's place."""

    cdef Answer[ANSWER_PLACES + ANSWER_PROBES] answers

    cdef int get(self, Digest question) noexcept:
        """-1 if it is not known."""
        cdef Answer* first = &self.answers[question.low % ANSWER_PLACES]
        for answer in first[:ANSWER_PROBES]:
            if answer.low == question.low and answer.high == <uint32_t>question.high:
                return answer.value
        return -1

    cdef int put(self, Digest question, int value) noexcept:
        cdef Answer* first = &self.answers[question.low % ANSWER_PLACES]
        cdef int probe = 0
        while probe < ANSWER_PROBES and first[probe].low:
            probe += 1
        if probe == ANSWER_PROBES:
            probe = question.high % ANSWER_PROBES
        first[probe] = Answer(question.low, <uint32_t>question.high, value)
        return value


@cython.final
cdef class Verdicts:
    cdef Answers answers

    def __cinit__(self):
        self.answers = Answers()

    def judge(self, bytes key not None, bytes value not None):
        return self.of(key, <Text>key + len(key), value, <Text>value + len(value), None)

    cdef int about(self, Text key, Text key_end) except -1:
        cdef Digest question = digest_of(key, key_end)
        cdef int found = self.answers.get(question)
        if found >= 0:
            return found
        if is_ascii_text(key, key_end) and not last_word_in(JUDGED_KEY_WORDS, key, key_end).start:
            return self.answers.put(question, 0)
        name = str_of(Span(key, key_end))
        roles = sum([KEY_ROLES[role] for role in outcomes.roles_of(name)])
        return self.answers.put(question, roles | outcomes.digits_that_matter(name))

    cdef int of(self, Text key, Text key_end, Text value, Text value_end, Layout layout) except -1:
        """The value is without its quotes. `layout` is None unless the value is in its text."""
        cdef int about = self.about(key, key_end), verdict
        if not about & KEY_DIGITS:
            return FAILED if is_failure_value(value, value_end) and not about & DATA_KEY else NO_VERDICT
        cdef Gist gist = gist_of(value, value_end, about & KEY_DIGITS, layout)
        cdef Digest question = joined(digest_of(key, key_end), digest_of(gist.start, gist.stop))
        if (verdict := self.answers.get(question)) >= 0:
            return verdict
        name, text = key[:key_end - key], gist.start[:gist.stop - gist.start]
        return self.answers.put(
            question, outcomes.judge(name.decode("utf-8", "replace"), text.decode("utf-8", "replace"))
        )


cdef bint is_ascii_text(Text p, Text stop) noexcept:
    while p < stop and p[0] < 128:
        p += 1
    return p == stop


cdef bint is_failure_value(Text start, Text stop) noexcept:
    return 3 <= stop - start <= 16 and start[0] >= b'A' and FAILURE_VALUES.get(start, stop) != 0


cdef bint looks_like_code(Text start, Text stop) noexcept:
    """`0x1f`, or capitals and digits."""
    if stop - start > LONGEST_CODE:
        return False
    if starts_with(start, stop, b"0x"):
        return True
    while start < stop and (is_upper(start[0]) or is_digit(start[0]) or start[0] in b'_-'):
        start += 1
    return start == stop


cdef bint may_name_bad_state(Text start, Text stop) noexcept:
    """For a value that is longer than a plain one."""
    cdef int length
    for length in range(1, LONGEST_PLAIN_VALUE):
        if FAILURE_ENDINGS.get(stop - length, stop):
            return True
    return last_word_in(BAD_STATE_PARTS, start, stop).start != NULL


cdef inline Gist piece_of(bytes stand_in, int start, Py_ssize_t stop) noexcept:
    return Gist(<Text>stand_in + start, <Text>stand_in + min(stop, len(stand_in)))


cdef inline Gist in_message(Text start, Text stop, Layout layout) noexcept:
    cdef Text own = layout.reveal(start, stop) if layout is not None and memchr(start, b'0', stop - start) else start
    return Gist(own, own + (stop - start))


cdef Gist gist_of(Text start, Text stop, int digits, Layout layout) noexcept:
    """The value, or a stand-in that gets the same answer. So few questions are asked, and few digits are revealed."""
    cdef bint is_negative = peek(start, stop) == b'-'
    cdef Text first = start + is_negative, p = skip_digits(first, stop)
    if first < p == stop and stop - first > (LONGEST_NEGATIVE_CODE if is_negative else digits):
        while digits and first < stop and in_message(first, first + 1, layout).start[0] == b'0':
            first += 1
        return piece_of(SOME_ZEROS if first == stop else SOME_NUMBER, not is_negative, stop - start + (not is_negative))
    if first < p and peek(p, stop) == b'.' and p + 1 < skip_digits(p + 1, stop) == stop:
        return piece_of(SOME_FRACTION, not is_negative, 4)
    if stop - start <= LONGEST_PLAIN_VALUE or looks_like_code(first, stop):
        return in_message(start, stop, layout)
    if stop - start > LONGEST_STATE:
        return piece_of(SOME_PROSE, 0, LONGEST_STATE + 1)
    if is_ascii_text(start, stop) and not may_name_bad_state(start, stop):
        return piece_of(SOME_PROSE, 0, LONGEST_STATE)
    return Gist(start, stop)
