"""The user's own templates, which win over learned ones."""

import re

from logsim.mining._shape import Shape, template_id
from logsim.mining.words import SLOT_PATTERN
from logsim.patterns import compile_any, compile_pattern

_SLOT = re.compile(f"({SLOT_PATTERN})")
_SLOT_PATTERNS = {
    **dict.fromkeys(("<*>", "<DATA>", "<CUT>", "<TEXT>", "<PAIRS>", "<MORE>"), ".*?"),
    **dict.fromkeys(("<TIME>", "<SIZE>"), ".+?"),
    "<NUM>": r"[-+]?\d(?:[\d.,]*\d)?",
}


def _pattern_of(text: str) -> str:
    pieces = _SLOT.split(" ".join(text.split()))
    slots = [f"({_SLOT_PATTERNS.get(slot, r'[^[:space:]]+?')})" for slot in pieces[1::2]]
    constants = [r"\s+".join(map(re.escape, piece.split(" "))) for piece in pieces[::2]]
    body = "".join(constant + slot for constant, slot in zip(constants, [*slots, ""], strict=True))
    return rf"(?s)^\s*{body}\s*$"


class Pins:
    """Matched against the message itself, so that a pin can name a number that the masks would take."""

    def __init__(self, texts_by_name: dict[str, str]) -> None:
        self.by_id = {template_id(text): (name, text) for name, text in texts_by_name.items()}
        order = sorted(self.by_id, key=lambda pin: (-Shape(self.by_id[pin][1]).constants, pin))
        self._compiled = {pin: compile_pattern(_pattern_of(self.by_id[pin][1])) for pin in order}
        self.patterns = [compiled.pattern for compiled in self._compiled.values()]
        self._any = compile_any(self.patterns)

    def find(self, message: str) -> str | None:
        """The id of the pin that matches; of several, the one with most constants."""
        if not self.patterns or not self._any.match(message):
            return None
        return next(pin for pin, pattern in self._compiled.items() if len(self.patterns) == 1 or pattern.match(message))

    def slot_spans(self, pin: str, message: str) -> list[tuple[int, int]]:
        found = self._compiled[pin].match(message)
        return [found.span(group + 1) for group in range(len(found.groups()))] if found else []
