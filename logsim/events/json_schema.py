"""Types that make msgspec build only the fields that play a role, and skip most of a shipper's record."""

import re
from typing import Any, TypedDict

import msgspec

from logsim.events._roles import Field

MOST_USUAL_KEYS = 100

_USUAL_KEY = re.compile(r'[^"\\\0-\x1f]{1,100}')  # msgspec refuses names that need an escape
_NOT_AN_OBJECT = str | int | float | bool | list[Any] | None
_keys_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def _object_type(field: Field) -> Any:
    types = {key: _value_type(child) for key, child in field.children.items()}
    return TypedDict("Fields", types, total=False)  # type: ignore[operator]


def _value_type(field: Field) -> Any:
    return _object_type(field) | _NOT_AN_OBJECT if field.children else Any


class JsonSchema:
    """msgspec looks a key up by going through a type's fields, and some 200 keys can play a role. So there is a
    second type, twice as quick, with just the keys that records have had so far. Which is used changes no result."""

    def __init__(self, root: Field) -> None:
        any_record = _object_type(root)
        self._known_fields, self._types = root.children, any_record.__annotations__
        self._decode_any = msgspec.json.Decoder(any_record).decode
        self._keys: dict[str, None] = {}
        self._add_keys([])

    def decode_any(self, text: str | bytes) -> Any:
        """For an object that `decode_usual` has refused. If there is room, it takes the next with these keys."""
        if room := MOST_USUAL_KEYS - len(self._keys):
            keys = [key for key in _keys_of(text) if key not in self._keys]
            if 0 < len(keys) <= room and all(map(_USUAL_KEY.fullmatch, keys)):
                self._add_keys(keys)
        return self._decode_any(text)

    def _add_keys(self, keys: list[str]) -> None:
        self._keys |= dict.fromkeys(keys)
        names = {f"key{number}": key for number, key in enumerate(self._keys)}
        fields = [(name, self._types.get(key, msgspec.Raw), None) for name, key in names.items()]
        usual = msgspec.defstruct("Usual", fields, rename=names, forbid_unknown_fields=True, gc=False)
        self.decode_usual = msgspec.json.Decoder(usual).decode
        self.usual_fields = [(name, self._known_fields[key]) for name, key in names.items() if key in self._types]
