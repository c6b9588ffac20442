from libc.stdint cimport uint8_t, uint16_t

from logsim.events._header cimport Header
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest

cdef enum:
    LONGEST_PLAIN = 16384  # bytes

cdef enum Reach:  # which of the lines after it a line could take in
    FEW, UNTIMED, ANY

cdef struct Line:
    Text start, end  # without the white space at its end
    Digest digest

cdef struct Layout:
    Digest digest
    uint16_t message, service, service_end  # places in the line; 0 where it has no such part
    uint8_t is_plain, holds_request, timestamped, level, may_continue, reach


cdef inline str text_of(Text start, Text end):
    return start[:end - start].decode("utf-8", "replace")


cdef inline Text trimmed(Text start, Text end) noexcept:
    while end > start and end[-1] <= 32:
        end -= 1
    return end


cdef Line line_of(Text start, Text end) noexcept
cdef Layout layout_of(Line* line) except *
cdef Header header_of(Text line, Text end) noexcept
