"""The hosts and ports in the lines that say where a server listens, or that a call failed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from logsim.rules.calls import TABLE, call_failure
from logsim.rules.lives import life_event
from logsim.rules.traces import TRACES, pattern_for
from logsim.rules.values import TABLE as VALUES
from logsim.rules.values import holds
from logsim.rules.vocabulary import words_of

LONGEST_TEXT = 4000  # characters that are searched
MAX_EXCEPTIONS, LONGEST_EXCEPTION = 8, 500  # of a trace's chain, and the characters of one
LONGEST_TRACE = 128_000
LONGEST_KEY = 14  # characters before an address that may say whose it is

_PATTERNS = "|".join(pattern for entry in TABLE.addresses for pattern in entry.patterns)
_ADDRESS = re.compile(f"(?!(?<=[a-z0-9])[a-z0-9])(?:{_PATTERNS})")  # to try them inside words would be most of the work
_EXCEPTION = re.compile(rf"(?:{TRACES.margin})?(?:{pattern_for('caused_by', 'caught', 'exception')})", re.ASCII)
_SOURCE_FILE = re.compile(r"\.(?:java|kt|scala|py|go|rs|[jt]s|mjs|rb|php|cs|c|cc|cpp|h|exs?|erl|lua):")


@lru_cache(1 << 14)
def may_name_hosts(template_text: str) -> bool:
    """Whether a line is worth searching though it is no error."""
    return life_event(template_text) in ("listen", "start") or bool(call_failure(template_text))


@lru_cache(1 << 12)
def _names_a_person(text: str) -> bool:
    return holds(words_of(text)[-2:], VALUES.people)


def exceptions_in(trace: bytes) -> bytes:
    """The lines that name them. The client that knew the host is often in the middle of a chain of causes."""
    every = trace[:LONGEST_TRACE].decode(errors="replace").split("\n")
    lines = (line for line in every if _EXCEPTION.match(line, 0, LONGEST_EXCEPTION))
    # Whole words, since half a secret is not recognised.
    starts = (line if len(line) <= LONGEST_EXCEPTION else line[:LONGEST_EXCEPTION].rpartition(" ")[0] for line in lines)
    return "\n".join(islice(starts, MAX_EXCEPTIONS)).encode()


def address_spans(text: str) -> Iterator[tuple[int, int]]:
    """Of each host, host and port, or port alone, but for a client's own."""
    for found in _ADDRESS.finditer(text, 0, LONGEST_TEXT):
        address, before = found[found.lastindex or 0], text[max(found.start() - LONGEST_KEY, 0) : found.start()]
        if address and not (_names_a_person(before) or _SOURCE_FILE.search(address)):
            yield found.span(found.lastindex or 0)


def addresses_in(text: str) -> Iterator[str]:
    """`host`, `host:port` or `:port`."""
    addresses = (text[start:stop] for start, stop in address_spans(text))
    return (f":{address}" if address.isdigit() else address for address in addresses)
