"""A masked text's way to its shape. These steps cost more than the masks, so they run only on a cache miss."""

from collections.abc import Callable

from logsim.kernel.masking import repeats
from logsim.kernel.mining import Shape, loose_slot_places, slot_places
from logsim.mining.folding.folds import statement_edits
from logsim.mining.masking.bars import progress_bars
from logsim.mining.masking.edits import Edit, Span, apply_edits
from logsim.mining.masking.payloads import markup, sql_literals
from logsim.mining.secrets import SECRET, secrets_in_words
from logsim.rules.words import SLOT, first_failure

MORE = "<MORE>"

Rewrite = Callable[[str], list[Edit]]


def _unprintables(text: str) -> list[Edit]:
    if text.isprintable():
        return []
    return [(place, place + 1, " ") for place, character in enumerate(text) if not character.isprintable()]


def _overflow(text: str) -> list[Edit]:
    """What is too long becomes one slot, but for its first word of failure."""
    shape = Shape(text)
    if not shape.overflow:
        return []
    start = shape.span(0, max(len(shape) - 4, 0))[1]  # leaves room for that word and a second slot
    start = min(start, shape.overflow) or 1
    if not (failure := first_failure(text, start)):
        return [(start, len(text), f" {MORE}")]
    return [(start, failure[0], f" {MORE} "), (failure[1], len(text), f" {MORE}")]


_STEPS: tuple[Rewrite, ...] = (secrets_in_words, _unprintables, progress_bars, markup, sql_literals, repeats)
_STEPS_FOR_LONG_TEXT: tuple[Rewrite, ...] = (statement_edits, _overflow)


def edited(text: str, steps: tuple[Rewrite, ...], history: list[list[Edit]]) -> str:
    """Runs the steps, and adds their edits to `history`."""
    for step in steps:
        if edits := step(text):
            text = apply_edits(text, edits)
            history.append(edits)
    return text


def with_rewrites(masked: str, history: list[list[Edit]]) -> str:
    return edited(masked, _STEPS, history)


def shape_of(text: str, history: list[list[Edit]]) -> Shape:
    """`text` must have been cleaned."""
    shape = Shape(text)
    return Shape(edited(text, _STEPS_FOR_LONG_TEXT, history)) if shape.overflow else shape


def traced_back(spans: list[Span], history: list[list[Edit]]) -> list[Span]:
    """Where spans of an edited text lay before the edits."""
    for edits in reversed(history):
        spans = [(_origin(start, edits, True), _origin(stop, edits, False)) for start, stop in spans]
    return [(start, max(start, stop)) for start, stop in spans]


def _origin(place: int, edits: list[Edit], is_start: bool) -> int:
    for start, stop, replacement in edits:
        if place + is_start <= start:
            break
        if place + is_start <= start + len(replacement):
            return start if is_start else stop
        place += stop - start - len(replacement)
    return place


def slot_spans(pattern: Shape, masked: str) -> list[Span]:
    """Where a masked text has the values for the slots of its template."""
    history: list[list[Edit]] = []
    shape = shape_of(with_rewrites(masked, history), history)
    places = slot_places(pattern, shape)
    if places is None:
        # A secret that only the message itself gave away is still a word in its masked text.
        places = loose_slot_places(Shape(pattern.text.replace(SECRET, "<*>")), shape)
    if places is None:  # its pairs are in another order than the template's, so the first slot gets them all
        slots = pattern.places_with(SLOT)
        places = [(min(slots[0], len(shape)) if place == slots[0] else len(shape), len(shape)) for place in slots]
    return traced_back([shape.span(first, last) for first, last in places], history)
