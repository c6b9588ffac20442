"""How many distinct values a place in a message must show before it becomes a slot.

`Started` against `Paused` looks just like `amy` against `bob`, so the words around the place decide.
"""

import re
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import product, starmap
from typing import NamedTuple

from logsim.kernel.mining import Shape
from logsim.kernel.scan import route_span
from logsim.mining.folding.folds import pairs_span
from logsim.mining.masking.payloads import find_statement
from logsim.rules import outcomes, words
from logsim.rules.vocabulary import FUNCTION_WORDS, words_of
from logsim.rules.widening import WORDS

# Distinct values needed, by what the place looks like. Accuracy on Loghub hardly depends on the two upper tiers, whose
# job is to keep apart states, kinds of event and causes. Those samples have few.
ANNOUNCED = 2  # after a key, in quotes, after "for user", where a typed slot has been, or said twice
PLAIN = 4
DOUBTFUL = 10  # the kind of an event, a name in capitals, a label, or a message with few other words
WORDING = 30  # verbs, clauses, keys, states and causes, which are more often different messages than values
NEVER = 1000  # more values than are ever compared

_COLONS = (":", "：")
_CLAUSE_MARKS = (*_COLONS, ",", "，", "-", "--")


class Filler(NamedTuple):
    """The tokens that one message has in a place."""

    texts: tuple[str, ...]
    traits: tuple[int, ...]

    @classmethod
    def of(cls, shape: Shape, first: int, last: int) -> "Filler":
        return cls(tuple(shape.texts(first, last)), tuple(shape.traits(first, last)))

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
        is_verb = self._word().isalpha() and _ends_in(self._word().lower(), "verb_endings")
        return is_verb or "::" in self.texts or self.is_clause()

    def is_section(self) -> bool:
        """A heading or a field with its key, and no mere list."""
        is_heading = len(self.names()) > 1 and any(traits & words.SPACED for traits in self.traits[1:])
        is_field = ":" in self.texts[1:] and bool(self.traits[0] & words.WORD)
        return (is_heading and not self.has(words.COMMA)) or is_field

    def is_function(self) -> bool:
        return self._word().isalnum() and self._word()[0].islower() and not self._word().islower()

    def is_action(self) -> bool:
        return not WORDS["actions"].isdisjoint(words_of(self._word())[:1])

    def joined_words(self) -> list[str]:
        """`rye-and-spelt.html` as rye, and, spelt."""
        return re.split("[-_]+", self._word().lower().partition(".")[0])

    def is_title(self) -> bool:
        """Three words or more, as a route spells them. The masks take a longer one for an id."""
        return len(self.joined_words()) > 2 or self.texts == ("<ID>",)

    def is_in_capitals(self) -> bool:
        """Written like a member of an enumeration, which tends to name a state."""
        return len(self._word()) > 3 and self._word().isupper()

    def _word(self) -> str:
        return self.texts[0] if len(self.texts) == 1 and self.traits[0] & words.WORD else ""


def _at_least_half(values: Collection[Filler], test: Callable[[Filler], bool]) -> bool:
    return 2 * sum(map(test, values)) >= len(values)


def _ends_in(word: str, endings: str) -> bool:
    return word.endswith(tuple(WORDS[endings]))


def _are_varied_names(values: Collection[Filler]) -> bool:
    """Names of several words that seldom share one, as slugs are. An API names its routes from a few words."""
    names = [name for value in values if len(name := value.joined_words()) > 1]
    own_words = [word for name in names for word in name if word not in FUNCTION_WORDS]
    return 2 * len(names) >= len(values) and 5 * len(set(own_words)) >= 4 * len(own_words)


class SlotSite:
    """One <*> of a proposed template, and what stands around it."""

    def __init__(self, pattern: Shape, position: int) -> None:
        texts, traits = pattern.texts(0, position + 3), pattern.traits(0, position + 3)
        self._pattern = pattern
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
        self._key = (words_of(self._key_text) or [""])[-1]
        self._words_before_key = sum(1 for its in traits[: max(key, 0)] if its & words.WORD)
        self._is_argument = key >= 0 and texts[key + 1] == "(" and not traits[key + 1] & words.SPACED
        self._after_preposition = key > 0 and self._before[key - 1] in WORDS["prepositions"]

    @property
    def may_borrow(self) -> bool:
        """Whether a slot that another template has here is evidence enough."""
        return not (self._is_cause or self._in_request or self._in_statement or self._is_key)

    def needed(self, values: Collection[Filler]) -> int:
        """The number of distinct values that would make this a slot, if the rest were like these."""
        if not self._steady_words and (len(self._pattern) < 3 or any(value.names() for value in values)):
            return NEVER
        if self._in_request:
            return self._needed_in_route(values)
        if all("".join(value.texts).lower() in WORDS["answers"] for value in values) and self._follows_attempt:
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
            or (after_failure and _at_least_half(values, Filler.is_clause) and self._lead != "=")
        ):
            return WORDING
        if self._holds_wording:
            return WORDING
        if self._lead in ("=", ":") and words.role_of_key(self._key_text) in words.KIND_KEYS:
            return DOUBTFUL
        if self._lead == "=" or (self._quoted and self._steady_words > 1):
            return ANNOUNCED
        return self._needed_by_values(values)

    def _needed_in_route(self, values: Collection[Filler]) -> int:
        """Routes stay apart, but for the members of a collection: `/users/amy`, `/user/amy`, or slugs."""
        if self._lead != "/" or any(len(value.texts) != 1 for value in values):
            return NEVER
        if 4 * sum(value.is_action() for value in values) >= len(values):  # /orders/create, /orders/listOpen
            return NEVER
        parent, traits = self._before[-2], self._traits_before[-2]
        if _ends_in(parent, "plural_endings"):
            return DOUBTFUL
        if self._before[-3:-2] != ["/"] or parent in WORDS["api_roots"] or traits & words.NUMBERED:
            return NEVER
        are_titles, are_varied = _at_least_half(values, Filler.is_title), _are_varied_names(values)
        has_ids = any(value.is_typed() for value in values)
        if are_titles and (are_varied or has_ids):
            return DOUBTFUL
        is_collection = traits & words.NAME_KEY or has_ids
        return WORDING if are_titles or are_varied or (is_collection and traits & words.WORD) else NEVER

    def _needed_without_words(self, values: Collection[Filler]) -> int:
        if not any(value.is_typed() for value in values):
            return WORDING
        bare = {tuple(text for text in value.texts if text not in "[]") for value in values}
        return ANNOUNCED if len(bare) > 1 else PLAIN  # one statement logs an id, and another a list of them

    def _needed_by_values(self, values: Collection[Filler]) -> int:
        is_first = not any(traits & words.WORD for traits in self._traits_before)
        if _at_least_half(values, Filler.is_wording) or (is_first and _at_least_half(values, Filler.is_function)):
            return WORDING
        if self._steady_words == 1 and _ends_in(self._lead, "progressive_endings"):
            return WORDING
        if {"".join(value.texts).lower() for value in values} == WORDS["booleans"] or self._is_field:
            return ANNOUNCED
        is_typed = any(value.is_typed() for value in values)
        is_named = bool(self._key_traits & words.NAME_KEY)
        is_label = self._after[:1] == [":"] and self._traits_after[1] & words.SLOT  # `heap used: 512`
        if self._steady_words < max(2, self._pattern.text.count("<*>")) or (is_label and not (is_typed or is_named)):
            return DOUBTFUL
        if is_typed or (is_named and self._after_preposition):
            return PLAIN if any(value.is_clause() for value in values) else ANNOUNCED
        return (
            DOUBTFUL
            if _at_least_half(values, Filler.is_in_capitals) or (is_first and self._steady_words < 3)
            else PLAIN
        )

    @cached_property
    def _steady_words(self) -> int:
        """The words that say which message this is. Its pairs' keys say nothing about the words before them."""
        text = self._pattern.text
        if (pairs := pairs_span(text)) and self._span[1] <= pairs[0]:
            return Shape(f"{text[: pairs[0]]} {text[pairs[1] :]}").words
        return self._pattern.words

    @property
    def _follows_attempt(self) -> bool:
        """`lock acquired: false`, `是否成功：否`"""
        keys = self._key_text, "".join(self._before[-3:-1])  # a Chinese word has a token for each character
        verdicts = starmap(outcomes.judge, product(keys, WORDS["booleans"]))
        return bool(self._key_traits & words.OUTCOME) or outcomes.Verdict.FAILED in verdicts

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
        is_function = self._lead == "::" or self._after == ["(", ")"]
        follows_adverb = not WORDS["before_verbs"].isdisjoint((self._lead, "".join(self._before[-2:])))
        return self._is_key or is_function or follows_adverb or not WORDS["after_verbs"].isdisjoint(self._after[:1])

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
        before, after = self._pattern.text[: self._span[0]], self._pattern.text[self._span[1] :]
        return bool(route_span(f"{before}GET{after}") or route_span(f"{before}/{after}"))

    @cached_property
    def _in_statement(self) -> bool:
        found = find_statement(self._pattern.text)
        return found is not None and found.start() < self._span[0]

    @cached_property
    def _is_cause(self) -> bool:
        """A state, or the whole of a clause that follows a failure. A name inside such a clause is no cause."""
        is_reply_code = self._key in WORDS["reply_code_keys"] and self._key_traits & words.OUTCOME
        if (self._key_traits & words.STATE_KEY or is_reply_code) and not self._is_argument:
            return True
        if self._lead == "=" or self._key_traits & words.NAME_KEY or self._is_argument:
            return False
        if not (self._ends_clause or self._after[0] in _COLONS):
            return False
        if self._key_traits & words.FAILURE:
            return not self._quoted or self._lead in _COLONS
        failed = any(traits & words.FAILURE for traits in self._traits_before)
        leads = self._lead, "-".join(self._before[-2:])
        is_lead = self._lead in _CLAUSE_MARKS or not WORDS["cause_leads"].isdisjoint(leads)
        return (failed or not WORDS["cause_signs"].isdisjoint(self._before)) and is_lead and not self._quoted
