"""Replacements in a text. Masks are given as edits so that a slot can be traced back to its value."""

import re
from collections.abc import Iterable

Span = tuple[int, int]  # start, stop
Edit = tuple[int, int, str]  # start, stop, replacement


def edits_by_pattern(pattern: re.Pattern[str], slot: str, text: str) -> list[Edit]:
    """What a user's pattern masks: its first group if it has one, or else all that it matches."""
    spans = (found.span(min(pattern.groups, 1)) for found in pattern.finditer(text))
    return [(start, stop, slot) for start, stop in spans if start < stop]


def without_overlaps(edits: Iterable[Edit]) -> list[Edit]:
    """Sorts the edits. Of two that overlap, the first grows to take in the second."""
    merged: list[Edit] = []
    for start, stop, replacement in sorted(edits):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(stop, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, stop, replacement))
    return merged


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for start, stop, replacement in edits:
        pieces += text[done:start], replacement
        done = stop
    return "".join(pieces) + text[done:]
