# The masks can take away what shows a word to be a secret, so one masked text can stand for different secrets.
# This finds the few messages in which that may happen. It runs whenever a layout is new, and a message that passes
# goes to Python each time, so it must not pass for a secret that merely stands somewhere else in the line.

cdef enum:
    SHORTEST_REPEAT = 4  # letters
    WORD_PLACES = 64
    LONGEST_SCREENED = 200  # bytes on each side

cdef struct WordSet:  # a Bloom filter
    uint64_t[WORD_PLACES] bits


cdef inline bint has_word(WordSet* known, Text start, Text stop, bint adds_it) noexcept:
    cdef uint64_t code = (load(start, stop) + (stop - start)) * 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = <uint64_t>1 << (code >> 52 & 63) | <uint64_t>1 << (code >> 46 & 63)
    known.bits[code >> 58] |= bits * adds_it
    return known.bits[code >> 58] & bits == bits


cdef inline bint is_key(Text text, Text start, Text stop, Text end) noexcept:
    while start > text and start[-1] in b'"\'\\':
        start -= 1
    while peek(stop, end) in b'"\'\\':
        stop += 1
    return peek(stop, end) in b':=' and not (start > text and start[-1] in b':=')


cdef bint may_be_in_secret(Masker masker, Text start, Text stop) noexcept:
    """Screens the field, the parameter or the credentials that a piece of the layout lies in."""
    cdef Text first = max(masker.text, start - LONGEST_SCREENED), last = min(masker.end, stop + LONGEST_SCREENED)
    cdef bint has_key = False  # without one, it is a member of a list
    while start > first and start[-1] not in b';&?@{' and not (has_key and start[-1] == b','):
        start -= 1
        has_key |= start[0] in b':='
    while stop < last and stop[0] not in b',;&?}':
        stop += 1
    if has_code(start, stop):
        masker.layout.reveal(start, stop)
    cdef Text field = masker.layout.message + (start - masker.text)
    return may_hold_secret_word(field, field + (stop - start))


cdef bint repeats_a_value(Masker masker) noexcept:
    """Whether a word that stays may also be a secret inside a slot: `<URL> gave ERR marzipan`."""
    cdef WordSet staying
    cdef Text p = masker.text, stop, word
    cdef Py_ssize_t place
    memset(&staying, 0, sizeof(WordSet))
    for place in range(masker.count + 1):
        stop = masker.text + masker.replacements[place].start if place < masker.count else masker.end
        while p < stop:
            word, p = p, skip_letters(p, stop) + 1
            if p - word > SHORTEST_REPEAT:
                has_word(&staying, word, p - 1, True)
        if place < masker.count:
            p = masker.text + masker.replacements[place].stop
    for slot in masker.replacements[:masker.count]:
        p, stop = masker.text + slot.start, masker.text + slot.stop
        while p < stop:
            word, p = p, skip_letters(p, stop) + 1
            if p - word > SHORTEST_REPEAT and has_word(&staying, word, p - 1, False):
                if not is_key(masker.text, word, p - 1, masker.end) and may_be_in_secret(masker, word, p - 1):
                    return True
    return False


cdef bint may_cut_a_secret(Masker masker, Py_ssize_t place) noexcept:
    """Whether a URL or a path may end in a secret's start, or in its key, while words follow that stay."""
    cdef Replacement* slot = &masker.replacements[place]
    cdef Text p = masker.text + slot.stop, segment = p, word = p
    cdef Text stop = masker.text + slot[1].start if place + 1 < masker.count else masker.end
    if slot.kind == URL and memchr(p, b'@', stop - p):  # `postgres://amy:sweet marzipan@db`
        return True
    while word < stop and not is_letter(word[0]) and word[0] < 128:
        word += 1
    if word == stop or is_key(masker.text, word, skip_letters(word, stop), masker.end):
        return False
    while segment > masker.text + slot.start and segment[-1] not in b'/:':
        segment -= 1
    if segment > masker.text and segment[-1] == b':' and kind_of_key(segment, p):  # `//hub/:_authToken Marzipan`
        return True
    return (next_space(p, word) == word or p[-1] == b']') and may_be_in_secret(masker, p - 1, p)


cdef bint may_spell_a_key(Masker masker, Text start) noexcept:
    """Whether a slot may have taken an escape's digits in a secret's key: `user%<ID>%<TIME>=`."""
    cdef Text text = masker.text, end = masker.end
    if start - text > 1 and start[-2] == b'&' and start[-1] == b'#':  # its marks are those that end a field
        return may_be_in_secret(masker, max(text, start - LONGEST_SCREENED), min(end, start + LONGEST_SCREENED))
    return start > text and starts_code(start - 1, end) and may_be_in_secret(masker, start, start)


cdef bint may_uncover_secret(Masker masker) noexcept:
    """After masking. It reveals the digits that could change its answer, or what the search finds."""
    cdef Py_ssize_t place
    cdef bint hides_words = False, is_possible = False
    for place in range(masker.count):
        kind = masker.replacements[place].kind
        hides_words |= kind in (EMAIL, URL, PATH, KEY, DATA, CUT)
        is_possible = (
            is_possible
            or may_spell_a_key(masker, masker.text + masker.replacements[place].start)
            or kind in (EMAIL, URL, PATH) and may_cut_a_secret(masker, place)
        )
    if not (is_possible or hides_words and repeats_a_value(masker)):
        return False
    if has_code(masker.text, masker.end) or keeps_numbered_word(masker):
        masker.layout.reveal(masker.text, masker.end)
    return True


cdef bint keeps_numbered_word(Masker masker) noexcept:
    """Whether such a word is a repeat depends on the digits inside the slots."""
    cdef Py_ssize_t place
    for place in range(1, masker.length):
        if is_letter(masker.output[place - 1]) and is_digit(masker.output[place]):
            return True
        if is_digit(masker.output[place - 1]) and is_letter(masker.output[place]):
            return True
    return False


def may_uncover(str message not None):
    cdef Masker masker = Masker()
    cdef bytes data = message.encode(errors="replace")
    masker.layout.read(data, <Text>data + len(data))
    masker.mask()
    return may_uncover_secret(masker)
