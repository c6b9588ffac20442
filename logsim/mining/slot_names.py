"""What a template's slots are called, and which of them may hold a person's values."""

import re
from functools import lru_cache

from logsim.kernel.counting import LONGEST_WORD
from logsim.mining.pin_syntax import PRIVATE_SLOTS
from logsim.rules.values import TABLE, holds
from logsim.rules.vocabulary import words_of
from logsim.rules.words import SLOT_PATTERN

_SLOT_WITH_WORD = re.compile(
    rf"(?:/[\w.-]+ |([^\W\d][\w.-]*)[^\w<>]{{0,3}})?({SLOT_PATTERN})"
)  # a path's end names none
_UNKEPT_SLOTS = {*PRIVATE_SLOTS, "<UUID>", "<MORE>"}
_PERSONAL = re.compile(TABLE.personal.pattern)
_PARTY_AS_KEY = re.compile(rf"(?i)(?<![a-z])((?:{'|'.join(TABLE.parties.words.split())}))=\W?{SLOT_PATTERN}")
_RUN_TOGETHER = re.compile(
    rf"[a-z]*(?:user|customer)s?|[a-z]*?(?:{'|'.join(TABLE.people.words.split())})(?:id|no|num|number|name|key|ref|code|uuid)s?"
)  # as in userid


@lru_cache(1 << 14)
def slot_names(template_text: str) -> tuple[tuple[str, str], ...]:
    """Each slot with its name: the word before it, which stays the same when the template widens."""
    names: dict[str, str] = {}
    for place, (word, slot) in enumerate(_SLOT_WITH_WORD.findall(template_text), 1):
        name = word.rstrip(".-")[-LONGEST_WORD:] or f"slot {place}"
        names[f"{name} ({place})" if name in names else name] = slot
    return tuple(names.items())


@lru_cache(1 << 14)
def kept_slots(template_text: str) -> tuple[tuple[str, str], ...]:
    """With no slot where the value is not kept. In a line about people, the word after `for` may be one's name."""
    is_about_people = holds(words_of(template_text), TABLE.people) or holds(words_of(template_text), TABLE.doings)
    parties = {match[1].lower() for match in _PARTY_AS_KEY.finditer(template_text)}

    def is_kept(name: str, slot: str) -> bool:
        if name == "HTTP":  # its version, in every line of an access log
            return False
        if slot in ("<*>", "<ID>") and not parties.isdisjoint(words_of(name)):
            return False
        is_unnamed = is_positional(name) or name.lower() in TABLE.doings.before.split()
        return slot not in _UNKEPT_SLOTS and not (is_about_people and is_unnamed and slot in ("<*>", "<ID>"))

    return tuple((name, slot * is_kept(name, slot)) for name, slot in slot_names(template_text))


@lru_cache(1 << 14)
def is_about_someone(name: str) -> bool:
    words = words_of(name)
    return (
        holds(words, TABLE.people)
        or holds(words, TABLE.personal)
        or any(map(_RUN_TOGETHER.fullmatch, words))
        or bool(_PERSONAL.search("_".join(words)))
    )


@lru_cache(1 << 14)
def has_slot_for_someone(template_text: str) -> bool:
    slots = zip(slot_names(template_text), kept_slots(template_text), strict=True)
    return any(slot == "<*>" and (not kept or is_about_someone(name)) for (name, slot), (_, kept) in slots)


def is_positional(name: str) -> bool:
    """Whether a slot is named by its place, which means nothing in another template."""
    return name.startswith("slot ") or name.endswith(")")
