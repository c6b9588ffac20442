"""A message's way to its shape: the user's patterns, the built-in masks, then the costly patterns."""

from collections.abc import Callable
from functools import partial

from logsim.masking._gate import Gate
from logsim.masking._masks import Masker
from logsim.masking.edits import Edit, apply_edits, edits_by_pattern, trace_edits
from logsim.masking.payloads import PAYLOAD_SIGNS, markup, sql_literals
from logsim.masking.secrets import SECRET_SIGNS, Redactor, secrets_in_words
from logsim.mining._shape import Shape
from logsim.mining.settings import MiningSettings
from logsim.patterns import compile_pattern

MORE = "<MORE>"

Step = Callable[[str], list[Edit]]


def _unprintables(text: str) -> list[Edit]:
    if text.isprintable():
        return []
    return [(place, place + 1, " ") for place, character in enumerate(text) if not character.isprintable()]


def _overflow(text: str) -> list[Edit]:
    overflow = Shape(text).overflow
    return [(overflow, len(text), f" {MORE}")] if overflow else []


_COSTLY_STEPS: tuple[Step, ...] = (_unprintables, markup, sql_literals, secrets_in_words)
_CONTROL_SIGNS = ([*map(chr, range(32)), "\x7f"], [""])
_open_rules = Gate([_CONTROL_SIGNS, *PAYLOAD_SIGNS, *SECRET_SIGNS]).open_rules


def _run(steps: tuple[Step, ...], text: str) -> str:
    for step in steps:
        if edits := step(text):
            text = apply_edits(text, edits)
    return text


def shape_of_masked(masked: str) -> Shape:
    """The costly patterns run here, after the cache has missed, and only on a text with a sign of a need."""
    if _open_rules(masked) or not (masked.isascii() or masked.isprintable()):
        masked = _run(_COSTLY_STEPS, masked)
    shape = Shape(masked)
    return Shape(_run((_overflow,), masked)) if shape.overflow else shape


class Masking:
    def __init__(self, settings: MiningSettings) -> None:
        self.redactor = Redactor(settings.secrets)
        self.own_steps: tuple[Step, ...] = (
            *([self.redactor.own_secrets] if settings.secrets else []),
            *(
                partial(edits_by_pattern, compile_pattern(pattern), f"<{name}>")
                for name, pattern in settings.masks.items()
            ),
        )
        self._built_in: Step = Masker().edits_for

    def with_own_masks(self, message: str) -> str:
        return _run(self.own_steps, message)

    def shape(self, message: str) -> Shape:
        return shape_of_masked(_run((*self.own_steps, self._built_in), message))

    def traced_shape(self, message: str) -> tuple[Shape, list[int]]:
        """The shape, and for each place in its text the place in `message` that it came from."""
        text, origins = message, list(range(len(message) + 1))
        for step in (*self.own_steps, self._built_in, *_COSTLY_STEPS, _overflow):
            if edits := step(text):
                text, origins = apply_edits(text, edits), trace_edits(origins, edits)
        return Shape(text), origins

    def values(self, message: str, spans: list[tuple[int, int]]) -> list[str]:
        """Pieces of `message`, with the secrets masked that the whole of it shows to be there."""
        secrets = self.redactor.secrets(message)
        return [
            apply_edits(
                message[start:stop],
                (
                    (max(first - start, 0), last - start, slot)
                    for first, last, slot in secrets
                    if first < stop and last > start
                ),
            ).strip(" \t\x02\x03")
            for start, stop in spans
        ]
