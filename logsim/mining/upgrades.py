"""Recognises a message that was stored under other masks: another release's, or the user's earlier ones."""

import re
from collections.abc import Iterator

from logsim.masking._lists import repeats
from logsim.masking.edits import apply_edits
from logsim.mining import words
from logsim.mining._align import covers, loose_slot_places
from logsim.mining._shape import Shape, Template
from logsim.mining.folding.folds import fold_route
from logsim.mining.index import TemplateIndex

GRACE = 86400  # seconds after an upgrade in which an outcome that version 0.1 masked is not news
MAX_COMPARED = 200

_PAYLOAD = re.compile(r"<DATA>(?:(?:(?!<DATA>).){1,400}?<(?:DATA|CUT)>){1,2}|<CUT>")
_NEW_DETAIL = re.compile(r" \| (?:(?!status=5|success=|exit_code=)[\w.]+=|reason: )(?:(?! \| ).)*")
_NUMBER_WITH_UNIT = re.compile("<NUM> ?(?:[年月日时点分秒天]|字节)")


def is_same_but_for_masks(new: Shape, stored: Shape) -> bool:
    """Whether one of the two has slots wherever they differ."""
    stored = Shape(apply_edits(stored.text, repeats(stored.text)))
    if "<TEXT>" in new.text and loose_slot_places(new, stored) is not None:
        return True
    return _takes(stored, new) or _takes(new, stored)


def _takes(masked: Shape, other: Shape) -> bool:
    tokens = zip(masked.texts(), masked.traits(), strict=True)
    return covers(Shape(" ".join("<*>" if traits & words.SLOT else text for text, traits in tokens)), other, True)


def first_release_templates(template: Template, index: TemplateIndex, upgraded: float) -> Iterator[Template]:
    """The templates that version 0.1 may have given to a message.

    It cut headers at other places, so words are compared. One that is still in use can only be the forerunner of an
    outcome that it masked.
    """
    is_in_grace = template.first_seen < upgraded + GRACE
    for former in _in_first_release(template.shape) if is_in_grace else [template.shape]:
        related = (
            index.live.holding(former.signature)[:MAX_COMPARED] + index.live.held_by(former.signature)[:MAX_COMPARED]
        )
        for stored in (known for known in related if known.first_seen < upgraded):
            is_outdated = stored.last_seen < upgraded and _has_same_words(former, stored.shape)
            if is_outdated or (is_in_grace and is_same_but_for_masks(former, stored.shape)):
                yield stored


def _words(shape: Shape, trait: int) -> set[str]:
    return {text for text, traits in zip(shape.texts(), shape.traits(), strict=True) if traits & trait}


def _has_same_words(new: Shape, stored: Shape) -> bool:
    """But for a header's, on either side. The new one must tell of no failure that the stored one did not."""
    ours, theirs = _words(new, words.WORD), _words(stored, words.WORD)
    if ours <= theirs:
        return len(ours) > 1 or new.first_words(1) == stored.first_words(1)
    has_new_outcome = _words(new, words.OUTCOME) - theirs
    return (
        theirs <= ours
        and not has_new_outcome
        and 2 * len(theirs) >= len(ours)
        and new.texts()[-1:] == stored.texts()[-1:]
    )


def _in_first_release(shape: Shape) -> list[Shape]:
    """What version 0.1 could have made of a message. It masked 4xx statuses, error codes and payloads' failures."""
    tokens = enumerate(zip(shape.texts(), shape.traits(), strict=True))
    codes = [place for place, (text, traits) in tokens if traits & words.CODE and not re.fullmatch(r"5[0-3]\d", text)]
    text = apply_edits(shape.text, [(*shape.span(place, place + 1), "<NUM>") for place in codes])
    text = _NUMBER_WITH_UNIT.sub("<TIME>", _PAYLOAD.sub("<DATA>", text)).replace("-<NUM>", "<NUM>")
    text = re.sub(r"<ID>[._-]?[A-Za-z]+", "<ID>", text)
    text = _NEW_DETAIL.sub("", text)
    return [Shape(text), *([Shape(without_route)] if (without_route := fold_route(Shape(text))) else [])]
