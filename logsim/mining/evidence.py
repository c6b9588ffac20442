"""How many distinct values a place in a message must show before it becomes a slot.

`Started` against `Paused` looks just like `amy` against `bob`, so the words around the place decide.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from logsim.masking.edits import apply_edits
from logsim.masking.payloads import find_statement
from logsim.mining import words
from logsim.mining._shape import Shape
from logsim.mining.folding.folds import pairs_span
from logsim.mining.words import name_parts
from logsim.scan._requests import route_span
from logsim.vocabulary import ATTEMPTS, HTTP_METHODS, word_set

# Distinct values needed, by what the place looks like. docs/benchmarks.md shows what changing a tier does.
ANNOUNCED = 2  # after a key, in quotes, after "for user", where a typed slot has been, or said twice
PLAIN = 4
DOUBTFUL = 10  # the kind of an event, a name in capitals, a label, or a message with few other words
WORDING = 30  # verbs, clauses, keys, states and causes, which are more often different messages than values
NEVER = 1000  # more values than are ever compared

_PREPOSITIONS = word_set("for from to by of on as in at with")
_COLONS = (":", "：")
_CAUSE_LEADS = word_set(": ： , ， - -- because to with")
_VERB_LEADS = word_set("已 始 将 ::")
_ANSWERS = word_set("true false yes no 是 否")
_ROOTS = word_set("api rest app admin internal service")  # whole APIs lie under these
_ACTIONS = word_set("""
    get list find query search page info detail count check create add save update edit set delete remove cancel submit
    confirm send sync import export upload download login logout register reset verify batch
""")


@dataclass(frozen=True)
class Value:
    """The tokens that one message has in a place."""

    texts: tuple[str, ...]
    traits: tuple[int, ...]

    @classmethod
    def of(cls, shape: Shape, first: int, last: int) -> "Value":
        return cls(tuple(shape.texts()[first:last]), tuple(shape.traits()[first:last]))

    def has(self, trait: int) -> bool:
        return any(traits & trait for traits in self.traits)

    def names(self) -> list[str]:
        tokens = zip(self.texts, self.traits, strict=True)
        return [text for text, traits in tokens if traits & words.WORD and not traits & words.NUMBERED]

    def is_typed(self) -> bool:
        return not self.names() and self.texts[:1] != (":",) and self.has(words.SLOT | words.NUMBERED)

    def is_clause(self) -> bool:
        """Several words that are neither a proper name nor a list."""
        long_chinese = self.has(words.CHINESE) and len(self.texts) > 4
        is_spaced = any(traits & words.SPACED for traits in self.traits[1:])
        loose = is_spaced and not all(name[0].isupper() for name in self.names())
        return (long_chinese or loose) and not self.has(words.COMMA)

    def is_wording(self) -> bool:
        """A verb, a clause or a method."""
        is_verb = self._word().isalpha() and self._word().lower().endswith(("ed", "ing"))
        return is_verb or "::" in self.texts or self.is_clause()

    def is_section(self) -> bool:
        """A title or a field with its key, and no mere list."""
        is_title = len(self.names()) > 1 and any(traits & words.SPACED for traits in self.traits[1:])
        return (is_title and not self.has(words.COMMA)) or (":" in self.texts[1:] and bool(self.traits[0] & words.WORD))

    def is_function(self) -> bool:
        return self._word().isalnum() and self._word()[0].islower() and not self._word().islower()

    def is_request(self) -> bool:
        return self.texts[1:2] == ("/",) and self.texts[0] in HTTP_METHODS

    def is_action(self) -> bool:
        return not _ACTIONS.isdisjoint(name_parts(self._word())[:1])

    def is_in_capitals(self) -> bool:
        """Written like a member of an enumeration, which tends to name a state."""
        return len(self._word()) > 3 and self._word().isupper()

    def _word(self) -> str:
        return self.texts[0] if len(self.texts) == 1 and self.traits[0] & words.WORD else ""


def _at_least_half(values: Collection[Value], test: Callable[[Value], bool]) -> bool:
    return 2 * sum(map(test, values)) >= len(values)


class Place:
    """One <*> of a proposed template."""

    def __init__(self, pattern: Shape, position: int) -> None:
        texts, traits = pattern.texts(), pattern.traits()
        self._pattern = pattern
        self._pairs = pairs_span(pattern.text)
        self._span = pattern.span(position, position + 1)
        self._before = [text.lower() for text in texts[:position]]
        self._traits_before = traits[:position]
        self._after = texts[position + 1 : position + 3]
        self._traits_after = [*traits[position + 1 : position + 3], 0, 0]
        self._quoted = bool(position and traits[position - 1] & self._traits_after[0] & words.QUOTE)
        lead = position - 1
        while lead >= 0 and traits[lead] & (words.QUOTE | words.OPEN):
            lead -= 1
        self._lead = self._before[lead] if lead >= 0 else ""  # the token before the value and its quotes
        key = lead - (self._lead in ("=", *_COLONS))
        key -= key > 0 and bool(traits[key] & words.QUOTE)
        self._key_text, self._key_traits = (texts[key], traits[key]) if key >= 0 else ("", 0)
        self._key = (name_parts(self._key_text) or [""])[-1]
        self._words_before_key = sum(1 for its in traits[: max(key, 0)] if its & words.WORD)
        self._is_argument = key >= 0 and texts[key + 1] == "(" and not traits[key + 1] & words.SPACED
        self._after_preposition = key > 0 and self._before[key - 1] in _PREPOSITIONS

    @property
    def may_borrow(self) -> bool:
        """Whether a slot that another template has here is evidence enough."""
        return not (self._is_cause or self._in_request or self._in_statement or self._in_title or self._is_key)

    def needed(self, values: Collection[Value]) -> int:
        """The number of distinct values that would make this a slot, if the rest were like these."""
        if not self._steady_words and (len(self._pattern) < 3 or any(value.names() for value in values)):
            return NEVER
        if any(value.is_request() for value in values):
            return NEVER
        if self._in_request:
            return self._needed_in_route(values)
        if self._follows_attempt and all("".join(value.texts).lower() in _ANSWERS for value in values):
            return NEVER
        if self._is_own_section and any(value.is_section() for value in values):
            return WORDING
        if any(value.texts == ("<*>",) for value in values) and self.may_borrow:
            return 1
        if not any(value.names() for value in values):
            return self._needed_without_words(values)
        after_failure = any(traits & words.FAILURE for traits in self._traits_before)
        if (
            self._is_cause
            or self._in_statement
            or (after_failure and _at_least_half(values, Value.is_clause) and self._lead != "=")
        ):
            return WORDING
        if self._holds_wording or self._in_title:
            return WORDING
        if self._lead in ("=", ":") and words.role_of_key(self._key_text) in words.KIND_KEYS:
            return DOUBTFUL
        if self._lead == "=" or (self._quoted and self._steady_words > 1):
            return ANNOUNCED
        return self._needed_by_values(values)

    def _needed_in_route(self, values: Collection[Value]) -> int:
        """Routes stay apart, but for the members of a collection: `/users/amy`, `/user/amy`, or slugs beside ids."""
        if self._lead != "/" or any(len(value.texts) != 1 for value in values):
            return NEVER
        if 4 * sum(value.is_action() for value in values) >= len(values):  # /orders/create, /orders/listOpen
            return NEVER
        parent, traits = self._before[-2], self._traits_before[-2]
        if parent.endswith("s"):
            return DOUBTFUL
        is_named = self._before[-3:-2] == ["/"] and traits & words.WORD and not traits & words.NUMBERED
        has_ids = any(value.is_typed() for value in values)
        return WORDING if is_named and parent not in _ROOTS and (has_ids or traits & words.NAME_KEY) else NEVER

    def _needed_without_words(self, values: Collection[Value]) -> int:
        if not any(value.is_typed() for value in values):
            return WORDING
        bare = {tuple(text for text in value.texts if text not in "[]") for value in values}
        return ANNOUNCED if len(bare) > 1 else PLAIN  # one statement logs an id, and another a list of them

    def _needed_by_values(self, values: Collection[Value]) -> int:
        is_first = not any(traits & words.WORD for traits in self._traits_before)
        if _at_least_half(values, Value.is_wording) or (is_first and _at_least_half(values, Value.is_function)):
            return WORDING
        if self._steady_words == 1 and self._lead.endswith("ing"):  # `Starting watch` and `Starting server`
            return WORDING
        if {"".join(value.texts).lower() for value in values} == {"true", "false"} or self._is_field:
            return ANNOUNCED
        is_typed = any(value.is_typed() for value in values)
        is_named = bool(self._key_traits & words.NAME_KEY)
        is_label = self._after[:1] == [":"] and self._traits_after[1] & words.SLOT  # `heap used: 512`
        if self._steady_words < max(2, self._pattern.text.count("<*>")) or (is_label and not (is_typed or is_named)):
            return DOUBTFUL
        if is_typed or (is_named and self._after_preposition):
            return PLAIN if any(value.is_clause() for value in values) else ANNOUNCED
        return (
            DOUBTFUL if _at_least_half(values, Value.is_in_capitals) or (is_first and self._steady_words < 3) else PLAIN
        )

    @cached_property
    def _steady_words(self) -> int:
        """The words that say which message this is. Its pairs' keys say nothing about the words before them."""
        if self._pairs and self._span[1] <= self._pairs[0]:
            return Shape(f"{self._pattern.text[: self._pairs[0]]} {self._pattern.text[self._pairs[1] :]}").words
        return self._pattern.words

    @property
    def _in_title(self) -> bool:
        """In the quoted text that a structured logger puts before its pairs: `"Pod added" pod="web"`."""
        title = self._pattern.text[: self._pairs[0]].rstrip() if self._pairs else ""
        return title[:1] == title[-1:] == '"' and self._span[1] < len(title)

    @property
    def _follows_attempt(self) -> bool:
        """`lock acquired: false`, `是否成功：否`"""
        chinese_key = "".join(self._before[-3:-1])
        return self._key in ATTEMPTS or chinese_key in ATTEMPTS or bool(self._key_traits & words.OUTCOME)

    @property
    def _is_own_section(self) -> bool:
        """Alone in square brackets that no word introduces: `[save][Order stored][id: 4]`."""
        return self._before[-1:] == ["["] and self._after[:1] == ["]"] and self._lead in ("", "]")

    @property
    def _is_key(self) -> bool:
        return self._after[:1] == ["="]

    @property
    def _holds_wording(self) -> bool:
        """The place of a key, a function or a Chinese verb."""
        follows_adverb = self._lead in _VERB_LEADS or self._before[-2:] == ["正", "在"]
        return self._is_key or self._after[:1] == ["了"] or self._after == ["(", ")"] or follows_adverb

    @property
    def _is_field(self) -> bool:
        """`depot: oslo`, and nothing more in the value. A message's first word is more often a logger than a key."""
        if self._lead not in _COLONS or not self._key_traits & words.WORD or not self._ends_clause:
            return False
        return bool(self._words_before_key or self._key_traits & words.NAME_KEY or self._steady_words > 1)

    @property
    def _ends_clause(self) -> bool:
        ends = words.SEPARATOR | words.CLOSE | words.QUOTE
        return self._after in ([], ["."]) or bool(self._traits_after[0] & ends) or self._after[-1] in ("=", *_COLONS)

    @cached_property
    def _in_request(self) -> bool:
        """In a route, or in the place of a whole route or a method."""
        if span := route_span(self._pattern.text):
            return span[0] <= self._span[0] < span[1]
        return any(route_span(apply_edits(self._pattern.text, [(*self._span, part)])) for part in ("GET", "/"))

    @cached_property
    def _in_statement(self) -> bool:
        found = find_statement(self._pattern.text)
        return found is not None and found.start() < self._span[0]

    @cached_property
    def _is_cause(self) -> bool:
        """A state, or the whole of a clause that follows a failure. A name inside such a clause is no cause."""
        is_reply_code = self._key == "code" and self._key_traits & words.OUTCOME  # kept from a payload
        if (self._key_traits & words.STATE_KEY or is_reply_code) and not self._is_argument:
            return True
        if self._lead == "=" or self._key_traits & words.NAME_KEY or self._is_argument:
            return False
        if not (self._ends_clause or self._after[0] in _COLONS):
            return False
        if self._key_traits & words.FAILURE:
            return not self._quoted or self._lead in _COLONS
        failed = any(traits & words.FAILURE for traits in self._traits_before) or "因" in self._before
        is_lead = self._lead in _CAUSE_LEADS and (self._lead != "to" or self._before[-2:-1] == ["due"])
        return failed and (is_lead or self._lead in ("因", "为")) and not self._quoted and not self._is_keyed

    @property
    def _is_keyed(self) -> bool:
        """`depotName: oslo` has a key, where `failed to connect: refused` only ends a clause."""
        return (
            self._lead in _COLONS
            and len(name_parts(self._key_text)) > 1
            and self._key_text[0].islower()
            and "-" not in self._key_text
            and "." not in self._key_text
        )
