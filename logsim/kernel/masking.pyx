"""Replaces the values in a message with slots, and finds the texts that may hold a secret."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Malloc
from cpython.unicode cimport Py_UNICODE_ISPRINTABLE, PyUnicode_AsEncodedString
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memchr, memcmp, memcpy, memset

from logsim.kernel.scan cimport *

import re

from logsim.rules import numbers, outcomes, secrets
from logsim.rules.private_numbers import private_number_end
from logsim.rules.secret_keywords import keywords
from logsim.rules.secrets import RULES, TABLE, Kind
from logsim.rules.vocabulary import NAMES_WITH_DIGITS, encoded, listed

include "masking/verdicts.pxi"
include "masking/replies.pxi"
include "masking/values.pxi"
include "masking/outcomes.pxi"
include "masking/gate.pxi"
include "masking/secret_places.pxi"
include "masking/secret_keys.pxi"
include "masking/secret_numbers.pxi"
include "masking/secret_tokens.pxi"
include "masking/secret_screen.pxi"
include "masking/masks.pxi"
include "masking/uncovered.pxi"
include "masking/lists.pxi"
