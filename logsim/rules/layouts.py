"""The table of layouts.toml."""

import re

import msgspec

from logsim.rules.tables import Entry, read_table


class HeaderLayout(Entry):
    patterns: tuple[str, ...] = ()
    levels: dict[str, str] = msgspec.field(default_factory=dict)
    traits: tuple[str, ...] = ()


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    unless_stated: dict[str, str]
    forms: dict[str, str]
    layouts: dict[str, HeaderLayout]


def _written_out(form: str) -> str:
    return re.sub(r"\{([a-z_]+)\}", lambda name: f"({_written_out(_TABLE.forms[name[1]])})", form)


_TABLE = read_table("layouts", _Table)
LAYOUTS = _TABLE.layouts
FORMS = {name: _written_out(form) for name, form in _TABLE.forms.items()}
