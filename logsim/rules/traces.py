"""The table of traces.toml."""

import msgspec

from logsim.rules.tables import Entry, read_table


class LineKind(Entry):
    role: str
    patterns: list[str]
    level: str = "unknown"


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    margin: str
    trouble: str
    private_key: str
    base64: str
    readable_word: str
    syllables: str
    flattened: list[str]
    flat_frame: str
    flat_cause: str
    source_code: str
    frame_starts: list[str]
    exceptions: list[str]
    lines: dict[str, LineKind]


TRACES = read_table("traces", _Table)
LINE_PATTERNS = [(pattern, kind) for kind in TRACES.lines.values() for pattern in kind.patterns]


def pattern_for(*roles: str) -> str:
    """One regex for the start of a line with any of these roles."""
    return "|".join(pattern for pattern, kind in LINE_PATTERNS if kind.role in roles)
