"""Cuts the start of a line into times, levels, numbers, ids, names, words and brackets.

It is given the line with every digit made 0, so nothing here can depend on a digit's value.
"""

from libc.string cimport memchr, memset

from logsim.scan._bytes cimport *
from logsim.scan._requests cimport is_http_method
from logsim.scan._times cimport Stamp, read_timestamp
from logsim.scan._word_table cimport WordTable

from logsim.rules.levels import LEVEL_LETTERS, LEVEL_WORDS
from logsim.vocabulary import DECISIONS, FAILURES, FUNCTION_WORDS, OTHER_OUTCOMES

cdef enum:
    LONGEST_FIELD = 256

cdef const char* WIDE_COLON = b"\xef\xbc\x9a"
cdef WordTable LEVELS = WordTable(LEVEL_WORDS), LETTERS = WordTable(LEVEL_LETTERS)
cdef WordTable WORDS = WordTable({
    FAILURE: " ".join(FAILURES),
    OUTCOME: " ".join((OTHER_OUTCOMES | DECISIONS) - FAILURES),
    FUNCTION_WORD: " ".join(FUNCTION_WORDS),
    ONLY_A_LEVEL: "debug info warn",
    TRACE_KEY: "traceid spanid tid parentspanid traceflags tracesampled traceparent",
})


cdef WordClass class_of(Text p, Text stop) noexcept:
    return <WordClass>WORDS.get(p, stop) if stop - p <= 20 else ORDINARY


cdef WordClass outcome_in(Text p, Text stop) noexcept:
    """What the last word of a name says: `failed`, `PaymentFailed`, `CACHE_MISS`, `GET`. Chinese may say anything."""
    cdef Text word = stop
    if stop > p and stop[-1] >= 128:
        return OUTCOME
    while word > p and is_letter(word[-1]):
        word -= 1
        if is_upper(word[0]) and word + 1 < stop and is_lower(word[1]):
            break
    cdef WordClass found = class_of(word, stop)
    return found if found in (OUTCOME, FAILURE) else OUTCOME if is_http_method(word, stop) else ORDINARY


cdef Level level_word(Text p, Text stop) noexcept:
    """In any case, and with the depth of `DEBUG2`."""
    cdef bint has_depth = stop - p > 5 and is_digit(stop[-1])
    cdef Level level = <Level>LEVELS.get(p, stop - has_depth) if 3 <= stop - p <= 14 and p[0] != b'_' else UNKNOWN
    return UNKNOWN if has_depth and level != DEBUG else level


cdef Level level_letter(unsigned char letter) noexcept:
    return <Level>LETTERS.get(&letter, &letter + 1) if is_upper(letter) else UNKNOWN


cdef bint is_prose(Text p, Text stop) noexcept:
    """An ordinary word, or any Chinese."""
    if peek(p, stop) >= 128:
        return True
    stop -= stop - p > 1 and stop[-1] in b'.!?'
    p += is_upper(peek(p, stop))
    if p >= stop:
        return False
    while p < stop and is_lower(p[0]):
        p += 1
    return p == stop


cdef bint is_participle(Text p, Text stop) noexcept:
    return is_prose(p, stop) and (ends_with(p, stop, b"ed") or ends_with(p, stop, b"ing"))


cdef bint is_class_name(Text p, Text stop) noexcept:
    """`shop.Cart`, `c.s.Cart$Saver#41`; but not an exception."""
    cdef Text last = stop
    while last > p and last[-1] != b'.':
        last -= 1
    if ends_with(p, stop, b"Exception") or ends_with(p, stop, b"Error") or memchr(p, b'=', stop - p):
        return False
    return last > p + 1 and stop > last and is_upper(last[0]) and (is_letter(p[0]) or p[0] == b'.')


cdef bint is_source_line(Text p, Text stop) noexcept:
    """`cart/save.go:41`, `shop.cart:save:41`"""
    cdef Text colon = stop
    while colon > p and is_digit(colon[-1]):
        colon -= 1
    if colon == stop or colon - p < 4 or colon[-1] != b':' or not (is_letter(colon[-2]) or colon[-2] in b'_>'):
        return False
    return memchr(p, b'.', colon - p) != NULL or memchr(p, b':', colon - p - 1) != NULL


cdef Text word_end(Text p, Text end) noexcept:
    """Of letters, digits, `_` and Chinese, but not its punctuation."""
    while p < end and (is_alnum(p[0]) or p[0] == b'_' or p[0] >= 128 and p[0] not in (0xE2, 0xE3, 0xEF)):
        p += 1
    return p


cdef Text id_end(Text p, Text end) noexcept:
    """A UUID, or a trace's or a span's id."""
    cdef Text stop = p
    while is_hex(peek(stop, end)) or peek(stop, end) == b'-' and stop - p in (8, 13, 18, 23):
        stop += 1
    return stop if stop - p in (16, 32, 36) and not is_alnum(peek(stop, end)) else NULL


cdef Text stamp_end(Text p, Text end) noexcept:
    """A timestamp that has a time of day, or seconds since 1970 in any unit."""
    cdef Stamp stamp
    cdef Text stop = read_timestamp(p, end, &stamp), whole
    if stop:
        return stop if stamp.has_clock and stop - p >= 7 else NULL
    stop = whole = skip_digits(p, end)
    if whole > p and peek(whole, end) == b'.' and is_digit(peek(whole + 1, end)):
        stop = skip_digits(whole + 1, end)
        if whole - p == 1 and stop - whole > 9 and starts_with(stop, end, b"e+00"):  # as zap prints a float
            return stop + 4
    return stop if whole - p in (10, 13, 14, 16, 19) and not is_alnum(peek(stop, end)) else NULL


cdef Text skip_gap(Text p, Text end, Field* field) noexcept:
    """White space, bars, semicolons, commas, and dashes, colons or arrows that stand alone."""
    cdef Text start = p, stop
    cdef bint is_anchor = field.level != UNKNOWN or field.kind == STAMP
    field.gap, field.mark = GLUED, 0
    while p < end:
        stop = p + 1
        if p[0] in b'|;,\t':
            field.gap, field.mark = COLUMN, field.mark or p[0]
        elif p[0] <= 32:
            field.gap = (PADDING if p > start else SPACE) if field.gap <= PADDING else field.gap
        elif starts_with(p, end, WIDE_COLON):
            field.gap, stop = max(field.gap, COLON), p + 3
        elif p[0] in b'-:>=]' or p == start and is_anchor and p[0] in b'/#*_!':
            while stop < end and stop[0] in b'-:>=':
                stop += 1
            if peek(stop, end) > 32 and not (p == start and is_anchor):
                break
            field.gap = max(field.gap, COLON if p == start and p[0] in b':/' else DASH)
            field.mark = field.mark or (p[0] if p > start or p[0] != b':' or peek(stop, end) > 32 else 0)
        else:
            break
        p = stop
    return p


cdef Text bracket_end(Text p, Text end) noexcept:
    cdef unsigned char opener = p[0], closer = opener + (0 if opener == b'"' else 1 if opener == b'(' else 2)
    cdef int depth = 1
    end = min(end, p + LONGEST_FIELD)
    while (p := p + 1) < end:
        if p[0] == closer:
            depth -= 1
            if not depth:
                return p + 1
        else:
            depth += p[0] == opener
    return NULL


cdef void look_inside(Field* field) noexcept:
    """Finds the time, the level and the words in a bracket: `[core:warn]`, `[08:15:02 INF]`, `[job 7 failed]`."""
    cdef Text first = skip_spaces(field.start + 1, field.stop - 1), end = field.stop - 1, p = first, stop
    cdef Span level = Span(NULL, NULL)
    cdef WordClass says
    while end > first and end[-1] == b' ':
        end -= 1
    if end - first == 1:
        field.level, field.is_letter = level_letter(first[0]), True
    while p < end:
        if (stop := word_end(p, end)) == p:
            p += 3 if p[0] >= 128 and end - p >= 3 else 1
            continue
        if not field.time.start and (timed := stamp_end(p, end)) and (timed > stop or p == first and stop == end):
            field.time, p = Span(p, timed), timed
            continue
        if not level.start and level_word(p, stop):
            level = Span(p, stop)
        elif stop < end and stop[0] in b'-.':  # a part of a name, which may be a thread's
            field.says = max(field.says, OUTCOME if class_of(p, stop) == FAILURE else ORDINARY)
        else:
            if says := outcome_in(p, stop):
                field.says = max(field.says, says)
            if stop - p > 1 and p[-1] not in b'-./$' and is_prose(p, stop):
                field.words += stop == end or not (stop[0] == b'=' or stop[0] == b':' and peek(stop + 1, end) > 32)
        p = stop
    if level.start:
        if level.start == first and level.end == end or field.time.start or names_level(level, first, end, field.words):
            field.level = level_word(level.start, level.end)
            field.words *= level.start[-1] != b'/'  # they name a thread
        else:
            field.says, field.words = max(field.says, outcome_in(level.start, level.end)), field.words + 1
    if field.time.start == first + 2 and first[1] == b' ':  # `[E 270104 08:15:02 web:17]`
        field.level = field.level or level_letter(first[0])
    if field.time.start > first and field.words and not field.level:  # `[expires 2027-01-04 08:15:02]`
        field.time.start = NULL


cdef bint names_level(Span word, Text first, Text end, int words) noexcept:
    """Whether a level's word among others in a bracket is the line's level."""
    if word.start[-1] in b'-.' or peek(word.end, end) in b'-.':
        return word.end == end and word.start[-1] == b'.' and is_upper(word.end[-1])
    if is_upper(word.end[-1]):
        return words <= 1 or word.start[-1] == b'/'
    return word.end == end and word.start[-1] in b':=' and not memchr(first, b' ', end - first)


cdef bint read_bracket(Search* search, Text p, Field* field) noexcept:
    cdef Text end = search.end, inside = skip_spaces(p + 1, end), stop = stamp_end(inside, end)
    if p[0] == b'{' and peek(inside, end) == b'"':
        return False
    if stop and peek(skip_spaces(stop, end), end) in b'])>"':  # also `[2027-01-04][08:15:02]`
        field.kind, field.time, field.stop = STAMP, Span(inside, stop), skip_spaces(stop, end) + 1
        return True
    if not (stop := bracket_end(p, end)):
        search.furthest = max(search.furthest, min(end, p + LONGEST_FIELD))
        return False
    field.kind, field.stop = BRACKET, stop
    look_inside(field)
    if p[0] == b'"':  # a quoted column of CSV, and not a quotation
        return peek(stop, end) in b',;' and (field.level != UNKNOWN or not memchr(p, b' ', stop - p))
    return True


cdef bint read_level(Text p, Text end, unsigned char mark_before, Field* field) noexcept:
    """`WARN`, `*WARN*`, `level=warn`, and the start of `WARN[0012]`, `WARN:cart` and `critical/Checker`."""
    cdef Text word = p + 6 if starts_with(p, end, b"level=") else p + (p[0] == b'*'), stop = word_end(word, end)
    cdef unsigned char following = peek(stop, end)
    field.is_letter = stop - word == 1
    cdef Level level = level_letter(word[0]) if field.is_letter else level_word(word, stop)
    if not level or p[0] == b'*' and following != b'*':
        return False
    cdef bint has_colon = following == b':' and peek(stop + 1, end) <= 32 or starts_with(stop, end, WIDE_COLON)
    if following > 32 and following not in b'|;,]' and not has_colon:
        if following == b'-':
            if mark_before != b'-' or not is_upper(stop[-1]):
                return False
        elif field.is_letter or following not in b':/[(*>#':
            return False
        elif not (is_upper(stop[-1]) or word > p or following == b'/' and is_upper(peek(stop + 1, end))):
            return False
    field.kind, field.level, field.stop = WORD if word == p else BRACKET, level, stop + (p[0] == b'*')
    return True


cdef bint read_chinese_bracket(Text p, Text end, Field* field) noexcept:
    """Around a level or a time: `【警告】`."""
    if not starts_with(p, end, b"\xe3\x80\x90"):
        return False
    cdef Text timed = stamp_end(p + 3, end), stop = timed if timed else word_end(p + 3, end)
    if not (starts_with(stop, end, b"\xe3\x80\x91") and (timed != NULL or level_word(p + 3, stop))):
        return False
    field.kind, field.level, field.stop = BRACKET, level_word(p + 3, stop), stop + 3
    if timed:
        field.time = Span(p + 3, timed)
    return True


cdef void read_run(Text p, Text end, Field* field) noexcept:
    """Up to white space or a separator. A name can hold brackets, as `sshd[811]` does."""
    cdef Text stop = p, last
    cdef int depth = 0
    end = min(end, p + LONGEST_FIELD)
    while stop < end and stop[0] > 32 and stop[0] not in b'|;,' and (depth or stop[0] != b']'):
        depth += (stop[0] == b'[') - (stop[0] == b']')
        stop += 1
    stop -= stop - p > 1 and stop[-1] == b':'
    if stop == p:
        return
    field.stop = last = stop
    field.kind = NUMBER if skip_digits(p, stop) == stop else WORD if is_prose(p, stop) else NAME
    while last > p and is_upper(last[-1]):
        last -= 1
    if p + 1 < last < stop and last[-1] == b'.':  # `production.ERROR`
        field.level = level_word(last, stop)
    if not field.level:
        field.says = OUTCOME if p[0] >= 128 else outcome_in(p, stop)


cdef void next_field(Search* search, Text p, unsigned char mark_before, Field* field) noexcept:
    cdef Text end = search.end, stop
    memset(field, 0, sizeof(Field))
    field.start = field.stop = field.next = p
    if p >= end:
        return
    if p[0] in b'[(<{"':
        if not read_bracket(search, p, field):
            field.kind, field.level, field.time.start = NOTHING, UNKNOWN, NULL
    elif stop := stamp_end(p, end):
        field.kind, field.time, field.stop = STAMP, Span(p, stop), stop
    elif not (read_chinese_bracket(p, end, field) or read_level(p, end, mark_before, field)):
        read_run(p, end, field)
    field.next = skip_gap(field.stop, end, field)
    search.furthest = max(search.furthest, field.next)
