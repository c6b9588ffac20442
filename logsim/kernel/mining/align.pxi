# Token alignment: whether a template covers a shape, and where two shapes differ.

cdef uint32_t IS_BAD_OUTCOME = words.FAILURE | words.CODE
cdef uint64_t DATA_HASH = xxh3_64_intdigest(b"<DATA>")
cdef uint64_t HOST_HASH = xxh3_64_intdigest(b"<HOST>"), IP_HASH = xxh3_64_intdigest(b"<IP>")
cdef uint64_t HEX_HASH = xxh3_64_intdigest(b"<HEX>"), NUM_HASH = xxh3_64_intdigest(b"<NUM>")

cdef enum Fit:
    ANYTHING, NO_FIT, PHRASE, VALUE

cdef enum:
    MAX_PHRASE_WORDS = 4
    MAX_VALUE_CHARACTERS = 4  # of Chinese; a person's name has two to four
    MAX_PHRASE_CHARACTERS = 16

# Scratch space; the interpreter's lock is held while it is in use.
cdef bint[MAX_TOKENS + 1][MAX_TOKENS + 1] dead_ends
cdef uint16_t[MAX_TOKENS + 1][MAX_TOKENS + 1] scores
cdef int[MAX_TOKENS + 1] starts  # where each token of a pattern starts in the shape that it covers


cdef inline bint same(Token* pattern, Token* token) noexcept:
    """A host may be given by its address, and a hex id may happen to have no letter."""
    if pattern.hash == token.hash:
        return True
    return pattern.hash == HOST_HASH and token.hash == IP_HASH or pattern.hash == HEX_HASH and token.hash == NUM_HASH


cdef Fit fit(Shape pattern, int place, Token* run, int length) noexcept:
    """How the <*> at `place` takes a run of tokens that holds no outcome."""
    cdef uint32_t before = pattern.tokens[place - 1].traits if place else 0
    cdef uint32_t after = pattern.tokens[place + 1].traits if place + 1 < pattern.count else 0
    cdef uint32_t traits, any_token = 0, every_token = ~0
    cdef int names = 0, breaks = 0, loose_breaks = 0, characters = 0, depth = 0, i
    for i in range(length):
        traits = run[i].traits
        any_token, every_token = any_token | traits, every_token & traits
        names += traits & (IS_WORD | IS_NUMBERED) == IS_WORD
        characters += traits & IS_CHINESE != 0
        if i and traits & IS_SPACED:
            breaks += 1
            loose_breaks += not run[i - 1].traits & IS_COMMA
        depth += (traits & IS_OPEN != 0) - (traits & IS_CLOSE != 0)
        if depth < 0 or before & after & IS_QUOTE and run[i].hash == pattern.tokens[place + 1].hash:
            return NO_FIT
    if names and not pattern.words:  # it would take every message of one word
        return NO_FIT
    if before & after & IS_QUOTE or before & IS_OPEN and after & IS_CLOSE and not depth:
        return VALUE
    if not length:
        return VALUE if before & IS_ASSIGN else NO_FIT
    if depth or any_token & IS_ASSIGN:
        return NO_FIT
    if not names and not any_token & IS_WILDCARD:
        return VALUE
    if not (breaks or any_token & IS_SEPARATOR) and characters <= MAX_VALUE_CHARACTERS:
        return VALUE
    if any_token & (IS_SLOT | IS_FUNCTION_WORD) or pattern.words < 2:
        return NO_FIT
    if any_token & IS_SEPARATOR:  # a list
        if loose_breaks or (before | after) & IS_COMMA or characters > MAX_VALUE_CHARACTERS * (length - characters + 1):
            return NO_FIT
        for i in range(length):
            if run[i].traits & IS_SEPARATOR and not (run[i].traits & IS_COMMA and 0 < i < length - 1):
                return NO_FIT
        return PHRASE
    if every_token & IS_WORD and breaks < MAX_PHRASE_WORDS and characters <= MAX_PHRASE_CHARACTERS:
        if every_token & IS_CAPITALISED or pattern.words >= 3 and not before & IS_ASSIGN:
            return PHRASE
    return NO_FIT


cdef inline uint32_t open_slots(Fit least) noexcept:
    """The traits of the slots that take other tokens than themselves."""
    return IS_WILDCARD | IS_FOLDED if least == ANYTHING else IS_WILDCARD


cdef bint takes_cut_end(Shape pattern, int place, int end) noexcept:
    """A payload that was cut short matches a whole one and what follows that, unless it tells of a failure."""
    cdef int later
    for later in range(place + 1, pattern.count + 1):
        starts[later] = end
        if later < pattern.count and pattern.tokens[later].traits & IS_BAD_OUTCOME:
            return False
    return pattern.tokens[place].hash == DATA_HASH


cdef bint match_from(Shape pattern, int place, Shape shape, int start, Fit least, bint may_go_on) noexcept:
    while place < pattern.count and not pattern.tokens[place].traits & open_slots(least):
        starts[place] = start
        if start == shape.count or not same(&pattern.tokens[place], &shape.tokens[start]):
            return shape.is_cut and start == shape.count - 1 and takes_cut_end(pattern, place, shape.count)
        place, start = place + 1, start + 1
    starts[place] = start
    if place == pattern.count:
        return may_go_on or start == shape.count
    if dead_ends[place][start]:
        return False
    cdef Token* following = &pattern.tokens[place + 1] if place + 1 < pattern.count else NULL
    cdef int stop
    for stop in range(start, shape.count + 1):
        if stop > start and shape.tokens[stop - 1].traits & IS_OUTCOME and least != ANYTHING:
            break
        if stop < shape.count and not may_start(following, &shape.tokens[stop], least):
            continue
        if least != ANYTHING and fit(pattern, place, shape.tokens + start, stop - start) < least:
            continue
        if match_from(pattern, place + 1, shape, stop, least, may_go_on):
            return True
    dead_ends[place][start] = True
    return False


cdef inline bint may_start(Token* pattern, Token* token, Fit least) noexcept:
    if pattern == NULL:
        return False
    if pattern.traits & open_slots(least) or same(pattern, token):
        return True
    return pattern.hash == DATA_HASH and token.traits & IS_FOLDED


cdef bint match(Shape pattern, Shape shape, Fit least, bint may_go_on=False) noexcept:
    cdef int place
    if not (shape.is_cut or least == ANYTHING):
        if pattern.signature & ~shape.signature or pattern.constants > shape.count:
            return False
    for place in range(min(pattern.count, shape.count - 1)):  # most candidates differ before their first slot
        if pattern.tokens[place].traits & open_slots(least):
            break
        if not same(&pattern.tokens[place], &shape.tokens[place]):
            return False
    for place in range(pattern.count):
        if pattern.tokens[place].traits & open_slots(least):
            memset(dead_ends[place], 0, (shape.count + 1) * sizeof(bint))
    return match_from(pattern, 0, shape, 0, least, may_go_on)


cdef list places_taken(Shape pattern):
    cdef int at
    return [(starts[at], starts[at + 1]) for at in range(pattern.count) if pattern.tokens[at].traits & IS_SLOT]


def covers(Shape pattern not None, Shape shape not None, bint phrases=False):
    """With `phrases`, a <*> may also take a few words or a list of words."""
    return match(pattern, shape, PHRASE if phrases else VALUE)


def slot_places(Shape pattern not None, Shape shape not None):
    """For each slot of `pattern`, the tokens of `shape` that it takes, as (first, last); None if it does not cover."""
    return places_taken(pattern) if match(pattern, shape, VALUE) or match(pattern, shape, PHRASE) else None


def values_in(Shape pattern not None, list shapes not None, list slots not None):
    """For each of these slots of the pattern, by number, what the shapes that it covers have there.

    A value is (its text, its shape, its first token, its last).
    """
    cdef Shape shape
    cdef int place, first, last
    places = [place for place in range(pattern.count) if pattern.tokens[place].traits & IS_SLOT]
    columns = [[] for _ in slots]
    for shape in shapes:
        if match(pattern, shape, VALUE) or match(pattern, shape, PHRASE):
            for column, slot in zip(columns, slots):
                place = places[slot]
                first, last = starts[place], starts[place + 1]
                text = shape.text[shape.tokens[first].start:shape.tokens[last - 1].stop] if first < last else ""
                column.append((text, shape, first, last))
    return columns


def loose_slot_places(Shape pattern not None, Shape shape not None):
    """The same, where <*> and the slots that folds make may take anything."""
    return places_taken(pattern) if match(pattern, shape, ANYTHING) else None


def beginning_length(Shape pattern not None, Shape shape not None):
    """How many of the shape's first tokens the pattern covers; 0 if it does not."""
    return starts[pattern.count] if match(pattern, shape, VALUE, True) else 0


def best_cover(list templates not None, Shape shape not None, bint phrases=False):
    """Of the templates that cover `shape`, the one with most constants, then the lowest id."""
    cdef Template template, best = None
    for template in templates:
        if match(template.shape, shape, PHRASE if phrases else VALUE):
            if best is None or (template.shape.constants, best.id) > (best.shape.constants, template.id):
                best = template
    return best


cdef inline bint is_word_or_slot(Token* token) noexcept:
    return token.traits & (IS_WORD | IS_SLOT) != 0


cdef inline int worth(Token* token) noexcept:
    return 3 if token.traits & IS_WORD else 1


cdef bint has_own_outcome(Token* ours, int count, Token* theirs, int their_count) noexcept:
    """A quick test, which spares aligning most neighbours. It can miss one."""
    cdef uint64_t present = 0
    for token in theirs[:their_count]:
        present |= <uint64_t>1 << (token.hash & 63)
    for token in ours[:count]:
        if token.traits & IS_OUTCOME and not present >> (token.hash & 63) & 1:
            return True
    return False


def differences(Shape ours not None, Shape theirs not None, bint across_outcomes=False):
    """Where two shapes differ, as (our first, our last, their first, their last).

    None if fewer of our words are the same than differ, or, unless `across_outcomes`, if an outcome differs.
    """
    cdef Token* a = ours.tokens
    cdef Token* b = theirs.tokens
    cdef int start = 0, n = ours.count, m = theirs.count, i, j, gap_i, gap_j, place, balance = 0
    while start < n and start < m and a[start].hash == b[start].hash:
        start += 1
    while n > start and m > start and a[n - 1].hash == b[m - 1].hash:
        n, m = n - 1, m - 1
    if not across_outcomes and (
        has_own_outcome(a + start, n - start, b + start, m - start)
        or has_own_outcome(b + start, m - start, a + start, n - start)
    ):
        return None
    cdef bint in_step = n == m
    for i in range(start, n if in_step else 0):
        in_step &= a[i].hash == b[i].hash or is_word_or_slot(&a[i]) and is_word_or_slot(&b[i])
    if not in_step:  # the longest common subsequence
        for i in range(n, start - 1, -1):
            for j in range(m, start - 1, -1):
                if i == n or j == m:
                    scores[i][j] = 0
                elif a[i].hash == b[j].hash:
                    scores[i][j] = scores[i + 1][j + 1] + worth(&a[i])
                else:
                    scores[i][j] = max(scores[i + 1][j], scores[i][j + 1])
    gaps = []
    i = j = start
    while i < n or j < m:
        gap_i, gap_j = i, j
        while (i < n or j < m) and not (i < n and j < m and a[i].hash == b[j].hash):
            if in_step or j == m or i < n and scores[i + 1][j] >= scores[i][j + 1]:
                balance -= 2 * <int>(a[i].traits & (IS_WORD | IS_NUMBERED) == IS_WORD)
                i, j = i + 1, j + in_step
            else:
                j += 1
        for place in range(gap_i, i):
            if a[place].traits & IS_OUTCOME and not across_outcomes:
                return None
        for place in range(gap_j, j):
            if b[place].traits & IS_OUTCOME and not across_outcomes:
                return None
        if i > gap_i or j > gap_j:
            gaps.append((gap_i, i, gap_j, j))
        i, j = i + (i < n), j + (j < m)
    for i in range(ours.count):
        balance += a[i].traits & IS_WORD != 0
    return gaps if balance >= 0 else None
