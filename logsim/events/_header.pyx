"""Finds where a line's header ends, and the level and service in it.

A header is anchored by a timestamp or a level. Around those, a field is taken only if it cannot be prose:
a logger left in the message costs nothing, since a log statement keeps its logger, but a word taken from
the message makes different messages look alike.
"""

from libc.string cimport memchr

from logsim.scan._bytes cimport *
from logsim.scan._requests cimport holds_request, is_http_method
from logsim.scan._times cimport timestamp_end
from logsim.scan._word_table cimport WordTable

from logsim.events.levels import LEVEL_WORDS, SYSLOG_LEVELS
from logsim.vocabulary import FAILURES, FUNCTION_WORDS, OTHER_OUTCOMES

cdef enum:
    VERDICT = 1, FUNCTION_WORD, ONLY_A_LEVEL

cdef WordTable LEVEL_TABLE = WordTable(LEVEL_WORDS)
cdef WordTable WORDS = WordTable({
    VERDICT: " ".join(FAILURES | OTHER_OUTCOMES) + " pass allow accept block drop skip start stop hit miss",
    FUNCTION_WORD: " ".join(FUNCTION_WORDS),
    ONLY_A_LEVEL: "debug info warn",
})
cdef bytes SEVERITIES = bytes(SYSLOG_LEVELS)

cdef enum:
    MOST_FIELDS = 8     # between the anchors
    LONGEST_FIELD = 256
    RSYSLOG_STAMP_LENGTH = 32  # 2027-01-04T08:15:02.117203+00:00; few other loggers write it so


cdef inline Text skip_separators(Text p, Text end) noexcept:
    """White space, bars, and dashes or colons that stand alone."""
    cdef Text q
    if end - p > 1 and p[0] == b' ' and (is_alnum(p[1]) or p[1] == b'['):
        return p + 1
    while True:
        q = p = skip_spaces(p, end)
        while peek(q, end) in b'-:|,':
            q += 1
        if q == p or peek(q, end) > 32 and q[-1] != b'|':
            return p
        p = q


cdef Text field_end(Text p, Text end) noexcept:
    """A field runs to white space or a bar; one in brackets runs to its closing bracket."""
    cdef Text q = p
    cdef int depth = 0, length = 8
    cdef uint64_t block
    end = min(end, p + LONGEST_FIELD)
    if peek(p, end) in b'[(':
        while q < end:
            depth += (q[0] in b'[(') - (q[0] in b'])')
            q += 1
            if not depth:
                return q
    while length == 8:
        block = load(p, end)
        length = run_length((lanes(block, 0, 32) | lanes(block, b'|', b'|')) ^ 128 * ONES)
        p += length
    return p


cdef bint is_prose(Text p, Text stop) noexcept:
    """An ordinary word, or any Chinese."""
    stop -= stop > p and stop[-1] in b':,.'
    if peek(p, stop) >= 128:
        return True
    p += is_upper(peek(p, stop))
    if p >= stop:
        return False
    while p < stop and is_lower(p[0]):
        p += 1
    return p == stop


cdef inline bint holds(Text p, Text stop, unsigned char c) noexcept:
    return memchr(p, c, stop - p) != NULL


cdef Level level_in(Text p, Text stop, bint any_case) noexcept:
    """`WARN`, `[warn]`, `[core:warn]`, `app.WARNING:`; `warn` only where `any_case`."""
    if not 3 <= stop - p <= 40 or is_digit(stop[-1]):
        return UNKNOWN
    stop -= stop > p and stop[-1] in b':,'
    cdef bint bracketed = stop - p > 2 and p[0] in b'[(<' and stop[-1] in b'])>'
    if bracketed:
        p, stop = skip_spaces(p + 1, stop), stop - 1
        while stop > p and stop[-1] == b' ':
            stop -= 1
    if not (any_case or bracketed or is_upper(stop[-1])):
        return UNKNOWN
    cdef Text word = stop
    while word > p and (is_letter(word[-1]) or word[-1] >= 128):
        word -= 1
    if stop - word < 3 or word > p and not (word[-1] == b':' and bracketed or word[-1] == b'.' and is_upper(stop[-1])):
        return UNKNOWN
    return <Level>LEVEL_TABLE.get(word, stop)


cdef Level level_of_letter(unsigned char c) noexcept:
    if c in b'VD':
        return DEBUG
    return INFO if c == b'I' else WARN if c == b'W' else ERROR if c == b'E' else FATAL if c == b'F' else UNKNOWN


cdef Text stamp_end(Text p, Text end) noexcept:
    """A timestamp, bare or in brackets; also seconds or milliseconds since 1970, and a kernel's uptime."""
    cdef bint bracketed = peek(p, end) == b'['
    cdef Text start = skip_spaces(p + 1, end) if bracketed else p
    if not (is_digit(peek(start, end)) or is_upper(peek(start, end))):
        return NULL
    cdef Text stop = timestamp_end(start, end), whole
    if not stop:
        stop = whole = skip_digits(start, end)
        if whole > start and peek(whole, end) == b'.':
            stop = skip_digits(whole + 1, end)
        if not (whole - start in (10, 13) or bracketed and stop - whole == 7):
            return NULL
        if whole == stop and is_lower(peek(stop + 1, end)) and is_letter(peek(stop + 2, end)) and stop[0] == b' ':
            return NULL  # a count at the start of a sentence
        if whole == stop and peek(stop, end) == b':' and not bracketed:
            return NULL  # an id that happens to have no letter
    elif stop - start < 8:
        return NULL
    if bracketed:
        return stop + 1 if peek(stop, end) == b']' else stop if peek(stop, end) in b' :' else NULL
    return stop if peek(stop, end) <= 32 or stop[0] in b',:|[' else NULL


cdef Text after_columns(Text p, Text end, Header* header) noexcept:
    """The end of a timestamp that other columns come before: a host, a file, a client's address, a record's number."""
    cdef Text stop = field_end(p, end)
    cdef bint is_numbered = skip_digits(p, stop) == stop, has_verdict = False, after_client
    cdef int words = 0
    if is_prose(p, stop):  # as much a message as a host, unless a level follows
        p = stamp_end(skip_separators(stop, end), end)
        return p if p and level_ahead(skip_separators(p, end), end, header) else NULL
    for _ in range(5):
        p = skip_separators(stop, end)
        if stop := stamp_end(p, end):
            # Words before it make it part of a sentence, but for a client's name, or a table's row of raw values.
            after_client = p[0] == b'[' and words == 1 and not has_verdict
            if words and not (after_client or is_numbered and skip_digits(p, end) == stop):
                return NULL
            return stop if skip_separators(stop, end) < end else NULL
        stop = field_end(p, end)
        if stop == p or stop[-1] in b':=' or WORDS.get(p, stop) == FUNCTION_WORD:
            break
        words += is_prose(p, stop)
        has_verdict |= is_verdict(p, stop)
    return NULL


cdef bint reads_as_a_word(Text p, Text stop, Text end) noexcept:
    """The `Error` of "Error connecting" or the `Alert` of "Alert sent", as against a level in a column of its own."""
    cdef unsigned char following = peek(stop + 1, end)
    if not (is_letter(stop[-1]) and peek(stop, end) == b' ' and (is_alnum(following) or following in b'"\'/')):
        return False
    return is_prose(p, stop) and p[0] < 128 and WORDS.get(p, stop) != ONLY_A_LEVEL


cdef Text level_ahead(Text p, Text end, Header* header) noexcept:
    """The end of a level that only header fields come before."""
    cdef Text stop
    cdef Level level
    cdef int words = 0
    for place in range(MOST_FIELDS):
        stop = field_end(p, end)
        level = level_in(p, stop, place == 0 and not reads_as_a_word(p, stop, end) or p[-1] in b'|\t')
        if stop - p == 1 and (place == 2 and is_digit(p[-2]) or peek(skip_spaces(stop, end), end) == b'|'):
            level = level_of_letter(p[0])  # after logcat's two ids, or between bars
        if level:
            header.level = level
            return stop
        words += is_prose(p, stop)
        if stop == p or words > 1 or stop[-1] == b':' and not is_digit(p[0]):
            break
        p = skip_separators(stop, end)
    return NULL


cdef Text after_syslog_tag(Text p, Text end, bint host_expected, Header* header) noexcept:
    """`host tag[pid]:`, or `host tag:` where a host is expected or the word cannot be prose."""
    cdef Text host_end = field_end(p, end), tag = skip_spaces(host_end, end), stop = tag, start, name_end
    cdef bint has_pid
    if host_end == p or p[0] in b'[({"' or peek(host_end, end) != b' ':
        return NULL
    if host_end[-1] == b':':
        if host_end[-2] != b']':
            return NULL
        tag = stop = p
    for place in range(3 if peek(tag, end) != b'{' else 0):  # a program's name can hold spaces
        stop = <Text>memchr(stop, b' ', min(<Py_ssize_t>(end - stop), LONGEST_FIELD))
        if not stop:
            break
        if stop - tag > 2 and stop[-1] == b':':
            has_pid = stop[-2] in b'])' and holds(tag, stop, b'[')
            if has_pid or place == 0 and (host_expected or not is_prose(p, host_end)):
                name_end = start = tag
                while name_end < stop and name_end[0] not in b'[(:':
                    if name_end[0] == b'/' and start[0] == b'/':  # a program's path
                        tag = name_end + 1
                    name_end += 1
                if LEVEL_TABLE.get(tag, name_end):
                    break
                if name_end > tag:
                    header.service, header.service_end = tag, name_end - (name_end[-1] == b' ')
                return stop
            break
        stop = skip_spaces(stop, end)
    return host_end if host_expected and not is_prose(p, host_end) else NULL


cdef bint is_verdict(Text p, Text stop) noexcept:
    """`[ OK ]`, `(not found)`, `PaymentFailed`, `GET`: set like a header's field, but the gist of the message."""
    cdef bint bracketed = p[0] in b'[(', found = False
    cdef Text word_end
    while p < stop:
        if p[0] >= 128:
            return True
        if is_digit(p[0]):  # a thread or a source line
            return False
        if not is_letter(p[0]):
            p += 1
            continue
        word_end = p + 1
        while word_end < stop and (is_lower(word_end[0]) or is_upper(word_end[0]) and is_upper(word_end[-1])):
            word_end += 1
        found = found and bracketed or WORDS.get(p, word_end) == VERDICT or is_http_method(p, word_end)
        p = word_end
    return found


cdef bint is_remark(Text p, Text end) noexcept:
    """One field, and no word, before the dash that ends a header."""
    return not is_letter(p[0]) and p[0] < 128 and starts_with(field_end(p, end), end, b" - ")


cdef bint names_logger(Text p, Text stop, Text following, Text end) noexcept:
    """A dotted or CamelCase name, or a source line, set off from what follows."""
    cdef bint colon = stop[-1] == b':', qualified = False, has_lower = False
    cdef Text name_end = stop - colon, q = p
    if not is_letter(p[0]) or following == end:
        return False
    if stop[0] == b' ' and following - stop == 1 and not colon and is_letter(following[0]):
        return False
    while q < name_end:
        if not (is_alnum(q[0]) or q[0] in b'._$/:-[]<>'):
            return False
        qualified |= q[0] in b'.:'
        has_lower |= is_lower(q[0])
        q += 1
    if ends_with(p, name_end, b"Exception") or ends_with(p, name_end, b"Error"):
        return False
    if not qualified:
        return has_lower and not is_prose(p, stop) and ends_header(stop, following) and not is_digit(following[0])
    return colon or following - stop > 1 or stop[0] == b'\t' or following[0] == b'[' or is_remark(following, end)


cdef inline bint ends_header(Text stop, Text following) noexcept:
    return following - stop > 1 and (holds(stop, following, b'-') or holds(stop, following, b':'))


cdef bint logger_at(Text p, Text end) noexcept:
    cdef Text stop = field_end(p, end)
    return stop > p and names_logger(p, stop, skip_separators(stop, end), end)


cdef Text after_context(Text p, Text end, bint tagged) noexcept:
    """Past the thread, process id, source line and logger. `tagged`: a name and a colon are known to follow."""
    cdef Text stop, following
    cdef bint in_columns, named = False
    for _ in range(MOST_FIELDS):
        stop = field_end(p, end)
        following = skip_separators(stop, end)
        if stop == p or following == end or not tagged and is_verdict(p, stop):
            break
        if skip_digits(p + (p[0] == b'['), stop) - p - (p[0] == b'[') == 3 and holds_request(stop, end):  # a status
            break
        in_columns = stop[0] in b'|\t' and p[-1] == stop[0] and following[0] != b'{'
        if p[0] in b'[(':
            if stop[-1] not in b'])' or level_in(p, stop, True):
                break
        elif skip_digits(p, stop) == stop:  # a process id, unless a sentence starts with a number
            if not (in_columns or following - stop > 2 or following[0] == b'[' or logger_at(following, end)):
                break
        elif is_digit(p[0]) and stop[-1] == b':' and holds(p, stop, b'#'):  # nginx: pid#tid: *connection
            return skip_spaces(skip_digits(following + 1, end), end) if following[0] == b'*' else following
        elif not named and names_logger(p, stop, following, end) or is_remark(p, end) or tagged:
            if stop[-1] == b':' or ends_header(stop, following):
                return following
            if tagged:
                break
        elif in_columns:
            if is_prose(p, stop) and not logger_at(following, end):
                break
        elif not (is_upper(stop[-1]) and following - stop > 2 and skip_spaces(stop, end) == following):  # padded
            break
        named |= is_letter(p[0]) and not is_prose(p, stop)
        p = following
    return p


cdef Text after_syslog_priority(Text p, Text end, Header* header) noexcept:
    """`<13>`, and the fixed fields of RFC 5424."""
    cdef Text stop = skip_digits(p + 1, end)
    cdef int priority = 0
    if not 1 <= stop - p - 1 <= 3 or peek(stop, end) != b'>':
        return p
    while (p := p + 1) < stop:
        priority = priority * 10 + p[0] - 48
    header.level = <Level>(<Text>SEVERITIES)[priority % 8]
    p = stop + 1
    if not starts_with(p, end, b"1 ") or not (starts_with(p, end, b"1 - ") or timestamp_end(p + 2, end)):
        return p
    header.timestamped = True
    for place in range(6):  # version, time, host, application, process, message id
        stop = field_end(p, end)
        if place == 3 and stop - p > 1:
            header.service, header.service_end = p, stop
        p = skip_spaces(stop, end)
    p += peek(p, end) == b'-'
    while peek(p, end) == b'[':
        while p < end and (p[0] != b']' or p[-1] == b'\\'):
            p += 1
        p += p < end
    p = skip_spaces(p, end)
    return p + 3 * starts_with(p, end, b"\xef\xbb\xbf")


cdef Text after_leading_level(Text p, Text end, Header* header) noexcept:
    """`WARN`, Python's `WARNING:logger:`, logcat's `W/Tag( 12):` and klog's `W0104 08:15:02.1 12 file.go:8]`."""
    cdef Text stop = skip_letters(p, end), close
    cdef Level level
    if stop - p == 1 and (level := level_of_letter(p[0])):
        close = NULL
        if skip_digits(stop, end) - stop in (4, 8) and timestamp_end(skip_spaces(skip_digits(stop, end), end), end):
            close = <Text>memchr(p, b']', min(end - p, LONGEST_FIELD))
            header.timestamped = True
        elif peek(stop, end) == b'/' and (close := <Text>memchr(p, b':', min(end - p, 48))) and close[-1] != b')':
            close = NULL
        if close:
            header.level = level
            return skip_spaces(close + 1, end)
    if peek(stop, end) == b':' and peek(stop + 1, end) > 32 and (level := level_in(p, stop, False)):
        header.level = level
        close = <Text>memchr(stop + 1, b':', field_end(stop + 1, end) - stop - 1)
        return (close if close else stop) + 1
    if peek(stop, end) != b'[' or stop == p:
        stop = field_end(p, end)
    if level := level_in(p, stop, False):
        header.level = level
        return skip_separators(stop, end)
    close = skip_spaces(skip_digits(p, end), end)  # a thread can come first, after the time since start-up
    if peek(close, end) == b'[':
        close = skip_spaces(field_end(close, end), end)
        if is_upper(peek(close, end)) and (level := level_in(close, field_end(close, end), False)):
            header.level = level
            return skip_separators(field_end(close, end), end)
    if not header.level and stop > p and stop[-1] == b':':  # "error: ..." reads as part of the sentence
        header.level = level_in(p, stop, True)
    return NULL


cdef Text after_header(Text p, Text end, bint outermost, Header* header) noexcept:
    cdef Text stop = stamp_end(p, end), stamp, second, first_end, level_end = NULL
    cdef Level level
    if not stop and (level_end := after_leading_level(p, end, header)):
        p = level_end
        stop = stamp_end(p, end)
    if not stop and (peek(p, end) == b'[' if level_end else outermost):
        stop = after_columns(p, end, header)
    if not stop:
        return after_context(p, end, False) if level_end else p
    header.timestamped = True
    stamp = p
    if p[0] == b'[' and stop[-1] != b']' and (first_end := field_end(p, end)) > stop:  # [time level logger]
        p = skip_separators(stop, end)
        header.level = level_in(p, skip_letters(p, end), True) or header.level
        return after_context(skip_separators(first_end, end), end, False)
    for _ in range(3):  # relays add their own timestamp, and perhaps a host before it
        p = skip_separators(stop, end)
        if stop := stamp_end(p, end):
            stamp = p
            continue
        first_end = field_end(p, end)
        second = skip_spaces(first_end, end)
        if not (stop := stamp_end(second, end)) or is_prose(p, first_end):
            break
        stamp = second
    if level_end:
        return after_context(p, end, False)
    cdef bint syslog_time = is_upper(stamp[0]) or p - stamp == RSYSLOG_STAMP_LENGTH + 1 and stamp[10] == b'T'
    if level := level_in(p, stop := field_end(p, end), True):
        if reads_as_a_word(p, stop, end):
            header.level = level if level in (WARN, ERROR) else header.level
            return p
        header.level = level
        return after_context(skip_separators(stop, end), end, False)
    if stop := after_syslog_tag(p, end, syslog_time, header):
        if header.service or not level_ahead(p, end, header):
            return skip_spaces(stop, end)
    if stop := level_ahead(p, end, header):
        return after_context(skip_separators(stop, end), end, stop[-2] == b' ')
    if starts_with(p, end, b"%{host} "):  # Logstash, when an event has no host
        return p + 8
    return after_context(p, end, False)


cdef Header find_header(Text line, Text end) noexcept:
    cdef Header header = Header(skip_spaces(line, end), UNKNOWN, NULL, NULL, False)
    cdef Text after
    if peek(header.message, end) == b'<':
        header.message = after_syslog_priority(header.message, end, &header)
    for depth in range(3):  # an application's header can follow syslog's
        if header.message >= end:
            break
        after = after_header(header.message, end, depth == 0, &header)
        if after == header.message or after >= end:
            break
        header.message = after
        if header.level and not header.service:
            break
    return header
