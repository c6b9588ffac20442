"""What a pin says: its patterns, and the values that it measures."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from logsim.kernel.mining import template_id
from logsim.kernel.scan import quantity
from logsim.rules.vocabulary import words_of

LONGEST_PATTERN = 4000  # characters; any template fits, with names in its slots
LONGEST_NOTE = 256  # an owner or a runbook, which become labels

BY_VALUE, BY_LOOK = "values", "look"  # kinds of measure, beside those of quantities; the second goes by each value
_KINDS = {"<TIME>": "seconds", "<SIZE>": "bytes", "<NUM>": "number", "<SOME>": "number"}
UNMEASURED = "_"  # a name that only lets its slot match more
PRIVATE_SLOTS = ("<SECRET>", "<EMAIL>", "<TEXT>")

_SLOT = re.compile(r"<(\*|[A-Z][A-Z0-9_]*)(?::([\w.-]{1,64}))?>")
_PATH = re.compile(r'[^"\\\0-\x1f]{1,200}')
_FIRST_WORD = re.compile(r" ?([^\W\d_]+)")
_NEVER_BLURRED = re.compile(r"[a-z]*[g-wyz][a-z]*|[^\0-\x7f]+", re.I | re.A)
_LAST_WORD = re.compile(r"(\w+)\W*$")
_OFTEN_NO_UNIT = ("min", "m", "h", "d", "b", "k", "second", "minute", "hour", "day", "bit", "byte")  # in a key


class SlotForm(IntEnum):
    """What a slot matches in a message. The values are bytes that UTF-8 never has, and stand for slots in a text."""

    WORD, NUMBER, QUANTITY, ANYTHING = range(0xFC, 0x100)


_FORMS = {
    **dict.fromkeys(("<NUM>", "<SOME>"), SlotForm.NUMBER),
    **dict.fromkeys(("<TIME>", "<SIZE>"), SlotForm.QUANTITY),
    **dict.fromkeys(("<*>", "<DATA>", "<CUT>", "<TEXT>", "<PAIRS>", "<CAUSE>", "<MORE>"), SlotForm.ANYTHING),
}


def form_of(slot: str) -> SlotForm:
    return _FORMS.get(slot, SlotForm.WORD)


class PinPattern(NamedTuple):
    text: str  # as a template prints it, without the names
    constants: list[str]
    slots: list[str]  # between the constants
    names: list[str | None]

    @property
    def forms(self) -> list[SlotForm]:
        return list(map(form_of, self.slots))

    @property
    def steady_word(self) -> str:
        """The longest word that the layout of every match holds."""
        return max(_NEVER_BLURRED.findall(" ".join(self.constants)), key=len, default="")


class Measure(NamedTuple):
    """Where one of a pin's values stands: in a field, or else in a slot of one pattern."""

    name: str
    kind: str
    unit: str  # of a bare number, if the text says
    field: str | None = None
    pattern: int = 0
    slot: int = 0


@dataclass(frozen=True)
class Pin:
    name: str
    id: str
    patterns: list[PinPattern]
    measures: list[Measure]
    owner: str
    runbook: str
    mute: bool

    @property
    def text(self) -> str:
        return self.patterns[0].text

    @classmethod
    def of(
        cls,
        name: str,
        match: Sequence[str],
        fields: Iterable[str | Mapping[str, str]] | Mapping[str, str],
        owner: str,
        runbook: str,
        mute: bool,
    ) -> Self:
        """Raises ValueError."""
        has_patterns = match and all(text.strip() and len(text) <= LONGEST_PATTERN for text in match)
        if not (name and name.isprintable() and has_patterns):
            raise ValueError(f"needs a name, and one or more templates of up to {LONGEST_PATTERN:,} characters")
        if not all(note.isprintable() and len(note) <= LONGEST_NOTE for note in (owner, runbook)):
            raise ValueError(f"an owner or a runbook is one line of up to {LONGEST_NOTE} characters")
        patterns = list(map(_parsed, match))
        measures = [
            _measure(pattern, slot, slot_name)._replace(pattern=number)
            for number, pattern in enumerate(patterns)
            for slot, slot_name in enumerate(pattern.names)
            if slot_name and slot_name != UNMEASURED
        ]
        for entry in [fields] if isinstance(fields, Mapping) else fields:
            measures += (_field(*pair) for pair in ([(entry, "")] if isinstance(entry, str) else entry.items()))
        _check_names(measures)
        return cls(name, template_id(patterns[0].text), patterns, measures, owner, runbook, mute)


def _parsed(text: str) -> PinPattern:
    text = " ".join(text.split())
    pieces = _SLOT.split(text)
    return PinPattern(_SLOT.sub(r"<\1>", text), pieces[::3], [f"<{slot}>" for slot in pieces[1::3]], pieces[2::3])


def _measure(pattern: PinPattern, slot: int, name: str) -> Measure:
    if pattern.slots[slot] in PRIVATE_SLOTS:
        raise ValueError(f"{pattern.slots[slot]} cannot have a name, since what it holds is never a value")
    kind = _KINDS.get(pattern.slots[slot], BY_VALUE)
    after = _FIRST_WORD.match(pattern.constants[slot + 1])
    units = (after[1] if after else "", _unit_in_key(pattern.constants[slot]), _unit_in_key(name))
    return Measure(name, kind, next((unit for unit in units if _kind_of(unit) == kind != "number"), ""), slot=slot)


def _field(path: str, slot: str) -> Measure:
    """`slot` is such as `<TIME>`, `<*:name>` or `<TIME> ms`, or is empty."""
    if not _PATH.fullmatch(path):
        raise ValueError("a field's path is too long, or holds a quote, a backslash or a control character")
    if not slot:
        unit = _unit_in_key(path)
        return Measure(path, BY_LOOK, unit if _kind_of(unit) != "number" else "", path)
    pattern = _parsed(slot)
    if len(pattern.slots) == 1 and not pattern.constants[0]:
        measure = _measure(pattern._replace(constants=[path, pattern.constants[1]]), 0, pattern.names[0] or path)
        if pattern.constants[1].strip() in ("", measure.unit):
            return measure._replace(field=path)
    raise ValueError(f"the field {path} needs a slot, such as <TIME>, <SIZE>, <NUM>, <*> or <TIME> ms")


def _kind_of(unit: str) -> str:
    return found[0] if (found := quantity(f"1 {unit}")) else "number"


def _unit_in_key(text: str) -> str:
    """The last word of `took_ms=`, `sizeKb` or `耗时(毫秒)：`."""
    if not (key := _LAST_WORD.search(text[-200:])):
        return ""
    word = (words_of(key[1]) or [""])[-1] if key[1].isascii() else key[1][-2:]
    return "" if word in _OFTEN_NO_UNIT else word


def _check_names(measures: list[Measure]) -> None:
    """Several patterns may each give a value for one name."""
    for place, measure in enumerate(measures):
        for other in (other for other in measures[:place] if other.name == measure.name):
            if measure.field or other.pattern == measure.pattern:
                raise ValueError(f"two values have the name {measure.name}")
            if other.kind != measure.kind:
                raise ValueError(f"the slots named {measure.name} are of different types")
