"""One pass over the pairs of JSON or logfmt, which finds the value for each role."""

cimport cython
from libc.math cimport fabs

from logsim.events cimport _lexer as lexer
from logsim.events._clock cimport ZONE_ASSUMED, Moment
from logsim.events._found cimport *
from logsim.events._key_table cimport *
from logsim.events._syntax cimport *
from logsim.events._text cimport find, holds, span_of, trimmed, unescape
from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

from logsim.events.levels import CHOSEN_FIELD_LEVELS, FIELD_LEVEL_WORDS

cdef enum:
    ROOT = 1  # the scope of a record's own keys
    DEEPEST = 12
    SHORT = 96  # bytes of a key, a level or a time
    CHAINED = 100  # taken off the ranks in an exception's own cause, so that the deepest wins
    FAR_APART = 30 * 86400

cdef WordTable FIELD_LEVELS = WordTable(FIELD_LEVEL_WORDS)
cdef uint64_t ONE = 1
cdef uint64_t NESTED_ROLES = (ONE << LABEL) - (ONE << CAUSE) | ONE << LEVEL | ONE << SERVICE


cdef inline int number_in(Value value) noexcept:
    """A small whole number, or -1."""
    cdef int number = 0
    cdef Text p = value.start
    if value.end - p > 4 or skip_digits(p, value.end) != value.end:
        return -1
    while p < value.end:
        number, p = number * 10 + p[0] - 48, p + 1
    return number


cdef int level_in(Value value) noexcept:
    """`warn`, `W`, slog's `ERROR+2`, `Level.INFO`; or the first such in a list of tags."""
    cdef unsigned char[SHORT] room
    cdef Span text = Span(value.start, value.end)
    if value.form == STRING:
        text = short_unescaped(text, room)
    cdef Text p = skip_spaces(text.start, text.end), end = trimmed(p, text.end), stop
    cdef int level
    if value.form == ARRAY:
        p = skip_spaces(p + 1, end)
        while p and (p := read_value(p, end, &value)):
            if value.form == STRING and (level := lexer.level_word(value.start, value.end)):
                return level
            p = next_item(p, end)
        return 0
    stop = lexer.word_end(p, end)
    if peek(stop, end) == b'.' and is_letter(p[0]):
        p, stop = stop + 1, lexer.word_end(stop + 1, end)
    if stop == p or stop < end and not (stop[0] in b'+-' and skip_digits(stop + 1, end) == end):
        return 0
    if stop - p == 1 or stop - p == 2 and p[0] == b'D' and is_digit(p[1]):
        return lexer.level_letter(p[0] & ~32) if is_letter(p[0]) else 0
    return lexer.level_word(p, stop) or (FIELD_LEVELS.get(p, stop) if stop - p < 8 else 0)


cdef int level_of(bytes text) except -1:
    """The level in a text that the user says is one."""
    cdef Value value = Value(text, <Text>text + len(text), BARE)
    return level_in(value) or (CHOSEN_FIELD_LEVELS.get(number_in(value), 0) if text else 0)


cdef inline bint is_trace(Value value) noexcept:
    return find(value.start, value.end, b"\\n") != NULL or holds(value.start, value.end, b'\n') or value.start[0] == b'['


cdef inline Span short_unescaped(Span text, unsigned char* room) noexcept:
    """Into `room`, which has SHORT bytes. A longer text stays as it is."""
    if text.end - text.start <= SHORT and holds(text.start, text.end, b'\\'):
        text.start, text.end = room, unescape(text.start, text.end, room)
    return text


@cython.final
cdef class Pairs:
    def __cinit__(self, KeyTable table not None, Clock clock not None):
        self.table, self.clock = table, clock

    cdef Text read_json(self, Text p, Text end, Found* found) except? NULL:
        """The end of the object at `p`. NULL if it is broken, and `found` then has what came before the fault."""
        clear(found)
        p = self.read_object(p, end, found, ROOT, 0, False, 0)
        self.settle(found)
        return p

    cdef bint read_logfmt(self, Text p, Text end, Found* found) except -1:
        """Words without a key extend a bare message or cause. `longest_prose` counts those that follow other values."""
        cdef Text mark, stop
        cdef Span name
        cdef Value value
        cdef Key* key
        cdef int words
        cdef bint takes_words
        clear(found)
        while p < end:
            if not (mark := logfmt_key_end(p, end)) or not (stop := read_logfmt_value(mark + 1, end, &value)):
                return False
            name = Span(p, mark)
            key = self.table.get(ROOT, name)
            takes_words = value.form == BARE and key != NULL and key.role_count and key.roles[0] in (MESSAGE, CAUSE)
            p, words = skip_spaces(stop, end), 0
            if value.form == BARE and stop[-1] == b':' and not (takes_words and not logfmt_key_end(p, end)):
                return False  # it introduces prose, as in `msg=audit(7): pid=4`
            while p < end and not logfmt_key_end(p, end):
                stop = next_space(p, end)
                if takes_words:
                    value.end = stop
                else:
                    words += 1
                    if lexer.class_of(p, stop) == lexer.FAILURE:
                        add_failure(found, Span(p, p), Span(p, stop))
                p = skip_spaces(stop, end)
            found.pairs, found.longest_prose = found.pairs + 1, max(found.longest_prose, words)
            if not key and starts_with(value.start, value.end, b'{"'):
                read_foreign(value.start, value.end, found)
            self.take(key, name, value, found, 0)
        self.settle(found)
        return True

    cdef Text read_object(
        self, Text p, Text end, Found* found, int scope, int penalty, bint is_container, int depth
    ) except? NULL:
        cdef Span name, plain
        cdef unsigned char[SHORT] room
        cdef Value value
        cdef Key* key
        cdef int nesting
        cdef Text stop
        p = skip_spaces(p + 1, end)
        while peek(p, end) == b'"':
            if not (p := read_key(p, end, &name)):
                return NULL
            plain = short_unescaped(name, room)
            key, nesting = self.table.get(scope, plain) if scope else NULL, 0
            if not key and is_container:
                key, nesting = self.table.get(ROOT, plain), NESTED
            if key != NULL and (key.scope != 0 or key.is_container) and peek(p, end) | 32 == b'{' and depth < DEEPEST:
                stop = self.read_below(key, name, p, end, found, penalty + nesting, depth)
                value.start, value.end, value.form = p, stop or p, OBJECT if p[0] == b'{' else ARRAY
            elif key == NULL and not depth and peek(p, end) == b'{':
                stop = read_foreign(p, end, found)
                value = Value(p, p, OBJECT)
            else:
                stop = read_value(p, end, &value)
            if stop or key != NULL and key.roles[0] == TRACE:  # the start of a trace still names its exception
                self.take(key, name, value, found, penalty + nesting)
            if not (stop and (p := next_item(stop, end))):
                return NULL
        return p + 1 if peek(p, end) == b'}' else NULL

    cdef Text read_below(
        self, Key* key, Span name, Text p, Text end, Found* found, int penalty, int depth
    ) except? NULL:
        """An object under a known key; or a list of them, as of chained exceptions, of which the last counts."""
        cdef Text stop
        cdef Value value
        cdef bint is_container = key.is_container and not is_nested(penalty)
        penalty -= CHAINED * key.is_cause
        if p[0] == b'{':
            found.has_inner_message &= not is_container
            stop = self.read_object(p, end, found, key.scope, penalty, is_container, depth + 1)
            if stop and is_container and found.has_inner_message:
                if not found.inner.start or comes_before(name, found.inner_key):
                    found.inner, found.inner_key = Span(p, stop), name
            return stop
        p = skip_spaces(p + 1, end)
        while peek(p, end) != b']':
            if peek(p, end) == b'{' and not key.is_container:
                p = self.read_object(p, end, found, key.scope, penalty, False, depth + 1)
            else:
                p = read_value(p, end, &value)
            if not (p and (p := next_item(p, end))):
                return NULL
        return p + 1

    cdef int take(self, Key* key, Span name, Value value, Found* found, int penalty) except -1:
        cdef int place, role
        if not key or not key.role_count or key.roles[0] == OUTCOME and value.form != STRING:
            check_outcome(name, value, found, False)
        elif key.roles[0] == CAUSE and value.form != STRING and not is_digit(peek(value.start, value.end)):
            check_outcome(name, value, found, False)
        elif key.roles[0] == LEVEL and key.ranks[0] >= VAGUE and not level_in(value):  # such as `type`
            check_outcome(name, value, found, False)
        elif key.roles[0] == TRACE and value.start < value.end and not is_trace(value):
            check_outcome(name, value, found, True)
        if not key:
            return 0
        if not is_nested(penalty):
            found.markers |= key.markers
        if value.form == LITERAL and is_letter(peek(value.start, value.end)):  # true, false, null or NaN
            return 0
        if value.start == value.end:
            found.has_blank_message |= key.roles[0] == MESSAGE and key.role_count > 0 and key.ranks[0] + penalty < VAGUE
            return 0
        if value.form == LITERAL and ends_with(value.start, value.end, b".0"):  # from a filter in Lua or JavaScript
            value.end -= 2
        for place in range(key.role_count):
            role = key.roles[place]
            if role == OUTCOME:
                if value.form == STRING:
                    check_outcome(name, value, found, False)
            elif not is_nested(penalty) or NESTED_ROLES >> role & 1 and key.ranks[place] < VAGUE:
                self.offer(key, role, key.ranks[place] + penalty, value, found)
            elif role == MESSAGE and value.form == STRING and key.ranks[place] < VAGUE:
                found.has_inner_message = True
        return 0

    cdef int offer(self, Key* key, int role, int rank, Value value, Found* found) except -1:
        cdef int level
        if role == TIME:
            return self.offer_time(key, rank, value, found)
        rank += VAGUE if role == CAUSE and value.form == LITERAL else 0  # a text says more than a number
        if not is_better(found, role, rank, value):
            return 0
        if role == LEVEL:
            if value.form == OBJECT or not (level := level_in(value)):
                return 0
            if level == lexer.FATAL and is_vague(rank) and key.roles[0] != OUTCOME:
                return 0  # a ticket's priority is `critical`, and a rule's type is `alert`
            found.level = level
        elif role == PARSED:
            if value.form != OBJECT or peek(skip_spaces(value.start + 1, value.end), value.end) != b'"':
                return 0
        elif role == BATCH:
            if value.form != ARRAY:
                return 0
        elif value.form > LITERAL:
            rank = LAST_RESORT + 1  # only if nothing inside it is better
            if role != CAUSE or value.end - value.start <= 4 or not is_better(found, role, rank, value):
                return 0
        elif role == CAUSE and says_nothing(Span(value.start, value.end)):
            return 0
        elif role == MESSAGE and value.form == LITERAL:
            return 0
        elif role == LEVEL_NUMBER:
            if not 0 <= number_in(value) < HIGHEST_LEVEL_NUMBER:
                return 0
            found.scales = key.scales
        elif role == STATUS and not (value.end - value.start == 3 and 100 <= number_in(value) < 600):
            return 0
        put(found, role, value, rank)
        return 0

    cdef int offer_time(self, Key* key, int rank, Value value, Found* found) except -1:
        """One that is certain beats one that is not. A vague key's counts only in a file, which has nothing better."""
        cdef unsigned char[SHORT] room
        if value.form > LITERAL or not 9 <= value.end - value.start <= SHORT or rank >= VAGUE and not self.clock.assumes_utc:
            return 0
        cdef bint outranks = not found.moment.trust or rank <= found.ranks[TIME]
        if found.moment.trust > ZONE_ASSUMED and not (outranks or found.may_be_duration):
            return 0
        cdef Span text = short_unescaped(Span(value.start, value.end), room)
        cdef Moment moment = self.clock.moment_of(text.start, text.end)
        if rank >= VAGUE:
            moment.trust = min(moment.trust, ZONE_ASSUMED)
        # Under `time`, a number that is far from the record's other time counts nanoseconds taken, and is no epoch.
        cdef bint may_be_duration = value.form == LITERAL and rank > 0 and key.length == 4 and key.name[0] == b't'
        if may_be_duration != found.may_be_duration and fabs(moment.time - found.moment.time) > FAR_APART:
            outranks = found.may_be_duration
        if moment.trust > found.moment.trust or moment.trust and moment.trust == found.moment.trust and outranks:
            found.moment, found.may_be_duration = moment, may_be_duration
            put(found, TIME, value, rank)
        return 0

    cdef int settle(self, Found* found) except -1:
        """What only the whole record shows: the scale of a level's number, and a time that is in two fields."""
        cdef int number, place
        cdef Scale* scale
        if has(found, LEVEL_NUMBER) and not word_beats_number(found):
            number = number_in(found.values[LEVEL_NUMBER])
            for place in range(MAX_SCALES):
                scale = &self.table.scales[place]
                if found.scales >> place & 1 and scale.levels[number] and shows(found.markers, scale):
                    found.level, found.level_is_transport = scale.levels[number], scale.is_transport
                    forget(found, LEVEL)
                    break
        if not found.level and found.markers & self.table.info_markers:
            found.level = lexer.INFO
        if not found.moment.trust and has(found, DATE) and has(found, CLOCK):
            joined = text_of(found.values[DATE])[:32] + b" " + text_of(found.values[CLOCK])[:32]
            found.moment = self.clock.moment_of(span_of(joined).start, span_of(joined).end)
        return 0


cdef inline bint word_beats_number(Found* found) noexcept:
    """Unless the word's key is vague, or the user has chosen the number's."""
    return has(found, LEVEL) and found.ranks[LEVEL] < (0 if found.ranks[LEVEL_NUMBER] < 0 else VAGUE)


cdef inline bint shows(uint32_t markers, Scale* scale) noexcept:
    cdef int place
    for place in range(MAX_MARKERS):
        if markers & scale.markers[place] == scale.markers[place]:
            return True
    return False
