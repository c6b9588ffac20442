cimport cython

from logsim.events._batch cimport EventBatch
from logsim.events._context cimport Context
from logsim.events._pairs cimport Found
from logsim.events._syntax cimport Value
from logsim.events._text cimport Span

cdef Span unescaped(EventBatch batch, Value value) except *
cdef void add_detail(Context* context, Span detail, bint goes_first) noexcept
cdef Span with_details(EventBatch batch, Context* context, Span message, bint* is_cut) except *


@cython.final
cdef class Details:
    cdef EventBatch batch
    cdef object helpers
    cdef list names

    cdef Span clean_text(self, Value value) except *
    cdef inline Span text_for(self, Found* found, int role) except *
    cdef int add(self, Context* context, Found* found) except -1
    cdef int add_named(self, Context* context, int role, Span value, bint goes_first=*) except -1
    cdef int add_root_cause(self, Context* context, Span text, Span message) except -1
    cdef int add_failures(self, Context* context, Found* found, Span status) except -1
    cdef int add_cause(self, Context* context, Found* found) except -1
    cdef int add_request(self, Context* context, Found* found, Span status) except -1
