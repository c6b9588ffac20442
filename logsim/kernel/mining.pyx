"""Finds a masked message's template, and the values in its slots."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from logsim.kernel.masking cimport (
    Masker, may_hold_secret, may_hold_secret_number, may_overlap_iban, may_uncover_secret,
)
from logsim.kernel.reading cimport LITERAL, Event, EventBatch, Field, find_field, text_of
from logsim.kernel.scan cimport *

from array import array
from operator import itemgetter

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from logsim.rules import words
from logsim.rules.chinese import split_chinese

include "mining/fingerprints.pxi"
include "mining/shape.pxi"
include "mining/align.pxi"
include "mining/folding.pxi"
include "mining/table.pxi"
include "mining/patterns.pxi"
include "mining/cache.pxi"
include "mining/value_finder.pxi"
