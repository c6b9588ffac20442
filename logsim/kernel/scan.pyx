"""What every stage looks for in bytes: characters, words, times, quantities, requests and the names of secrets."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.math cimport pow
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memset, strlen

from random import SystemRandom
from threading import Lock

from logsim.rules.automata import States
from logsim.rules.required_pieces import required_pieces, share
from logsim.rules.secrets import NAMES, WORDS, endings
from logsim.rules.times import TIME_WORDS, UNITS_BY_KIND
from logsim.rules.vocabulary import listed

include "scan/text.pxi"
include "scan/digests.pxi"
include "scan/word_table.pxi"
include "scan/automaton.pxi"
include "scan/prefilter.pxi"
include "scan/hex_ids.pxi"
include "scan/blur.pxi"
include "scan/times.pxi"
include "scan/quantities.pxi"
include "scan/requests.pxi"
include "scan/secret_names.pxi"
