"""Keeps out of the sample a value that only the rest of its record shows to be a secret."""

import json
import re
from collections.abc import Callable, Iterable, Sequence

from logsim.mining.event_values import LONGEST_TEXT, Value, ValueType
from logsim.mining.user_rules import UserRules

MAX_CLEARED = 100_000
_SECONDS = ValueType.SECONDS
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")

ScreenedValue = tuple[str, str, str | float | None]  # a template's id, a name, and a value, or None for any seconds


class SampleScreen:
    """To search a whole record is slow. So one whose values have all been seen in the clear is spared it."""

    def __init__(self, rules: UserRules, may_keep: Callable[[str, str], bool]) -> None:
        self._secrets, self._may_keep = rules.redactor.secrets, may_keep
        self._cleared: set[ScreenedValue] = set()

    def passed(self, template_id: str, values: list[Value], texts: Sequence[bytes]) -> list[Value]:
        keys = [(template_id, name, None if kind is _SECONDS else given) for name, kind, given in values]
        if self._cleared.issuperset(keys):
            return values
        if len(self._cleared) > MAX_CLEARED:
            self._cleared.clear()
        secrets = {text[start:stop] for text in _decoded(texts) for start, stop, _ in self._secrets(text)}
        passed = []
        for key, (name, kind, given) in zip(keys, values, strict=True):
            # A key can be data too, as in a table of visitors by their addresses.
            if not self._may_keep("", name) or (secrets and _is_among(given, secrets)):
                continue
            passed.append((name, kind, given))
            self._cleared.add(key)
        return passed


def _decoded(texts: Iterable[bytes]) -> set[str]:
    return {text[:LONGEST_TEXT].decode(errors="replace") for text in texts}


def _is_among(value: str | float, secrets: Iterable[str]) -> bool:
    if not isinstance(value, str):
        return any(abs(value) == float(number) for secret in secrets for number in _NUMBER.findall(secret))
    spellings = (value, json.dumps(value)[1:-1]) if value else ()
    return any(each in secret or secret in each for secret in secrets for each in spellings)
