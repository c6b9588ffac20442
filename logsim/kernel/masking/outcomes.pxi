# Finds the values that may say how things went, and has rules/numbers.py judge them. It remembers the answers.

cdef enum:
    SLOT_CONTEXT = 64  # bytes of masked text on each side of a slot that the judge sees
    MOST_JUDGED = 256  # slots in one message. A template has no more tokens than that.

cdef enum:  # as in rules/numbers.py
    MASKED, SHOWN, SIGN_SHOWN

cdef enum:
    FAILURE_WORD = 1, BAD_STATE

cdef enum:
    TELLING = 1, LOOKED_PAST

cdef struct Watch:  # as in rules/numbers.py, and small enough to be remembered as one number
    unsigned char digits
    signed char total
    short question  # its place in QUESTIONS; 0 for none

cdef union PackedWatch:
    Watch watch
    int number

cdef WordTable WORDS_BEFORE_OUTCOME = WordTable({
    LOOKED_PAST: " ".join(numbers.WIDE_LINKS),
    TELLING: " ".join(numbers.WORDS_BEFORE),
})

cdef WordTable WORDS_AFTER_OUTCOME = WordTable({
    LOOKED_PAST: " ".join(numbers.MEASURE_WORDS),
    TELLING: " ".join(numbers.WORDS_AFTER),
})

cdef WordTable WORDS_BEFORE_ANY = WordTable({TELLING: " ".join(numbers.WORDS_BEFORE_ANY)})
cdef WordTable PROTOCOLS = WordTable({1: " ".join(outcomes.WORDS["protocols"])})
cdef WordTable CODE_PREFIXES = WordTable({1: " ".join(outcomes.WORDS["code_prefixes"])})
cdef WordTable BAD_WORDS = WordTable({
    FAILURE_WORD: " ".join(outcomes.FAILURES),
    BAD_STATE: " ".join(outcomes.WORDS["bad_states"]),
})

cdef bytes BAD_STATUSES = bytes(
    400 <= code < 600 and outcomes.is_one_of(("bad_status",), str(code)) for code in range(1000)
)

cdef Answers SLOT_ANSWERS = Answers()
cdef list QUESTIONS = [None]  # each distinct one that `numbers.watch` has given. The table allows only so many.
cdef dict QUESTION_NUMBERS = {None: 0}


cdef inline bint follows_protocol(Text text, Text version) noexcept:
    """`HTTP/1.1`, `SIP/2.0`"""
    return version > text and version[-1] == b'/' and PROTOCOLS.get(part_start(text, version - 1), version - 1)


cdef bint may_tell_outcome(Text text, Text start, Text stop, Text end) noexcept:
    """Whether anything stands next to a value that an entry could need."""
    cdef Text p = start, following = stop + (peek(stop, end) == b'%')
    following += peek(following, end) in b' ,'
    while p > text and start - p < 16:
        if p[-1] in b' \t>=:"\'([\\#-' or p[-1] == b'.' and p[0] == b' ':
            p -= 1
        elif p[-1] >= 128 and p - text >= 3 and WORDS_BEFORE_OUTCOME.get(p - 3, p) == LOOKED_PAST:
            p -= 3
        else:
            break
    following += 3 * (is_chinese(following, end) and WORDS_AFTER_OUTCOME.get(following, following + 3) == LOOKED_PAST)
    cdef Text following_end = following + 3 if is_chinese(following, end) else skip_letters(following, end)
    if (
        peek(following, end) == b'/'
        or ends_with(text, start, b'" ')
        or stop - start == 3 and starts_with(stop, end, b" 0.0.0")  # `550 5.1.1`
        or WORDS_AFTER_OUTCOME.get(following, following_end)
    ):
        return True
    if p - text >= 3 and p[-1] >= 128:
        return WORDS_BEFORE_OUTCOME.get(p - 3, p)
    cdef Key word = Key(part_start(text, p), p, False), earlier = earlier_word(text, word)
    if word.start == word.stop:
        return False
    return WORDS_BEFORE_OUTCOME.get(word.start, word.stop) or WORDS_BEFORE_ANY.get(earlier.start, earlier.stop)


cdef Watch watch_at(Text masked, Text masked_end, Replacement* slot) except *:
    cdef Text start = masked + slot.slot_start, stop = masked + slot.slot_stop
    cdef Text first = max(masked, start - SLOT_CONTEXT), last = min(masked_end, stop + SLOT_CONTEXT)
    cdef Digest place = joined(digest_of(first, start), digest_of(start, last))
    cdef PackedWatch answer
    answer.number = SLOT_ANSWERS.get(place)
    if answer.number < 0:
        digits, question, total = numbers.watch(
            first[:start - first].decode("utf-8", "ignore"),
            start[:stop - start].decode(),
            stop[:last - stop].decode("utf-8", "ignore"),
        )
        if question not in QUESTION_NUMBERS:
            QUESTION_NUMBERS[question] = len(QUESTIONS)
            QUESTIONS.append(question)
        answer.watch = Watch(digits, total, QUESTION_NUMBERS[question])
        SLOT_ANSWERS.put(place, answer.number)
    return answer.watch


cdef int fate_of(Layout layout, Replacement* slot, Watch watch) except -1:
    cdef Text start = layout.text + slot.start, stop = layout.text + slot.stop
    if slot.kind == SIZE:  # only its sign can matter
        stop = skip_digits(start + 1, stop)
    cdef Gist gist = gist_of(start, stop, watch.digits, layout)
    cdef Digest question = joined(digest_of(gist.start, gist.stop), Digest(watch.question, 0))
    cdef int fate = SLOT_ANSWERS.get(question)
    if fate >= 0:
        return fate
    value = str_of(Span(gist.start, gist.stop))
    return SLOT_ANSWERS.put(question, numbers.fate_of(QUESTIONS[watch.question], value))


cdef int share_of(Layout layout, Replacement* part, Replacement* total, int digits) noexcept:
    """The kind of slot for a count of things that are ready: KEPT for none, SOME, or NUM for all."""
    cdef Text start = layout.text + part.start, total_start = layout.text + total.start
    cdef Py_ssize_t length = part.stop - part.start, total_length = total.stop - total.start
    if not 0 < length <= total_length <= digits or skip_digits(start, layout.end) != start + length:
        return NUM
    if skip_digits(total_start, layout.end) != total_start + total_length:
        return NUM
    cdef Text ready = layout.reveal(start, start + length)
    if length == total_length and memcmp(ready, layout.reveal(total_start, total_start + length), length) >= 0:
        return NUM
    if ready[0] == b'0':
        return KEPT if length == 1 else NUM  # `01/04` is a date
    return SOME


cdef int judge_slots(Layout layout, Text masked, Text masked_end, Replacement* slots, Py_ssize_t count) except -1:
    """Changes the open slots whose values, or signs, must stay. The masked text has a slot for each member of a list."""
    cdef Py_ssize_t place, other
    cdef Replacement* slot
    cdef Watch watch
    cdef int fate, judged = 0
    for place in range(count):
        slot = &slots[place]
        judged += slot.is_open
        if not slot.is_open or judged > MOST_JUDGED:
            continue
        watch = watch_at(masked, masked_end, slot)
        if watch.total:
            for other in range(max(place - SLOT_CONTEXT, 0), min(place + SLOT_CONTEXT, count)):
                if slots[other].slot_start == slot.slot_start + watch.total:
                    slot.kind = share_of(layout, slot, &slots[other], watch.digits)
        elif watch.question:
            fate = fate_of(layout, slot, watch)
            slot.kind = KEPT if fate == SHOWN else slot.kind
            slot.start += fate == SIGN_SHOWN
    return 0


cdef bint is_bad_status(Layout layout, Text start) noexcept:
    """A 4xx or 5xx status that is in use."""
    cdef Text digits = layout.reveal(start, start + 3)
    return (<Text>BAD_STATUSES)[(digits[0] - 48) * 100 + (digits[1] - 48) * 10 + digits[2] - 48]


cdef bint has_code_prefix(Text start, Text stop) noexcept:
    """Whether a word that looks like an id is an error code wherever it stands: `ORA-00942`, `E11000`."""
    cdef Text digits = skip_letters(start, stop)
    if start[0] == b'E' and stop - start == 6 and skip_digits(start + 1, stop) == stop:
        return True
    if not CODE_PREFIXES.get(start, digits):
        return False
    digits += peek(digits, stop) in b'-_'
    return skip_digits(digits, stop) - digits >= 3 and stop - skip_digits(digits, stop) <= 1 and stop - digits <= 7


cdef bint holds_bad_word(Text start, Text stop) noexcept:
    return last_word_in(BAD_WORDS, start, stop).start != NULL


cdef bint holds_failure(Text start, Text stop) noexcept:
    """`payment-failed-7`. A random id spells `Err` or `not` by chance, so a short word needs marks around it."""
    cdef Text part, p = stop
    while stop - start > 6 and p > start:
        part = part_start(start, p)
        if part < p and BAD_WORDS.get(part, p) == FAILURE_WORD:
            if p - part > 4 or not (part > start and is_alnum(part[-1]) or is_alnum(peek(p, stop))):
                return True
        p = min(part, p - 1)
    return False


cdef Text failure_ending(Text start, Text stop) noexcept:
    """Where the words start that end an id and tell a failure: `_failed` in `task_7_failed`, an exception's class."""
    cdef Text last = part_start(start, stop), p = last
    if stop - last < 4 or BAD_WORDS.get(last, stop) != FAILURE_WORD:
        return NULL
    while p > start and is_letter(p[-1]):
        p -= 1
    return p - (p[-1] in b'._-') if p - start > 1 else NULL
