"""How many distinct values a place in a message must show before it becomes a slot.

`Started` against `Paused` looks just like `amy` against `bob`, so the words around the place decide.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from logsim.masking.payloads import STATEMENT
from logsim.mining import words
from logsim.mining._shape import Shape
from logsim.mining.routes import METHODS
from logsim.mining.words import name_parts
from logsim.vocabulary import word_set

# Distinct values needed, by what the place looks like.
ANNOUNCED = 2  # after `key=`, in quotes, after "for user", or where a typed slot has been
IDENTIFIER = 3  # snake_case, camelCase, dotted or hyphenated names, and lists
PLAIN = 6
LEANING = 10  # the kind of an event, a name in capitals, a label, or a message with few other words
WORDING = 20  # verbs, clauses, keys and functions, which are more often different messages
CAUSE = 50  # the cause of a failure, a state, or a name in an SQL statement
NEVER = 1000  # more than are ever weighed

_ENTITIES = word_set("""
    user username account client customer tenant owner group role host hostname node server peer pod container
    namespace cluster queue topic table database bucket file device interface volume domain named called
""")
_KIND_KEYS = word_set("action event op operation method type kind phase stage step mode level msg message cmd")
_PREPOSITIONS = word_set("for from to by of on as in at with")
_CAUSE_LEADS = word_set(": ： , ， - -- ( because due with")
_VERB_LEADS = word_set("已 在 始 将")
_REQUEST = re.compile(rf"""\b(?:{METHODS}) +"?(?:/|<\*>)[^\s"]*|<\*> +/\S* (?:HTTP/|<NUM>|5\d\d)""")


@dataclass(frozen=True)
class Value:
    """The tokens that one message has in a place."""

    texts: tuple[str, ...]
    traits: tuple[int, ...]

    def has(self, trait: int) -> bool:
        return any(traits & trait for traits in self.traits)

    def names(self) -> list[str]:
        tokens = zip(self.texts, self.traits, strict=True)
        return [text for text, traits in tokens if traits & words.WORD and not traits & words.NUMBERED]

    def is_spaced(self) -> bool:
        return any(traits & words.SPACED for traits in self.traits[1:])

    def is_typed(self) -> bool:
        return not self.names() and self.texts[:1] != (":",) and self.has(words.SLOT | words.NUMBERED)

    def is_clause(self) -> bool:
        """Several words that are neither a proper name nor a list."""
        long_chinese = self.has(words.CHINESE) and len(self.texts) > 4
        loose = self.is_spaced() and not all(name[0].isupper() for name in self.names())
        return (long_chinese or loose) and not self.has(words.COMMA)

    def is_wording(self) -> bool:
        """A verb, a clause or a method."""
        is_verb = self._word().isalpha() and self._word().lower().endswith(("ed", "ing"))
        return is_verb or "::" in self.texts or self.is_clause()

    def is_identifier(self) -> bool:
        return self.has(words.COMMA) or (not self.is_spaced() and len(name_parts("".join(self.texts))) > 1)

    def is_in_capitals(self) -> bool:
        """Written like a member of an enumeration, which tends to name a state."""
        return len(self._word()) > 3 and self._word().isupper()

    def is_function(self) -> bool:
        return self._word().isalnum() and self._word()[0].islower() and not self._word().islower()

    def _word(self) -> str:
        return self.texts[0] if len(self.texts) == 1 and self.traits[0] & words.WORD else ""


def _most(values: Collection[Value], test: Callable[[Value], bool]) -> bool:
    return 2 * sum(map(test, values)) >= len(values)


class Place:
    """One <*> of a proposed template."""

    def __init__(self, pattern: Shape, position: int) -> None:
        texts, traits = pattern.texts(), pattern.traits()
        self._pattern = pattern
        self._start = pattern.span(position, position + 1)[0]
        self._before = [text.lower() for text in texts[:position]]
        self._traits_before = traits[:position]
        self._after = texts[position + 1 : position + 3]
        self._traits_after = [*traits[position + 1 : position + 3], 0, 0]
        self._quoted = bool(position and traits[position - 1] & self._traits_after[0] & words.QUOTE)
        lead = position - 1
        while lead >= 0 and traits[lead] & (words.QUOTE | words.OPEN):
            lead -= 1
        self._lead = self._before[lead] if lead >= 0 else ""  # the token before the value and its quotes
        key = lead - (self._lead in ("=", ":", "："))
        key -= key > 0 and bool(traits[key] & words.QUOTE)
        self._key = (name_parts(texts[key]) or [""])[-1] if key >= 0 else ""
        self._after_state_key = key >= 0 and bool(traits[key] & words.STATE_KEY) and texts[key + 1] != "("
        self._after_failure = key < lead and key >= 0 and bool(traits[key] & words.FAILURE)
        self._announced = self._key in _ENTITIES and key > 0 and self._before[key - 1] in _PREPOSITIONS

    @property
    def may_borrow(self) -> bool:
        """Whether a slot that another template has here is evidence enough."""
        return not (self._is_cause or self._in_request or self._in_statement)

    def needed(self, values: Collection[Value]) -> int:
        """The number of distinct values that would make this a slot, if the rest were like these."""
        if self._in_request:  # routes stay apart, but for the members of a collection: /users/amy
            is_member = self._lead == "/" and self._before[-2].endswith("s")
            return LEANING if is_member and all(len(value.texts) == 1 for value in values) else NEVER
        if any(value.texts == ("<*>",) for value in values) and self.may_borrow:
            return 1
        if not any(value.names() for value in values):
            return ANNOUNCED if any(value.is_typed() for value in values) else CAUSE
        if _most(values, Value.is_clause) and any(traits & words.FAILURE for traits in self._traits_before):
            return CAUSE
        return self._needed_by_place() or self._needed_by_values(values)

    def _needed_by_place(self) -> int | None:
        if self._is_cause or self._in_statement:
            return CAUSE
        if (
            self._after[:1] == ["="]
            or self._after == ["(", ")"]
            or self._after[:1] == ["了"]
            or self._lead == "::"
            or self._lead in _VERB_LEADS
        ):
            return WORDING
        if self._lead in ("=", ":") and self._key in _KIND_KEYS:
            return LEANING
        if self._lead == "=" or self._quoted:
            return ANNOUNCED if self._lead == "=" or self._pattern.words > 1 else IDENTIFIER
        return None

    def _needed_by_values(self, values: Collection[Value]) -> int:
        is_first = not any(traits & words.WORD for traits in self._traits_before)
        if _most(values, Value.is_wording) or (is_first and _most(values, Value.is_function)):
            return WORDING
        if {"".join(value.texts).lower() for value in values} == {"true", "false"}:
            return ANNOUNCED
        is_typed = any(value.is_typed() for value in values)
        if self._after[:1] == [":"] and self._traits_after[1] & words.SLOT and not (is_typed or self._key in _ENTITIES):
            return LEANING if self._pattern.words > 2 else WORDING  # the label of `heap used: 512`
        if self._pattern.words < 2:
            return LEANING if self._pattern.words else NEVER
        if self._announced or is_typed:
            return PLAIN if any(value.is_clause() for value in values) else ANNOUNCED
        if _most(values, Value.is_in_capitals) or (is_first and self._pattern.words < 3):
            return LEANING
        if self._before and (_most(values, Value.is_identifier) or any(value.has(words.COMMA) for value in values)):
            return IDENTIFIER
        return PLAIN

    @cached_property
    def _in_request(self) -> bool:
        return any(found.start() <= self._start < found.end() for found in _REQUEST.finditer(self._pattern.text))

    @cached_property
    def _in_statement(self) -> bool:
        found = STATEMENT.search(self._pattern.text)
        return found is not None and found.start() < self._start

    @cached_property
    def _is_cause(self) -> bool:
        if self._after_state_key:
            return True
        # Quotes inside a cause hold a name: `failed to start "api"`.
        if self._lead == "=" or self._key in _ENTITIES or (self._quoted and not self._after_failure):
            return False
        failed = False
        for text, traits in zip(self._before, self._traits_before, strict=True):
            if failed and text in _CAUSE_LEADS:
                return True
            failed |= bool(traits & words.FAILURE) or text in ("reason", "cause", "因")
        return failed and bool(self._traits_before[-1] & words.FAILURE) and not self._after
