"""The hosts and ports in the lines that say where a server listens, or that a call failed."""

import re
from collections.abc import Iterator
from functools import lru_cache

from logsim.rules.calls import TABLE, call_failure
from logsim.rules.lives import life_event
from logsim.rules.values import TABLE as VALUES
from logsim.rules.values import holds
from logsim.rules.vocabulary import words_of

LONGEST_TEXT = 4000  # characters that are searched
LONGEST_KEY = 14  # characters before an address that may say whose it is

_PATTERNS = "|".join(pattern for entry in TABLE.addresses for pattern in entry.patterns)
_ADDRESS = re.compile(f"(?!(?<=[a-z0-9])[a-z0-9])(?:{_PATTERNS})")  # to try them inside words would be most of the work
_SOURCE_FILE = re.compile(r"\.(?:java|kt|scala|py|go|rs|[jt]s|mjs|rb|php|cs|c|cc|cpp|h|exs?|erl|lua):")


@lru_cache(1 << 14)
def may_name_hosts(template_text: str) -> bool:
    """Whether a line is worth searching though it is no error."""
    return life_event(template_text) in ("listen", "start") or bool(call_failure(template_text))


@lru_cache(1 << 12)
def _names_a_person(text: str) -> bool:
    return holds(words_of(text)[-2:], VALUES.people)


def addresses_in(text: str) -> Iterator[str]:
    """`host`, `host:port` or `:port`, but for a client's own."""
    for found in _ADDRESS.finditer(text, 0, LONGEST_TEXT):
        address, before = found[found.lastindex or 0], text[max(found.start() - LONGEST_KEY, 0) : found.start()]
        if address and not (_names_a_person(before) or _SOURCE_FILE.search(address)):
            yield f":{address}" if address.isdigit() else address
