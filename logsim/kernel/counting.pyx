"""The loops over mined events: counts, values, the sample, and the lines that `mine` prints."""

cimport cython
from cpython.bytearray cimport PyByteArray_Resize
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.limits cimport LLONG_MIN
from libc.math cimport INFINITY, NAN, fabs, floor, isnan, llround, log10
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from logsim.kernel.masking cimport has_code, may_hold_secret
from logsim.kernel.mining cimport (
    VALUE_FOUND, VALUE_MISSING, VALUE_UNREADABLE, CacheEntry, CacheTable, Template, ValueFinder,
)
from logsim.kernel.reading cimport (
    BARE, LITERAL, OBJECT, STRING, Event, EventBatch, Value, event_text, next_item, read_key, read_value, text_of,
)
from logsim.kernel.scan cimport *

include "counting/tally.pxi"
include "counting/value_tally.pxi"
include "counting/pairs.pxi"
include "counting/event_values.pxi"
include "counting/recurrence.pxi"
include "counting/screen.pxi"
include "counting/row_writer.pxi"
include "counting/chooser.pxi"
include "counting/cells.pxi"
include "counting/event_lines.pxi"
