"""JSON that has no message under a known key: a record inside it, a field that holds a sentence, or else its keys."""

import heapq
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from logsim.events._headers import Headers
from logsim.events._syntax import Form, items, members
from logsim.events.cleaning import cleaned
from logsim.events.fields import keys_of
from logsim.events.layouts import layout_table
from logsim.scan._secret_names import key_kind
from logsim.scan.secret_names import Kind

MAX_KEYS = 60
LONGEST_VALUE = 200
DEEPEST = 3
MAX_STRINGS = 1000  # that are tried as the message
MAX_PARTS = 1 << 16  # of a message that is an array

_MESSAGE_KEYS = keys_of("message")
_ANY_MESSAGE_KEYS, _LEVEL_KEYS = keys_of("message", vague=True), keys_of("level")
_ARGUMENTS = ("data", "args")  # where JavaScript's loggers list what they were called with
_OTHER_ROLES = keys_of("cause", "reason", "trace", "route", "time", vague=True)
_NAMES_MESSAGE = re.compile(r"(?:msg|message|text|line|log|content|description|summary|details?)$", re.IGNORECASE)
# As a message such a value would lose its key, and with it its mask.
_PRIVATE_KINDS = (Kind.SECRET, Kind.SECRET_IF_LAST, Kind.TEXT, Kind.NAME, Kind.PERSONAL)
# Their values too read like sentences, but are a person's words or a thing's name.
_NAMES_DATA = re.compile(
    r"(?:name|title|subject|label|address|street|city|agent|ua|comment|note|remark|review|bio|query|search|q|term"
    r"|keyword|prompt|question|answer|input|cookie|auth\w*|password|secret|token|key|cmd|command|args|sql|statement)s?$",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<!\S)[a-z]{2,20}+(?=[.,:;!]?(?:\s|$))")
_CHINESE = re.compile("[\u3400-\u9fff]")


def inner_record(text: bytes) -> bytes | None:
    """An object under any key that has a message; with the level that an object beside it has, if it has none."""
    nested = [value for _, (form, value) in sorted(members(text).items()) if form == Form.OBJECT]
    for value in nested:
        fields = members(value)
        keys = _MESSAGE_KEYS if _LEVEL_KEYS.isdisjoint(fields) else _ANY_MESSAGE_KEYS
        if any(form == Form.STRING and text and key in keys for key, (form, text) in fields.items()):
            beside = b"".join(b'"meta":%s,' % other for other in nested if other is not value and len(other) < 1000)
            return b"{" + beside + value[1:]
    return None


def _strings(text: bytes, depth: int = 1) -> Iterator[tuple[str, bytes, int]]:
    for key, (form, value) in members(text).items():
        if form == Form.STRING:
            yield key, value, depth
        elif form == Form.OBJECT and depth < DEEPEST and key not in _OTHER_ROLES:
            yield from _strings(value, depth + 1)
        elif form == Form.ARRAY and key in _MESSAGE_KEYS:
            yield key, _joined(list(islice(items(value), MAX_PARTS))), depth
        elif form == Form.ARRAY and key in _ARGUMENTS:
            yield from (
                ("message", first, depth)
                for kind, first in islice(items(value), 1)
                if kind == Form.STRING and b" " in first
            )


def _joined(parts: list[tuple[int, bytes]]) -> bytes:
    """journald gives a message that has control codes as its bytes' numbers."""
    if all(form == Form.LITERAL and len(part) < 4 and part.isdigit() and int(part) < 256 for form, part in parts):
        return bytes(int(part) for _, part in parts)
    return b" ".join(part for _, part in parts)


def _merit(key: str, value: bytes, depth: int) -> int:
    """How surely a field is the message; 0 if it is not."""
    text = cleaned(value[:1000].decode(errors="replace")).strip()
    if not text or key in _OTHER_ROLES or _NAMES_DATA.search(key) or key_kind(key) in _PRIVATE_KINDS:
        return 0
    is_named = _NAMES_MESSAGE.search(key) is not None
    if is_named and text.startswith('{"'):
        return 4
    is_sentence = (len(_WORD.findall(text)) >= 2 and text.count(" ") >= 2) or len(_CHINESE.findall(text)) > 5
    header = _headers().of(text.partition("\n")[0])
    if header.level or header.is_timed:  # a log line, unless that is all there is to it
        return 4 * (header.message < len(text))
    return 1 + 2 * is_named if is_sentence else 2 * (is_named and depth == 1 and not text[0].isdigit())


@cache
def _headers() -> Headers:
    return Headers(layout_table())


def sentence_in(text: bytes) -> bytes | None:
    """Of equals the first by key, so that every record of a kind gives the same field."""
    candidates = (
        (-merit, key, value)
        for key, value, depth in islice(_strings(text), MAX_STRINGS)
        if (merit := _merit(key, value, depth))
    )
    return min(candidates, default=(0, "", None))[2]


def keys_message(text: bytes) -> str:
    """The masker takes what lies between STX and ETX as one value."""
    fields = members(text)
    pairs = (
        (key, fields[key][1][: 8 * LONGEST_VALUE].decode(errors="replace")) for key in heapq.nsmallest(MAX_KEYS, fields)
    )
    return " ".join(f"{_shortened(key)}=\x02{_shortened(value)}\x03" for key, value in pairs) or "{}"


def _shortened(text: str) -> str:
    """Drops the word or number that the cut falls in, since half an address or card would not be recognised."""
    if len(text) > LONGEST_VALUE:
        text = re.sub(r"^[^\s\"]*+[\d -]*+", "", text[LONGEST_VALUE - 1 :: -1])[::-1] + "…"
    return text if text.isascii() and text.isprintable() else cleaned(text).replace("\x03", "")
