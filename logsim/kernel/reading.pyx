"""Turns records and lines into batches of events.

It can run without the GIL, which it takes only for what is new or rare. A function that can fail therefore gives a
struct through a pointer: to check for an exception after returning one, Cython would take the GIL every time.
"""

cimport cython
from cpython cimport array
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY, NAN, fabs, floor, isnan, pow
from libc.stdint cimport uint16_t, uint32_t, uint64_t, uint8_t
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memchr, memcpy, memmove, memset

from logsim.kernel.scan cimport *

import json
import re
from collections import namedtuple

from logsim.rules import outcomes, vocabulary
from logsim.rules.fields import CONTAINERS, TABLE as FIELD_TABLE
from logsim.rules.layouts import FORMS
from logsim.rules.levels import LEVEL_LETTERS, LEVEL_WORDS, LEVELS, LEVELS_PER_SET, SYSLOG_LEVELS
from logsim.rules.outcomes import FAILURE_VALUES
from logsim.rules.patterns import compile_any
from logsim.rules.traces import LINE_PATTERNS, TRACES, pattern_for
from logsim.rules.zones import offsets_at, zone_named

include "reading/gil.pxi"
include "reading/batch.pxi"
include "reading/syntax.pxi"
include "reading/spans.pxi"
include "reading/clock.pxi"
include "reading/lexer.pxi"
include "reading/layouts.pxi"
include "reading/unknown_layout.pxi"
include "reading/headers.pxi"
include "reading/trace_lines.pxi"
include "reading/classifier.pxi"
include "reading/context.pxi"
include "reading/meanings.pxi"
include "reading/pairs.pxi"
include "reading/field_values.pxi"
include "reading/causes.pxi"
include "reading/details.pxi"
include "reading/columns.pxi"
include "reading/reader.pxi"
include "reading/lines.pxi"
include "reading/records.pxi"
include "reading/stamps.pxi"
