"""The loops over the messages that the daemon consumes and produces. Only the daemon imports it."""

cimport cython
from cpython cimport array
from cpython.exc cimport PyErr_Clear
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.math cimport INFINITY, NAN, floor
from libc.string cimport memcmp

from logsim.kernel.mining cimport Template
from logsim.kernel.reading cimport Event, EventBatch, event_text
from logsim.kernel.scan cimport *

import array

from confluent_kafka import KafkaException, Message

include "kafka/records.pxi"
include "kafka/outgoing.pxi"
include "kafka/composer.pxi"
