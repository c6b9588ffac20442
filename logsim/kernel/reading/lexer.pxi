# Cuts the start of a line into times, levels, numbers, ids, names, words and brackets.
#
# It is given the line with every digit made 0, so nothing here can depend on a digit's value.

cdef enum Level:
    UNKNOWN, DEBUG, INFO, WARN, ERROR, FATAL

cpdef enum Part:  # what a field of a header can mean
    TIME_PART, SERVICE_PART, HOST_PART, PRIORITY_PART, MESSAGE_PART, METHOD_PART, ROUTE_PART, STATUS_PART, CAUSE_PART
    PARTS

cpdef enum Trait:  # of a header
    ENVELOPE = 1       # another header can follow
    CONTAINER = 2      # a runtime or a tool puts it before each line, also of a trace
    FIELDS_FOLLOW = 4  # JSON after the message holds the event's other fields
    LEVEL_STAYS = 8    # the level is a word of the message
    NEEDS_MORE = 16    # it may go on past the text that was read
    MARKED = 32        # its layout says where the message starts
    FRAGMENT = 64      # the next line goes on where this one stops
    CONTINUES = 128    # the line belongs to the event above it

cpdef enum HeaderForm:  # those of layouts.toml that are asked for by name
    PROSE_FORM = 128, PARTICIPLE_FORM, EXCEPTION_FORM, CLASS_FORM, SOURCE_FORM, LOGGER_FORM, LEVEL_KEY_FORM
    ONLY_A_LEVEL_FORM, SIGNS_FORM, THREAD_FORM, HEX_ID_FORM, TRACE_PAIR_FORM, TRACE_BRACKET_FORM, PLACE_FORM
    NO_PLACE_FORM, UPTIME_FORM

cdef struct Header:  # places in a line, and no value that depends on its digits
    uint16_t[<int>PARTS][2] parts  # the second is 0 for a part that it does not have
    uint16_t message
    uint8_t level, traits, layout
    uint8_t own_level  # where one of the site's names for levels starts, counted from 1

cdef struct Search:
    Text line, end, furthest
    Header header
    void* own_levels  # a WordTable of the site's names, with their digits made 0; or NULL

cdef enum WordClass:
    ORDINARY, OUTCOME, FAILURE, FUNCTION_WORD

cdef enum FieldKind:
    NO_FIELD, STAMP_FIELD, BRACKET_FIELD, NUMBER_FIELD, WORD_FIELD, NAME_FIELD

cdef enum Gap:  # what follows a field, in rising order of how much it sets the field off
    SPACE, GLUED, PADDING, COLON, DASH, COLUMN

cdef struct HeaderField:
    Text start, stop, next
    Span time
    FieldKind kind
    Gap gap
    unsigned char mark  # the separator in the gap, or 0
    Level level
    bint is_letter      # the level is a single one
    int own_level       # as in Header
    WordClass says      # ORDINARY, OUTCOME or FAILURE
    int words           # ordinary ones, in a bracket

cdef enum:
    LONGEST_FIELD = 256

cdef const char* WIDE_COLON = b"\xef\xbc\x9a"
cdef WordTable LEVEL_BY_WORD = WordTable(LEVEL_WORDS), LEVEL_BY_LETTER = WordTable(LEVEL_LETTERS)
_OUTCOMES = outcomes.WORDS["bad_states"] | outcomes.WORDS["other_outcomes"] | outcomes.WORDS["decisions"]
cdef WordTable HEADER_WORDS = WordTable({
    FAILURE: " ".join(outcomes.FAILURES),
    OUTCOME: " ".join(filter(str.isascii, _OUTCOMES - outcomes.FAILURES)),
    FUNCTION_WORD: " ".join(vocabulary.FUNCTION_WORDS),
})

if len(FORMS) > PROSE_FORM:
    raise ValueError("too many forms")

_AUTOMATA = {name: Automaton([form]) for name, form in FORMS.items()}
cdef (void*)[256] FORM_AUTOMATA  # by their place in the table, and from PROSE_FORM on by their names
for place, automaton in enumerate(_AUTOMATA.values()):
    FORM_AUTOMATA[<int>place] = <void*>automaton

for name, place in globals()["HeaderForm"].__members__.items():
    automaton = _AUTOMATA[name.removesuffix("_FORM").lower()]
    FORM_AUTOMATA[<int>place] = <void*>automaton


cdef inline void set_part(Search* search, int part, Text start, Text stop) noexcept nogil:
    search.header.parts[part][0], search.header.parts[part][1] = start - search.line, stop - search.line


cdef inline bint has_part(const Header* header, int part) noexcept nogil:
    return header.parts[part][1] != 0


cdef inline Span part_of(const Header* header, int part, Text line) noexcept nogil:
    return Span(line + header.parts[part][0], line + header.parts[part][1])


cdef inline bint starts_with_level(const Header* header) noexcept nogil:
    return header.level and header.message and not header.traits & LEVEL_STAYS


cdef Text form_end(int form, Text p, Text end) noexcept nogil:
    cdef Text stop = NULL
    (<Automaton>FORM_AUTOMATA[form]).run(p, end, &stop)
    return stop


cdef bint fits(int form, Text p, Text stop) noexcept nogil:
    return form_end(form, p, stop) == stop


cdef bint may_start_form(int form, unsigned char first) noexcept nogil:
    return (<Automaton>FORM_AUTOMATA[form]).may_start_with(first)


cdef WordClass class_of(Text p, Text stop) noexcept nogil:
    return <WordClass>HEADER_WORDS.get(p, stop) if stop - p <= 20 else ORDINARY


cdef WordClass outcome_of_name(Text p, Text stop) noexcept nogil:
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


cdef Level level_word(Text p, Text stop) noexcept nogil:
    """In any case, and with the depth of `DEBUG2`."""
    cdef bint has_depth = stop - p > 5 and is_digit(stop[-1])
    cdef Level level = (
        <Level>LEVEL_BY_WORD.get(p, stop - has_depth) if 3 <= stop - p <= 14 and p[0] != b'_' else UNKNOWN
    )
    return UNKNOWN if has_depth and level != DEBUG else level


cdef Level level_letter(unsigned char letter) noexcept nogil:
    return <Level>LEVEL_BY_LETTER.get(&letter, &letter + 1) if is_upper(letter) else UNKNOWN


cdef int own_level_place(Search* search, Text p, Text stop) noexcept nogil:
    """For `Header.own_level`; 0 if the word is none of the site's names."""
    if not search.own_levels or p == stop or p - search.line >= 255:
        return 0
    return p - search.line + 1 if (<WordTable>search.own_levels).get(p, stop) else 0


cdef bint is_class_name(Text p, Text stop) noexcept nogil:
    return fits(CLASS_FORM, p, stop) and not fits(EXCEPTION_FORM, p, stop)


cdef Text word_end(Text p, Text end) noexcept nogil:
    """Of letters, digits, `_` and Chinese, but not its punctuation."""
    while p < end and (is_alnum(p[0]) or p[0] == b'_' or p[0] >= 128 and p[0] not in (0xE2, 0xE3, 0xEF)):
        p += 1
    return p


cdef Text stamp_end(Text p, Text end) noexcept nogil:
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


cdef Text skip_gap(Text p, Text end, HeaderField* field) noexcept nogil:
    """White space, bars, semicolons, commas, and dashes, colons or arrows that stand alone."""
    cdef Text start = p, stop
    cdef bint is_anchor = field.level != UNKNOWN or field.kind == STAMP_FIELD
    field.gap, field.mark = GLUED, 0
    while p < end:
        stop = p + 1
        if p[0] in b'|;,\t':
            field.gap, field.mark = COLUMN, field.mark or p[0]
        elif p[0] <= 32:
            field.gap = (PADDING if p > start else SPACE) if field.gap <= PADDING else field.gap
        elif starts_with(p, end, WIDE_COLON):
            field.gap, stop = max(field.gap, COLON), p + 3
        elif p[0] in b'-:>=]' or p == start and is_anchor and p[0] in b'/#*_!~^':
            while stop < end and (stop[0] in b'-:>=' or stop[0] == p[0]):
                stop += 1
            if peek(stop, end) > 32 and not (p == start and is_anchor):
                break
            field.gap = max(field.gap, COLON if p == start and p[0] in b':/' else DASH)
            field.mark = field.mark or (p[0] if p > start or p[0] != b':' or peek(stop, end) > 32 else 0)
        else:
            break
        p = stop
    return p


cdef Text bracket_end(Text p, Text end) noexcept nogil:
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


cdef void look_inside(HeaderField* field) noexcept nogil:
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
            if says := outcome_of_name(p, stop):
                field.says = max(field.says, says)
            if stop - p > 1 and p[-1] not in b'-./$' and fits(PROSE_FORM, p, stop):
                field.words += stop == end or not (stop[0] == b'=' or stop[0] == b':' and peek(stop + 1, end) > 32)
        p = stop
    if level.start:
        if level.start == first and level.end == end or field.time.start or names_level(level, first, end, field.words):
            field.level = level_word(level.start, level.end)
            field.words *= level.start[-1] != b'/'  # they name a thread
        else:
            field.says, field.words = max(field.says, outcome_of_name(level.start, level.end)), field.words + 1
    if field.time.start == first + 2 and first[1] == b' ':  # `[E 270104 08:15:02 web:17]`
        field.level = field.level or level_letter(first[0])
    if field.time.start > first and field.words and not field.level:  # `[expires 2027-01-04 08:15:02]`
        field.time.start = NULL


cdef bint names_level(Span word, Text first, Text end, int words) noexcept nogil:
    """Whether a level's word among others in a bracket is the line's level."""
    if word.start[-1] in b'-.' or peek(word.end, end) in b'-.':
        return word.end == end and word.start[-1] == b'.' and is_upper(word.end[-1])
    if is_upper(word.end[-1]):
        return words <= 1 or word.start[-1] == b'/'
    return word.end == end and word.start[-1] in b':=' and not memchr(first, b' ', end - first)


cdef bint read_bracket(Search* search, Text p, HeaderField* field) noexcept nogil:
    cdef Text end = search.end, inside = skip_spaces(p + 1, end), stop = stamp_end(inside, end)
    if p[0] == b'{' and peek(inside, end) == b'"':
        return False
    if stop and peek(skip_spaces(stop, end), end) in b'])>"':  # also `[2027-01-04][08:15:02]`
        field.kind, field.time, field.stop = STAMP_FIELD, Span(inside, stop), skip_spaces(stop, end) + 1
        return True
    if not (stop := bracket_end(p, end)):
        search.furthest = max(search.furthest, min(end, p + LONGEST_FIELD))
        return False
    field.kind, field.stop = BRACKET_FIELD, stop
    look_inside(field)
    if p[0] == b'"':  # a quoted column of CSV, and not a quotation
        return peek(stop, end) in b',;' and (field.level != UNKNOWN or not memchr(p, b' ', stop - p))
    return True


cdef bint read_level(Text p, Text end, unsigned char mark_before, HeaderField* field) noexcept nogil:
    """`WARN`, `level=warn`, and the start of `WARN[0012]`, `WARN:cart` and `critical/Checker`."""
    cdef Text word = form_end(LEVEL_KEY_FORM, p, end) or p, stop = word_end(word, end)
    cdef unsigned char following = peek(stop, end)
    field.is_letter = stop - word == 1
    cdef Level level = level_letter(word[0]) if field.is_letter else level_word(word, stop)
    if not level:
        return False
    cdef bint has_colon = following == b':' and peek(stop + 1, end) <= 32 or starts_with(stop, end, WIDE_COLON)
    if following > 32 and following not in b'|;,]' and not has_colon:
        if following == b'-':
            if mark_before != b'-' or not is_upper(stop[-1]):
                return False
        elif field.is_letter or following not in b':/[(*>#!~^':
            return False
        elif not (is_upper(stop[-1]) or word > p or following == b'/' and is_upper(peek(stop + 1, end))):
            return False
    field.kind, field.level, field.stop = WORD_FIELD if word == p else BRACKET_FIELD, level, stop
    return True


cdef bint read_level_behind_signs(Text p, Text end, HeaderField* field) noexcept nogil:
    """`*WARN*`, `::error::`, `##[error]`, `>> ERROR`, `[!] ERROR`. Signs on both sides set it off as brackets do."""
    cdef bint is_boxed = p[0] == b'['
    cdef Text signs_end = form_end(SIGNS_FORM, p + is_boxed, end)
    if not signs_end or is_boxed and peek(signs_end, end) != b']':
        return False
    cdef Text word = skip_spaces(signs_end + is_boxed, end)
    cdef bint is_bracket = peek(word, end) == b'['
    cdef Text stop = word_end(word + is_bracket, end)
    cdef Level level = level_word(word + is_bracket, stop)
    if not level or is_bracket and peek(stop, end) != b']':
        return False
    cdef Text closer = skip_spaces(stop + is_bracket, end), closed = form_end(SIGNS_FORM, closer, end)
    if closed and closer[0] == signs_end[-1] or is_bracket:
        field.kind, field.stop = BRACKET_FIELD, closed if closed and closer[0] == signs_end[-1] else stop + 1
    elif (word > signs_end or is_upper(stop[-1]) or p[0] >= 128) and peek(stop, end) in b' \t:!\0':
        field.kind, field.start, field.stop = WORD_FIELD, word, stop
    else:
        return False
    field.level, field.is_letter = level, False
    return True


cdef void read_own_level(Search* search, HeaderField* field) noexcept nogil:
    """The whole field, or what it has in brackets or after `=`."""
    cdef Text stop = field.stop - (field.kind == BRACKET_FIELD and field.stop[-1] in b'])>"'), p
    stop = p = trimmed(field.start, stop)
    while p > field.start and p[-1] not in b'[(<" =':
        p -= 1
    if p == field.start or p[-1] == b'=' or skip_spaces(field.start + 1, p) == p:
        field.own_level = own_level_place(search, p, stop)
    if field.own_level:
        field.level, field.is_letter = INFO, False  # until the line's own digits settle it
        field.says, field.words = ORDINARY, 0


cdef void read_run(Text p, Text end, HeaderField* field) noexcept nogil:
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
    field.kind = (
        NUMBER_FIELD if skip_digits(p, stop) == stop else WORD_FIELD if fits(PROSE_FORM, p, stop) else NAME_FIELD
    )
    while last > p and is_upper(last[-1]):
        last -= 1
    if p + 1 < last < stop and last[-1] == b'.':  # `production.ERROR`
        field.level = level_word(last, stop)
    if not field.level:
        field.says = OUTCOME if p[0] >= 128 else outcome_of_name(p, stop)


cdef void next_field(Search* search, Text p, unsigned char mark_before, HeaderField* field) noexcept nogil:
    cdef Text end = search.end, stop
    memset(field, 0, sizeof(HeaderField))
    field.start = field.stop = field.next = p
    if p >= end:
        return
    if not is_alnum(p[0]) and read_level_behind_signs(p, end, field):
        pass
    elif p[0] in b'[(<{"':
        if not read_bracket(search, p, field):
            field.kind, field.level, field.time.start = NO_FIELD, UNKNOWN, NULL
    elif stop := stamp_end(p, end):
        field.kind, field.time, field.stop = STAMP_FIELD, Span(p, stop), stop
    elif not read_level(p, end, mark_before, field):
        read_run(p, end, field)
    if search.own_levels and field.kind not in (NO_FIELD, STAMP_FIELD):
        read_own_level(search, field)
    field.next = skip_gap(field.stop, end, field)
    search.furthest = max(search.furthest, field.next)
