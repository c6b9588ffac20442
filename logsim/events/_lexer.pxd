from libc.stdint cimport uint8_t, uint16_t

from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text

cdef enum Level:
    UNKNOWN, DEBUG, INFO, WARN, ERROR, FATAL

cpdef enum Part:  # what a field of a header can mean
    TIME_PART, SERVICE_PART, HOST_PART, PRIORITY_PART, MESSAGE_PART, METHOD_PART, ROUTE_PART, STATUS_PART, CAUSE_PART
    PARTS

cpdef enum Trait:  # of a header
    ENVELOPE = 1       # another header can follow
    CONTAINER = 2      # a runtime or a tool puts it before each line, also of a trace
    FIELDS_FOLLOW = 4  # JSON after the message holds the event's other fields
    LEVEL_STAYS = 8    # the level is a word of the message
    NEEDS_MORE = 16    # it may go on past the text that was read
    MARKED = 32        # its layout says where the message starts
    FRAGMENT = 64      # the next line goes on where this one stops
    CONTINUES = 128    # the line belongs to the event above it

cpdef enum HeaderForm:  # those of layouts.toml that are asked for by name
    PROSE_FORM = 128, PARTICIPLE_FORM, EXCEPTION_FORM, CLASS_FORM, SOURCE_FORM, LOGGER_FORM, LEVEL_KEY_FORM
    ONLY_A_LEVEL_FORM, SIGNS_FORM, THREAD_FORM, HEX_ID_FORM, TRACE_PAIR_FORM, TRACE_BRACKET_FORM, PLACE_FORM
    NO_PLACE_FORM, UPTIME_FORM

cdef struct Header:  # places in a line, and no value that depends on its digits
    uint16_t[<int>PARTS][2] parts  # the second is 0 for a part that it does not have
    uint16_t message
    uint8_t level, traits, layout
    uint8_t own_level  # where one of the site's names for levels starts, counted from 1

cdef struct Search:
    Text line, end, furthest
    Header header
    void* own_levels  # a WordTable of the site's names, with their digits made 0; or NULL

cdef enum WordClass:
    ORDINARY, OUTCOME, FAILURE, FUNCTION_WORD

cdef enum FieldKind:
    NOTHING, STAMP, BRACKET, NUMBER, WORD, NAME

cdef enum Gap:  # what follows a field, in rising order of how much it sets the field off
    SPACE, GLUED, PADDING, COLON, DASH, COLUMN

cdef struct Field:
    Text start, stop, next
    Span time
    FieldKind kind
    Gap gap
    unsigned char mark  # the separator in the gap, or 0
    Level level
    bint is_letter      # the level is a single one
    int own_level       # as in Header
    WordClass says      # ORDINARY, OUTCOME or FAILURE
    int words           # ordinary ones, in a bracket


cdef inline void set_part(Search* search, int part, Text start, Text stop) noexcept:
    search.header.parts[part][0], search.header.parts[part][1] = start - search.line, stop - search.line


cdef inline bint has_part(const Header* header, int part) noexcept:
    return header.parts[part][1] != 0


cdef inline Span part_of(const Header* header, int part, Text line) noexcept:
    return Span(line + header.parts[part][0], line + header.parts[part][1])


cdef inline bint starts_with_level(const Header* header) noexcept:
    return header.level and header.message and not header.traits & LEVEL_STAYS


cdef Text form_end(int form, Text p, Text end) noexcept
cdef bint fits(int form, Text p, Text stop) noexcept
cdef bint may_start_form(int form, unsigned char first) noexcept
cdef int own_level_place(Search* search, Text p, Text stop) noexcept
cdef WordClass class_of(Text p, Text stop) noexcept
cdef WordClass outcome_in(Text p, Text stop) noexcept
cdef Level level_word(Text p, Text stop) noexcept
cdef Level level_letter(unsigned char letter) noexcept
cdef bint is_class_name(Text p, Text stop) noexcept
cdef Text word_end(Text p, Text end) noexcept
cdef Text stamp_end(Text p, Text end) noexcept
cdef Text skip_gap(Text p, Text end, Field* field) noexcept
cdef void next_field(Search* search, Text p, unsigned char mark_before, Field* field) noexcept
