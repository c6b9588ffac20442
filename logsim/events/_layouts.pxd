from libc.stdint cimport uint8_t, uint16_t, uint64_t

from logsim.events._lexer cimport Search

cpdef enum Step:  # layouts.toml says what each matches
    LITERAL, BLANKS, LAST_BLANK, MESSAGE, ANY, END, MORE
    TIME, NAMED_TIME, SHORT_TIME, LEVEL, LETTER, FORM
    WORD, LABEL, NAME, NUMBERED, PROGRAM, REPLICA, TEXT, RAW

cdef struct Node:
    uint16_t first_child, children  # they lie side by side
    uint16_t pattern  # the number of the one that ends here, from 1
    uint16_t traits
    uint8_t step, character, part, level, layout
    uint64_t[4] starts, follows  # a bit for each byte that can start its field, and come after it


cdef class LayoutTable:
    cdef Node* nodes
    cdef bint match(self, Search* search) noexcept
