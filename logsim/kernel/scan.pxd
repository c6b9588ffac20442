# What other modules use of scan.pyx.

cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memchr, memcmp, memcpy, strlen
from posix.mman cimport MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_READ, PROT_WRITE, mmap, munmap

include "scan/bytes.pxi"


# text.pxi
cdef struct Span:
    Text start, end

cdef enum:  # what `signs_of` finds in a text
    CONTROL = 1, LINE_BREAK = 2, HASH = 4, SLASH = 8, PARENTHESIS = 16, BRACE = 32, BEYOND_ASCII = 128


cdef inline Text trimmed(Text start, Text end) noexcept nogil:
    while end > start and end[-1] <= 32:
        end -= 1
    return end


cdef inline bint holds(Text p, Text stop, unsigned char character) noexcept nogil:
    return memchr(p, character, stop - p) != NULL


cdef inline Span span_of(bytes text):
    """The caller must keep `text` alive."""
    return Span(text, <Text>text + len(text))


cdef inline bytes bytes_of(Span span):
    return span.start[:span.end - span.start]


cdef inline str str_of(Span span):
    return span.start[:span.end - span.start].decode("utf-8", "replace")


cdef int signs_of(Text p, Text end) noexcept nogil
cdef bint needs_cleaning(Text p, Text end, int signs) noexcept nogil
cdef Text find_text(Text p, Text end, const char* wanted) noexcept nogil
cdef unsigned char* unescape(Text p, Text end, unsigned char* output) noexcept nogil


include "scan/memory.pxi"


# digests.pxi
cdef struct Digest:
    uint64_t low, high


cdef inline bint is_same(Digest one, Digest other) noexcept nogil:
    return one.low == other.low and one.high == other.high


cdef Digest digest_of(Text p, Text end) noexcept nogil
cdef Digest joined(Digest one, Digest other) noexcept nogil


# word_table.pxi
cdef struct WordPlace:
    uint64_t hash
    int value


cdef class WordTable:
    cdef WordPlace* places
    cdef int bits  # there are 2 ** bits places

    cdef int get(self, Text word, Text end) noexcept nogil


cdef bint starts_with_any(Text p, Text end, tuple prefixes) noexcept
cdef bint ends_with_any(Text p, Text end, tuple suffixes) noexcept


# automaton.pxi
@cython.final
cdef class Automaton:
    cdef uint8_t[256] columns
    cdef uint32_t* rows  # for each state the pattern that has matched there, and where the next states' rows start
    cdef int width, room
    cdef readonly object states

    cdef int run(self, Text p, Text end, Text* stop) noexcept nogil
    cdef bint may_start_with(self, unsigned char first) noexcept nogil
    cdef int match(self, Text p, Text end, Text* stop) except -1 nogil
    cdef int store(self, int state, list moves) except -1


# prefilter.pxi
cdef struct ByteProbe:  # passes the bytes for which (byte | fold) - first <= span
    unsigned char place, fold, first, span

cdef struct RequiredPiece:
    ByteProbe[2] probes
    int length
    unsigned int[256] places  # for each byte, the places in the piece that allow it


cdef class Prefilter:
    cdef RequiredPiece* pieces
    cdef int count
    cdef bint passes_all

    cdef bint may_match(self, Text text, Text end) noexcept nogil


include "scan/keys.pxi"


# blur.pxi
cdef enum:
    MAX_WINDOWS = 6
    LONGEST_LAYOUT = 0xFFFF  # places in a longer text do not fit a window

cdef struct Window:
    uint16_t start, stop

cdef struct Windows:  # in order, and then empty ones
    Window[MAX_WINDOWS] each


cdef class Layout:
    cdef Text message
    cdef unsigned char* text
    cdef Text end
    cdef Py_ssize_t room
    cdef Digest digest
    cdef Windows revealed

    cdef int read(self, Text message, Text end) except -1
    cdef Text reveal(self, Text start, Text stop) noexcept nogil
    cdef Digest digest_with(self, Windows* windows) noexcept nogil


cdef Text blur(Text text, Text end, unsigned char* layout) noexcept nogil
cdef void add_window(Windows* windows, Window added) noexcept nogil


# times.pxi
cdef struct Stamp:  # a timestamp's parts as they are written; nothing has checked their ranges
    int[3] date
    const char* orders  # the ways to read `date`, the usual one first: "mdy dmy". NULL if there is no date
    bint has_year, has_clock, has_offset
    int hour, offset  # the offset is in seconds east of UTC
    double seconds  # past the hour
    Text zone, zone_end  # a name such as Asia/Shanghai, or NULL

cdef Text read_timestamp(Text p, Text end, Stamp* stamp) noexcept nogil
cdef Text timestamp_end(Text p, Text end) noexcept nogil


# quantities.pxi
cdef enum QuantityKind:
    UNITLESS, SECONDS, BYTES

cdef struct Unit:
    QuantityKind kind
    double times, over  # apart, so that `250 ms` is exactly 0.25

cdef struct Quantity:
    QuantityKind kind  # UNITLESS where it has no unit
    double value

cdef Text read_quantity(Text p, Text end, Quantity* found) noexcept nogil
cdef Text read_clock_span(Text p, Text end, Quantity* found) noexcept nogil
cdef Unit unit_named(Text p, Text end) noexcept nogil


# requests.pxi
cdef struct Request:
    Text target  # a route, or a URL
    Text route, route_end
    bint is_keyed  # written as `path=/cart`, not after a method

cdef bint is_http_method(Text word, Text end) noexcept nogil
cdef bint follows_method(Text text, Text route) noexcept nogil
cdef bint find_request(Text text, Text end, Request* request) noexcept nogil
cdef bint holds_request(Text text, Text end) noexcept nogil
cdef Text status_after_version(Text route_end, Text end) noexcept nogil
cdef bint is_named_status(Text text, Text p, Request* request) noexcept nogil
cdef Text status_of(Text text, Text end, Request* request, Layout layout) noexcept nogil
cdef Text first_status(Text text, Text end) noexcept nogil


# secret_names.pxi
cdef enum:  # as in rules.secrets.Kind
    NO_KIND, FILLER_KIND, SECRET_KIND, SECRET_IF_LAST_KIND, TEXT_KIND, QUERY_KIND, NAME_KIND, PERSONAL_KIND, PHONE_KIND
    TEXT_IF_PROSE_KIND, ADDRESS_IF_POSTAL_KIND, NAME_IF_FULL_KIND, PLACE_KIND

cdef int kind_of_key(Text start, Text stop) noexcept nogil
cdef bint ends_in_secret_name(Text start, Text stop) noexcept nogil
