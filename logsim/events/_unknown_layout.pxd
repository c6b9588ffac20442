from logsim.events._lexer cimport Search
from logsim.scan._bytes cimport Text

cdef void read_unknown_header(Search* search) noexcept
cdef Text after_ids(Search* search, Text p) noexcept
