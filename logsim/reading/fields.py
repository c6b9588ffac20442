"""What a field means to the reader: its roles, its level, and whether it states a failure.

The kernel asks once for each new key, and for each new value of the keys whose values matter.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from logsim.kernel import reading as kernel
from logsim.kernel.reading import LABEL_ROLE, MAX_ROLES, VAGUE, Form
from logsim.reading.settings import KNOWN_LABELS, InputSettings
from logsim.rules.fields import (
    ROLES,
    TABLE,
    Claim,
    Keys,
    Path,
    Tier,
    is_in_container,
    names_exception,
    names_reply,
    squashed,
)
from logsim.rules.levels import CHOSEN_FIELD_LEVELS, FATAL, INFO, SCALES, Scale, level_named
from logsim.rules.outcomes import LONGEST_STATE, Verdict, digits_that_matter, judge
from logsim.rules.vocabulary import word_set

DEEPEST = 12  # objects inside one another
LONGEST_KEY = 200
LONGEST_LEVEL = 96  # bytes; it can be a list of tags
LONGEST_NO_CAUSE = 12  # bytes of a value such as `<nil>`
LEVEL_NUMBERS = 1000

_TEXT = (Form.STRING, Form.BARE)
_SCALAR = (*_TEXT, Form.LITERAL)
_FORMS = {
    "message": _TEXT,
    "name": _TEXT,
    "level": (*_SCALAR, Form.ARRAY),
    "time_or_duration": (Form.LITERAL,),
    "parsed": (Form.OBJECT,),
    "batch": (Form.ARRAY,),
}
_CODES = ("exit_code", "rpc_code", "error_code")
_CAUSES = ("cause", "reason", "type")
_SHOWN = {"message", "trace", *_CODES, *_CAUSES}  # A field that is shown in one of these roles is not shown again.
_SCREENED = {"name", "method", "route"}  # A word of failure counts in these roles, as it does in none.
_SCALES = [Scale("", ("",), CHOSEN_FIELD_LEVELS), *SCALES.values()]  # The first is that of `input.level_field`.
_MARKER_KEYS = " ".join([TABLE.implied_level.words, *(keys for scale in _SCALES for keys in scale.markers)])
_MARKERS = {key: 1 << place for place, key in enumerate(sorted(word_set(_MARKER_KEYS)))}

_NUMBER = re.compile(r"-?[0-9.]+")
_SMALL_NUMBER = re.compile(r"[0-9]{1,3}")
_TAG = re.compile(r'"(\w{3,})"')
_STATUS = re.compile(r"[1-5][0-9][0-9]")


def _role_number(role: str) -> int:
    return int(getattr(kernel, f"{role.upper()}_ROLE"))


@dataclass
class _Meaning:
    """As kernel/reading/meanings.pxi has it."""

    roles: list[int] = field(default_factory=list)
    ranks: list[int] = field(default_factory=list)
    markers: int = 0  # a bit for a key that shows which scale of levels a record uses
    level: int = 0  # or a level's number, and the scales that its key is on
    longest: int = 0  # Values up to this length have meanings of their own.
    digits: int = 0  # that matter in such a value
    is_screened: bool = False  # Only a word of failure has one.
    is_opened: bool = False  # The fields inside it are read.
    is_failure: bool = False
    takes_words: bool = False  # in logfmt, those that follow it without a key
    is_transport: bool = False

    def packed(self) -> dict[str, Any]:
        padding = [0] * MAX_ROLES
        return vars(self) | {"roles": (self.roles + padding)[:MAX_ROLES], "ranks": (self.ranks + padding)[:MAX_ROLES]}


def _rank(claim: Claim, path: Path = ()) -> int:
    """Keys with the same claim are ranked by a hash, so that the order of a record's keys does not matter."""
    height = min(max(claim.height, -4), 3) + 4
    order = ((claim.tier * 8 + height) * 128 + claim.place) * 2 + claim.is_respelled
    tie = zlib.crc32(".".join(path).encode()) & 0xFFFF & ~VAGUE
    return order << 16 | tie | VAGUE * (claim.tier in (Tier.VAGUE, Tier.GUESSED))


class FieldRules:
    def __init__(self, settings: InputSettings) -> None:
        self.labels = list(dict.fromkeys([*KNOWN_LABELS, *settings.label_paths]))  # in the order of their roles
        self.detail_names = [
            b""
        ] * LABEL_ROLE  # what stands before each role's value, where it is appended to the message
        for name, role in TABLE.roles.items():
            self.detail_names[_role_number(name)] = role.shown_as.encode()
        self._labels = {f"labels.{name}": LABEL_ROLE + place for place, name in enumerate(self.labels)}
        self._level_field, self._own_levels = settings.level_field, settings.own_levels
        self._keys = Keys(self._chosen_keys(settings))
        self._claims = lru_cache(maxsize=1024)(self._keys.claims)

    def _chosen_keys(self, settings: InputSettings) -> Iterator[tuple[str, Claim]]:
        for role, key in (
            ("message", settings.message_field),
            ("level", settings.level_field),
            ("level_number", settings.level_field),
            ("own_service", settings.service_field),
            ("time", settings.time_field),
        ):
            if key:
                yield key, Claim(role, Tier.CHOSEN)
        for name, key in settings.label_paths.items():
            # A bare `version` is as often a protocol's, so it counts only where the user has asked for versions.
            yield key or name, Claim(f"labels.{name}", Tier.CHOSEN if key else Tier.VAGUE)
        for place, scale in enumerate(_SCALES):
            yield from ((key, Claim("level_number", Tier.LISTED, 0, place)) for key in scale.keys.split())

    def level_of(self, text: str) -> int:
        """The level in a text that the user says is one."""
        by_number = CHOSEN_FIELD_LEVELS.get(int(text), 0) if _SMALL_NUMBER.fullmatch(text) else 0
        return level_named(text, self._own_levels) or by_number

    def of_key(self, path: Path, form: Form, is_blank: bool) -> dict[str, Any]:
        """What a field means, unless its value is short enough to have a meaning of its own."""
        if len(path[-1]) > LONGEST_KEY:
            return _Meaning().packed()
        claims = self._claims_of(path, form)
        meaning = self._meaning(path, _when_blank(claims) if is_blank else claims, None)
        meaning.markers = _MARKERS.get(".".join(path), 0)
        meaning.takes_words = form == Form.BARE and any(
            claims[role].tier <= Tier.VAGUE for role in ("message", "cause") if role in claims
        )
        meaning.is_opened = form not in _SCALAR and len(path) < DEEPEST and self._is_opened(path, form)
        if not is_blank or form == Form.LITERAL:
            self._say_which_values_matter(meaning, path, form, claims)
        return meaning.packed()

    def of_value(self, path: Path, form: Form, value: bytes) -> dict[str, Any]:
        text = value.decode(errors="replace")
        claims = {} if form == Form.LITERAL and text[:1].isalpha() else self._claims_of(path, form)
        is_text = form in _TEXT and not _NUMBER.fullmatch(text) and text.lower() != "true"
        if "cause" in claims and not is_text:  # a text says more than a number, and only a listed key's is a cause
            cause = claims.pop("cause")
            if cause.tier < Tier.GUESSED and _NUMBER.fullmatch(text):
                claims["cause"] = cause._replace(tier=Tier.GUESSED, height=DEEPEST)
        meaning = self._meaning(path, claims, text)
        is_level = meaning.level and "level" in claims and claims["level"].tier != Tier.VAGUE
        if form in _SCALAR and _SHOWN.isdisjoint(claims) and not is_level:
            meaning.is_failure = judge(path[-1], text) >= Verdict.FAILED
        return meaning.packed()

    def of_scale(self, number: int, markers: int) -> dict[str, Any]:
        """The level of a record that has these markers, and this `level` of a number's meaning or 0."""
        scales, number = divmod(number, LEVEL_NUMBERS)
        keys = {key for key, bit in _MARKERS.items() if markers & bit}
        for place, scale in enumerate(_SCALES):
            is_shown = any(word_set(wanted) <= keys for wanted in scale.markers)
            if scales >> place & 1 and number in scale.levels and is_shown:
                # A word beats a number, unless its key is vague or the user has chosen the number's.
                rank = _rank(Claim("level", Tier.LISTED if place else Tier.CHOSEN, DEEPEST))
                return _Meaning(ranks=[rank], level=scale.levels[number], is_transport=scale.is_transport).packed()
        level = 0 if keys.isdisjoint(TABLE.implied_level.words.split()) else INFO
        return _Meaning(ranks=[_rank(Claim("level", Tier.WHOLE))], level=level).packed()

    def _is_opened(self, path: Path, form: Form) -> bool:
        """A list inside a reply holds the things that were asked for, whose states are not the event's."""
        is_reply = any(map(names_reply, path if form == Form.OBJECT else path[-1:]))
        return is_reply or self._may_hold_roles(path, form)

    def _may_hold_roles(self, path: Path, form: Form) -> bool:
        return names_exception(path) or (form == Form.OBJECT and (len(path) == 1 or self._keys.has_keys_below(path)))

    def _claims_of(self, path: Path, form: Form) -> dict[str, Claim]:
        """Those that a value of this form can make."""
        claims = {role: claim for role, claim in self._claims(path).items() if form in _FORMS.get(role, _SCALAR)}
        if len(path) > 1 and not self._may_hold_roles(path[:-1], Form.OBJECT):  # it is read only for its failures
            claims = {role: claim for role, claim in claims.items() if role in _SHOWN}
        if "time_or_duration" in claims and claims["time"].tier != Tier.CHOSEN:
            claims["time_or_duration"] = claims.pop("time")._replace(role="time_or_duration")
        is_own = len(path) - is_in_container(path) == 1
        if form not in _SCALAR and is_own and names_exception(path[-1:]):
            claims["cause"] = Claim("cause", Tier.WHOLE)
        elif form in _TEXT and _SHOWN & claims.keys() <= {"trace"} and judge(path[-1], "a cause") == Verdict.CAUSE:
            claims["cause"] = Claim("cause", Tier.GUESSED, len(path))
        if form == Form.STRING and len(path) == 2 and is_in_container(path):
            inner = self._claims(path[1:]).get("message")
            if inner and inner.tier < Tier.VAGUE:
                claims["inner_message"] = Claim("inner_message", Tier.LISTED)
        return claims

    def _say_which_values_matter(self, meaning: _Meaning, path: Path, form: Form, claims: dict[str, Claim]) -> None:
        meaning.digits = digits_that_matter(path[-1])
        if "level" in claims or "level_number" in claims or "status" in claims:
            own_digits = [len(name) for name in self._own_levels if "level" in claims]
            meaning.longest, meaning.digits = LONGEST_LEVEL, max(meaning.digits, 3, *own_digits)
        elif form not in _SCALAR or "message" in claims:
            return
        elif codes := claims.keys() & _CODES:
            meaning.longest, meaning.digits = LONGEST_STATE, digits_that_matter(ROLES[min(codes)].shown_as)
        elif not claims.keys().isdisjoint(_CAUSES):
            meaning.longest = LONGEST_NO_CAUSE
        elif meaning.digits:
            meaning.longest = LONGEST_STATE
        elif form in _TEXT and claims.keys() <= _SCREENED and len(path) - is_in_container(path) == 1:
            meaning.longest, meaning.is_screened = LONGEST_STATE, True

    def _meaning(self, path: Path, claims: dict[str, Claim], value: str | None) -> _Meaning:
        """`value` is None for one that is too long to matter."""
        meaning = _Meaning()
        # The reader looks for a trace in the first place.
        for role, claim in sorted(claims.items(), key=lambda item: item[0] != "trace"):
            if role in ("level", "level_number"):
                if not (level := self._level(path, claim, value or "")) or meaning.level:
                    continue
                meaning.level = level
            elif not _fits(role, value):
                continue
            meaning.roles.append(self._labels.get(role) or _role_number(role))
            meaning.ranks.append(_rank(claim, path))
        return meaning

    def _level(self, path: Path, claim: Claim, value: str) -> int:
        if claim.role == "level_number":
            key = ".".join(path)
            scales = sum(1 << place for place, scale in enumerate(_SCALES) if key in scale.keys.split())
            scales |= key == self._level_field
            is_on_scale = _SMALL_NUMBER.fullmatch(value) and value not in self._own_levels
            return scales * LEVEL_NUMBERS + int(value) if is_on_scale else 0
        names = _TAG.findall(value) if value.startswith("[") else [value]
        level = next(filter(None, (level_named(name, self._own_levels) for name in names)), 0)
        only_ranks = claim.tier == Tier.VAGUE and squashed(path[-1]) in TABLE.ranking_words.words.split()
        return 0 if level == FATAL and only_ranks else level


def _when_blank(claims: dict[str, Claim]) -> dict[str, Claim]:
    if "message" in claims and claims["message"].tier < Tier.VAGUE:
        return {"blank_message": claims["message"]}
    return {role: claim for role, claim in claims.items() if role == "batch"}


def _fits(role: str, value: str | None) -> bool:
    if role == "status":
        return _STATUS.fullmatch(value or "") is not None
    if role in _CODES:
        return value is None or judge(ROLES[role].shown_as, value) >= Verdict.FAILED
    return role not in _CAUSES or value is None or judge(ROLES["cause"].shown_as, value) >= Verdict.FAILED
