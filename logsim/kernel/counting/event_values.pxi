# Takes the durations, numbers and short words out of an event's slots and fields.
#
# `mining/event_values.py` says what each name means and where a pattern's groups are. It is asked once for a name or
# a layout.

cpdef enum:
    MAX_VALUES = 24  # of an event
    LONGEST_WORD = 64  # characters, of a name too
    LONGEST_TEXT = 16384  # bytes; a longer record gives no fields

cdef enum:
    MAX_SLOTS = 24
    MAX_DEPTH = 3  # of fields inside fields
    LONGEST_ESCAPE = 12  # bytes of one character in JSON

cdef enum:  # as in `ValueType`
    SECONDS_VALUE, DURATION_VALUE, NUMBER_VALUE, BYTES_VALUE, WORD_VALUE, ADDRESS_VALUE

cdef double LARGEST_NUMBER = 1e7  # a longer one may be an id, so it is kept only if it recurs, as a word is
cdef double LARGEST_DURATION = 1e12  # in a unit that is not known, which may be nanoseconds


@cython.final
cdef class Name:
    """Of a slot or a field. `type` and `scale` are those of a bare number under it."""

    cdef readonly str text
    cdef uint64_t hash
    cdef readonly int type
    cdef double scale, largest
    cdef bint is_setting

    def __cinit__(self, str text not None, int type=NUMBER_VALUE, double scale=1, is_setting=False, may_be_large=False):
        self.text, self.hash, self.type, self.scale, self.is_setting = text, hash(text), type, scale, is_setting
        self.largest = LARGEST_DURATION if may_be_large else LARGEST_NUMBER


@cython.final
cdef class Slot:
    """How one is read: whole under its `name`, or by the groups that `groups_in(its text)` finds."""

    cdef Name name
    cdef object groups_in
    cdef uint64_t key  # the same for those that find the same groups
    cdef bint has_pairs, is_time, may_be_clock_span

    def __cinit__(self, Name name=None, groups_in=None, has_pairs=False, is_time=False, may_be_clock_span=False):
        self.name, self.groups_in, self.has_pairs = name, groups_in, has_pairs
        self.key = hash((name and name.text, has_pairs))
        self.is_time, self.may_be_clock_span = is_time, may_be_clock_span


@cython.final
cdef class ValuePlan:
    """For the events of one template. `line` reads the whole of the first line."""

    cdef list slots  # None for one that is not kept
    cdef Slot line
    cdef bint starts_with_slot, may_name_hosts, says_where_it_listens

    def __cinit__(self, list slots not None, Slot line, starts_with_slot, may_name_hosts, says_where_it_listens):
        self.slots, self.line, self.starts_with_slot = slots, line, starts_with_slot
        self.may_name_hosts, self.says_where_it_listens = may_name_hosts, says_where_it_listens


@cython.final
@cython.no_gc
@cython.freelist(64)
cdef class EventValue:
    cdef Name name
    cdef int type
    cdef double number
    cdef str word  # None for a number

    cdef object given(self):
        return self.number if self.word is None else self.word


cdef inline EventValue new_value(Name name, int type, double number, str word):
    cdef EventValue value = EventValue.__new__(EventValue)
    value.name, value.type, value.number, value.word = name, type, number, word
    return value


cdef inline bint is_bare_number(Span text) noexcept:
    """`-12.5`"""
    cdef Text start = text.start + (text.start[0] == b'-'), p = skip_digits(start, text.end)
    if p > start and peek(p, text.end) == b'.' and p + 1 < text.end:
        p = skip_digits(p + 1, text.end)
    return start < p == text.end


cdef inline bint is_clock_span(Span text, Quantity* found) noexcept:
    """Under ten hours, and with a fraction of a second: `0:01:03.5`."""
    cdef Text p = text.start + (text.start[0] == b'0' and is_digit(peek(text.start + 1, text.end)))
    if text.end - p < 9 or p[1] != b':' or p[4] != b':' or p[7] != b'.':
        return False
    return read_clock_span(p, text.end, found) == text.end


@cython.final
cdef class ValueReader:
    """`judge` is the `EventValues` that owns it."""

    cdef object judge
    cdef ValueFinder finder
    cdef CacheTable table  # a key gives its name; a layout gives its groups
    cdef Layout layout
    # Of the current event.
    cdef ValuePlan plan
    cdef list values
    cdef Span opening

    def __cinit__(self, judge, ValueFinder finder not None):
        self.judge, self.finder, self.table, self.layout = judge, finder, CacheTable(), Layout()

    def of(self, Template template not None, EventBatch batch not None, Py_ssize_t place):
        if not 0 <= place < batch.count:
            raise IndexError(place)
        cdef EventValue value
        return [(value.name.text, value.type, value.given()) for value in self.read(template, &batch.events[place])]

    cdef list read(self, Template template, Event* event):
        """It leaves out the slots that hold secrets. A word must still pass `may_keep`."""
        cdef Span text
        cdef Slot slot
        cdef int number
        self.finder.read(template, event.message, event.message + event.length, event.layout)
        self.plan, self.values = <ValuePlan?>self.judge.plan_of(template.text, self.finder.plan.pattern), []
        self.opening = Span(NULL, NULL) if self.plan.starts_with_slot else event.line
        for number in range(min(self.finder.plan.count, len(self.plan.slots), MAX_SLOTS)):
            slot = <Slot?>self.plan.slots[number] if self.plan.slots[number] is not None else None
            if slot is not None and self.finder.slot_value(number, &text) == VALUE_FOUND:
                self.add_slot(slot, text)
        if self.plan.line is not None and self.may_read(event.line):
            self.add_slot(self.plan.line, event.line)
        for number in range(event.field_text_count):
            if self.may_read(text := event_text(event, 1 + number)) and not self.add_members(text, None, MAX_DEPTH):
                self.add_pairs(text)
        return self.values

    cdef bint may_read(self, Span text) except -1:
        if text.end - text.start > LONGEST_TEXT:
            return False
        if self.finder.own_secrets is None or not self.finder.own_secrets.may_match(text.start, text.end):
            return True
        return not self.judge.has_own_secret(str_of(text))

    cdef int add_slot(self, Slot slot, Span text) except -1:
        cdef Quantity found
        if slot.groups_in is not None:
            self.add_groups(slot, text)
            return self.add_pairs(text) if slot.has_pairs else 0
        if not slot.is_time or read_quantity(text.start, text.end, &found) == text.end:
            return self.add_text(slot.name, text, False)
        if slot.may_be_clock_span and is_clock_span(text, &found):
            return self.add(new_value(slot.name, SECONDS_VALUE, found.value, None))
        return 0

    cdef int add_groups(self, Slot slot, Span text) except -1:
        cdef Py_ssize_t start, stop
        self.layout.read(text.start, text.end)
        cdef Digest key = self.layout.digest
        key.high ^= slot.key
        cdef CacheEntry* entry = self.table.get(key)
        if not entry:
            entry = self.table.put(key, <list?>slot.groups_in(bytes_of(text)))
        for name, start, stop in <list>entry.value:
            self.add_text(<Name?>name, Span(text.start + start, text.start + stop), False)
        return 0

    cdef int add_pairs(self, Span text) except -1:
        cdef Span key, value
        cdef Text p = text.start
        while len(self.values) < MAX_VALUES and (p := next_pair(text, p, &key, &value)):
            if (name := self.field_named(None, Value(key.start, key.end, BARE), False)) is not None:
                self.add_text(name, value, False)
        return 0

    cdef bint add_members(self, Span text, Name outer, int depth) except -1:
        """False if the text is no JSON object."""
        cdef Span key
        cdef Value value
        if peek(text.start, text.end) != b'{':
            return False
        cdef Text p = skip_spaces(text.start + 1, text.end)
        cdef bint is_json = peek(p, text.end) == b'"'
        while p and peek(p, text.end) == b'"' and (p := read_key(p, text.end, &key)):
            if not (p := read_value(p, text.end, &value)) or len(self.values) == MAX_VALUES:
                break
            name = self.field_named(outer, Value(key.start, key.end, STRING), value.form == OBJECT)
            if name is not None and value.form <= LITERAL:
                self.add_member(name, value)
            elif name is not None and value.form == OBJECT and depth > 1:
                self.add_members(Span(value.start, value.end), name, depth - 1)
            p = next_item(p, text.end)
        return is_json

    cdef Name field_named(self, Name outer, Value key, bint is_object):
        """None if its values are not kept."""
        cdef Digest digest = digest_of(key.start, key.end)
        digest.high ^= (0 if outer is None else outer.hash) + is_object
        cdef CacheEntry* entry = self.table.get(digest)
        if not entry:
            path = ("" if outer is None else f"{outer.text}.") + text_of(key).decode(errors="replace")
            name = self.judge.name(path) if is_object else self.judge.field_name(path)
            entry = self.table.put(digest, None if name is None else <Name?>name)
        return <Name>entry.value

    cdef int add_member(self, Name name, Value value) except -1:
        cdef Span text = Span(value.start, value.end)
        if value.start == value.end:
            return self.add(new_value(name, WORD_VALUE, 0, '""'))
        if value.end - value.start <= LONGEST_ESCAPE * LONGEST_WORD and holds(value.start, value.end, b'\\'):
            unescaped = text_of(value)
            text = span_of(unescaped)
        return self.add_text(name, text, value.form == LITERAL)

    cdef int add_text(self, Name name, Span text, bint is_literal) except -1:
        cdef Quantity found
        cdef Py_ssize_t length = text.end - text.start
        if not 0 < length <= 4 * LONGEST_WORD or length > LONGEST_WORD and len(str_of(text)) > LONGEST_WORD:
            return 0
        if is_bare_number(text) or is_literal and not is_letter(text.start[0]):
            if read_quantity(text.start, text.end, &found) and fabs(found.value * name.scale) < name.largest:
                return self.add(new_value(name, name.type, found.value * name.scale, None))
            if name.type != NUMBER_VALUE:
                return 0
        elif is_digit(text.start[0]) or starts_with(text.start, text.end, b"PT"):
            if read_quantity(text.start, text.end, &found) == trimmed(text.start, text.end):
                if found.kind == BYTES:
                    return self.add(new_value(name, BYTES_VALUE, found.value, None))
                if found.value < LARGEST_NUMBER:  # unlike Go's longest duration, which stands for none
                    is_duration = found.kind == SECONDS and not name.is_setting
                    return self.add(new_value(name, SECONDS_VALUE if is_duration else NUMBER_VALUE, found.value, None))
        if length <= self.opening.end - self.opening.start and not memcmp(text.start, self.opening.start, length):
            return 0  # the field was the message
        return self.add(new_value(name, WORD_VALUE, 0, str_of(text)))

    cdef int add(self, EventValue value) except -1:
        """The first under a name counts."""
        for other in self.values:
            if (<EventValue>other).name.hash == value.name.hash:
                return 0
        if len(self.values) < MAX_VALUES:
            self.values.append(value)
        return 0
