from logsim.events._field_values cimport Field
from logsim.masking._masks cimport Masker
from logsim.mining._patterns cimport Span
from logsim.mining._slots cimport Plan
from logsim.mining._table cimport Table
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest
from logsim.scan._prefilter cimport Prefilter


cdef class SecretTest:
    cdef Prefilter own_secrets  # None if the user has none
    cdef object find_secrets
    cdef Masker masker
    cdef Table verdicts  # by masked text and value's layout
    # Of the current message.
    cdef Text start, end
    cdef bint may_hold_own, is_read, is_suspect, has_escapes
    cdef Digest masked
    cdef list found  # None until it has been searched

    cdef void start_message(self, Text start, Text end) noexcept
    cdef bint is_secret_slot(self, Plan plan, int slot) except -1
    cdef bint is_secret_field(self, Field* field) except -1
    cdef int secrecy_of(self, Span span) except -1
    cdef bint may_hold_own_secret(self, Text start, Text end) noexcept
