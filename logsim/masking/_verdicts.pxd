from libc.stdint cimport uint32_t, uint64_t

from logsim.scan._blur cimport Layout
from logsim.scan._bytes cimport Text
from logsim.scan._digests cimport Digest

cdef enum:  # as in rules/outcomes.py
    NO_VERDICT, DOUBTFUL, FAILED, CAUSE

cdef enum:  # what the table says of a key
    KEY_DIGITS = 31  # how many matter; 0 if no entry judges the key's values
    REPLY_KEY = 32
    MESSAGE_KEY = 64
    DETAIL_KEY = 128
    DATA_KEY = 256

cdef enum:
    ANSWER_PLACES = 1 << 14
    ANSWER_PROBES = 4

cdef struct Answer:
    uint64_t low
    uint32_t high
    int value

cdef struct Gist:
    Text start, stop


cdef class Answers:
    cdef Answer[ANSWER_PLACES + ANSWER_PROBES] answers

    cdef int get(self, Digest question) noexcept
    cdef int put(self, Digest question, int value) noexcept


cdef class Verdicts:
    cdef Answers answers

    cdef int about(self, Text key, Text key_end) except -1
    cdef int of(self, Text key, Text key_end, Text value, Text value_end, Layout layout) except -1


cdef bint is_failure_value(Text start, Text stop) noexcept
cdef bint looks_like_code(Text start, Text stop) noexcept
cdef Gist gist_of(Text start, Text stop, int digits, Layout layout) noexcept
