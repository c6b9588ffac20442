# Matches the start of a line against all the patterns of layouts.toml at once. The longest match wins.

cpdef enum Step:  # layouts.toml says what each matches
    LITERAL_STEP, BLANKS_STEP, LAST_BLANK_STEP, MESSAGE_STEP, ANY_STEP, END_STEP, MORE_STEP
    TIME_STEP, NAMED_TIME_STEP, SHORT_TIME_STEP, LEVEL_STEP, LETTER_STEP, FORM_STEP
    WORD_STEP, LABEL_STEP, NAME_STEP, NUMBERED_STEP, PROGRAM_STEP, REPLICA_STEP, TEXT_STEP, RAW_STEP

cdef struct Node:
    uint16_t first_child, children  # they lie side by side
    uint16_t pattern  # the number of the one that ends here, from 1
    uint16_t traits
    uint8_t step, character, part, level, layout
    uint64_t[4] starts, follows  # a bit for each byte that can start its field, and come after it

cdef enum:
    LONGEST_RAW = 1024
    MAX_WORDS_PASSED = 4

cdef struct Walk:
    Node* nodes
    Search* search
    Text longest
    int pattern
    Header best


cdef bint is_label(Text p, Text stop) noexcept nogil:
    """A host's or a program's name, and not the start of a sentence."""
    if not (is_alnum(p[0]) or p[0] in b'_#') or level_word(p, stop - (stop[-1] == b':')) or stop[-1] == b':':
        return False
    if memchr(p, b'=', stop - p) or class_of(p, stop) in (FAILURE, OUTCOME, FUNCTION_WORD):
        return False
    if is_http_method(p, stop):
        return False
    return not (is_upper(p[0]) and fits(PARTICIPLE_FORM, p, stop))


cdef Text program_end(Text p, Text end, Span* value) noexcept nogil:
    """Without its folder. An application's name can hold spaces, if a process id follows."""
    cdef Text stop = p, first_end = NULL
    cdef int spaces = 0
    while stop < end and stop[0] not in b'[(:\t' and spaces <= 2:
        if stop[0] == b' ':
            spaces, first_end = spaces + 1, first_end or stop
        elif stop[0] == b'/' and p[0] == b'/':
            value.start = stop + 1
        stop += 1
    if spaces and not (is_upper(p[0]) and starts_with(stop, end, b"[0") and stop[-1] != b' '):
        return NULL
    value.end = stop
    return stop if stop > value.start and is_label(value.start, max(first_end or stop, value.start + 1)) else NULL


cdef Text replica_end(Text p, Text end, Span* value) noexcept nogil:
    """`web-1`, of which the name is `web`."""
    cdef Text stop = next_space(p, end), name_end = stop
    while name_end > p and is_digit(name_end[-1]):
        name_end -= 1
    value.end = name_end - 1
    return stop if p + 1 < name_end < stop and name_end[-1] in b'-_' and is_letter(p[0]) else NULL


cdef Text closed_end(Text p, Text end, unsigned char stopper) noexcept nogil:
    if not stopper:
        return end
    end = min(end, p + LONGEST_RAW)
    return <Text>memchr(p, stopper, end - p) or end


cdef Text text_end(Text p, Text end, unsigned char stopper) noexcept nogil:
    cdef HeaderField field
    cdef Search search
    cdef Text stop = closed_end(p, end, stopper)
    if p[-1] not in b'[(' or stop == end:
        return stop
    search.line = search.furthest = p - 1
    search.end, search.own_levels = stop + 1, NULL
    next_field(&search, p - 1, 0, &field)
    return NULL if field.says == FAILURE or field.level else stop


cdef Text field_end(Node* node, Text p, Search* search, Span* value) noexcept nogil:
    """Where the node's field ends, or NULL. Sets `value` if only a piece of the field is its value."""
    cdef Text end = search.end, stop
    cdef Header* header = &search.header
    cdef unsigned char first = peek(p, end)
    if node.step == BLANKS_STEP:
        return skip_spaces(p, end) if p < end and first <= 32 else NULL
    if node.step == LAST_BLANK_STEP:
        return p + (p < end) if first <= 32 else NULL
    if node.step == END_STEP:
        return p if p == end else NULL
    if node.step == MORE_STEP:
        return p if p < end and first != b'{' else NULL
    if node.step == TEXT_STEP:
        return text_end(p, end, node.character)
    if node.step == RAW_STEP:
        return closed_end(p, end, node.character)
    if node.step == FORM_STEP:
        return form_end(node.character, p, end)
    if first <= 32:
        return NULL
    if node.step == TIME_STEP:
        return stamp_end(p, end)
    if node.step == NAMED_TIME_STEP:
        return NULL if is_digit(first) and peek(skip_digits(p, end), end) < 128 else stamp_end(p, end)
    if node.step == SHORT_TIME_STEP:
        return stamp_end(p + 5, end) if starts_with(p, end, b"0000 ") else NULL
    if node.step == LEVEL_STEP:
        stop = word_end(p, end)
        header.own_level = own_level_place(search, p, stop)
        header.level = level_word(p, stop) or INFO * (header.own_level > 0)
        return stop if header.level else NULL
    if node.step == LETTER_STEP:
        header.level = level_letter(first)
        return p + 1 + (starts_with(p, end, b"D0 ")) if header.level and not is_letter(peek(p + 1, end)) else NULL
    if node.step == PROGRAM_STEP:
        return program_end(p, end, value)
    if node.step == REPLICA_STEP:
        return replica_end(p, end, value)
    stop = next_space_or(p, end, node.character)
    if stop == p or node.step != WORD_STEP and not is_label(p, stop) and not (node.step == NAME_STEP and first == b'.'):
        return NULL
    if node.step == NAME_STEP and (fits(PROSE_FORM, p, stop) or outcome_of_name(p, stop)):
        return NULL
    return NULL if node.step == NUMBERED_STEP and not is_numbered(p, stop) else stop


cdef inline bint is_numbered(Text p, Text stop) noexcept nogil:
    if not is_letter(p[0]) or memchr(p, b':', stop - p):
        return False
    return memchr(p, b'0', stop - p) or memchr(p, b'.', stop - p) and not is_class_name(p, stop)


cdef inline bint holds_bit(const uint64_t* bits, unsigned char character) noexcept nogil:
    return bits[character >> 6] >> (character & 63) & 1


cdef inline bint may_follow(Node* node, unsigned char following) noexcept nogil:
    return holds_bit(node.follows, following)


cdef bint may_start_with(Node* node, unsigned char first) noexcept nogil:
    if node.step == LITERAL_STEP:
        return first == node.character
    if node.step in (BLANKS_STEP, LAST_BLANK_STEP, END_STEP):
        return first <= 32
    if node.step == FORM_STEP:
        return may_start_form(node.character, first)
    if node.step == SHORT_TIME_STEP:
        return is_digit(first)
    if node.step == LETTER_STEP:
        return is_upper(first)
    if node.step in (TIME_STEP, NAMED_TIME_STEP):
        return is_digit(first) or is_upper(first) or first >= 128
    if node.step == MESSAGE_STEP:
        return may_follow(node, first)
    return True


cdef bint walk_past_fields(Walk* walk, Node* node, Text p) noexcept nogil:
    """Goes on at the first place where the rest of a pattern matches, but passes no sentence."""
    cdef Text end = walk.search.end, limit = min(end, p + LONGEST_RAW), stop
    cdef int words = 0, fields = 0
    while p < limit and words <= MAX_WORDS_PASSED and fields <= 12:
        if may_follow(node, p[0]) and walk_on(walk, node, p):
            return True
        stop = max(word_end(p, end), p + 1)
        if p[-1] <= 32 and p[0] > 32:
            fields += 1
            if p[0] >= 128 or p[0] in b'"{' or level_word(p + (p[0] == b'['), word_end(p + 1, end)):
                break
            if peek(stop, end) in b' :' and fits(PROSE_FORM, p, stop):
                if class_of(p, stop) in (FAILURE, OUTCOME, FUNCTION_WORD):
                    break
                words += 1
        if is_letter(stop[-1]) and starts_with(stop, end, b"[0"):  # syslog's tag, which is another layout's
            break
        p = stop
    walk.search.furthest = max(walk.search.furthest, p)
    return False


cdef bint walk_on(Walk* walk, Node* node, Text p) noexcept nogil:
    """`node` has matched up to `p`. Returns whether a pattern through it matches to its end."""
    cdef Search* search = walk.search
    cdef bint has_matched = node.pattern != 0
    cdef unsigned char character = peek(p, search.end)
    cdef Node* children = walk.nodes + node.first_child
    cdef int number, count = node.children
    cdef Header* header = &search.header
    cdef int level = header.level, own_level = header.own_level, message = header.message, traits = header.traits
    cdef Span value, part
    cdef Text stop
    search.furthest = max(search.furthest, p)
    if has_matched and (p > walk.longest or p == walk.longest and node.pattern < walk.pattern):
        walk.longest, walk.pattern, walk.best = p, node.pattern, search.header
        walk.best.layout, walk.best.traits = node.layout, node.traits | search.header.traits
        walk.best.message = walk.best.message if search.header.traits & MARKED else p - search.line
    for number in range(count):
        node = children + number
        if not holds_bit(node.starts, character):
            continue
        value = Span(p, NULL)
        if node.step == LITERAL_STEP:
            header.level = node.level or level
            has_matched |= walk_on(walk, node, p + 1)
        elif node.step == ANY_STEP:
            has_matched |= walk_past_fields(walk, node, p)
        elif node.step == MESSAGE_STEP:
            header.message, header.traits = p - search.line, traits | MARKED
            has_matched |= walk_on(walk, node, p)
            header.message, header.traits = message, traits
        elif not (stop := field_end(node, p, search, &value)):
            pass
        elif not may_follow(node, peek(stop, search.end)):
            search.furthest = max(search.furthest, stop)
        elif node.part == PARTS:
            has_matched |= walk_on(walk, node, stop)
        else:
            part = part_of(header, node.part, search.line)
            set_part(search, node.part, value.start, value.end or stop)
            has_matched |= walk_on(walk, node, stop)
            set_part(search, node.part, part.start, part.end)
        header.level, header.own_level = level, own_level
    return has_matched


@cython.final
cdef class LayoutTable:
    """A trie of the patterns' steps."""

    cdef Node* nodes

    def __cinit__(self, list nodes not None):
        """The first node is the root. Each has the first nine members of `Node`, in their order."""
        cdef Node* node
        cdef int place, other, byte
        self.nodes = <Node*>PyMem_Calloc(len(nodes), sizeof(Node))
        if not self.nodes:
            raise MemoryError
        for number, (child, children, pattern, step, character, part, level, layout, traits) in enumerate(nodes):
            node = &self.nodes[<int>number]
            node.first_child, node.children, node.pattern, node.step = child, children, pattern, step
            node.character, node.part, node.level, node.layout, node.traits = character, part, level, layout, traits
        for place in range(len(nodes) - 1, -1, -1):  # children come after their parents
            node = &self.nodes[place]
            memset(node.follows, 255 if node.pattern else 0, sizeof(node.follows))
            for other in range(node.first_child, node.first_child + node.children):
                for byte in range(4):
                    node.follows[byte] |= self.nodes[other].starts[byte]
            for byte in range(256):
                node.starts[byte >> 6] |= <uint64_t>may_start_with(node, byte) << (byte & 63)

    def __dealloc__(self):
        PyMem_Free(self.nodes)

    cdef bint match(self, Search* search) noexcept nogil:
        cdef Walk walk
        walk.nodes, walk.search, walk.longest = self.nodes, search, NULL
        if not walk_on(&walk, self.nodes, search.line):
            return False
        search.header = walk.best
        return True
