"""Gives the sample's older rows the words that were part of their template's text before it widened.

`upstream=east` becomes `upstream=<*>` when another value comes, and without this the slot would have no past.
"""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from logsim.kernel.counting import LONGEST_WORD
from logsim.mining.event_values import ValueType
from logsim.mining.slot_names import is_about_someone, kept_slots
from logsim.rules.words import SLOT_PATTERN
from logsim.state.sample_rows import VALUE, SampleRows

_WORD = re.compile(rf"[\w.-]{{1,{LONGEST_WORD}}}")


@lru_cache(1 << 12)
def former_words(old_text: str, new_text: str) -> tuple[tuple[str, str], ...]:
    """The names of the new text's slots, each with the word that the old text has in its place."""
    first, *parts = re.split(SLOT_PATTERN, new_text)
    rest, words = old_text.removeprefix(first), []
    for (name, slot), part in zip(kept_slots(new_text), parts, strict=True):
        word, found, rest = rest.partition(part) if part else (rest, "", "")
        if found != part:
            return ()
        if slot == "<*>" and _WORD.fullmatch(word) and not is_about_someone(name):
            words.append((name, word))
    return tuple(words) if old_text.startswith(first) else ()


def with_former_words(rows: SampleRows, texts_of: Callable[[str], tuple[str, str] | None]) -> SampleRows:
    """`texts_of` gives a superseded template's text and its successor's."""
    places, added = {word: place for place, word in enumerate(rows.words)}, []
    for template in rows.places_in("template"):
        texts = texts_of(rows.words[template])
        for name, word in former_words(*texts) if texts else ():
            events = np.flatnonzero(rows.events["template"] == template)
            added.append(values := np.zeros(len(events), VALUE))
            values["event"], values["type"] = events, ValueType.WORD
            values["name"], values["word"] = (places.setdefault(text, len(places)) for text in (name, word))
    if not added:
        return rows
    values = np.concatenate([rows.values, *added])
    return SampleRows(list(places), rows.events, values[np.argsort(values["event"], kind="stable")])
