# Remembers what each key means, and each value that matters. Only a new one is put to fields.py.
#
# An answer stays in its place only until the next question.

cpdef enum:  # the roles; rules/fields.toml says which keys play most of them
    MESSAGE_ROLE = 1
    BLANK_MESSAGE_ROLE, INNER_MESSAGE_ROLE, NAME_ROLE, PARSED_ROLE, BATCH_ROLE, SERVICE_ROLE, OWN_SERVICE_ROLE
    LEVEL_ROLE, LEVEL_NUMBER_ROLE, TIME_ROLE, TIME_OR_DURATION_ROLE, DATE_ROLE, CLOCK_ROLE
    CAUSE_ROLE, REASON_ROLE, TRACE_ROLE, TYPE_ROLE, METHOD_ROLE, ROUTE_ROLE, STATUS_ROLE  # these give details,
    EXIT_CODE_ROLE, RPC_CODE_ROLE, ERROR_CODE_ROLE  # and so do these
    LABEL_ROLE  # the known labels, and then the user's
    ROLES = LABEL_ROLE + 14

cpdef enum:
    MAX_ROLES = 4  # of one field
    VAGUE = 1      # a bit of a rank

cdef struct Meaning:  # of a field; fields.py describes the members
    uint8_t[<int>MAX_ROLES] roles
    int[<int>MAX_ROLES] ranks
    uint32_t markers, level
    uint8_t longest, digits, is_screened, is_opened, is_failure, takes_words, is_transport

cdef struct KnownMeaning:
    uint64_t hash
    Meaning meaning

cdef struct KeyPath:
    KeyPath* parent
    Span key
    uint64_t hash

cdef enum:
    MEANING_PLACES = 1 << 15
    LONGEST_FIELD_CODE = 15  # bytes; in a longer value no digit matters

cdef WordTable FAILURE_VALUE_TABLE = WordTable(
    {1: " ".join(FAILURE_VALUES | {json.dumps(word)[1:-1] for word in FAILURE_VALUES})}
)


cdef inline uint64_t mixed_in(uint64_t hash, uint64_t block) noexcept nogil:
    hash = (hash ^ block) * 0x9E3779B97F4A7C15ULL
    return hash ^ hash >> 32


cdef inline uint64_t text_mixed_in(uint64_t hash, Text p, Text end) noexcept nogil:
    hash = mixed_in(hash, end - p + 1)
    while p < end:
        hash, p = mixed_in(hash, load(p, end)), p + 8
    return hash


cdef inline KeyPath key_path(KeyPath* parent, Span key) noexcept nogil:
    return KeyPath(parent, key, text_mixed_in(parent.hash if parent else 0, key.start, key.end))


cdef bint is_failure_in_field(Text p, Text end) noexcept nogil:
    return end - p <= LONGEST_FIELD_CODE and FAILURE_VALUE_TABLE.get(p, end) != 0


cdef tuple keys_on(KeyPath* path):
    if not path:
        return ()
    return (*keys_on(path.parent), text_of(Value(path.key.start, path.key.end, STRING)).decode(errors="replace"))


cdef Text stand_in(Span text, int digits, unsigned char* output) noexcept nogil:
    """Writes a value that means the same, and is shared by all the numbers and ids that do. Returns its end."""
    cdef bint is_zero = True
    if text.end - text.start > LONGEST_FIELD_CODE:
        return blur(text.start, text.end, output)
    for place in range(length_of(text)):
        output[0] = character = text.start[place]
        if is_digit(character):
            if digits <= 0 and not is_zero:
                output[0] = b'9'
            digits, is_zero = digits - 1, is_zero and character == b'0'
        output += 1
    return output


@cython.final
cdef class Meanings:
    cdef object rules
    cdef KnownMeaning* known
    cdef int count

    def __cinit__(self, rules):
        self.rules, self.known = rules, <KnownMeaning*>PyMem_Calloc(MEANING_PLACES, sizeof(KnownMeaning))
        if not self.known:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.known)

    cdef inline Meaning* of_key(self, KeyPath* path, int form, bint is_blank) except NULL nogil:
        cdef uint64_t hash = mixed_in(path.hash, 2 * form + is_blank + 1)
        cdef KnownMeaning* known = self.place_of(hash)
        if known.hash:
            return &known.meaning
        with gil:
            return self.remember(hash, self.rules.of_key(keys_on(path), form, is_blank))

    cdef Meaning* of_value(self, KeyPath* path, Meaning* key, Value* value) except NULL nogil:
        """Most values leave the key's meaning as it is."""
        cdef unsigned char[SHORT] room, copy
        if not key.longest or key.is_screened and not is_failure_in_field(value.start, value.end):
            return key
        cdef Span text = short_unescaped(value[0], room)
        if text.end - text.start > min(key.longest, SHORT):
            return key
        text = Span(<Text>copy, stand_in(text, key.digits, copy))
        cdef uint64_t hash = text_mixed_in(mixed_in(~path.hash, value.form), text.start, text.end)
        cdef KnownMeaning* known = self.place_of(hash)
        if known.hash:
            return &known.meaning
        with gil:
            return self.remember(hash, self.rules.of_value(keys_on(path), value.form, bytes_of(text)))

    cdef Meaning* of_scale(self, uint32_t number, uint32_t markers) except NULL nogil:
        cdef uint64_t hash = mixed_in(mixed_in(~0ULL, number), markers)
        cdef KnownMeaning* known = self.place_of(hash)
        if known.hash:
            return &known.meaning
        with gil:
            return self.remember(hash, self.rules.of_scale(number, markers))

    cdef inline KnownMeaning* place_of(self, uint64_t hash) noexcept nogil:
        cdef uint64_t place = hash % MEANING_PLACES
        while self.known[place].hash and self.known[place].hash != hash:
            place = (place + 1) % MEANING_PLACES
        return &self.known[place]

    cdef Meaning* remember(self, uint64_t hash, dict meaning) except NULL:
        cdef KnownMeaning answer = KnownMeaning(hash, meaning)
        if self.count == MEANING_PLACES // 4 * 3:
            memset(self.known, 0, MEANING_PLACES * sizeof(KnownMeaning))
            self.count = 0
        cdef KnownMeaning* known = self.place_of(hash)
        known[0], self.count = answer, self.count + 1
        return &known.meaning
