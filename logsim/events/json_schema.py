"""Types that make msgspec build only the fields that play a role, and skip most of a shipper's record."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from logsim.events._roles import Field, JsonReader, Slots
from logsim.events.settings import KEY_NAME

MOST_USUAL_KEYS = 100
PAUSE = 30  # records, after one whose keys do not fit; a stream of such would be decoded three times over

_NOT_AN_OBJECT = str | int | float | bool | list[Any] | None
_keys_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def _value_type(field: Field | None) -> Any:
    if field is None:
        return msgspec.Raw
    if not field.children:
        return Any
    field.slots = field.slots or _slots(field, field.children)
    return field.slots.kind | _NOT_AN_OBJECT


def _slots(field: Field, keys: Iterable[str], refuses_others: bool = False) -> Slots:
    names = {f"key{number}": key for number, key in enumerate(keys)}
    types = [(name, _value_type(field.children.get(key)), None) for name, key in names.items()]
    kind = msgspec.defstruct("Fields", types, rename=names, forbid_unknown_fields=refuses_others, gc=False)
    return Slots(kind, {name: field.children[key] for name, key in names.items() if key in field.children})


def json_reader(root: Field) -> JsonReader:
    """msgspec looks a key up by going through a type's fields, and some 200 keys can play a role. So there is a
    second, quicker type with just the keys that records have had so far. Which is used changes no result."""
    root.slots = _slots(root, root.children)
    usual_keys: dict[str, None] = {}

    def note_keys(text: str | bytes) -> None:
        keys = []
        with suppress(UnicodeError):
            keys = [key for key in _keys_of(text) if key not in usual_keys]
        if 0 < len(keys) <= MOST_USUAL_KEYS - len(usual_keys) and all(map(KEY_NAME.fullmatch, keys)):
            usual_keys.update(dict.fromkeys(keys))
            reader.set_usual(_slots(root, usual_keys, refuses_others=True))
        else:
            reader.pause = PAUSE

    reader = JsonReader(root, note_keys)
    reader.set_usual(_slots(root, (), refuses_others=True))
    return reader
