"""Judges the long numbers that the kernel finds, by the [numbers] of secrets.toml."""

import re
from functools import cache
from importlib import import_module

from logsim.rules.secrets import TABLE, Number, pattern, unwrapped

_ANY = pattern("|".join(unwrapped(number.pattern) for number in TABLE.numbers.values()))
_GROUP = re.compile(r"[A-Za-z0-9]+")


def private_number_end(text: str, start: int) -> int:
    """Or 0, if no person's number starts there."""
    if not _ANY.regex.match(text, start):
        return 0
    return max(_end_by(number, text, start) for number in TABLE.numbers.values())


def _end_by(number: Number, text: str, start: int) -> int:
    form = pattern(number.pattern).regex
    if not (found := form.match(text, start)):
        return 0
    if not number.check:
        return found.end()
    groups = list(_GROUP.finditer(text, start, found.end()))
    while groups:  # another number may follow it
        compact = pattern(number.compact).regex.fullmatch("".join(group[0] for group in groups).upper())
        stop = groups.pop().end()
        if compact and form.fullmatch(text, start, stop) and _passes(number.check, compact.expand(number.checked_as)):
            return stop
    return 0


def _passes(check: str, number: str) -> bool:
    return bool(_library(f"stdnum.{check}").is_valid(number))


_library = cache(import_module)  # on first use, to keep start-up short
