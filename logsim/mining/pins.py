"""The user's own templates, which win over learned ones."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import accumulate

from logsim.kernel.mining import PinMatcher, Shape, Template, covers
from logsim.mining.folding.families import fold
from logsim.mining.folding.folds import CAUSE, PAIRS, fold_causes, fold_codes, fold_route
from logsim.mining.lookup import Lookup
from logsim.mining.masking.edits import Edit, Span, apply_edits
from logsim.mining.masking.payloads import DATA
from logsim.mining.pin_syntax import Pin, PinPattern, form_of
from logsim.mining.secrets import TEXT
from logsim.mining.shaping import shape_of, traced_back, with_rewrites
from logsim.rules import words

_SLOT_OR_CHARACTER = re.compile(f"{words.SLOT_PATTERN}|.", re.S)


def _family(shape: Shape) -> str | None:
    return folded.text if (folded := fold(shape.text)) else None


_FOLDS: dict[str, Callable[[Shape], str | None]] = {
    "<PATH>": fold_route,
    "<CODE>": fold_codes,
    CAUSE: fold_causes,
    PAIRS: _family,
    DATA: _family,
}


class Pins:
    """A pattern takes a message in two ways.

    It is matched against the message itself, so that it can name a number that the masks would take. Failing that, it
    is matched against the masked message, so that any template can be pasted in. Either way, a slot that has no name
    takes only what it would in a learned template, and so no failure.
    """

    def __init__(self, pins: list[Pin]) -> None:
        self.by_id = {pin.id: pin for pin in pins}
        # A pin and the number of one of its patterns. The narrowest pattern comes first, and wins.
        self.order = sorted(
            ((pin, number) for pin in pins for number in range(len(pin.patterns))),
            key=lambda pair: (*_breadth(pair[0].patterns[pair[1]]), pair[0].id),
        )
        patterns = [(pin.id, pin.patterns[number]) for pin, number in self.order]
        self.patterns = PinMatcher(patterns, partial(_fits_masked, [pattern for _, pattern in patterns]))
        self._pin_of = {Template(Shape(pin.patterns[number].text), 0): pin for pin, number in self.order}
        self._lookup = Lookup(len(self.order), lambda template: None)
        for template in self._pin_of:
            self._lookup.add(template, None)
        self._has_folds = any(template.shape.all_traits & words.FOLDED for template in self._pin_of)

    def matching(self, message: str) -> Pin | None:
        number = self.patterns.matching_message(message) if self.order else None
        return None if number is None else self.order[number][0]

    def covering(self, shape: Shape) -> Pin | None:
        """The pin that takes a masked message, or all the messages of a template."""
        if not self.order:
            return None
        for number, spans in self.patterns.matches_by_form(_with_forms(shape.text)):
            pin, pattern = self.order[number]
            if _fits(pin.patterns[pattern], shape, _token_spans(shape), _in_text(spans, shape.text)):
                return pin
        template = self._lookup.covering(shape) if self._has_folds else self._lookup.index.best_covering(shape)
        return template and self._pin_of[template]


def _breadth(pattern: PinPattern) -> tuple[int, int]:
    return -Shape(pattern.text).constants, len(pattern.slots)


def _with_forms(text: str) -> bytes:
    """Each slot becomes one byte, so that a pattern's slot can take one that is no wider."""
    data = text.encode(errors="replace")
    return re.sub(words.SLOT_PATTERN.encode(), lambda slot: bytes([form_of(slot[0].decode())]), data)


def _in_text(spans: list[Span], text: str) -> list[Span]:
    """Where spans of `_with_forms(text)` lie in the text."""
    pieces = _SLOT_OR_CHARACTER.findall(text)
    in_bytes = [0, *accumulate(1 if len(piece) > 1 else len(piece.encode(errors="replace")) for piece in pieces)]
    in_text = [0, *accumulate(map(len, pieces))]
    return [(in_text[bisect_left(in_bytes, start)], in_text[bisect_left(in_bytes, stop)]) for start, stop in spans]


def _token_spans(shape: Shape) -> list[Span]:
    return [shape.span(place, place + 1) for place in range(len(shape))]


def _fits_masked(patterns: list[PinPattern], number: int, masked: bytes, spans: list[Span]) -> bool:
    history: list[list[Edit]] = []
    shape = shape_of(with_rewrites(masked.decode(errors="replace"), history), history)
    places = [len(masked[:place].decode(errors="replace")) for span in spans for place in span]
    in_text = list(zip(places[::2], places[1::2], strict=True))
    return _fits(patterns[number], shape, traced_back(_token_spans(shape), history), in_text)


def _fits(pattern: PinPattern, shape: Shape, tokens: list[Span], spans: list[Span]) -> bool:
    """Whether the unnamed slots take what they have matched. `tokens` and `spans` lie in one text."""
    traits = shape.traits()
    for slot, name, (start, stop) in zip(pattern.slots, pattern.names, spans, strict=True):
        if name or start >= stop:
            continue
        touched = [place for place, (first, last) in enumerate(tokens) if first < stop and last > start]
        whole = [place for place in touched if start <= tokens[place][0] and tokens[place][1] <= stop]
        if any(traits[place] & words.OUTCOME for place in touched if place not in whole):
            return False
        if whole and not _takes(slot, shape, shape.span(whole[0], whole[-1] + 1)):
            return False
    return True


def _takes(slot: str, shape: Shape, span: Span) -> bool:
    """Whether a learned template that had this slot in place of some tokens would take the shape."""
    if slot == TEXT:
        return not words.first_failure(shape.text[: span[1]], span[0])
    template = apply_edits(shape.text, [(*span, slot)])
    return covers(Shape(template), shape, True) or (slot in _FOLDS and _FOLDS[slot](shape) == template)
