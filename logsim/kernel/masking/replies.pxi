# Finds the pairs in a payload, and keeps those that the judge says tell of failure. They stay in the template.

cdef struct ReplyOutcome:  # a pair that is not there starts at NULL
    Pair verdict, cause

cdef enum:
    MAX_CAUSE_WORDS = 12
    LONGEST_PAYLOAD_KEY = 40
    SHORT_MESSAGE = 48

cdef Verdicts PAYLOAD_VERDICTS = Verdicts()
cdef WordTable MESSAGE_FAILURES = WordTable({1: " ".join(outcomes.WORDS["failures"] | outcomes.WORDS["negations"])})
cdef Pair NO_PAIR = Pair(NULL, NULL, NULL, NULL)


cdef inline Key whole_key_before(Text text, Text mark) noexcept:
    """In quotes it can have spaces."""
    cdef Text stop = mark, start
    while stop > text and mark - stop < 8 and stop[-1] in b' "\'\\\t':
        stop -= 1
    start = name_start(text, stop, False)
    if start > text and start[-1] == b' ' and stop[0] in b'"\'\\':
        mark = name_start(text, stop, True)
        start = mark if mark > text and mark[-1] in b'"\'' else start
    return Key(start, stop, True)


cdef inline Text name_start(Text text, Text stop, bint has_spaces) noexcept:
    cdef Text p = stop
    while p > text and stop - p < LONGEST_PAYLOAD_KEY:
        if is_alnum(p[-1]) or p[-1] in b'_.-' or has_spaces and p[-1] == b' ':
            p -= 1
        elif p - text >= 3 and is_chinese(p - 3, p):
            p -= 3
        else:
            break
    return p


cdef inline bint starts_with_failure(Text mark, Text end) noexcept:
    """A quick test, which spares finding the end of most values."""
    cdef Text p = mark + 1
    while p - mark < 6 and peek(p, end) in b' >"\'\\':
        p += 1
    return is_failure_value(p, min(p + 6, end) if is_chinese(p, end) else skip_letters(p, end))


cdef Pair pair_at(Text text, Key key, Text mark, Text end) noexcept:
    """The pair whose `=` or `:` is at `mark`. A value in brackets is left empty."""
    cdef Text start = key.start, value = skip_spaces(mark + 1 + (peek(mark + 1, end) == b'>'), end), p = value, word
    cdef int spaces = 0
    while start > text and key.start - start < 8 and start[-1] in b'"\'\\' and key.stop[0] in b'"\'\\':
        start -= 1
    while peek(p, end) == b'\\':
        p += 1
    cdef Text opening = value
    cdef Py_ssize_t escapes = p - value
    cdef unsigned char quote = p[0] if peek(p, end) in b'"\'' else 0
    p = value = p + 1 if quote else value
    while p < end and p - value < 400 and spaces < MAX_CAUSE_WORDS:
        if quote and p[0] == quote and (p[-1] == b'\\') == (escapes > 0):
            word = max(value, p - escapes)
            return Pair(start, value, word, p + 1)
        if p[0] in b'[{\3' or not quote and p[0] in b',;()]}':
            break
        if p[0] == b' ' and not quote and peek(word := skip_letters(p + 1, end), end) in b'=:' and word > p + 1:
            if word[0] == b'=' or peek(word + 1, end) != b' ':  # Go parts its fields with spaces
                break
        spaces += p[0] == b' '
        p += 1
    while p > value and (p[-1] == b' ' or p < end and (p[0] & 0xC0 == 0x80 or is_alnum(p[0]) and is_alnum(p[-1]))):
        p -= 1
    cdef Text stop = p if p > value else opening
    return Pair(start, value, p, stop)


cdef int verdict_on(Layout layout, Key key, Pair pair, Text end) except -1:
    """Of a value in brackets, the judge sees only whether they are empty."""
    cdef Text value = pair.value, stop = pair.value_end
    if value == stop and peek(value, end) in b'[{' and peek(skip_spaces(value + 1, end), end) not in b']}\0':
        stop += 1
    return PAYLOAD_VERDICTS.of(key.start, key.stop, value, stop, layout)


cdef ReplyOutcome reply_outcome(Layout layout, Text start, Text stop) except *:
    """The first pair of a payload, at any depth, that says that it failed, and the first that says why."""
    cdef Pair[CAUSE + 1] first  # by verdict
    cdef Pair pair, message = NO_PAIR
    cdef Key key
    cdef Text mark = start
    cdef int about, verdict, roles = 0, keys = 0
    first[DOUBTFUL] = first[FAILED] = first[CAUSE] = NO_PAIR
    while mark < stop and not (first[FAILED].start and first[CAUSE].start):
        if mark[0] not in b'=:' or (key := whole_key_before(start, mark)).start == key.stop:
            mark += 1
            continue
        about = PAYLOAD_VERDICTS.about(key.start, key.stop)
        roles, keys = roles | about, keys + 1
        if not (about & ~DATA_KEY or starts_with_failure(mark, stop)):
            mark += 1
            continue
        pair = pair_at(start, key, mark, stop)
        if about & (MESSAGE_KEY | DETAIL_KEY):
            if not message.start and last_word_in(MESSAGE_FAILURES, pair.value, pair.value_end).start:
                message = pair
        elif (verdict := verdict_on(layout, key, pair, stop)) and not first[verdict].start:
            first[verdict] = pair
        mark = max(mark + 1, pair.value_end)
    if message.start and not first[CAUSE].start:
        if roles & REPLY_KEY:
            first[CAUSE] = message
        elif keys == 1 and message.value_end - message.value <= SHORT_MESSAGE:  # its other words may be a person's
            key = last_word_in(MESSAGE_FAILURES, message.value, message.value_end)
            first[CAUSE] = Pair(key.start, key.start, key.stop, key.stop)
    if roles & MESSAGE_KEY and not (first[FAILED].start or first[CAUSE].start):
        return ReplyOutcome(first[DOUBTFUL], NO_PAIR)
    return ReplyOutcome(first[FAILED], first[CAUSE])
