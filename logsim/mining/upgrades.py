"""Recognises a message that was stored under other masks: another release's, or the user's earlier ones."""

import re

from logsim.masking._lists import repeats
from logsim.masking.edits import apply_edits
from logsim.mining import words
from logsim.mining._align import covers, loose_slot_places
from logsim.mining._shape import Shape
from logsim.mining.folds import fold_route

_PAYLOAD = re.compile(r"<DATA>(?:(?:(?!<DATA>).){1,400}?<(?:DATA|CUT)>){1,2}|<CUT>")
_NUMBER_WITH_UNIT = re.compile("<NUM>(?:[年月日时点分秒天]|字节)")


def is_same_but_for_masks(new: Shape, stored: Shape) -> bool:
    """Whether one of the two has slots wherever they differ."""
    stored = Shape(apply_edits(stored.text, repeats(stored.text)))
    if "<TEXT>" in new.text and loose_slot_places(new, stored) is not None:
        return True
    return _takes(stored, new) or _takes(new, stored)


def _takes(masked: Shape, other: Shape) -> bool:
    tokens = zip(masked.texts(), masked.traits(), strict=True)
    return covers(Shape(" ".join("<*>" if traits & words.SLOT else text for text, traits in tokens)), other, True)


def in_first_release(shape: Shape) -> list[Shape]:
    """What version 0.1 could have made of a message. It masked 4xx statuses, error codes and payloads' failures."""
    tokens = enumerate(zip(shape.texts(), shape.traits(), strict=True))
    codes = [place for place, (text, traits) in tokens if traits & words.CODE and not re.fullmatch(r"5[0-3]\d", text)]
    text = apply_edits(shape.text, [(*shape.span(place, place + 1), "<NUM>") for place in codes])
    text = _NUMBER_WITH_UNIT.sub("<TIME>", _PAYLOAD.sub("<DATA>", text)).replace("-<NUM>", "<NUM>")
    text = re.sub(r"<ID>[._-]?[A-Za-z]+", "<ID>", text)
    return [Shape(text), *([Shape(without_route)] if (without_route := fold_route(Shape(text))) else [])]
