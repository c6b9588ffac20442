from libc.stdint cimport uint16_t, uint32_t, uint64_t

cdef enum:
    MAX_TOKENS = 256

# The traits of a token, as words.py defines them.
cdef uint32_t IS_WORD, IS_SLOT, IS_WILDCARD, IS_OUTCOME, IS_FAILURE, IS_BOOLEAN, IS_STATE_KEY, IS_NAME_KEY
cdef uint32_t IS_FUNCTION_WORD, IS_NUMBERED, IS_CAPITALISED, IS_SEPARATOR, IS_COMMA, IS_ASSIGN, IS_QUOTE, IS_OPEN
cdef uint32_t IS_CLOSE, IS_CHINESE, IS_FOLDED, IS_HYPHENATED, IS_SPACED, IS_CONTINUES

cdef struct Token:
    uint64_t hash
    uint32_t traits
    uint16_t start, stop


cdef class Shape:
    cdef Token* tokens
    cdef int count
    cdef readonly str text
    cdef readonly uint64_t fingerprint, signature
    cdef readonly uint32_t all_traits
    cdef readonly int words, pieces, constants, overflow
    cdef readonly bint is_cut


cdef class Template:
    cdef readonly str id, text
    cdef readonly Shape shape
    cdef uint64_t number  # the id
    cdef public str name, service
    cdef public double first_seen, last_seen
    cdef public long long hits
    cdef public Template successor
    cdef public bint removed
    cdef inline Template resolved(self):
        while self.successor is not None:
            self = self.successor
        return self
