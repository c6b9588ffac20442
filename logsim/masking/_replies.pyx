"""Finds the pairs in a payload that say that it failed, and why. They stay in the template."""

from logsim.masking._outcomes cimport *
from logsim.scan._bytes cimport *
from logsim.scan._keys cimport Key, earlier_word, key_before, part_start
from logsim.scan._word_table cimport WordTable

from logsim import vocabulary as words

cdef enum:
    MAX_CAUSE_WORDS = 12

cdef enum:  # what a key says of its value in a payload
    STATE = 1, SUCCESS, CAUSE, FAILED, MESSAGE, REPLY_CODE, DETAIL, KIND, COUNT, FLAG, RETURN_VALUE

cdef WordTable PAYLOAD_KEYS = WordTable({
    STATE: " ".join(words.STATE_KEYS) + " phase errcode errorcode retcode returncode exitcode exitstatus statuscode "
           "rc 状态码 错误码 错误代码 返回码 返回代码 退出码 退出代码 响应码 结果码 应答码",
    RETURN_VALUE: "ret retval returnvalue 返回值",
    REPLY_CODE: "code",
    SUCCESS: " ".join(words.SUCCESS_KEYS | {"allowed", "acknowledged", "ready"}),
    CAUSE: " ".join(words.ERROR_KEYS),
    FAILED: "failed failures timedout",
    MESSAGE: "msg message",
    DETAIL: "detail description desc",
    KIND: "type level severity",
    COUNT: "count total",
    FLAG: "flag",  # shows that the payload is a reply, but may be about anything
})
cdef WordTable GOOD_CODES = WordTable({1: "ok success succeeded successful succ true null nil none"})
cdef WordTable BAD_PARTS = WordTable({1: "red no over limit limited throttling busy"})  # of a state's name
cdef WordTable NOTHING_SAID = WordTable({1: "null nil <nil> none false - ok success undefined n/a"})


cdef bint names_bad_state(Text start, Text stop) noexcept:
    """`DOWN`, `red`, `RATE_LIMITED`, `NoSuchKey`, `未支付`"""
    cdef Text part, p = stop
    if states_failure(start, stop, BAD_STATE) or starts_with_negation(start, stop):
        return True
    while p > start:
        part = part_start(start, p)
        if part < p and BAD_PARTS.get(part, p):
            return not (starts_with(p, stop, b"Content") or starts_with(p, stop, b"_CONTENT"))
        p = min(part, p - 1)
    return False


cdef Pair pair_at(Text text, Key key, Text mark, Text end) noexcept:
    """The pair whose `=` or `:` is at `mark`. A value in brackets is left empty."""
    cdef Text start = key.start, value = skip_spaces(mark + 1 + (peek(mark + 1, end) == b'>'), end), p = value, word
    cdef int spaces = 0
    while start > text and key.stop - start < 40 and (is_alnum(start[-1]) or start[-1] in b'_.-'):
        start -= 1
    while start > text and key.start - start < 48 and start[-1] in b'"\'\\' and key.stop[0] in b'"\'\\':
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


cdef bint is_above_zero(Layout layout, Pair pair) noexcept:
    if pair.value_end - pair.value != 1:
        return pair.value < pair.value_end
    return layout.reveal(pair.value, pair.value_end)[0] != b'0'


cdef inline bint is_word(Pair pair, const char* word) noexcept:
    return pair.value < pair.value_end and pair.value[0] | 32 == word[0] and (
        pair.value_end - pair.value == strlen(word) and starts_with(pair.value + 1, pair.value_end, word + 1)
    )


cdef bint is_bad_verdict(Layout layout, int kind, Pair pair) noexcept:
    cdef Text value = pair.value, stop = pair.value_end
    cdef bint is_number = value < stop and skip_digits(value + (value[0] == b'-'), stop) == stop
    if kind == FAILED:
        return is_word(pair, b"true") or is_number and is_above_zero(layout, pair)
    if kind == KIND:
        return skip_letters(value, stop) == stop and last_failure(value, stop, FAILURE).start == value
    if is_word(pair, b"false"):
        return True
    if kind == SUCCESS:
        return is_number and not is_above_zero(layout, pair)
    if value == stop or stop - value > 48:
        return False
    if is_number and kind == RETURN_VALUE:
        return is_other_than_success(layout, pair)
    if is_digit(peek(value + 1, stop)) and is_negative_result(layout.text, value):
        return True
    if is_number:
        return is_outcome_number(layout, value, stop) and is_above_zero(layout, pair) and not (
            stop - value == 3 and layout.reveal(value, value + 1)[0] == b'2'
        )
    return names_bad_state(value, stop) or is_digit(stop[-1]) and is_error_code(layout, value, stop)


cdef bint is_other_than_success(Layout layout, Pair pair) noexcept:
    """A reply's code that is not `OK`, zeros, or a number such as 200 or 20000."""
    cdef Text value = pair.value, stop = pair.value_end, digits
    if value == stop or stop - value > 48 or GOOD_CODES.get(value, stop):
        return False
    if skip_digits(value, stop) < stop:
        return True
    digits = layout.reveal(value, stop)
    if stop - value >= 3 and digits[0] == b'2' and digits[1] == b'0':
        return False
    for digit in digits[:stop - value]:
        if digit != b'0':
            return True
    return False


cdef bint tells_cause(Layout layout, Pair pair, Text end) noexcept:
    cdef Text inside
    if pair.value == pair.value_end:
        inside = skip_spaces(pair.value + 1, end)
        return peek(pair.value, end) in b'[{' and peek(inside, end) not in b']}\0'
    if skip_digits(pair.value, pair.value_end) == pair.value_end:
        return is_above_zero(layout, pair)
    return not NOTHING_SAID.get(pair.value, pair.value_end)


cdef Text chinese_key_start(Text text, Text stop) noexcept:
    """Of a key that has four characters or two. `key_before` gives three."""
    return stop - 12 if stop - text >= 12 and PAYLOAD_KEYS.get(stop - 12, stop) else max(text, stop - 6)


cdef Outcome outcome_in(Layout layout, Text start, Text stop) noexcept:
    """The first pair of a payload, at any depth, that says that it failed, and the first that says why."""
    cdef Outcome found
    cdef Pair pair, message, code
    cdef Key key, earlier
    cdef Text mark = start
    cdef int kind, keys = 0
    cdef bint is_reply = False, has_message = False
    found.verdict = found.cause = message = code = Pair(NULL, NULL, NULL, NULL)
    while mark < stop and not (found.verdict.start and found.cause.start):
        if mark[0] not in b'=:' or (key := key_before(layout.text, mark)).start == key.stop:
            mark += 1
            continue
        kind = PAYLOAD_KEYS.get(key.start, key.stop)
        keys += 1
        if key.stop[-1] >= 128 and not kind:
            key.start = chinese_key_start(start, key.stop)
            kind = PAYLOAD_KEYS.get(key.start, key.stop)
        if kind in (MESSAGE, DETAIL) and (earlier := earlier_word(layout.text, key)).start < earlier.stop:
            kind = CAUSE if PAYLOAD_KEYS.get(earlier.start, earlier.stop) == CAUSE else kind
        if kind == COUNT:  # `failedCount`, `error_total`
            earlier = earlier_word(layout.text, key)
            kind = FAILED if PAYLOAD_KEYS.get(earlier.start, earlier.stop) in (FAILED, CAUSE) else 0
        if not kind or key.start < start:
            mark += 1
            continue
        pair = pair_at(start, key, mark, stop)
        is_reply |= kind in (STATE, RETURN_VALUE, REPLY_CODE, SUCCESS, FLAG)
        has_message |= kind == MESSAGE
        if kind == REPLY_CODE and not code.start:
            if key.start == start or key.start[-1] in b'"\'{(, ' or is_result_code(layout.text, key):  # not `zipCode`
                code = pair
        if kind == CAUSE:
            if not found.cause.start and tells_cause(layout, pair, stop):
                found.cause = pair
        elif kind in (MESSAGE, DETAIL):
            if not message.start and states_failure(pair.value, pair.value_end, FAILURE):
                message = pair
        elif kind != FLAG and not found.verdict.start and is_bad_verdict(layout, kind, pair):
            found.verdict = pair
        mark = max(mark + 1, pair.value_end)
    if is_reply and not found.cause.start:
        found.cause = message
    elif message.start and not found.cause.start and keys == 1 and message.value_end - message.value <= 48:
        key = last_failure(message.value, message.value_end, FAILURE)  # the other words may be a person's
        found.cause = Pair(key.start, key.start, key.stop, key.stop)
    if has_message and code.start and not (found.verdict.start or found.cause.start):
        if is_other_than_success(layout, code):
            found.verdict = code
    return found
