"""JSON that has no message under a known key: a record inside it, a sentence, the event's name, or else its keys."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, islice

from logsim.kernel.reading import Form, Headers, items, members
from logsim.kernel.scan import key_kind, layout_of
from logsim.reading.cleaning import cleaned
from logsim.reading.layouts import layout_table
from logsim.rules.fields import TABLE, names_exception, plays
from logsim.rules.secrets import Kind
from logsim.rules.vocabulary import words_of

MAX_KEYS = 60
LONGEST_VALUE = 200
DEEPEST = 3
MAX_STRINGS = 1000  # that are tried as the message
MAX_PARTS = 1 << 16  # of a message that is an array

Members = dict[str, tuple[int, bytes]]

_ARGUMENTS, _KINDS = TABLE.unlisted.arguments.split(), TABLE.unlisted.kinds.split()
_NAMES_MESSAGE, _NAMES_PROSE, _NAMES_DATA = (
    re.compile(f"(?:{ending})$", re.IGNORECASE)
    for ending in (TABLE.unlisted.message, TABLE.unlisted.prose, TABLE.unlisted.never)
)
# As a message such a value would lose its key, and with it its mask.
_PRIVATE_KINDS = (Kind.SECRET, Kind.SECRET_IF_LAST, Kind.TEXT, Kind.NAME, Kind.PERSONAL)
_WORD = re.compile(r"(?<!\S)[a-z]{2,20}+(?=[.,:;!]?(?:\s|$))")
_CHINESE = "[\u3400-\u9fff]"  # slow to compile, so that is left until it is needed
_LITERAL = int(Form.LITERAL)
_NUMBERED_CHARACTER = re.compile(rb"\\[ux]|\[\s*\d")  # an escape, or journald's bytes
_KIND = re.compile(rb"[A-Za-z][\w.:/ -]{1,80}")


def message_in(text: bytes, name: bytes | None) -> tuple[bytes | None, str]:
    """Text to read on in, if the record has any; and a detail to append to it. `name` is the event's."""
    fields = members(text)
    is_data = all(_is_data(key, form, value) for key, (form, value) in fields.items() if form != _LITERAL)
    if not is_data and (inner := _inner_record(fields)):
        return inner, ""
    kind = _kind(fields)
    if kind and len(words_of(kind)) > 1:
        name = name or kind.encode()
    if not is_data and (sentence := _sentence(fields)):
        return sentence, _shortened((name or b"").decode(errors="replace"))
    return (name, "") if name else (None, f"{kind} | " * bool(kind) + _keys_message(fields))


def _is_data(key: str, form: int, value: bytes) -> bool:
    """Whether a field surely holds no message. Most are like an earlier one but for their digits and ids."""
    if len(key) + len(value) > 1000 or _NUMBERED_CHARACTER.search(value):
        return False
    return _is_data_layout(key, form, layout_of(value))


@lru_cache(maxsize=4096)
def _is_data_layout(key: str, form: int, layout: bytes) -> bool:
    return not (_inner_record(field := {key: (form, layout)}) or _sentence(field))


def _inner_record(fields: Members) -> bytes | None:
    """An object under any key that has a message; with the level that an object beside it has, if it has none."""
    nested = [value for _, (form, value) in sorted(fields.items()) if form == Form.OBJECT]
    for value in nested:
        own = members(value)
        has_level = any(plays(key, "level") for key in own)
        if any(
            form == Form.STRING and text and plays(key, "message", vague=has_level) for key, (form, text) in own.items()
        ):
            beside = b"".join(b'"meta":%s,' % other for other in nested if other is not value and len(other) < 1000)
            return b"{" + beside + value[1:]
    return None


def _kind(fields: Members) -> str:
    values = (fields[key] for key in _KINDS if key in fields)
    return next((text.decode() for form, text in values if form == Form.STRING and _KIND.fullmatch(text)), "")


def _strings(fields: Members, depth: int = 1) -> Iterator[tuple[str, bytes, int]]:
    for key, (form, value) in fields.items():
        if form == Form.STRING:
            yield key, value, depth
        elif form == Form.OBJECT and depth < DEEPEST and not _has_other_role(key):
            yield from _strings(members(value), depth + 1)
        elif form == Form.ARRAY and plays(key, "message"):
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


def _has_other_role(key: str) -> bool:
    return plays(key, "name", "cause", "reason", "trace", "route", "time", vague=True) or names_exception((key,))


@lru_cache(maxsize=1024)
def _may_be_message(key: str) -> bool:
    return not (_has_other_role(key) or _NAMES_DATA.search(key) or key_kind(key) in _PRIVATE_KINDS)


def _merit(key: str, value: bytes, depth: int) -> int:
    """How surely a field is the message; 0 if it is not."""
    if not (_may_be_message(key) and (text := cleaned(value.decode(errors="replace")).strip())):
        return 0
    names_message = _NAMES_MESSAGE.search(key) is not None
    is_named = names_message or _NAMES_PROSE.search(key) is not None
    if is_named and text.startswith('{"'):
        return 4
    header = _headers().of(text.partition("\n")[0])
    if header.level or header.is_timed:  # a log line, unless that is all there is to it
        return 4 * (header.message < len(text))
    if (len(_WORD.findall(text)) >= 2 and text.count(" ") >= 2) or len(re.findall(_CHINESE, text)) > 5:  # a sentence
        return 1 + 2 * is_named
    is_phrase = is_named and (" " in text or not text.isascii())
    return 2 * ((names_message or is_phrase) and depth == 1 and not text[0].isdigit())


@cache
def _headers() -> Headers:
    return Headers(layout_table())


def _sentence(fields: Members) -> bytes | None:
    """Of equals the first by key, so that every record of a kind gives the same field."""
    strings = islice(_strings(fields), MAX_STRINGS)
    candidates = [(-_merit(key[-LONGEST_VALUE:], value[:1000], depth), key, value) for key, value, depth in strings]
    merit, _, value = min(candidates, default=(0, "", None))
    return value if merit else None


def _keys_message(fields: Members) -> str:
    """The masker takes what lies between STX and ETX as one value."""
    pairs = [(key, fields[key][1][: 8 * LONGEST_VALUE].decode(errors="replace")) for key in sorted(fields)[:MAX_KEYS]]
    if max(map(len, texts := [*chain(*pairs)]), default=0) > LONGEST_VALUE or not _is_plain("".join(texts)):
        pairs = [(_shortened(key), _shortened(value)) for key, value in pairs]
    return " ".join([f"{key}=\x02{value}\x03" for key, value in pairs]) or "{}"


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _shortened(text: str) -> str:
    """Drops the word or number that the cut falls in, since half an address or card would not be recognised."""
    if len(text) > LONGEST_VALUE:
        text = re.sub(r"^[^\s\"]*+[\d -]*+", "", text[LONGEST_VALUE - 1 :: -1])[::-1] + "…"
    return text if _is_plain(text) else cleaned(text).replace("\x03", "")
