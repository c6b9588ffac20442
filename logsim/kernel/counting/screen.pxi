# Keeps out of the sample a value that only the rest of its record shows to be a secret.
#
# To search a whole record is slow. So one is spared it if its values have all been seen in the clear. A price or a size
# is seldom the same twice, so a number counts as seen if another as long has been, unless the record may give it away:
# by saying it twice, as in `otp=4821 echo=4821`, or with a secret's name as a value, as in `name=pin value=4821`.

cdef enum:
    MAX_CLEARED = 100_000


cdef inline uint64_t value_key(Template template, EventValue value) except? 0:
    """Any seconds have the same."""
    cdef uint64_t given = 0
    if value.word is not None:
        given = hash(value.word)
    elif value.type != SECONDS_VALUE:
        memcpy(&given, &value.number, sizeof(given))
    return mixed(mixed(template.number ^ value.name.hash) + value.type) ^ given


cdef inline uint64_t length_key(Template template, EventValue value) noexcept:
    return mixed(template.number ^ value.name.hash) + <int>log10(1 + fabs(value.number))


cdef inline Span searched_text(Event* event, int number) noexcept:
    cdef Span text = event_text(event, number)
    return Span(text.start, min(text.end, text.start + LONGEST_TEXT))


cdef bint says_twice(Span text, double number) noexcept:
    cdef Text p = text.start, stop
    cdef Quantity found
    cdef int count = 0
    while p < text.end:
        if (stop := skip_digits(p, text.end)) > p:
            if peek(stop, text.end) == b'.' and is_digit(peek(stop + 1, text.end)):
                stop = skip_digits(stop + 1, text.end)
            count += read_quantity(p, stop, &found) != NULL and found.value == number
        p = stop + 1
    return count > 1


cdef bint names_a_secret(Span text) noexcept:
    """Other than by a key alone, whose value is never taken. In `reset code=`, the key is only `code`."""
    cdef Text p = text.start, stop, mark
    cdef int kind
    while p < text.end:
        mark = stop = name_end(p, text.end)
        while peek(mark, text.end) in b'\\"':
            mark += 1
        if stop > p and (kind := kind_of_key(text.start, stop)) > FILLER_KIND:
            if peek(mark, text.end) not in b':=' or kind_of_key(p, stop) != kind:
                return True
        p = stop + 1
    return False


@cython.final
cdef class Screen:
    cdef object judge
    cdef ValueFinder finder
    cdef set cleared

    def __cinit__(self, judge, ValueFinder finder not None):
        self.judge, self.finder, self.cleared = judge, finder, set()

    cdef list passed(self, list values, Template template, EventBatch batch, Py_ssize_t place):
        cdef Event* event = &batch.events[place]
        cdef EventValue value
        cdef list unseen = [value for value in values if value_key(template, value) not in self.cleared], passed = []
        if not unseen:
            return values
        cdef bint is_suspect = self.is_suspect(event)
        if is_suspect and self.are_usual_numbers(unseen, template, event):
            return values
        if len(self.cleared) > MAX_CLEARED:
            self.cleared.clear()
        secrets = self.judge.secrets_in(batch.texts(place, LONGEST_TEXT)) if is_suspect else None
        for value in values:
            # A key can be data too, as in a table of visitors by their addresses.
            if not self.judge.may_keep("", value.name.text) or secrets and self.judge.is_among(value.given(), secrets):
                continue
            passed.append(value)
            self.cleared.add(value_key(template, value))
            if is_suspect and value.word is None:
                self.cleared.add(length_key(template, value))
        return passed

    cdef bint is_suspect(self, Event* event) except -1:
        cdef Span text
        cdef int number
        for number in range(event.field_text_count + 1):
            text = searched_text(event, number)
            if may_hold_secret(text.start, text.end) or self.finder.may_hold_own_secret(text.start, text.end):
                return True
        return False

    cdef bint are_usual_numbers(self, list values, Template template, Event* event) except -1:
        cdef EventValue value
        cdef Span text
        cdef int number
        for value in values:
            if value.word is not None or length_key(template, value) not in self.cleared:
                return False
        for number in range(event.field_text_count + 1):
            text = searched_text(event, number)
            if self.finder.may_hold_own_secret(text.start, text.end) or names_a_secret(text):
                return False
            if has_code(text.start, text.end):  # an escape can spell a name
                return False
            for value in values:
                if says_twice(text, fabs(value.number)):
                    return False
        return True
