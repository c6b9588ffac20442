"""Log text on its way to a person: it stays text."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

_BEYOND_ASCII = re.compile("[^\0-~]")
_SPACES = "\n\t\u00a0\u3000"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

# For each unit, the scales that an amount is written in, the largest first.
_SCALES: dict[str | None, dict[str, float]] = {
    "seconds": {" h": 3600, " min": 60, " s": 1, " ms": 1e-3, " µs": 1e-6},
    "bytes": {" GiB": 1 << 30, " MiB": 1 << 20, " KiB": 1 << 10, " B": 1},
}


def printable(text: str) -> str:
    """Control and direction codes as escapes, so that none reaches a terminal. Spaces and line ends stay."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _SPACES else c.encode("unicode_escape").decode() for c in text)


def safe_json(value: object, indent: int = 0) -> bytes:
    """JSON escapes only the controls below space, so the other invisible characters are escaped here."""
    encoded = msgspec.json.format(msgspec.json.encode(value), indent=indent) if indent else msgspec.json.encode(value)
    if (text := encoded.decode()).replace("\n", "").isprintable():
        return encoded
    return _BEYOND_ASCII.sub(_escaped_if_invisible, text).encode()


def _escaped_if_invisible(found: re.Match[str]) -> str:
    return found[0] if found[0].isprintable() else json.dumps(found[0])[1:-1]


def csv_cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def shortened(text: str, longest: int) -> str:
    """Cuts from the middle, since a message's end often holds its cause."""
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[len(text) - (longest - 1) // 2 :]}"


def timestamp(time: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def in_whole_units(seconds: float, units: Mapping[str, int]) -> tuple[float, str]:
    """In the first of the units of which there are two or more, or else in the last."""
    unit = next((name for name, size in units.items() if seconds >= 2 * size), list(units)[-1])
    return seconds / units[unit], unit


def amount_text(amount: float, unit: str | None) -> str:
    """Seconds and bytes get the scale that suits them."""
    if unit not in _SCALES:
        return f"{amount:.15g}"
    scales = _SCALES[unit].items()
    name, scale = next((pair for pair in scales if abs(amount) >= pair[1]), min(scales, key=lambda pair: pair[1]))
    return f"{amount / scale:.4g}{name}" if amount else "0"
