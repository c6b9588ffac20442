"""Recognises the values that say how things went: statuses, error codes, and the failure that a payload states.

They stay in the template.
"""

from logsim.scan._bytes cimport *
from logsim.scan._keys cimport Key, earlier_word, key_before, part_start
from logsim.scan._requests cimport names_status
from logsim.scan._word_table cimport WordTable

from logsim import vocabulary as words

cdef enum:
    MOST_CAUSE_WORDS = 12

cdef enum:  # what a key says of the number after it
    CODE = 1, SMALL_CODE, SIGNAL, ERROR, GENERAL, RESULT, REPLY_VERB, HEX_CODE

cdef WordTable NUMBER_KEYS = WordTable({
    CODE: "exitcode exitstatus returncode retcode errcode errorcode errno rc hresult ntstatus sqlstate sqlcode "
          "退出码 返回码 错误码",
    SMALL_CODE: "exit exited",
    SIGNAL: "signal",
    ERROR: "error err",
    GENERAL: "code status state value number no",  # the word before decides
    RESULT: "result ret retval res",
    REPLY_VERB: "returned responded with completed got received",
    HEX_CODE: "hr raised threw failed exception",
})
cdef WordTable QUALIFIERS = WordTable({
    CODE: "exit return ret error err errno grpc sql failure fault",
    RESULT: "with",
})
cdef WordTable PRIVATE_CODES = WordTable({
    1: "verification verify confirmation sms otp mfa auth login security pin access reset invite promo coupon zip "
       "postal area country sent send your with",
})
cdef WordTable REASONS = WordTable({  # the first words of the statuses' reason phrases
    1: "bad unauthorized payment forbidden not method request conflict gone precondition payload unsupported too "
       "unprocessable locked internal service gateway client server",
})
cdef WordTable CODE_PREFIXES = WordTable({  # each is followed by three digits or more
    1: "ora pls tns rman dpi dpy aadsts sql sqlstate my err error wflyctl wflysrv hhh amq iap dss pgrst",
})

cdef enum:
    FAILURE = 1, BAD_STATE

cdef WordTable BAD_WORDS = WordTable({FAILURE: " ".join(words.FAILURES), BAD_STATE: " ".join(words.BAD_STATES)})
cdef WordTable CHINESE_BAD_WORDS = WordTable({1: " ".join(words.CHINESE_FAILURES | words.CHINESE_NEGATIONS)})

cdef enum:  # what a key says of its value in a payload
    STATE = 1, SUCCESS, CAUSE, FAILED, MESSAGE

cdef WordTable PAYLOAD_KEYS = WordTable({
    STATE: " ".join(words.STATE_KEYS | {"code", "phase", "errcode", "retcode", "rc", "状态码", "错误码", "返回码"}),
    SUCCESS: " ".join(words.SUCCESS_KEYS),
    CAUSE: " ".join(words.ERROR_KEYS),
    FAILED: "failed failures timedout",
    MESSAGE: "msg message detail description desc",
})
cdef WordTable NOTHING_SAID = WordTable({1: "null nil <nil> none false - ok success undefined n/a"})


cdef bint states_failure(Text start, Text stop, int worst) noexcept:
    """Whether a word of the text, or a part of a name in it, is a failure; or, if `worst` allows, a bad state."""
    cdef Text part
    while stop > start:
        part = part_start(start, stop)
        if part < stop and 0 < BAD_WORDS.get(part, stop) <= worst:
            return True
        if stop[-1] >= 128 and stop - start >= 6 and CHINESE_BAD_WORDS.get(stop - 6, stop):
            return True
        stop = min(part, stop - 1)
    return False


cdef bint holds_failure(Text start, Text stop) noexcept:
    """`payment-failed-7`"""
    return stop - start > 6 and states_failure(start, stop, FAILURE)


cdef int kind_of(Text text, Key key) noexcept:
    """What a key says of the number after it, or 0."""
    cdef int kind = NUMBER_KEYS.get(key.start, key.stop), qualifier
    if kind != GENERAL:
        return kind
    cdef Key earlier = earlier_word(text, key)
    qualifier = QUALIFIERS.get(earlier.start, earlier.stop)
    if key.start[0] | 32 == b'c' or key.stop[-1] | 32 == b's':  # `code` or `status`
        if qualifier == RESULT and follows_end(text, earlier.start):
            return CODE
        return CODE if qualifier == CODE else RESULT
    cdef bint is_sql = earlier.stop - earlier.start == 3 and earlier.start[1] | 32 == b'q'
    return CODE if qualifier == CODE and (is_sql or key.stop[-1] | 32 != b'e' or earlier.start[1] | 32 == b'x') else 0


cdef bint follows_end(Text text, Text p) noexcept:
    """Whether an exit or a failure is told just before: `exited with`, `failed to bind with`."""
    cdef Text start = max(text, p - 40), q = start
    while q < p and not (starts_with(q, p, b"xit") or starts_with(q, p, b"erminated") or starts_with(q, p, b"inished")):
        q += 1
    return q < p or states_failure(start, p, FAILURE)


cdef inline bint counts_something(Text stop, Text end) noexcept:
    """`512 rows` and `512/1000`, but not `503 in 4 ms` or `503 from the gateway`."""
    if peek(stop, end) != b' ' or not is_lower(peek(stop + 1, end)):
        return peek(stop, end) == b'/'
    if peek(skip_letters(stop + 1, end), end) in b'=_':  # the next pair
        return False
    return not (
        starts_with(stop, end, b" in ") or starts_with(stop, end, b" from ") or starts_with(stop, end, b" for ")
        or starts_with(stop, end, b" on ") or starts_with(stop, end, b" while ") or starts_with(stop, end, b" at ")
    )


cdef bint is_bad_status(Layout layout, Text start) noexcept:
    """A 4xx or 5xx status that is in use."""
    cdef Text digits = layout.reveal(start, start + 3)
    cdef int code = (digits[0] - 48) * 100 + (digits[1] - 48) * 10 + digits[2] - 48
    return 400 <= code <= 431 or code in (444, 451, 460, 463, 464, 561) or 494 <= code <= 511 or 520 <= code <= 530


cdef bint is_negative_result(Text text, Text start) noexcept:
    """`ret=-22`, `returned -1`: the sign says that it failed."""
    cdef Key key = key_before(text, start)
    cdef int kind = kind_of(text, key)
    return start[0] == b'-' and (kind in (RESULT, ERROR) or kind == REPLY_VERB and key.stop[-1] == b'd')


cdef bint is_reply_code(Text text, Key key) noexcept:
    """A field that is just called `code`: `code=40001`, `"code": 7`."""
    if key.start[0] != b'c' or key.stop[0] not in b'="\'\\' or not key.assigns:
        return False
    cdef Key earlier = earlier_word(text, key)
    return (key.start == text or key.start[-1] not in b'_-.') and not PRIVATE_CODES.get(earlier.start, earlier.stop)


cdef bint is_sql_state(Text text, Text start, Text end) noexcept:
    """One such as `42S02`, which would pass for 42 seconds."""
    if end - start < 5 or skip_digits(start + 3, end) != start + 5 or is_alnum(peek(start + 5, end)):
        return False
    return kind_of(text, key_before(text, start)) == CODE


cdef bint is_outcome_number(Layout layout, Text start, Text stop) noexcept:
    """An exit or error code, a 4xx or 5xx status, or the 0 of "0 errors"."""
    cdef Text text = layout.text, end = layout.end
    cdef Py_ssize_t length = stop - start
    if length > 11 or skip_digits(start + 1, stop) != stop:
        return False
    if length == 1 and (starts_with(stop, end, b" fail") or starts_with(stop, end, b" error")):
        return layout.reveal(start, stop)[0] == b'0'
    cdef Key key = key_before(text, start)
    cdef int kind = kind_of(text, key)
    if kind == CODE:
        return True
    if kind == SMALL_CODE:
        return length < 3 or length == 3 and layout.reveal(start, start + 1)[0] <= b'2'
    if kind == SIGNAL:  # the one that ended a process, not one that it received
        return length < 3 and (
            ends_with(text, key.start, b" by ") or ends_with(text, key.start, b" with ")
            or ends_with(text, key.start, b" on ")
        )
    if kind == ERROR and not counts_something(stop, end):  # a long number may be an id, but not in `Error 1062`
        if length - (start[0] == b'-') <= 2 or length <= 5 and is_upper(key.start[0]) and key.stop + 1 == start:
            return True
    if length != 3 and kind == RESULT and is_reply_code(text, key):
        return length in (1, 2, 5) and is_digit(start[0])  # those sent to people have four or six digits
    if length != 3 or start[0] == b'-':
        return False
    if peek(stop, end) == b' ' and is_upper(peek(stop + 1, end)) and REASONS.get(stop + 1, skip_letters(stop + 1, end)):
        return is_bad_status(layout, start)
    if kind == REPLY_VERB:
        return not counts_something(stop, end) and is_bad_status(layout, start)
    cdef bint is_http = starts_with(stop, end, b" http") or start - text >= 9 and starts_with(start - 9, end, b"HTTP/")
    return (is_http or kind == ERROR or names_status(text, key)) and is_bad_status(layout, start)


cdef bint is_error_code(Layout layout, Text start, Text stop) noexcept:
    """Whether a word that looks like an id is a code: `ORA-00942`, `E11000`, `SQLSTATE[42S02]`, `hr=0x80070005`."""
    if stop - start > 18:
        return False
    cdef Text digits = skip_letters(start, stop), p = start
    cdef bint is_hex_number = stop - start > 2 and start[1] | 32 == b'x' and is_digit(start[0])
    while p < stop and not is_hex_number:
        if is_lower(p[0]) or p[0] == b'.':
            return False
        p += 1
    cdef bint has_prefix = start < digits and CODE_PREFIXES.get(start, digits) or start[0] == b'E' and stop - start == 6
    digits += peek(digits, stop) in b'-_'
    if has_prefix and skip_digits(digits, stop) - digits >= (3 if digits > start + 1 else 5):
        return stop - skip_digits(digits, stop) <= 1 and stop - digits <= 7
    cdef Key key = key_before(layout.text, start)
    cdef int kind = kind_of(layout.text, key)
    if kind == CODE:
        return True
    if not is_hex_number:
        return kind in (ERROR, HEX_CODE) and not key.assigns and digits - start > 2 and skip_digits(digits, stop) == stop
    if kind == REPLY_VERB and not follows_end(layout.text, key.start) or not kind or kind == SIGNAL:
        return False
    if stop - start != 10:
        return kind in (ERROR, SMALL_CODE) and stop - start < 10
    p = layout.reveal(start + 2, start + 4)
    return p[0] in b'8cC' and p[1] == b'0'  # an HRESULT's or NTSTATUS's bits of severity


cdef Text failure_ending(Text start, Text stop) noexcept:
    """Where the words start that end an id and tell a failure: `_failed` in `task_7_failed`, an exception's class."""
    cdef Text last = part_start(start, stop), p = last
    if stop - last < 4 or BAD_WORDS.get(last, stop) != FAILURE:
        return NULL
    while p > start and is_letter(p[-1]):
        p -= 1
    return p - (p[-1] in b'._-') if p - start > 1 else NULL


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
    while p < end and p - value < 400 and spaces < MOST_CAUSE_WORDS:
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
    if is_word(pair, b"false"):
        return True
    if kind == SUCCESS or value == stop or stop - value > 48:
        return False
    if is_number and is_negative_result(layout.text, value):
        return True
    if is_number:
        return is_outcome_number(layout, value, stop) and is_above_zero(layout, pair) and not (
            stop - value == 3 and layout.reveal(value, value + 1)[0] == b'2'
        )
    return states_failure(value, stop, BAD_STATE) or is_digit(stop[-1]) and is_error_code(layout, value, stop)


cdef bint tells_cause(Layout layout, Pair pair, Text end) noexcept:
    cdef Text inside
    if pair.value == pair.value_end:
        inside = skip_spaces(pair.value + 1, end)
        return peek(pair.value, end) in b'[{' and peek(inside, end) not in b']}\0'
    if skip_digits(pair.value, pair.value_end) == pair.value_end:
        return is_above_zero(layout, pair)
    return not NOTHING_SAID.get(pair.value, pair.value_end)


cdef Outcome outcome_in(Layout layout, Text start, Text stop) noexcept:
    """The first pair of a payload, at any depth, that says that it failed, and the first that says why."""
    cdef Outcome found
    cdef Pair pair, message
    cdef Key key, earlier
    cdef Text mark = start
    cdef int kind
    cdef bint is_reply = False
    found.verdict.start = found.cause.start = message.start = NULL
    while mark < stop and not (found.verdict.start and found.cause.start):
        if mark[0] not in b'=:' or (key := key_before(layout.text, mark)).start == key.stop:
            mark += 1
            continue
        kind = PAYLOAD_KEYS.get(key.start, key.stop)
        if key.stop[-1] >= 128 and not kind:
            key.start += 3
            kind = PAYLOAD_KEYS.get(key.start, key.stop)
        if kind == MESSAGE and (earlier := earlier_word(layout.text, key)).start < earlier.stop:
            kind = CAUSE if PAYLOAD_KEYS.get(earlier.start, earlier.stop) == CAUSE else kind
        if not kind or key.start < start:
            mark += 1
            continue
        pair = pair_at(start, key, mark, stop)
        is_reply |= kind in (STATE, SUCCESS)
        if kind == CAUSE:
            if not found.cause.start and tells_cause(layout, pair, stop):
                found.cause = pair
        elif kind == MESSAGE:
            if not message.start and states_failure(pair.value, pair.value_end, FAILURE):
                message = pair
        elif not found.verdict.start and is_bad_verdict(layout, kind, pair):
            found.verdict = pair
        mark = max(mark + 1, pair.value_end)
    if is_reply and not found.cause.start:  # elsewhere a message may be a person's
        found.cause = message
    return found
