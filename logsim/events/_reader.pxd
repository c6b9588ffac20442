from logsim.events._batch cimport EventBatch
from logsim.events._classifier cimport Classifier, Layout, Line
from logsim.events._clock cimport Clock
from logsim.events._context cimport Context
from logsim.events._details cimport Details
from logsim.events._headers cimport Headers
from logsim.events._lexer cimport Header
from logsim.events._pairs cimport Found, Pairs
from logsim.events._columns cimport Columns
from logsim.events._text cimport Span
from logsim.scan._bytes cimport Text


cdef class Reader:
    cdef Classifier classifier
    cdef Pairs pairs
    cdef Details details
    cdef Clock clock
    cdef Columns columns
    cdef EventBatch batch
    cdef object decoder, own_header, helpers
    cdef bint reads_json, reads_logfmt, reads_otlp, is_undecodable
    cdef Py_ssize_t room  # for further entries of this record

    cdef EventBatch start_batch(self, double now, bint in_file)
    cdef void start_record(self, Line* line, Span record) noexcept
    cdef int read_record(self, Line* line, Span service, bint in_file) except -1
    cdef int read_batch_record(self, entries, Span service, Py_ssize_t size) except -1
    cdef int read_text(self, Span text, Context* context) except -1
    cdef int read_started(self, Line* line, Context* context) except -1
    cdef int read_each(self, list texts, Context* context) except -1
    cdef int leave_out(self, Py_ssize_t count) except -1
    cdef Span within_limit(self, Span lines) except *
    cdef bint take_room(self) except -1
    cdef int read_clean(self, Span text, Context* context) except -1
    cdef int read_entry(self, Line* entry, Context* context) except -1
    cdef int read_message(self, Span text, Span message, Layout* layout, Context* context) except -1
    cdef Span apply_own_header(self, own, Header* header, Context* context) except *
    cdef Span apply_header(self, Header* header, Span line, Context* context) except *
    cdef bint read_json(self, Span text, Context* context) except -1
    cdef int read_entries(self, entries, Context* context) except -1
    cdef int read_unlisted(self, Span text, Found* found, Context* context) except -1
    cdef bint read_logfmt(self, Span message, bint has_header, Context* context) except -1
    cdef int read_fields(self, Found* found, Context* context) except -1
    cdef Span before_fields(self, Span message, Text end, Header* header, Context* context) except *
    cdef bint read_last_fields(self, Text p, Text end, bint is_usual, Context* context) except -1
    cdef int note_fields(self, Found* found, Context* context) except -1
