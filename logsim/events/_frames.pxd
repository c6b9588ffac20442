from logsim.scan._bytes cimport Text

cdef bint may_be_frame(Text p, Text end, int signs) noexcept
cdef bint may_hold_frames(Text p, Text end) noexcept
cdef bint may_continue(Text p, Text end) noexcept
cdef bint may_be_continued(Text p, Text end) noexcept
