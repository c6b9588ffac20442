"""The loops over mined events: counts, values, the sample, and the lines that `mine` prints."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.limits cimport LLONG_MIN
from libc.math cimport INFINITY, NAN, fabs, floor, isnan, llround
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memset

from logsim.kernel.mining cimport VALUE_FOUND, VALUE_MISSING, VALUE_UNREADABLE, Template, ValueFinder
from logsim.kernel.reading cimport Event, EventBatch, event_text
from logsim.kernel.scan cimport *

include "counting/tally.pxi"
include "counting/value_tally.pxi"
include "counting/chooser.pxi"
include "counting/cells.pxi"
include "counting/event_lines.pxi"
