# Shapes, which are masked texts split into tokens and fingerprinted, and the templates made of them.

cdef enum:
    MAX_TOKENS = 256

# The traits of a token, as rules/words.py defines them.
cdef uint32_t IS_WORD, IS_SLOT, IS_WILDCARD, IS_OUTCOME, IS_FAILURE, IS_BOOLEAN, IS_STATE_KEY, IS_NAME_KEY

cdef uint32_t IS_FUNCTION_WORD, IS_NUMBERED, IS_CAPITALISED, IS_SEPARATOR, IS_COMMA, IS_ASSIGN, IS_QUOTE, IS_OPEN

cdef uint32_t IS_CLOSE, IS_CHINESE, IS_FOLDED, IS_HYPHENATED, IS_SPACED, IS_CONTINUES, IS_SUCCESS_KEY

IS_WORD, IS_SLOT, IS_WILDCARD = words.WORD, words.SLOT, words.WILDCARD
IS_OUTCOME, IS_FAILURE, IS_BOOLEAN = words.OUTCOME, words.FAILURE, words.BOOLEAN
IS_STATE_KEY, IS_NAME_KEY, IS_FUNCTION_WORD = words.STATE_KEY, words.NAME_KEY, words.FUNCTION_WORD
IS_NUMBERED, IS_CAPITALISED, IS_SEPARATOR = words.NUMBERED, words.CAPITALISED, words.SEPARATOR
IS_COMMA, IS_ASSIGN, IS_QUOTE = words.COMMA, words.ASSIGN, words.QUOTE
IS_OPEN, IS_CLOSE, IS_CHINESE = words.OPEN, words.CLOSE, words.CHINESE
IS_FOLDED, IS_HYPHENATED, IS_SPACED = words.FOLDED, words.HYPHENATED, words.SPACED
IS_CONTINUES, IS_SUCCESS_KEY = words.CONTINUES, words.SUCCESS_KEY

cdef enum:
    LONGEST_TEXT = 2000
    KNOWN_BITS = 12  # more would not stay in the processor's cache

cdef struct KnownToken:
    uint64_t key
    Token token

cdef KnownToken[1 << KNOWN_BITS] known_tokens  # spares the calls into Python; a newer token takes an older one's place
cdef char[128] IN_TOKEN
IN_TOKEN = [chr(code).isalnum() or code == ord("_") for code in range(128)]
cdef object traits_of = words.traits_of, negative_result_at = words.NEGATIVE_RESULT.match
cdef uint64_t MINUS = xxh3_64_intdigest("−".encode())  # so that a dash in a template does not match a result's sign


cdef inline Token describe(str text, Py_ssize_t start, Py_ssize_t stop) except *:
    cdef uint64_t key = stop - start
    cdef Py_ssize_t place
    for place in range(start, stop):
        key = (key ^ key >> 32 ^ <uint64_t>text[place]) * 0x9E3779B97F4A7C15ULL
    cdef KnownToken* known = &known_tokens[key >> 64 - KNOWN_BITS]
    cdef Token token = known.token
    if known.key != key or not token.hash:
        piece = text[start:stop]
        token = Token(xxh3_64_intdigest(piece.encode()), traits_of(piece), 0, 0)
        known[0] = KnownToken(key, token)
    token.start, token.stop = start, stop
    return token


cdef inline bint is_chinese_character(Py_UCS4 c) noexcept:
    return 0x3400 <= c <= 0x9FFF


cdef inline bint in_token(Py_UCS4 c) noexcept:
    if c < 128:
        return IN_TOKEN[<int>c]
    return c.isalnum() and not is_chinese_character(c)


cdef inline Py_ssize_t shape_token_end(str text, Py_ssize_t start, Py_ssize_t end) noexcept:
    """The end of a word, a slot, a run of Chinese or a mark."""
    cdef Py_UCS4 first = text[start]
    cdef Py_ssize_t stop = start + 1
    if in_token(first):
        while stop < end:
            if not (in_token(text[stop]) or text[stop] in ".-'" and stop + 1 < end and in_token(text[stop + 1])):
                break
            stop += 1
    elif is_chinese_character(first):
        while stop < end and is_chinese_character(text[stop]):
            stop += 1
    elif first == '<' and stop + 1 < end:
        if text[stop] == '*' and text[stop + 1] == '>':
            return stop + 2
        while stop < end and ('A' <= text[stop] <= 'Z' or stop > start + 1 and text[stop] in "0123456789_"):
            stop += 1
        return stop + 1 if start + 1 < stop < end and text[stop] == '>' else start + 1
    elif first == '\\':  # an escaped quote is a quote
        while stop < end and text[stop] == first:
            stop += 1
        stop += stop < end and text[stop] == '"'
    elif first in ".-*#_~:!>":  # a rule or a leader
        while stop < end and text[stop] == first:
            stop += 1
    return stop


cdef inline bint follows_payload(str text, Py_ssize_t start) except -1:
    """Whether a word is the key of a pair that the masker kept, as in `<DATA>"state":"DOWN"<DATA>`."""
    cdef Py_ssize_t place = start
    while place and start - place < 8 and text[place - 1] in "\"'\\<":
        place -= 1
    if place < 6 or text[place - 1] != ">" or place == start and is_chinese_character(text[start]):
        return False
    return text[place - 6:place] == "<DATA>"


@cython.final
cdef class Shape:
    """A Chinese word counts once in the fingerprint, but has a token per character, so that alignment
    does not depend on how jieba splits a name. `overflow` is where a text too long to hold was left, or 0."""

    def __cinit__(self, str text not None):
        cdef Token[MAX_TOKENS] tokens
        cdef Token token
        cdef Votes votes
        cdef Py_ssize_t start = 0, stop, width, place, end = min(len(text), 2 * LONGEST_TEXT)
        cdef uint32_t spaced = 0, last_word = 0, key = 0
        cdef int count = 0
        cdef list chinese_words = []
        memset(&votes, 0, sizeof(Votes))
        while start < end:
            if text[start] <= 32 or text[start] > 127 and text[start].isspace():
                start, spaced = start + 1, IS_SPACED
                continue
            if is_chinese_character(text[start]):
                if not chinese_words:
                    chinese_words = list(reversed(split_chinese(text[start:shape_token_end(text, start, end)])))
                width = len(chinese_words.pop())
                stop = start + width
            else:
                stop, width = shape_token_end(text, start, end), 1
            token = describe(text, start, stop)
            # There is always room left for the slot that stands for the rest.
            if count + width > MAX_TOKENS or stop > LONGEST_TEXT + 10 * (token.traits & IS_SLOT != 0):
                break
            if text[start] == '-' and stop < end and text[stop] == '<' and negative_result_at(text, start):
                token.hash, token.traits = MINUS, IS_OUTCOME | IS_FAILURE
            if token.traits & IS_BOOLEAN and last_word & (IS_OUTCOME | IS_STATE_KEY):
                token.traits |= IS_OUTCOME
            if token.traits & IS_BOOLEAN and last_word & IS_SUCCESS_KEY and not tokens[count - 1].traits & IS_WORD:
                token.traits |= IS_OUTCOME
            if spaced or count and tokens[count - 1].traits & IS_ASSIGN:
                key = last_word
            if token.traits & IS_HYPHENATED:  # the name in `pod="shop/error-pages"` tells of no error
                if key & IS_NAME_KEY or start and text[start - 1] == '/' and not key & IS_STATE_KEY:
                    token.traits &= ~(IS_OUTCOME | IS_FAILURE)
            if token.traits & IS_WORD and follows_payload(text, start):
                token.traits |= IS_OUTCOME
            if token.traits & IS_WORD:
                last_word = token.traits
                self.words += 1
                vote(&votes, token.hash, 1)
            for place in range(width):
                tokens[count] = token if width == 1 else describe(text, start + place, start + place + 1)
                tokens[count].traits = token.traits | (IS_CONTINUES if place else spaced)
                self.signature |= <uint64_t>(token.traits & IS_WORD != 0) << (tokens[count].hash & 63)
                self.constants += not token.traits & IS_WILDCARD
                count += 1
            self.all_traits |= token.traits
            self.pieces += 1
            start, spaced = stop, 0
        self.tokens = <Token*>PyMem_Malloc(count * sizeof(Token))
        if not self.tokens:
            raise MemoryError
        memcpy(self.tokens, tokens, count * sizeof(Token))
        self.text, self.count, self.fingerprint = text, count, elect(&votes)
        self.is_cut = text.endswith("<CUT>")
        if start < len(text):
            place = min(count, MAX_TOKENS - 1)
            while place and tokens[place - 1].stop > LONGEST_TEXT:
                place -= 1
            self.overflow = tokens[place - 1].stop if place else 1

    def __dealloc__(self):
        PyMem_Free(self.tokens)

    def __len__(self):
        return self.count

    def texts(self, int first=0, int last=MAX_TOKENS):
        return [self.text[token.start:token.stop] for token in self.tokens[max(first, 0):min(last, self.count)]]

    def first_words(self, int count):
        found = []
        for token in self.tokens[:self.count]:
            if token.traits & IS_WORD and len(found) < count:
                found.append(self.text[token.start:token.stop])
        return found

    def traits(self, int first=0, int last=MAX_TOKENS):
        return [token.traits for token in self.tokens[max(first, 0):min(last, self.count)]]

    def places_with(self, uint32_t traits):
        """Those of the tokens that have any of these traits."""
        return [place for place in range(self.count) if self.tokens[place].traits & traits]

    def span(self, int first, int last):
        """Where tokens `first` up to `last` lie in the text."""
        if not 0 <= first <= last <= self.count:
            raise IndexError(first, last)
        cdef int stop = self.tokens[last - 1].stop if last else 0
        return self.tokens[first].start if first < last else stop, stop


def template_id(str text):
    return xxh3_64_hexdigest(" ".join(text.split()).encode())


@cython.final
cdef class Template:
    """Its id never changes, nor does its text unless that is forgotten. The miner keeps the rest up to date."""

    def __cinit__(self, Shape shape not None, double now):
        self.text = " ".join(shape.text.split())
        self.shape = shape if self.text == shape.text else Shape(self.text)
        self.id = template_id(self.text)
        self.number = int(self.id, 16)
        self.first_seen = self.last_seen = now

    def forget_text(self, Template successor not None, str id not None):
        """From now on it is only an id, which shows its successor's text."""
        self.text, self.shape, self.id, self.number = successor.text, successor.shape, id, int(id, 16)

    @property
    def is_forgotten(self):
        return self.successor is not None and template_id(self.text) != self.id

    def __repr__(self):
        return f"<Template {self.id} {self.text!r}>"

    @property
    def current(self):
        """This template, or the one that has superseded it."""
        return self.resolved()
