from logsim.masking._replies cimport Pair
from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text, peek

cdef enum:
    NOTHING, NUM, HEX, ID, UUID, IP, MAC, HOST, EMAIL, URL, PATH, KEY, SOME, TIME, SIZE, DATA, CUT
    KEPT  # no slot after all

cdef struct Replacement:
    Py_ssize_t start, stop          # in the message
    Py_ssize_t slot_start, slot_stop  # in the masked text
    int kind
    bint is_open   # its value may say how things went
    bint may_join  # the one before it, as a member of a list

cdef struct Word:
    Text stop
    int digits, digit_runs, upper, lower, hex_letters, humps, dots, dashes


cdef inline bint is_accented(Text p, Text end) noexcept:
    """A two-byte letter: accented Latin, Greek, Cyrillic."""
    return 0xC3 <= p[0] <= 0xDF and p + 1 < end


cdef inline bint is_wide_digit(Text p, Text end) noexcept:
    return p[0] == 0xEF and peek(p + 1, end) == 0xBC and 0x90 <= peek(p + 2, end) <= 0x99


cdef void read_word(Text p, Text end, Word* word) noexcept
cdef int word_slot(Text start, Word* word, Text end) noexcept
cdef bint is_known_name(Layout layout, Text start, Text stop) noexcept
cdef bint is_numbered_name(Text start, Text stop) noexcept
cdef bint names_secret(Text text, Text start, Text stop, Text end) noexcept
cdef bint is_route_name(Layout layout, Text p, Text stop) noexcept
cdef Text action_start(Text segment, Text stop) noexcept
cdef Text quantity_end(Text p, Text end, int* slot) noexcept
cdef Text ipv4_end(Text p, Text end) noexcept
cdef Text colon_address_end(Text p, Text end, int* slot) noexcept
cdef Text hex_dump_end(Text p, Text end) noexcept
cdef Text email_end(Text p, Text end) noexcept
cdef Text url_end(Text start, Text p, Text end, unsigned char opener) noexcept
cdef bint starts_path(Text start, Text p, Text end) noexcept
cdef Text path_end(Text start, Text end) noexcept
cdef Text payload_end(Text p, Text end) noexcept
cdef Text dump_end(Text name, Text bracket, Text end) noexcept
cdef Text last_ellipsis_end(Text start, Text stop) noexcept
cdef Pair first_key(Text start, Text stop) noexcept
cdef Text program_start(Text start, Text stop, Text end) noexcept
