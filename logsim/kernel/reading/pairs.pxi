# One pass over the pairs of JSON or logfmt, which finds the value for each role, and the failures that any states.

cdef enum:
    MAX_FAILURES = 3

cdef struct Failure:
    Span key, value

cdef struct Found:  # in one record; of two values for a role, the lower rank wins
    uint64_t roles  # a bit for each that has a value
    uint32_t markers, level_number
    int level, pairs, longest_prose, failure_count
    bint level_is_transport, has_sentence
    Moment moment
    Span inner_key  # of the container that has a message
    Failure[<int>MAX_FAILURES] failures
    Value[<int>ROLES] values
    int[<int>ROLES] ranks

cdef enum:
    FAR_APART = 30 * 86400
    LONGEST_TIME_PART = 32  # bytes of a date, or of a time of day


cdef inline bint has(const Found* found, int role) noexcept nogil:
    return found.roles >> role & 1


cdef inline void put(Found* found, int role, Value value, int rank) noexcept nogil:
    found.roles |= <uint64_t>1 << role
    found.values[role], found.ranks[role] = Value(value.start, value.end, value.form), rank


cdef inline void forget(Found* found, int role) noexcept nogil:
    found.roles &= ~(<uint64_t>1 << role)


cdef void clear(Found* found) noexcept nogil:
    memset(found, 0, <size_t>&found.moment - <size_t>found)
    found.moment = Moment(NAN, NO_TIME)


cdef inline bint comes_before(Span one, Span other) noexcept nogil:
    cdef int order = memcmp(one.start, other.start, min(one.end - one.start, other.end - other.start))
    return order < 0 or order == 0 and one.end - one.start < other.end - other.start


cdef void add_failure(Found* found, Span key, Span value) noexcept nogil:
    """Keeps the first few by key, so that the order of a record's keys does not matter."""
    cdef int place = found.failure_count
    found.failure_count += place < MAX_FAILURES
    while place and comes_before(key, found.failures[place - 1].key):
        if place < MAX_FAILURES:
            found.failures[place] = found.failures[place - 1]
        place -= 1
    if place < MAX_FAILURES:
        found.failures[place] = Failure(key, value)


cdef bint is_method_value(Value value) noexcept nogil:
    """In any case."""
    cdef unsigned char[8] capitals
    cdef Py_ssize_t place, length = trimmed(value.start, value.end) - value.start
    for place in range(min(length, 8)):
        capitals[place] = value.start[place] & ~32
    return length <= 8 and is_http_method(capitals, capitals + length)


cdef Text path_in_route(Value route) noexcept nogil:
    """The path can follow a method, as in nginx's `request`, and a scheme and a host. Its slashes may be escaped."""
    cdef Text p = skip_letters(route.start, route.end)
    p = p + 1 if peek(p, route.end) == b' ' else route.start
    cdef Text stop = skip_letters(p, route.end)
    if stop > p and (starts_with(stop, route.end, b"://") or starts_with(stop, route.end, b":\\/\\/")):
        p = stop + (3 if stop[1] == b'/' else 5)
        return <Text>memchr(p, b'/', route.end - p)
    return p if peek(p + (peek(p, route.end) == b'\\'), route.end) == b'/' else NULL


cdef void settle_request(Found* found) noexcept nogil:
    """Leaves a route only if it has a method and a path, and cuts it to its path."""
    if not has(found, ROUTE_ROLE):
        return
    cdef Value* route = &found.values[ROUTE_ROLE]
    cdef Text stop = skip_letters(route.start, route.end)
    if peek(stop, route.end) == b' ':
        put(found, METHOD_ROLE, Value(route.start, stop, BARE), 0)
    route.start = path_in_route(route[0])
    if not (route.start and has(found, METHOD_ROLE) and is_method_value(found.values[METHOD_ROLE])):
        forget(found, ROUTE_ROLE)


cdef inline bint is_blank_value(Value value) noexcept nogil:
    """It is empty, or is true, false, null or NaN."""
    return value.start == value.end or value.form == LITERAL and is_letter(value.start[0])


cdef unsigned char* put_time_part(Value value, unsigned char* output) noexcept nogil:
    cdef unsigned char[SHORT] room
    cdef Span text = cut(short_unescaped(value, room), LONGEST_TIME_PART)
    return <unsigned char*>memcpy(output, text.start, length_of(text)) + length_of(text)


@cython.final
cdef class Pairs:
    cdef Meanings meanings
    cdef Clock clock

    def __cinit__(self, rules, Clock clock not None):
        self.meanings, self.clock = Meanings(rules), clock

    cdef Text read_json(self, Text p, Text end, Found* found) except NOT_A_PLACE nogil:
        """The end of the object at `p`. NULL if it is broken, and `found` then has what came before the fault."""
        clear(found)
        p = self.read_object(p, end, found, NULL)
        self.settle(found)
        return p

    cdef bint read_logfmt(self, Text p, Text end, Found* found) except -1 nogil:
        """Words without a key extend a bare message or cause. `longest_prose` counts those that follow other values."""
        cdef Text mark, stop
        cdef KeyPath path
        cdef Value value
        cdef Meaning key
        cdef int words
        clear(found)
        while p < end:
            if not (mark := logfmt_key_end(p, end)) or not (stop := read_logfmt_value(mark + 1, end, &value)):
                return False
            path = key_path(NULL, Span(p, mark))
            key = self.meanings.of_key(&path, value.form, is_blank_value(value))[0]
            p, words = skip_spaces(stop, end), 0
            if value.form == BARE and stop[-1] == b':' and not (key.takes_words and not logfmt_key_end(p, end)):
                return False  # it introduces prose, as in `msg=audit(7): pid=4`
            while p < end and not logfmt_key_end(p, end):
                stop = next_space(p, end)
                if key.takes_words:
                    value.end = stop
                    key = self.meanings.of_key(&path, BARE, False)[0]
                else:
                    words += 1
                    if is_failure_in_field(p, stop):
                        add_failure(found, Span(p, p), Span(p, stop))
                p = skip_spaces(stop, end)
            found.pairs, found.longest_prose = found.pairs + 1, max(found.longest_prose, words)
            if not key.roles[0] and starts_with(value.start, value.end, b'{"'):
                self.read_object(value.start, value.end, found, &path)
            found.has_sentence |= value.form == STRING and not key.roles[0] and holds(value.start, value.end, b' ')
            self.take(&path, &key, &value, found)
        self.settle(found)
        return True

    cdef Text read_object(self, Text p, Text end, Found* found, KeyPath* parent) except NOT_A_PLACE nogil:
        cdef Span name
        cdef KeyPath path
        cdef Value value
        cdef Meaning key
        cdef Text stop
        p = skip_spaces(p + 1, end)
        while peek(p, end) == b'"':
            if not (p := read_key(p, end, &name)):
                return NULL
            path = key_path(parent, name)
            if peek(p, end) | 32 != b'{':
                stop = read_value(p, end, &value)
                key = self.meanings.of_key(&path, value.form, is_blank_value(value))[0]
            else:
                value.form = OBJECT if p[0] == b'{' else ARRAY
                key = self.meanings.of_key(&path, value.form, peek(skip_spaces(p + 1, end), end) | 32 == b'}')[0]
                if not key.is_opened:
                    stop = nested_end(p, end)
                elif value.form == OBJECT:
                    stop = self.read_object(p, end, found, &path)
                else:
                    stop = self.read_array(p, end, found, &path)
                value.start, value.end = p, stop or p
                if not parent and has(found, INNER_MESSAGE_ROLE) and found.values[INNER_MESSAGE_ROLE].form == STRING:
                    # the message is in this container
                    found.values[INNER_MESSAGE_ROLE], found.inner_key = value, name
            if stop or key.roles[0] == TRACE_ROLE:  # the start of a trace still names its exception
                self.take(&path, &key, &value, found)
            if not (stop and (p := next_item(stop, end))):
                return NULL
        return p + 1 if peek(p, end) == b'}' else NULL

    cdef Text read_array(self, Text p, Text end, Found* found, KeyPath* path) except NOT_A_PLACE nogil:
        """Of errors or chained exceptions, of which the last counts."""
        cdef Value value
        p = skip_spaces(p + 1, end)
        while peek(p, end) != b']':
            if peek(p, end) == b'{':
                p = self.read_object(p, end, found, path)
            elif (p := read_value(p, end, &value)) and value.form == STRING:
                self.take(path, self.meanings.of_key(path, STRING, is_blank_value(value)), &value, found)
            if not (p and (p := next_item(p, end))):
                return NULL
        return p + 1

    cdef int take(self, KeyPath* path, Meaning* key, Value* value, Found* found) except -1 nogil:
        """Values come by pointer: to copy one that has just been written stalls the processor."""
        cdef int place = 0
        if value.form == LITERAL and ends_with(value.start, value.end, b".0"):  # from a filter in Lua or JavaScript
            value.end -= 2
        found.markers |= key.markers
        cdef Meaning* meaning = self.meanings.of_value(path, key, value)
        if meaning.is_failure:
            add_failure(found, path.key, Span(value.start, value.end))
        while place < MAX_ROLES and meaning.roles[place]:
            self.offer(meaning, meaning.roles[place], meaning.ranks[place], value, found)
            place += 1
        return 0

    cdef int offer(self, Meaning* meaning, int role, int rank, Value* value, Found* found) except -1 nogil:
        """Of one key, the later value counts."""
        if role == TIME_ROLE:
            return self.offer_time(rank, value, found, False)
        if has(found, role) and rank > found.ranks[role]:
            return 0
        if role == METHOD_ROLE and not is_method_value(value[0]) or role == ROUTE_ROLE and not path_in_route(value[0]):
            return 0
        if role == NAME_ROLE and value.start[0] < b'A':  # a number names nothing once it is masked
            return 0
        if role == LEVEL_ROLE:
            found.level, found.level_is_transport = meaning.level, meaning.is_transport
        elif role == LEVEL_NUMBER_ROLE:
            found.level_number = meaning.level
        put(found, role, value[0], rank)
        return 0

    cdef int offer_time(self, int rank, Value* value, Found* found, bint may_be_duration) except -1 nogil:
        """One that is certain beats one that is not. A vague key's counts only in a file, which has nothing better."""
        cdef unsigned char[SHORT] room
        cdef bint outranks = not found.moment.trust or rank <= found.ranks[TIME_ROLE]
        if not 9 <= value.end - value.start <= SHORT or rank & VAGUE and not self.clock.assumes_utc:
            return 0
        if found.moment.trust > ZONE_ASSUMED and not outranks:
            return 0
        cdef Moment moment
        self.clock.read(short_unescaped(value[0], room), &moment)
        if rank & VAGUE:
            moment.trust = min(moment.trust, ZONE_ASSUMED)
        if may_be_duration and found.moment.trust > ZONE_ASSUMED and fabs(moment.time - found.moment.time) > FAR_APART:
            return 0
        if moment.trust > found.moment.trust or moment.trust and moment.trust == found.moment.trust and outranks:
            found.moment = moment
            put(found, TIME_ROLE, value[0], rank)
        return 0

    cdef int settle(self, Found* found) except -1 nogil:
        """What only the whole record shows."""
        cdef Meaning* scale
        cdef Value nothing = Value(NULL, NULL, BARE)
        cdef unsigned char[2 * LONGEST_TIME_PART + 1] joined
        if has(found, LEVEL_NUMBER_ROLE) or found.markers and not found.level:
            scale = self.meanings.of_scale(found.level_number, found.markers)
            if scale.level:
                self.offer(scale, LEVEL_ROLE, scale.ranks[0], &nothing, found)
        if has(found, TIME_OR_DURATION_ROLE):
            self.offer_time(found.ranks[TIME_OR_DURATION_ROLE], &found.values[TIME_OR_DURATION_ROLE], found, True)
        if not found.moment.trust and has(found, DATE_ROLE) and has(found, CLOCK_ROLE):
            stop = put_time_part(found.values[DATE_ROLE], joined)
            stop[0] = b' '
            self.clock.read(Span(<Text>joined, put_time_part(found.values[CLOCK_ROLE], stop + 1)), &found.moment)
        settle_request(found)
        return 0
