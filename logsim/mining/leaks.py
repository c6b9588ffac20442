"""Finds what the user's secret patterns match in text that was masked before they were written."""

import re
from collections.abc import Iterator, Sequence

from logsim.kernel.scan import Prefilter
from logsim.mining.masking.edits import Edit, apply_edits, without_overlaps
from logsim.mining.secrets import Redactor
from logsim.mining.secrets.readings import search_edited
from logsim.rules.words import SLOT_PATTERN

_SLOT = re.compile(SLOT_PATTERN)
_SAMPLES = {
    "<*>": "x",
    "<ID>": "a1b2c3",
    "<UUID>": "11111111-1111-1111-1111-111111111111",
    "<IP>": "192.0.2.1",
    "<HOST>": "host.example",
    "<EMAIL>": "x@host.example",
    "<URL>": "https://host.example/x",
    "<PATH>": "/x/y",
    "<TIME>": "1s",
}
_DIGITS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16)


class Leaks:
    """A pattern is written for the message, so a template's slots are filled with samples before it is tried.

    `user \\d+ has the pin (\\w+)` thus finds the last word of `user <NUM> has the pin rye`.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = tuple(patterns)
        self.prefilter = Prefilter(patterns)
        self._redactor = Redactor(patterns)

    def shown_in(self, text: str) -> list[Edit]:
        """Leaves out a find that lies within slots, which show nothing."""
        if not self.patterns:
            return []
        slots = [(*slot.span(), slot[0]) for slot in _SLOT.finditer(text)]
        found = {edit for filling in _fillings(slots) for edit in search_edited(filling, text, self._search)}
        return without_overlaps(edit for edit in found if _SLOT.sub("", text[edit[0] : edit[1]]).strip())

    def masked(self, text: str) -> str:
        return apply_edits(text, self.shown_in(text))

    def _search(self, text: str) -> list[Edit]:
        return self._redactor.own_secrets(text) if self.prefilter.passes(text.encode()) else []


def _fillings(slots: list[Edit]) -> Iterator[list[Edit]]:
    has_numbers = any(slot in ("<NUM>", "<HEX>") for _, _, slot in slots)
    for digits in _DIGITS if has_numbers else _DIGITS[:1]:
        yield [(start, stop, _SAMPLES.get(slot, "1" * digits)) for start, stop, slot in slots]
