"""After a change of rules, a message is no news if it is near one that its service logged before, and no worse.

The change can be a release, or the user's own rules. Nothing here knows what the earlier rules were.
"""

import re
from typing import NamedTuple

from logsim.kernel.mining import Shape, differences
from logsim.mining.masking.payloads import DATA
from logsim.mining.widening import Difference
from logsim.rules import words
from logsim.rules.levels import LEVELS, UNKNOWN, WARN
from logsim.rules.outcomes import WORDS

SETTLING = 86400  # seconds; a message that keeps its template for this long was not touched by the change

_ONLY_KEYS = re.compile(r"(?:[^ =]+=<[A-Z]+> ?)+|<PAIRS>[^|=]*")
_FALSE_OUTCOME = words.BOOLEAN | words.OUTCOME


class Forerunner(NamedTuple):
    """A series from before the change."""

    shape: Shape
    level: str
    last_counted: float


def continues(shape: Shape, level: str, forerunner: Forerunner, changed: float, now: float) -> bool:
    """Whether a new series of the same service holds what the earlier rules may have counted in `forerunner`."""
    known, texts = _failures(forerunner.shape), shape.texts()
    added = [place for place in _failures(shape) if texts[place] not in known.values()]
    ours, theirs = LEVELS.index(level), LEVELS.index(forerunner.level)
    is_graver = ours >= WARN and UNKNOWN < theirs < ours
    has_stopped = forerunner.last_counted <= changed and now < changed + SETTLING
    if (gaps := gaps_if_near(shape, forerunner.shape)) is None:
        return is_name(shape) and has_only_keys(forerunner.shape) and has_stopped and not (added or is_graver)
    if not (added or is_graver):
        return forerunner.last_counted < changed + SETTLING
    # The same failure is now told more fully. Its old series must then have stopped at the change.
    had_failed = bool(known) or theirs >= max(ours, WARN)
    return had_failed and has_stopped and all(_was_hidden(place, shape, forerunner.shape, gaps) for place in added)


def has_only_keys(stored: Shape) -> bool:
    """Such a template hid all its values, and one of them may now be the message."""
    return bool(_ONLY_KEYS.fullmatch(stored.text))


def is_name(shape: Shape) -> bool:
    """One word, before any details."""
    return len(Shape(shape.text.partition(" | ")[0])) == 1


def gaps_if_near(new: Shape, stored: Shape) -> list[Difference] | None:
    """As `differences`. Rules can mask, drop or add words, but never put one word in another's place."""
    if (gaps := differences(new, stored, True)) is None:
        if (reverse := differences(stored, new, True)) is None:
            return None
        gaps = [(first, last, their_first, their_last) for their_first, their_last, first, last in reverse]
    ours, theirs, common = new.traits(), stored.traits(), new.words
    for first, last, their_first, their_last in gaps:
        if _words_among(ours[first:last]) and _words_among(theirs[their_first:their_last]):
            return None
        common -= _words_among(ours[first:last])
    is_enough = common > 1 or new.words == 1 or new.first_words(1) == stored.first_words(1)
    return gaps if common and is_enough else None


def _words_among(traits: list[int]) -> int:
    return sum(1 for its in traits if its & (words.WORD | words.CONTINUES) == words.WORD)


def _failures(shape: Shape) -> dict[int, str]:
    """The tokens that state one, by their places."""
    return {
        place: text
        for place, (text, traits) in enumerate(zip(shape.texts(), shape.traits(), strict=True))
        if traits & (words.FAILURE | words.CODE)
        or traits & _FALSE_OUTCOME == _FALSE_OUTCOME
        or text.lower() in WORDS["bad_states"]
    }


def _was_hidden(place: int, new: Shape, stored: Shape, gaps: list[Difference]) -> bool:
    """Whether a token stands in a mask's place, in a payload, or among the details that the reader adds after a bar."""
    traits = stored.traits()
    for first, last, their_first, their_last in gaps:
        is_masked = any(its & (words.SLOT | words.WILDCARD) == words.SLOT for its in traits[their_first:their_last])
        is_beside_payload = DATA in stored.texts()[max(their_first - 1, 0) : their_last + 1]
        if first <= place < last and (is_masked or is_beside_payload):
            return True
    return "|" in new.texts()[:place]
