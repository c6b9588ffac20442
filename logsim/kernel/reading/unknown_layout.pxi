# The rule for a layout that the table does not have: a time and a level, and the fields around them.
#
# When in doubt a field stays in the message. A leftover only splits a template, but a lost word can hide a failure.

cdef enum:
    MAX_FIELDS = 12  # before the time and the level, and after them
    MAX_BEFORE_TIME = 4
    MAX_WORDS = 2    # before a level; more make a sentence

cdef struct Passed:  # the fields since the last time or level
    int fields, words
    bint is_message   # one of them belongs to the message, whatever follows
    bint has_outcome
    bint is_loose  # one of them is not a number, in brackets or in a column
    Span time      # that only a level after it would show to be the line's


cdef bint has_lower(Text p, Text stop) noexcept nogil:
    while p < stop and not is_lower(p[0]):
        p += 1
    return p < stop


cdef bint is_lines_time(Search* search, HeaderField* field, Passed* passed, bint in_column) noexcept nogil:
    """Whether a timestamp says when the line was written, and is not part of a sentence."""
    cdef bint is_bare = field.start == field.time.start
    if is_bare and skip_digits(field.start, field.stop) == field.stop:  # it could be a count or an id
        if passed.is_loose or field.gap == COLON or field.gap == SPACE and is_lower(peek(field.next, search.end)):
            return False
        if field.stop - field.start > 14 and field.gap == SPACE:
            return False
    if passed.is_message or passed.fields > MAX_BEFORE_TIME or passed.fields and field.next == search.end:
        return False
    if has_part(&search.header, TIME_PART):  # a relay adds its own time, and perhaps a host, before the line's
        return passed.fields <= 1 and not passed.words
    if passed.words == 1:  # a client's name, or a logger's
        return not is_bare or in_column or search.header.level and field.stop[-4] in b'.,'
    return not passed.words


cdef inline bint is_only_a_level(HeaderField* field) noexcept nogil:
    return fits(ONLY_A_LEVEL_FORM, field.start, field.stop)


cdef bint is_plain_level(HeaderField* field) noexcept nogil:
    """Its word is seldom anything else."""
    if field.level == FATAL:
        return field.start[0] in b'fF'
    return field.level >= WARN or is_only_a_level(field)


cdef bint capital_level_at(Search* search, Text p) noexcept nogil:
    p += peek(p, search.end) == b'['
    cdef Text stop = word_end(p, search.end)
    return stop > p and is_upper(stop[-1]) and level_word(p, stop) != UNKNOWN and peek(stop, search.end) != b':'


cdef bint is_set_as_a_level(Search* search, HeaderField* field, Passed* passed, bint in_column) noexcept nogil:
    """As against the `Error` of "Error connecting" or the `info` of "user info saved"."""
    cdef bint is_timed = has_part(&search.header, TIME_PART) or passed.time.start != NULL
    cdef Text following = field.next + (peek(field.next, search.end) == b'[')
    cdef bint precedes_time = not is_timed and stamp_end(following, search.end) != NULL
    if precedes_time and not (field.is_letter or passed.is_message) and passed.fields <= 2:
        return True
    if passed.is_loose and not is_timed:
        return False
    if field.own_level:  # a number before a word for a level is a process or a thread
        if is_digit(field.stop[-1 - (field.kind == BRACKET_FIELD)]) and capital_level_at(search, field.next):
            return False
        return not passed.words
    if not is_upper(field.stop[-1 - (field.kind == BRACKET_FIELD)]) and capital_level_at(search, field.next):
        return False  # a logger that is called `alert`
    if field.kind == BRACKET_FIELD and field.is_letter:  # not the (C) of a copyright
        return field.start[0] == b'[' and (is_timed or field.start[1] in b'DIWE')
    if field.kind == BRACKET_FIELD or in_column:
        return True
    if passed.words and not is_plain_level(field):  # "SERVICE ALERT"
        return False
    if field.is_letter:
        return is_timed and field.gap >= PADDING and not passed.is_loose
    if is_upper(field.stop[-1]) or is_upper(field.start[1]):
        return True
    if not is_timed:
        return False
    if passed.words:  # "cache error: full", but not "no error: ..."
        return field.gap == COLON and field.level >= WARN and not passed.has_outcome
    if field.gap != SPACE or field.start[0] >= 128:  # Chinese sets no space inside a sentence
        return True
    return not passed.is_loose and is_only_a_level(field)


cdef bint starts_with_trouble(Search* search, HeaderField* field) noexcept nogil:
    """`error: no gas`, and after a time also "Warning in the till" and `W tray is warm`; but not "Alert sent"."""
    if field.gap == COLON:
        return not field.is_letter
    if not has_part(&search.header, TIME_PART):
        return False
    if field.is_letter:
        return field.start[0] in b'DIWEF'
    return field.level in (WARN, ERROR) or is_only_a_level(field) or class_of(field.start, field.stop) == FAILURE


cdef bint may_cut_up_to_level(HeaderField* field, Passed* passed) noexcept nogil:
    """One word before a level is a logger or a host, unless it reads like "got ERROR from the till"."""
    if passed.is_message or field.says or field.words > 1 and not field.time.start or passed.words > 1:
        return False
    if field.own_level and field.kind == WORD_FIELD and field.gap == SPACE and not is_upper(field.stop[-1]):
        return False  # as likely the sentence's first word
    if field.kind != BRACKET_FIELD and not is_upper(field.stop[-1]) and passed.is_loose and not passed.time.start:
        return False  # "db:5432 error: refused"
    if not passed.words or passed.time.start or field.kind == BRACKET_FIELD or field.gap != SPACE:
        return True
    return field.level <= INFO or is_only_a_level(field)


cdef bint pass_over(HeaderField* field, Passed* passed, bint in_column) noexcept nogil:
    """False where the field shows that the message has begun."""
    cdef bint is_capitals = skip_letters(field.start, field.stop) == field.stop and is_upper(field.stop[-1])
    cdef bint is_word = (field.kind == WORD_FIELD or is_capitals and field.gap == SPACE) and not in_column
    if is_word and (field.start[0] >= 128 or class_of(field.start, field.stop) == FUNCTION_WORD):
        return False
    if field.time.start and passed.words <= 1 and not passed.is_message:
        passed.time = field.time
    passed.fields += 1
    passed.words += is_word
    passed.is_loose |= not (in_column or field.kind in (BRACKET_FIELD, NUMBER_FIELD))
    passed.has_outcome |= field.says == OUTCOME
    passed.is_message |= field.says != ORDINARY and not field.level or field.stop[-1] == b'='
    passed.is_message |= is_word and (field.gap == COLON or fits(PARTICIPLE_FORM, field.start, field.stop))
    return passed.words <= MAX_WORDS


cdef Text after_anchors(Search* search, unsigned char* mark) noexcept nogil:
    """Finds the time and the level. Returns where the header surely reaches, and the separator there."""
    cdef Header* header = &search.header
    cdef Text p = search.line, header_end = p
    cdef Passed passed = Passed(0, 0, False, False, False, Span(NULL, NULL))
    cdef HeaderField field
    cdef unsigned char mark_before = 0
    cdef bint in_column, is_anchor, may_cut
    for place in range(MAX_FIELDS):
        next_field(search, p, mark_before, &field)
        if field.kind == NO_FIELD:
            break
        in_column = field.mark != 0 and (field.mark == mark_before or not place and field.mark in b'|\t')
        is_anchor = may_cut = False
        if field.time.start and is_lines_time(search, &field, &passed, in_column):
            set_part(search, TIME_PART, field.time.start, field.time.end)
            is_anchor, may_cut = True, not (field.says or passed.words and header.level)
        if field.level and not header.level:
            if is_set_as_a_level(search, &field, &passed, in_column):
                if passed.time.start:
                    set_part(search, TIME_PART, passed.time.start, passed.time.end)
                header.level, is_anchor, may_cut = field.level, True, may_cut_up_to_level(&field, &passed)
            elif not (passed.is_loose or capital_level_at(search, field.next)) and starts_with_trouble(search, &field):
                header.level, is_anchor = field.level, True
            header.own_level = field.own_level if header.level else 0
            header.traits |= LEVEL_STAYS if header.level and not may_cut else 0
        if may_cut:
            header_end, mark[0], passed = field.next, field.mark, Passed(0, 0, False, False, False, Span(NULL, NULL))
        elif is_anchor or not pass_over(&field, &passed, in_column):
            break
        if header.level and has_part(header, TIME_PART):
            break
        p, mark_before = field.next, field.mark
    return header_end


cdef Text after_id(Text p, Text end) noexcept nogil:
    """`trace_id=0af765`, of which the value is missing outside a trace; or a place in the code: `[saveCart,41] - `."""
    cdef Text stop = form_end(PLACE_FORM, p, end)
    if stop and stop < end and not fits(NO_PLACE_FORM, p, stop):
        return stop - 1
    return form_end(TRACE_PAIR_FORM, p, end)


cdef bint is_trace_bracket(HeaderField* field) noexcept nogil:
    """`[210740ca-…]`, `[shop,0af765…,b7ad6b…]`, `[TID:N/A]`"""
    if field.says or field.start[0] != b'[':
        return False
    if fits(TRACE_BRACKET_FORM, field.start, field.stop):
        return True
    return not field.words and form_end(TRACE_PAIR_FORM, field.start + 1, field.stop - 1) != NULL


cdef Text after_ids(Search* search, Text p) noexcept nogil:
    cdef HeaderField field
    cdef Text stop
    for _ in range(MAX_FIELDS):
        if stop := after_id(p, search.end):
            field.kind, field.level = NAME_FIELD, UNKNOWN
            p = skip_gap(stop, search.end, &field)
            continue
        next_field(search, p, 0, &field)
        if field.kind == BRACKET_FIELD:
            if not is_trace_bracket(&field):
                break
        elif field.next == search.end or not fits(HEX_ID_FORM, p, field.stop):
            break  # a bare UUID is as likely what the message is about
        p = field.next
    search.furthest = max(search.furthest, p)
    return p


cdef bint is_context(HeaderField* field) noexcept nogil:
    """A bracket that holds a thread, a process, a logger or nothing; not a tag, a status or an error's code."""
    cdef Text p = skip_spaces(field.start + 1, field.stop - 1), stop = trimmed(p, field.stop - 1)
    if field.gap == GLUED and (field.next[0] in b':=' or is_alnum(field.next[0]) and field.start[0] != b'['):
        return False  # a key, or the start of a word
    if field.says or field.words > 1 or field.words and (holds(p, stop, b' ') or holds(p, stop, b'=')):
        return False
    return p == stop or fits(THREAD_FORM, p, stop) or is_class_name(p, stop)


cdef bint is_logger(HeaderField* field, Text end) noexcept nogil:
    """A qualified or CamelCase name, or a source line, that is set off from what follows."""
    cdef Text p = field.start, stop = field.stop
    if field.kind != NAME_FIELD or field.says or not fits(LOGGER_FORM, p, stop):
        return False
    if fits(EXCEPTION_FORM, p, stop) or find_text(p, stop, b"://"):
        return False
    if not (holds(p, stop, b'.') or holds(p, stop, b':')):
        return has_lower(p, stop) and field.gap == DASH and not is_digit(field.next[0]) and not holds(p, stop, b'/')
    if field.gap == COLON and not (is_class_name(p, stop) or fits(SOURCE_FORM, p, stop) or find_text(p, stop, b"::")):
        return False  # as likely the subject: `config.yaml: not found`
    return field.gap >= PADDING or field.next[0] == b'[' or after_id(field.next, end) != NULL


cdef bint is_context_at(Search* search, Text p) noexcept nogil:
    cdef HeaderField field
    next_field(search, p, 0, &field)
    return field.kind == BRACKET_FIELD and field.next < search.end and (is_context(&field) or is_trace_bracket(&field))


cdef bint is_header_bracket(Search* search, HeaderField* field, bint follows_logger) noexcept nogil:
    """One of a row of brackets is header only if the next is too."""
    if field.gap == DASH and not field.says and (field.words <= 1 or holds(field.start, field.stop, b'0')):
        return True
    if not (is_context(field) or follows_logger and starts_with(field.start, field.stop, b"[-]")):
        return False
    return field.gap != GLUED or field.next[0] != b'[' or is_context_at(search, field.next)


cdef bint is_process_id(HeaderField* field, bint in_column) noexcept nogil:
    """Three digits are as likely a status, and a number with only a space after it starts a sentence."""
    if field.stop - field.start == 3:
        return False
    return in_column or field.mark == b']' or field.gap == DASH and field.next - field.stop > 3


cdef Text after_context(Search* search, Text p, unsigned char mark_before) noexcept nogil:
    """Past the thread, the process id, the logger, the source line and trace ids.

    A field that could be either is header only if a logger comes after it.
    """
    cdef Text end = search.end, header_end = p, stop
    cdef HeaderField field
    cdef WordClass undecided = ORDINARY  # what the fields since `header_end` say
    cdef int tags = 0
    cdef bint in_column, is_header, is_named = False
    for _ in range(MAX_FIELDS):
        if p == header_end and (stop := after_ids(search, p)) > p:
            p = header_end = stop
        next_field(search, p, mark_before, &field)
        if field.kind == NO_FIELD or field.next == end or field.level or field.says == FAILURE:
            break
        in_column = field.mark != 0 and field.mark == mark_before and field.gap == COLUMN and field.next[0] != b'{'
        if field.kind == BRACKET_FIELD:
            is_header = not (undecided or tags) and is_header_bracket(search, &field, is_named)
            if is_header and (p == header_end or field.gap == DASH):
                header_end = field.next
            elif (tags := tags + 1) > 2:
                break
        elif not is_named and is_logger(&field, end) or in_column and fits(SOURCE_FORM, field.start, field.stop):
            if undecided and not is_class_name(field.start, field.stop):
                break
            header_end, undecided, tags, is_named = field.next, ORDINARY, 0, True
            if field.gap in (COLON, DASH):
                return after_ids(search, header_end)
        elif field.kind == NAME_FIELD and not is_named and is_class_name(field.start, field.stop):
            # The class may be the message's subject.
            return p if tags and field.start[-1] == b' ' and not undecided else header_end
        elif field.kind == NUMBER_FIELD:
            if p == header_end and is_process_id(&field, in_column):
                header_end = field.next
            elif not (in_column or field.gap == SPACE or field.gap == PADDING):
                break
        elif not in_column or field.says:
            break
        undecided = max(undecided, field.says) if field.next > header_end else ORDINARY
        p, mark_before = field.next, field.mark
    return header_end


cdef void read_unknown_header(Search* search) noexcept nogil:
    cdef unsigned char mark = 0
    cdef Text header_end = after_anchors(search, &mark)
    if header_end > search.line:
        header_end = after_context(search, header_end, mark)
        search.header.traits |= 0 if search.header.level else ENVELOPE
    search.header.message = header_end - search.line
