# The masks can take away what shows a word to be a secret, so messages with one masked text can differ in their secrets.
# This finds the few messages in which that may happen. It runs whenever a layout is new, so it reads only the layout.

cdef enum:
    SHORTEST_REPEAT = 4  # letters
    WORD_PLACES = 64

cdef struct WordSet:  # a Bloom filter
    uint64_t[WORD_PLACES] bits


cdef inline bint holds_words(int slot) noexcept:
    return slot in (EMAIL, URL, PATH, KEY, DATA, CUT)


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


cdef bint repeats_a_value(Masker masker) noexcept:
    """Whether a word that stays is also inside a slot: `<URL> gave ERR unknown command marzipan`."""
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
                if not is_key(masker.text, word, p - 1, masker.end):
                    return True
    return False


cdef bint may_cut_a_secret(Masker masker, Py_ssize_t place) noexcept:
    """Whether a slot may hold a secret's start, or end in its name, while words follow that stay."""
    cdef Text p = masker.text + masker.replacements[place].stop
    cdef Text stop = masker.text + masker.replacements[place + 1].start if place + 1 < masker.count else masker.end
    cdef Text run_end = next_space(p, stop), letters = p
    if p == stop or masker.replacements[place].kind in (DATA, CUT):  # a payload ends where its syntax does
        return False
    if kind_of_key(masker.text, p) or p[-1] == b']':
        return True
    while letters < run_end and not is_letter(letters[0]) and letters[0] < 128:
        letters += 1
    return letters < run_end


cdef inline bint follows_escape(Text text, Text p, Text end) noexcept:
    return p > text and starts_code(p - 1, end) or p - text > 1 and starts_code(p - 2, end)


cdef inline bint has_loose_mark(Text masked, Py_ssize_t length) noexcept:
    """These are left of a URL, a form or a hash that the masks did not take whole."""
    return memchr(masked, b'@', length) or memchr(masked, b'&', length) or memchr(masked, b'$', length)


cdef bint may_uncover_secret(Masker masker) noexcept:
    """After masking. Where digits could change what the search finds, it reveals them all."""
    cdef Py_ssize_t place
    cdef bint hides_words = False, is_possible = has_loose_mark(masker.output, masker.length)
    for place in range(masker.count):
        # The slot may have taken a part of a key: `user%<ID>%<TIME>=`.
        is_possible |= follows_escape(masker.text, masker.text + masker.replacements[place].start, masker.end)
        if holds_words(masker.replacements[place].kind):
            hides_words = True
            is_possible |= may_cut_a_secret(masker, place)
    if not (is_possible or hides_words and repeats_a_value(masker)):
        return False
    if has_code(masker.text, masker.end) or keeps_numbered_word(masker):
        masker.layout.reveal(masker.text, masker.end)
    return may_hold_secret_word(masker.layout.message, masker.layout.message + (masker.end - masker.text))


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
