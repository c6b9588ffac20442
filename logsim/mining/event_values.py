"""The durations, numbers and short words in an event's slots and fields. None of them is a secret or a person's."""

import ipaddress
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from logsim.kernel.scan import quantity
from logsim.mining.pin_syntax import PRIVATE_SLOTS
from logsim.mining.user_rules import UserRules
from logsim.rules.addresses import addresses_in
from logsim.rules.values import TABLE, ends_in, holds
from logsim.rules.vocabulary import words_of
from logsim.rules.words import SLOT_PATTERN

MAX_VALUES = 24  # of an event
MAX_DEPTH = 3  # of fields inside fields
LONGEST_WORD = 64  # characters, of a name too
LONGEST_TEXT = 16384  # bytes; a longer record gives no fields
LARGEST_NUMBER = 10**7  # a longer one may be an id, so it is kept only if it recurs, as a word is
LARGEST_DURATION = 10**12  # in a unit that is not known, which may be nanoseconds
ADDRESS_NAME = "address"


class ValueType(IntEnum):
    SECONDS = 0
    DURATION = 1  # in a unit that is not known
    NUMBER = 2
    BYTES = 3
    WORD = 4
    ADDRESS = 5  # a host, with its port or without


Value = tuple[str, ValueType, Any]  # a name, and a float or a text


class _Meaning(NamedTuple):
    """Of a name."""

    type: ValueType = ValueType.NUMBER  # of a bare number
    scale: float = 1
    is_setting: bool = False
    may_be_large: bool = False


_SLOT_WITH_WORD = re.compile(
    rf"(?:/[\w.-]+ |([^\W\d][\w.-]*)[^\w<>]{{0,3}})?({SLOT_PATTERN})"
)  # a path's end names none
_PAIR = re.compile(
    r"""(?<![\w.&?-])([A-Za-z_][\w.-]*+)"?(?:=|":)(?:"([^"]*)"|([^\s,;()\[\]{}]{0,200}+)(?=[\s,;)\]}]|$))"""
)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_CLOCK_SPAN = re.compile(r"(0?\d):(\d\d):(\d\d\.\d+)")  # as Python and .NET print a duration
_REQUEST_ALONE = re.compile(r"(?:^|\| )[A-Z]{3,7} \S+ (?:\d{3}|<NUM>)$")
_COLUMNS = [re.compile(entry.pattern) for entry in TABLE.columns]
_TAILS = [re.compile(entry.pattern) for entry in TABLE.tails]
_URL_HOST = re.compile(r"[A-Za-z][\w+.:-]*://(?:[^/@\s]*@)?([\w.-]+(?::\d+)?)")
_IP = re.compile(r"(?:\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*")
_INNER = "0.0.0.0/32 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 172.16.0.0/12 192.168.0.0/16 ::/127 fc00::/7"
_INNER_NETWORKS = list(map(ipaddress.ip_network, _INNER.split()))
_UNKEPT_SLOTS = {*PRIVATE_SLOTS, "<UUID>", "<MORE>"}
_PERSONAL = re.compile(TABLE.personal.pattern)
_RUN_TOGETHER = re.compile(
    rf"[a-z]*(?:user|customer)s?|[a-z]*?(?:{'|'.join(TABLE.people.words.split())})(?:id|no|num|number|name|key|ref|code|uuid)s?"
)  # as in userid
_REFERRER = re.compile(r"""(?i)(?:referr?er"?[=:] ?"?|" \d{3} (?:\d+|-) ")([^\s"]+)""")
_JSON_WORDS = {True: "true", False: "false", None: "null"}
_decode_json = msgspec.json.Decoder().decode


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

    def is_kept(name: str, slot: str) -> bool:
        if name == "HTTP":  # its version, in every line of an access log
            return False
        is_unnamed = is_positional(name) or name.lower() in TABLE.doings.before.split()
        return slot not in _UNKEPT_SLOTS and not (is_about_people and is_unnamed and slot in ("<*>", "<ID>"))

    return tuple((name, slot * is_kept(name, slot)) for name, slot in slot_names(template_text))


@lru_cache(1 << 14)
def _is_request_alone(template_text: str) -> bool:
    return bool(_REQUEST_ALONE.search(template_text))


@lru_cache(1 << 14)
def is_about_someone(name: str) -> bool:
    words = words_of(name)
    return (
        holds(words, TABLE.people)
        or holds(words, TABLE.personal)
        or any(map(_RUN_TOGETHER.fullmatch, words))
        or bool(_PERSONAL.search("_".join(words)))
    )


def _peoples_values(text: str) -> Iterator[str]:
    """What a text has under a name that is about someone, and the page that they came from."""
    yield from _REFERRER.findall(text)
    yield from (quoted or bare for name, quoted, bare in _PAIR.findall(text) if is_about_someone(name))
    try:
        waiting = [_decode_json(text)] if text.startswith("{") else []
    except (ValueError, RecursionError):
        return
    while waiting:
        if type(value := waiting.pop()) is list:
            waiting += value
        elif type(value) is dict:
            yield from (str(inner) for key, inner in value.items() if is_about_someone(key))
            waiting += value.values()


def _is_inner(address: str) -> bool:
    """One that does not parse, as with a port after IPv6, may be anyone's. A time of day is no address."""
    try:
        return any(ipaddress.ip_address(address) in network for network in _INNER_NETWORKS)
    except ValueError:
        return address.count(":") == 2 and "::" not in address


def _opens(message: str, value: object, template_text: str) -> bool:
    return type(value) is str and message.startswith(value) and not template_text.startswith("<")


def is_positional(name: str) -> bool:
    """Whether a slot is named by its place, which means nothing in another template."""
    return name.startswith("slot ") or name.endswith(")")


class EventValues:
    """`has_role` tells the keys whose values are the event's message, time, level, service or labels."""

    def __init__(self, rules: UserRules, has_role: Callable[[str], bool]) -> None:
        self._rules, self._has_role = rules, has_role
        self._meaning = lru_cache(1 << 14)(self._meaning_of)
        self._field_meaning = lru_cache(1 << 14)(self._meaning_of_field)
        self.may_keep = lru_cache(1 << 14)(self._may_keep)

    def of(self, template_text: str, slots: Sequence[bytes | None], texts: Sequence[bytes]) -> list[Value]:
        """`texts` are the first line, and then those with fields. A slot that holds a secret must be None.

        A word must still pass `may_keep`.
        """
        found: dict[str, Value] = {}
        for (name, slot), given in zip(kept_slots(template_text), slots, strict=False):
            if given and slot:
                self._add_slot(found, name, slot, given.decode(errors="replace"))
        if _is_request_alone(template_text) and len(texts[0]) <= LONGEST_TEXT and not self._has_own_secret(texts[0]):
            line = texts[0].decode(errors="replace")
            self._add_groups(found, (pattern.search(line) for pattern in _COLUMNS))
        for text in texts[1:]:
            if len(text) <= LONGEST_TEXT and not self._has_own_secret(text):
                self._add_fields(found, text)
        opening = texts[0][: 4 * LONGEST_WORD].decode(errors="replace")  # a field that was the message is left out
        return [each for each in found.values() if not _opens(opening, each[2], template_text)][:MAX_VALUES]

    def addresses(self, texts: Sequence[bytes]) -> list[Value]:
        """The hosts and ports in an event's message and fields. It is costly, so ask it of few events."""
        given = [text.decode(errors="replace") for text in dict.fromkeys(texts) if len(text) <= LONGEST_TEXT]
        found = dict.fromkeys(host for text in given for host in addresses_in(self._rules.redactor.redact(text)))
        peoples = " ".join(value for text in given for value in _peoples_values(text)) if found else ""
        hosts = [host for host in found if host not in peoples]
        return [(ADDRESS_NAME, ValueType.ADDRESS, host) for host in hosts if len(host) <= LONGEST_WORD][:MAX_VALUES]

    def _may_keep(self, name: str, word: str) -> bool:
        """An address on the internet can be a person's, and so can a path such as /users/amy."""
        if "/" in word and holds(words_of(word), TABLE.people):
            return False
        if not word.isprintable() or self._rules.redactor.is_private(name, word):
            return False
        return all(map(_is_inner, _IP.findall(word)))

    def _has_own_secret(self, text: bytes) -> bool:
        return bool(self._rules.leaks.patterns and self._rules.redactor.own_secrets(text.decode(errors="replace")))

    def _add_slot(self, found: dict[str, Value], name: str, slot: str, text: str) -> None:
        if slot == "<URL>":
            if host := _URL_HOST.match(text):
                self._add(found, name, self._meaning(name), host[1])
        elif slot == "<TIME>" and not quantity(text):
            meaning, span = self._meaning(name), _CLOCK_SPAN.fullmatch(text)  # or else it is a time of day
            if span and meaning and (meaning.type <= ValueType.DURATION or name in ("in", "after")):
                self._add(
                    found, name, _Meaning(ValueType.SECONDS), 3600 * int(span[1]) + 60 * int(span[2]) + float(span[3])
                )
        elif slot != "<DATA>":
            self._add(found, name, self._meaning(name), text)
        else:
            self._add_groups(found, (pattern.match(text) for pattern in _TAILS))
            self._add_pairs(found, text)

    def _add_groups(self, found: dict[str, Value], matches: Iterable[re.Match[str] | None]) -> None:
        """Of the first match."""
        match = next(filter(None, matches), None)
        for name, text in match.groupdict("").items() if match else ():
            self._add(found, name, _Meaning(ValueType.BYTES) if name == "size" else self._meaning(name), text)

    def _add_fields(self, found: dict[str, Value], text: bytes) -> None:
        try:
            fields = _decode_json(text) if text.startswith(b"{") else None
        except (ValueError, RecursionError):
            fields = None
        if fields is None:
            return self._add_pairs(found, text.decode(errors="replace"))
        for name, value in self._flat(fields, "", MAX_DEPTH):
            self._add(found, name, self._field_meaning(name), '""' if value == "" else value)

    def _flat(self, fields: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
        for key, value in fields.items():
            if type(value) is not dict:
                yield prefix + key, value
            elif depth > 1 and self._meaning(prefix + key):
                yield from self._flat(value, f"{prefix}{key}.", depth - 1)

    def _add_pairs(self, found: dict[str, Value], text: str) -> None:
        for name, quoted, bare in _PAIR.findall(text):
            self._add(found, name, self._field_meaning(name), quoted or bare)

    def _add(self, found: dict[str, Value], name: str, meaning: _Meaning | None, value: Any) -> None:
        if meaning is None or name in found:
            return
        if type(value) is str:
            if not 0 < len(value) <= LONGEST_WORD:
                return
            if not _NUMBER.fullmatch(value):
                found[name] = _from_text(name, meaning, value)
                return
        elif type(value) is bool or value is None:
            found[name] = name, ValueType.WORD, _JSON_WORDS[value]
            return
        elif type(value) not in (int, float):
            return
        number = float(value) * meaning.scale if len(str(value)) <= LONGEST_WORD else LARGEST_DURATION
        if abs(number) < (LARGEST_DURATION if meaning.may_be_large else LARGEST_NUMBER):
            found[name] = name, meaning.type, number
        elif meaning.type is ValueType.NUMBER:
            found[name] = name, ValueType.WORD, str(value)[:LONGEST_WORD]

    def _meaning_of_field(self, name: str) -> _Meaning | None:
        return None if self._has_role(name) else self._meaning(name)

    def _meaning_of(self, name: str) -> _Meaning | None:
        """None for a name whose values are not kept."""
        words = words_of(name)
        is_id = any(ends_in(words, entry) for entry in TABLE.requests)
        if len(name) > LONGEST_WORD or is_id or ends_in(words, TABLE.noise) or not self._may_keep(name, "4821"):
            return None
        is_setting = holds(words, TABLE.settings)
        duration = next((entry for entry in TABLE.durations if ends_in(words, entry)), None)
        if duration and not is_setting:
            if duration.seconds:
                return _Meaning(ValueType.SECONDS, duration.seconds)
            return _Meaning(ValueType.DURATION, may_be_large=words[-1] != "time")  # or else it is a clock's
        return None if is_about_someone(name) else _Meaning(is_setting=is_setting)


def _from_text(name: str, meaning: _Meaning, text: str) -> Value:
    if not ((text[0].isdigit() or text.startswith("PT")) and (amount := quantity(text))):
        return name, ValueType.WORD, text
    kind, number = amount
    if kind != "bytes" and number >= LARGEST_NUMBER:  # such as Go's longest duration, which stands for none
        return name, ValueType.WORD, text
    is_duration = kind == "seconds" and not meaning.is_setting
    return name, ValueType.SECONDS if is_duration else ValueType.BYTES if kind == "bytes" else ValueType.NUMBER, number
