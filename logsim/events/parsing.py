"""JSON and logfmt as loggers write them."""

import re
from typing import Any

import msgspec

from logsim.events._roles import JSON_ERRORS

_SURROGATE_ESCAPE = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(\\u[dD][89a-fA-F]\w\w)")
_NOT_FINITE = re.compile(r"(?<=[:,\[ ])(?:NaN|-?Infinity)(?= ?[,\]}])")


def parse_json_object(text: str) -> dict[str, Any] | None:
    """None for broken JSON. JavaScript's escaped lone surrogates and Python's NaN do not break it."""
    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATE_ESCAPE.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    if "NaN" in text or "Infinity" in text:
        text = _NOT_FINITE.sub("null", text)
    try:
        fields = msgspec.json.decode(text)
    except JSON_ERRORS:
        return None
    return fields if type(fields) is dict else None


def json_objects(text: str) -> list[str]:
    """The objects in a text that holds several, one to a line or in an array, or else nothing."""
    text = text.strip()
    if text.startswith("{") and "\n" in text:
        parts = [line for line in map(str.rstrip, text.split("\n")) if line]
    elif text.startswith("[") and text.endswith("]"):
        try:
            parts = [bytes(part).decode() for part in msgspec.json.decode(text, type=list[msgspec.Raw])]
        except JSON_ERRORS:
            return []
    else:
        return []
    return parts if all(part.startswith("{") and part.endswith("}") for part in parts) else []


# A bare value that ends in a colon introduces prose, as in `msg=audit(7): denied`.
_PAIR = r'(?<!\S)([\w.@/-]++)=(?:"((?:[^"\\]|\\.)*+)"|([^\s"]*+)(?<!:))(?:[ \t]++|$)'
_LOGFMT_PAIR = re.compile(_PAIR, re.ASCII)
_LOGFMT_LINE = re.compile(rf"{_PAIR}(?:(?:[\w.-]++[ \t]++)?{_PAIR})++[\w.-]*+", re.ASCII)
_LOGFMT_ESCAPE = re.compile(r'\\([nrt"\\]|x1b|u001b)')
_LOGFMT_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "x1b": "\x1b", "u001b": "\x1b"}


def parse_logfmt(line: str) -> dict[str, Any] | None:
    """None unless the whole line is two or more pairs, with at most a lone word between them."""
    if not _LOGFMT_LINE.fullmatch(line):
        return None
    return {key: _unescaped(quoted) or bare for key, quoted, bare in _LOGFMT_PAIR.findall(line)}


def _unescaped(text: str) -> str:
    return _LOGFMT_ESCAPE.sub(lambda found: _LOGFMT_ESCAPES.get(found[1], found[1]), text) if "\\" in text else text
