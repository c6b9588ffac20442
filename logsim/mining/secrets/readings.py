"""Searches a text as it reads after some edits, and gives the finds by their places in the text itself."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from logsim.mining.masking.edits import Edit, apply_edits

Search = Callable[[str], Iterable[Edit]]

# Python counts these as printable, though they show nothing: the variation selectors, a joiner and a filler.
_BLANK = "\ufe00-\ufe0f\u034f\u3164"
_IS_BLANK = re.compile(f"[{_BLANK}]").search
_WIDE = re.compile("[０-９＋－．]")
_TO_NARROW = str.maketrans("０１２３４５６７８９＋－．", "0123456789+-.")


def with_narrow_numbers(text: str) -> str:
    """The text with its full-width digits, and the marks between them, in ASCII. Every place stays the same."""
    return text.translate(_TO_NARROW) if not text.isascii() and _WIDE.search(text) else text


def search_edited(edits: list[Edit], text: str, search: Search) -> Iterator[Edit]:
    """Searches the edited text. A match that starts or stops inside a replacement covers all that was replaced."""
    shifts = [0, *accumulate(stop - start - len(new) for start, stop, new in edits)]
    starts = [start - shift for (start, _, _), shift in zip(edits, shifts, strict=False)]
    stops = [start + len(new) for start, (_, _, new) in zip(starts, edits, strict=True)]
    for start, stop, slot in search(apply_edits(text, edits)):
        before, upto = bisect_right(stops, start), bisect_left(starts, stop)
        first = edits[before][0] if before < len(edits) and starts[before] < start else start + shifts[before]
        last = edits[upto - 1][1] if upto and stops[upto - 1] > stop else stop + shifts[upto]
        yield first, last, slot


def search_any_spacing(text: str, search: Search) -> Iterator[Edit]:
    """Reads each run of white space and invisible marks as one space or line end; then also without the marks."""
    if text.isprintable() and "  " not in text and (text.isascii() or not _IS_BLANK(text)):
        yield from search(text)
        return
    unseen = {c for c in set(text) if not c.isprintable() or _IS_BLANK(c)} - {"\x02", "\x03"}
    spaced = text.translate({ord(c): " " for c in unseen - {"\n"}})
    gaps = [(*gap.span(), "\n" if "\n" in gap[0] else " ") for gap in re.finditer("[ \n]{2,}", spaced)]
    yield from search_edited(gaps, spaced, search)
    if marks := {c for c in unseen if not c.isspace()}:
        removals = [(place, place + 1, "") for place, c in enumerate(text) if c in marks]
        yield from search_edited(removals, text, lambda rest: search_any_spacing(rest, search))
