from logsim.events._batch cimport EventBatch
from logsim.events._context cimport Context
from logsim.events._found cimport Found
from logsim.events._syntax cimport Value
from logsim.events._text cimport Span

cdef Span unescaped(EventBatch batch, Value value) except *
cdef Span clean_text(EventBatch batch, Value value) except *
cdef int add_detail(Context* context, Span detail, bint goes_first) except -1
cdef int add_root_cause(EventBatch batch, Context* context, Span text, Span message) except -1
cdef bint has_request(Found* found) noexcept
cdef int add_details(EventBatch batch, Context* context, Found* found) except -1
cdef Span with_details(EventBatch batch, Context* context, Span message, bint* is_cut) except *
