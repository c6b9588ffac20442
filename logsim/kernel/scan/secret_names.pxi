# Looks a key up in the [names] of secrets.toml, reading it from its end.

cdef enum:
    ENDING_PLACES = 1 << 14
    LONGEST_KEY = 64
    MAX_DIGITS = 3  # more make an id
    ENDING_KIND = 15, ENDING_KNOWN = 16, ENDING_GLUED = 32, ENDING_WHOLE = 64, ENDING_ABOUT = 128  # the bits of a node

cdef struct Ending:
    Text start
    int kind
    bint is_about

# A trie of the endings, reversed. Its edges lie in a hash table, and a node is the place of the edge that leads to it.
cdef uint32_t[ENDING_PLACES] edges
cdef unsigned char[ENDING_PLACES] nodes
cdef int edge_count = 0


cdef inline int place_of(uint32_t edge) noexcept nogil:
    cdef int place = <uint32_t>(edge * 2654435761U) >> 18
    while edges[place] and edges[place] != edge:
        place = (place + 1) % ENDING_PLACES
    return place


cdef int add_ending(str word, int bits) except -1:
    global edge_count
    cdef int node = ENDING_PLACES
    cdef uint32_t edge
    for byte in reversed(word.encode()):
        edge = node << 8 | byte
        node = place_of(edge)
        edge_count += not edges[node]
        if edge_count > ENDING_PLACES // 2:
            raise ValueError("too many names")
        edges[node] = edge
    nodes[node] |= bits


for kind in NAMES:
    for word in endings(kind):
        marks = ENDING_GLUED * word.startswith("*") | ENDING_WHOLE * word.startswith("^")
        add_ending(word.lstrip("*^"), kind | ENDING_KNOWN | marks)
        if word[0] > "\x7f":
            add_ending(word.capitalize(), kind | ENDING_KNOWN)

for word in WORDS["about_a_secret"]:
    add_ending(word, ENDING_ABOUT)


cdef inline bint is_joint(unsigned char c) noexcept nogil:
    return c in b'_-.' or is_digit(c)


cdef inline bint starts_part(Text text, Text p, Text stop) noexcept nogil:
    if p == text or not is_letter(p[0]) or not is_letter(p[-1]):
        return True
    return is_upper(p[0]) and (is_lower(p[-1]) or is_lower(peek(p + 1, stop)))


cdef inline Ending longest_ending(Text text, Text stop) noexcept nogil:
    cdef Ending ending = Ending(NULL, NO_KIND, False)
    cdef Text p = stop
    cdef int node = ENDING_PLACES, bits, digits = 0
    cdef bint is_spaced = False
    while p > text:
        p -= 1
        digits += is_digit(p[0])
        is_spaced |= p[0] <= 32
        if digits and is_spaced:
            break
        if is_joint(p[0]) and digits <= MAX_DIGITS or p[0] <= 32 and node != ENDING_PLACES:
            continue
        node = place_of(node << 8 | (p[0] | 32 if is_upper(p[0]) else p[0]))
        if not edges[node]:
            break
        if (bits := nodes[node]) and (bits & ENDING_GLUED or starts_part(text, p, stop)):
            if bits & ENDING_KNOWN and not (bits & ENDING_WHOLE and p > text and (is_alnum(p[-1]) or p[-1] in b'_-')):
                ending = Ending(p, bits & ENDING_KIND, ending.is_about and bits & ENDING_KIND > SECRET_IF_LAST_KIND)
            ending.is_about |= bits & ENDING_ABOUT != 0
    return ending


cdef bint has_earlier_secret(Text text, Text stop) noexcept nogil:
    """`API_KEY_PROD` and `dbPasswordOld`, but not `password_file`."""
    cdef Ending ending
    cdef Text p = stop
    while p > text and stop - p <= 24 and (is_letter(p[-1]) or is_joint(p[-1])):
        if is_letter(p[-1]) and p < stop and starts_part(text, p, stop):
            ending = longest_ending(text, p)
            if ending.kind == SECRET_KIND or ending.is_about:
                return ending.kind == SECRET_KIND
        p -= 1
    return False


cdef int kind_of_key(Text start, Text stop) noexcept nogil:
    """The Kind of the key that the text ends with."""
    cdef Text p = stop
    cdef Ending ending
    if ends_with(start, stop, b"<KEY>"):  # the masks' slot for a secret's name
        return SECRET_KIND
    for _ in range(3):
        ending = longest_ending(max(start, p - LONGEST_KEY), p)
        if ending.kind != FILLER_KIND:
            break
        p = ending.start
        while p > start and (p[-1] <= 32 or p[-1] in b'"\'\\,'):  # `"name": "DB_PASSWORD", "value":`
            p -= 1
        if ends_with(start, p, b"<KEY>"):
            return SECRET_KIND
    if ending.start and ending.kind in (NO_KIND, SECRET_KIND):
        return ending.kind
    if not ending.is_about and has_earlier_secret(max(start, p - LONGEST_KEY), p):
        return SECRET_KIND
    return NO_KIND if ending.kind == FILLER_KIND else ending.kind


cdef bint ends_in_secret_name(Text start, Text stop) noexcept nogil:
    """Whether a header or a mask must leave this key in the message, so that its value can be found.

    A logger named `shop.comment` or `SecretRotator` is no such key.
    """
    stop -= stop > start and stop[-1] == b'='
    cdef int kind = kind_of_key(start, stop)
    cdef Text name = stop
    while name > start and stop - name < LONGEST_KEY and (is_alnum(name[-1]) or name[-1] in b'_-'):
        name -= 1
    if kind == SECRET_KIND and stop - name > 1 and is_upper(name[0]) and is_lower(name[1]):
        return longest_ending(name, stop).kind != NO_KIND or stop[-1] == b'>'
    if kind >= TEXT_KIND:
        return kind < TEXT_IF_PROSE_KIND and not (name > start and name[-1] in b'.:/[') or stop[-1] >= 128
    return kind != NO_KIND


def key_kind(str key not None):
    cdef bytes data = key.encode(errors="replace")
    return kind_of_key(data, <Text>data + len(data))
