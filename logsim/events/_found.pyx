"""What has been found in one record's fields: a value for each role, and the failures that any field states."""

from libc.math cimport NAN

from logsim.events cimport _lexer as lexer
from logsim.events._clock cimport NO_TIME
from logsim.events._syntax cimport *
from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

import re

from logsim import vocabulary

cdef enum:
    STATE_KEY = 1, CAUSE_KEY, SUCCESS_KEY
    COUNTED = 1, AMOUNT, LIMIT

# By its last word, a key that is not listed can still say how things went.
cdef WordTable LAST_WORDS = WordTable({
    STATE_KEY: " ".join(vocabulary.STATE_KEYS | {"phase", "code", "type"}),
    CAUSE_KEY: " ".join(vocabulary.ERROR_KEYS),
    SUCCESS_KEY: " ".join(vocabulary.SUCCESS_KEYS | {"ready"}),
})
cdef WordTable COUNT_WORDS = WordTable({
    COUNTED: " ".join(vocabulary.COUNTED_FAILURES),
    AMOUNT: "count cnt total num 数量 次数",
    LIMIT: "max maximum min allowed tolerated ignore",
})
cdef WordTable BAD_WORDS = WordTable({1: " ".join(vocabulary.FAILURES | vocabulary.BAD_STATES)})
cdef object CHINESE_FAILURE = re.compile("|".join(vocabulary.CHINESE_FAILURES | vocabulary.CHINESE_NEGATIONS))
cdef WordTable NO_CAUSE = WordTable({1: "- null nil <nil> none false ok success"})


cdef void clear(Found* found) noexcept:
    found.roles = found.markers = found.scales = found.level = found.pairs = found.longest_prose = 0
    found.level_is_transport = found.has_blank_message = found.has_inner_message = found.failure_count = 0
    found.moment, found.inner.start, found.may_be_duration = Moment(NAN, NO_TIME), NULL, False


cdef inline bint equals(Value value, const char* text) noexcept:
    return value.end - value.start == <Py_ssize_t>strlen(text) and starts_with(value.start, value.end, text)


cdef bint says_nothing(Span text) noexcept:
    """`null`, `0`, `00000`, `0x0`"""
    cdef Text p = text.start
    while p < text.end and p[0] in b'0x':
        p += 1
    return p == text.end or text.end - text.start <= 7 and NO_CAUSE.get(text.start, text.end) != 0


cdef inline Text last_word(Span name) noexcept:
    cdef Text word = name.end
    if name.end - name.start >= 6 and name.end[-1] >= 128:  # of two Chinese characters
        return name.end - 6
    while word > name.start and is_letter(word[-1]):
        word -= 1
        if is_upper(word[0]) and is_lower(peek(word + 1, name.end)):
            break
    return word


cdef bint names_failure(Value value, bint is_state) except -1:
    """The value is a word of failure; or, as a state such as `CrashLoopBackOff` or `not_found`, holds one."""
    cdef Text stop = value.end, word
    if is_state and (value.start[0] >= 128 or starts_with(value.start, stop, b"\\u")):
        return CHINESE_FAILURE.search(text_of(value).decode(errors="replace")) is not None
    if not is_state:
        return skip_letters(value.start, stop) == stop and lexer.class_of(value.start, stop) == lexer.FAILURE
    while stop > value.start:
        word = last_word(Span(value.start, stop))
        if word < stop and (BAD_WORDS.get(word, stop) or BAD_WORDS.get(word, value.end)):
            return True
        stop = min(word, stop - 1)
    return False


cdef bint counts_failures(Span name, Text word) noexcept:
    """`failed`, `jobs_failed`, `failed_jobs`, `errorCount`; but not `max_errors` or `error_rate`.

    `word` is the name's last.
    """
    cdef Text first_end = name.start + 1
    cdef Span rest = Span(name.start, word - (word > name.start and word[-1] in b'_-.'))
    cdef int last = COUNT_WORDS.get(word, name.end)
    if last == AMOUNT:
        last = COUNT_WORDS.get(last_word(rest), rest.end)
    if last != COUNTED:
        return starts_with(name.start, name.end, b"failed")
    while first_end < name.end and is_lower(first_end[0]):
        first_end += 1
    return COUNT_WORDS.get(name.start, first_end) != LIMIT


cdef void add_failure(Found* found, Span key, Span value) noexcept:
    """Keeps the first few by key, so that the order of a record's keys does not matter."""
    cdef int place = found.failure_count
    found.failure_count += place < MAX_FAILURES
    while place and comes_before(key, found.failures[place - 1].key):
        if place < MAX_FAILURES:
            found.failures[place] = found.failures[place - 1]
        place -= 1
    if place < MAX_FAILURES:
        found.failures[place] = Failure(key, value)


cdef int check_outcome(Span name, Value value, Found* found, bint is_foreign) except -1:
    """Any field can state a failure: `"phase":"Failed"`, `healthy=false`, `"failed":7`, `rollbackErr="…"`.

    In an object that `is_foreign`, of which nothing is known, only a key that names an outcome can.
    """
    if value.form > LITERAL or value.start == value.end or name.end - name.start > 64:
        return 0
    cdef Text word = last_word(name)
    cdef int kind = LAST_WORDS.get(word, name.end) if name.end - word <= 10 else 0
    cdef bint has_failed = False
    if equals(value, b"true"):
        has_failed = lexer.class_of(word, name.end) == lexer.FAILURE
    elif equals(value, b"false"):
        has_failed = kind == SUCCESS_KEY
    elif skip_digits(value.start, value.end) == value.end:
        has_failed = value.start[0] != b'0' and value.end - value.start < 10 and counts_failures(name, word)
    elif value.form == LITERAL or is_foreign and not kind:
        return 0
    elif kind == CAUSE_KEY:
        if not says_nothing(Span(value.start, value.end)) and is_better(found, CAUSE, LAST_RESORT, value):
            put(found, CAUSE, value, LAST_RESORT)
    elif value.end - value.start <= (40 if kind == STATE_KEY else 14):
        has_failed = names_failure(value, kind == STATE_KEY)
    if has_failed:
        add_failure(found, name, Span(value.start, value.end))
    return 0


cdef Text read_foreign(Text p, Text end, Found* found) except? NULL:
    """An object under a key that is not listed."""
    cdef Span name
    cdef Value value
    p = skip_spaces(p + 1, end)
    while peek(p, end) == b'"':
        if not ((p := read_key(p, end, &name)) and (p := read_value(p, end, &value)) and (p := next_item(p, end))):
            return NULL
        check_outcome(name, value, found, True)
    return p + 1 if peek(p, end) == b'}' else NULL
