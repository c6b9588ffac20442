"""The durations, numbers and short words in an event's slots and fields. None of them is a secret or a person's."""

import ipaddress
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from typing import Any

import msgspec

from logsim.kernel.counting import LONGEST_TEXT, LONGEST_WORD, MAX_VALUES, Name, Slot, ValuePlan, ValueReader, pairs_in
from logsim.kernel.mining import Template
from logsim.kernel.reading import EventBatch
from logsim.kernel.scan import layout_of
from logsim.mining.slot_names import is_about_someone, kept_slots
from logsim.mining.user_rules import UserRules
from logsim.rules.addresses import address_spans, addresses_in, exceptions_in, may_name_hosts
from logsim.rules.fields import Tier, field_roles
from logsim.rules.lives import life_event
from logsim.rules.values import TABLE, ends_in, holds
from logsim.rules.vocabulary import words_of

MAX_JUDGED = 10_000  # texts' addresses


class ValueType(IntEnum):
    SECONDS = 0
    DURATION = 1  # in a unit that is not known
    NUMBER = 2
    BYTES = 3
    WORD = 4
    ADDRESS = 5  # a host, with its port or without


Value = tuple[str, ValueType, Any]  # a name, and a float or a text
Groups = list[tuple[Name, int, int]]  # each with its start and stop, in bytes

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_REQUEST_ALONE = re.compile(r"(?:^|\| )[A-Z]{3,7} \S+ (?:\d{3}|<NUM>)$")
_COLUMNS = [re.compile(entry.pattern).search for entry in TABLE.columns]
_TAILS = [re.compile(entry.pattern).match for entry in TABLE.tails]
_URL_HOST = re.compile(r"[A-Za-z][\w+.:-]*://(?:[^/@\s]*@)?([\w.-]+(?::\d+)?)")
_IP = re.compile(r"(?:\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*")
_INNER = "0.0.0.0/32 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 172.16.0.0/12 192.168.0.0/16 ::/127 fc00::/7"
_INNER_NETWORKS = list(map(ipaddress.ip_network, _INNER.split()))
_HOME = re.compile(TABLE.homes.pattern)
_LONG_NUMBER = re.compile(TABLE.long_numbers.pattern)
_OF_SYSTEMS = (TABLE.long_numbers, TABLE.instances)
_REFERRER = re.compile(r"""(?i)(?:referr?er"?[=:] ?"?|" \d{3} (?:\d+|-) ")([^\s"]+)""")
_SIZE = Name("size", ValueType.BYTES)
_decode_json = msgspec.json.Decoder().decode


def _peoples_values(text: str) -> Iterator[str]:
    """What a text has under a name that is about someone, and the page that they came from."""
    yield from _REFERRER.findall(text)
    yield from (value for name, value in pairs_in(text.encode()) if is_about_someone(name))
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


@lru_cache(1 << 8)
def _address_spans(layout: str) -> list[tuple[int, int]]:
    return list(address_spans(layout))


def _has_role(key: str) -> bool:
    """Whether the event's template, time or series already tells the field's value."""
    roles = field_roles(key, Tier.LISTED)
    return any(role in ("message", "time", "level", "service", "method", "route") for role in roles)


def _in_bytes(match: re.Match[str], group: int | str) -> tuple[int, int]:
    start, stop = (len(match.string[:place].encode(errors="surrogateescape")) for place in match.span(group))
    return start, stop


def _host_in(name: Name, url: bytes) -> Groups:
    host = _URL_HOST.match(url.decode(errors="surrogateescape"))
    return [(name, *_in_bytes(host, 1))] if host else []


class EventValues:
    """The kernel's `reader` takes the values out, and asks here about whatever it has not met before."""

    def __init__(self, rules: UserRules) -> None:
        self._rules = rules
        self.name = lru_cache(1 << 14)(self._name)
        self.plan_of = lru_cache(1 << 14)(self._plan_of)
        self.may_keep = lru_cache(1 << 14)(self._may_keep)
        self._data = Slot(groups_in=partial(self._groups_in, _TAILS), has_pairs=True)
        self._line = Slot(groups_in=partial(self._groups_in, _COLUMNS))
        self._judged: dict[int, list[str]] = {}
        self.reader = ValueReader(self, rules.values)

    def of(self, template: Template, batch: EventBatch, place: int) -> list[Value]:
        """A word must still pass `may_keep`."""
        return [(name, ValueType(kind), given) for name, kind, given in self.reader.of(template, batch, place)]

    def field_name(self, key: str) -> Name | None:
        return None if _has_role(key) or ends_in(words_of(key), TABLE.parties) else self.name(key)

    def has_own_secret(self, text: str) -> bool:
        return bool(self._rules.redactor.own_secrets(text))

    def secrets_in(self, texts: Iterable[bytes]) -> set[str]:
        given = {text.decode(errors="replace") for text in texts}
        return {text[start:stop] for text in given for start, stop, _ in self._rules.redactor.secrets(text)}

    @staticmethod
    def is_among(value: str | float, secrets: Iterable[str]) -> bool:
        if not isinstance(value, str):
            return any(abs(value) == float(number) for secret in secrets for number in _NUMBER.findall(secret))
        spellings = (value, json.dumps(value)[1:-1]) if value else ()
        return any(each in secret or secret in each for secret in secrets for each in spellings)

    def addresses(self, texts: Sequence[bytes], trace: bytes) -> list[str]:
        """The hosts and ports in an event's message, fields and stack trace.

        To tell which are secrets or a person's is costly, so the answer is kept for the same ones in the same layouts.
        """
        given = {
            text.decode(errors="replace"): layout_of(text).decode(errors="replace")
            for text in (*texts, exceptions_in(trace))
            if len(text) <= LONGEST_TEXT
        }
        written = [text[start:stop] for text, layout in given.items() for start, stop in _address_spans(layout)]
        if (hosts := self._judged.get(key := hash((*given.values(), *written)))) is None:
            hosts = self._open_addresses(given)
            if len(self._judged) > MAX_JUDGED:
                self._judged.clear()
            if all(host.removeprefix(":") in written for host in hosts):  # a password can hide the host after it
                self._judged[key] = hosts
        return hosts

    def _open_addresses(self, given: Collection[str]) -> list[str]:
        found = dict.fromkeys(host for text in given for host in addresses_in(self._rules.redactor.redact(text)))
        peoples = " ".join(value for text in given for value in _peoples_values(text)) if found else ""
        return [host for host in found if host not in peoples and len(host) <= LONGEST_WORD][:MAX_VALUES]

    def _may_keep(self, name: str, word: str) -> bool:
        """An address on the internet can be a person's, and so can a long number, or a path such as /users/amy."""
        if _HOME.search(word) or (("/" in word or "\\" in word) and holds(words_of(word), TABLE.people)):
            return False
        if _LONG_NUMBER.match(word) and not any(ends_in(words_of(name), own) for own in _OF_SYSTEMS):
            return False
        if not word.isprintable() or self._rules.redactor.is_private(name, word):
            return False
        return all(map(_is_inner, _IP.findall(word)))

    def _plan_of(self, text: str, pattern: int) -> ValuePlan:
        """For a template's text. The slots of a pin's event are those of the pattern that it matched."""
        names_hosts, listens = may_name_hosts(text), life_event(text) == "listen"
        if pattern >= 0:
            pin, number = self._rules.pins.order[pattern]
            text = pin.patterns[number].text if len(pin.patterns) > 1 else text
        slots = [self._slot(name, slot) for name, slot in kept_slots(text)]
        line = self._line if _REQUEST_ALONE.search(text) else None
        return ValuePlan(slots, line, text.startswith("<"), names_hosts, listens)

    def _slot(self, text: str, slot: str) -> Slot | None:
        if slot == "<DATA>":
            return self._data
        if not slot or not (name := self.name(text)):
            return None
        if slot == "<URL>":
            return Slot(name, partial(_host_in, name))
        is_span = name.type <= ValueType.DURATION or text in ("in", "after")  # or else a clock tells a time of day
        return Slot(name, is_time=slot == "<TIME>", may_be_clock_span=is_span)

    def _groups_in(self, patterns: Iterable[Callable[[str], re.Match[str] | None]], data: bytes) -> Groups:
        """Of the first pattern that matches."""
        text = data.decode(errors="surrogateescape")
        if not (match := next(filter(None, (pattern(text) for pattern in patterns)), None)):
            return []
        names = {key: _SIZE if key == "size" else self.name(key) for key in match.re.groupindex if match[key]}
        return [(name, *_in_bytes(match, key)) for key, name in names.items() if name]

    def _name(self, text: str) -> Name | None:
        """None for one whose values are not kept."""
        words = words_of(text)
        is_id = any(ends_in(words, entry) for entry in TABLE.requests)
        if len(text) > LONGEST_WORD or is_id or ends_in(words, TABLE.noise) or not self._may_keep(text, "4821"):
            return None
        is_setting = holds(words, TABLE.settings)
        duration = next((entry for entry in TABLE.durations if ends_in(words, entry)), None)
        if duration and not is_setting:
            if duration.seconds:
                return Name(text, ValueType.SECONDS, duration.seconds)
            return Name(text, ValueType.DURATION, may_be_large=words[-1] != "time")  # or else it is a clock's
        return None if is_about_someone(text) else Name(text, is_setting=is_setting)
