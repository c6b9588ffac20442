"""Which numbers and codes in a text say how things went, by outcomes.toml. They stay in the template.

The kernel asks two questions, and remembers the answers: whether a slot's value matters, given the masked text around
it; and if so, what becomes of a value.
"""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from logsim.rules.outcomes import PAIRS, RATIOS, WORDS, Pair, endings_of, entries_for, expanded, is_one_of, key_words
from logsim.rules.vocabulary import any_of

_HERE = "\0"  # the table's `@`
_NUMBER = "<NUM>"
_WIDE_MARKS = "：＝（【「“"
_LONGEST_TOTAL = 20  # digits


class Showing(IntEnum):
    MASKED = 0
    SHOWN = 1
    SIGN_SHOWN = 2


class Question(NamedTuple):
    """How a slot's value is to be judged."""

    names: tuple[str, ...]  # of the entries that apply
    is_count: bool = False
    sign: str = ""  # one that the slot does not hold


class Watch(NamedTuple):
    """What the kernel must look at. With neither a question nor a total, the value does not matter."""

    digits: int = 0  # of a longer number, only the length matters, and whether it is 0
    question: Question | None = None
    total: int = 0  # how many bytes away the slot is of a number to compare it with


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Chinese has no spaces, so a word of it may end anywhere."""
    pattern = re.sub(r"\$\{?([a-z_]+)\}?", lambda found: any_of(WORDS[found[1]]), pattern)
    return re.compile(pattern.replace("@", _HERE).replace(r"\b", "(?:(?<![a-z])|(?![a-z]))"), re.IGNORECASE)


_LINK = re.compile(  # between a key and its value
    rf"""(?:[ \t>=:"'(\[\\#{_WIDE_MARKS}]|->"""
    rf"""|(?<![a-z]){any_of(WORDS["links"])}|(?:(?<=code )|(?<=value ))of"""
    rf"""|(?i:{"|".join(f"(?<={word})" for word in WORDS["abbreviations"])})\.){{0,10}}$"""
)
_KEY = re.compile(r"[\w .-]*")  # read backwards
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])_(?=[A-Za-z])")
_TOTAL = re.compile(rf"(?:/| / | of | out of )(?={_NUMBER}(?!/))")
_MEASURES = WORDS["measure_words"] | WORDS["counted_things"]
_COUNTED = re.compile(  # `512 rows`, `512 条` and `512/1000`, but not `503 from the gateway` or `503 took=4`
    rf"(?! ?{any_of(WORDS['not_counted'])}(?![a-z]))(?:/| ?{any_of(_MEASURES)}"
    rf"| (?!{any_of(WORDS['function_words'] - {'of', 'or', 'than'})} )[a-z][A-Za-z]*+(?![=_]))"
)
_NEXT_WORD = re.compile(rf"%?[ ,]?(?:([A-Za-z]++)(?![=_])|{any_of(WORDS['measure_words'])}?([^\W\x00-\x7f]{{2}}))")

_IN_TEXT = [pair for pair in PAIRS.values() if pair.shown or pair.of]
_KEYLESS = tuple(name for name, pair in PAIRS.items() if not (pair.keys or pair.nouns))
_WITH_NOUNS = [name for name, pair in PAIRS.items() if pair.nouns]

# The kernel asks only about a slot that is next to one of these, or to a ratio's slash, a quote, a URL or a version.
# Of a Chinese word it is given the character that is nearest to the slot.
WIDE_LINKS = {*_WIDE_MARKS, *"".join(word for word in WORDS["links"] if not word.isascii())}  # it looks past these
MEASURE_WORDS = WORDS["measure_words"]  # and past these, after a slot
WORDS_BEFORE = key_words(_IN_TEXT) | set(filter(str.isascii, WORDS["links"])) | {"of"}
WORDS_BEFORE_ANY = {ending[-2] for pair in _IN_TEXT for ending in endings_of(pair) if ending[-1] == "*"}
WORDS_AFTER = {"of", "out", "https"} | {
    noun if noun.isascii() else noun[0] for pair in _IN_TEXT for noun in expanded(pair.nouns)
}


def watch(before: str, slot: str, after: str) -> Watch:
    """What matters of a slot, by the masked text on each side of it."""
    before, after = before.replace(_HERE, " "), after.replace(_HERE, " ")
    if slot == _NUMBER and not before.endswith("/") and (link := _TOTAL.match(after)):
        counts = _what_ratio_counts(_around(before, after[link.end() + len(_NUMBER) :]))
        if counts == "ready":
            return Watch(_LONGEST_TOTAL, total=len(slot) + link.end())
        if counts == "failures":
            return Watch(1, Question(("failures_after_their_count",)))
    sign = "-" if slot == "<HEX>" and before.endswith("-") else ""
    names = _entries_at(before.removesuffix(sign), after)
    for pair in (PAIRS[name] for name in names):
        if pair.of and slot == _NUMBER and (total := _place_of(pair.of, before, after)):
            return Watch(pair.digits, total=total)
    if not (names := tuple(name for name in names if PAIRS[name].shown)):
        return Watch()
    is_count = slot == "<SIZE>" or (not sign and not before.endswith("=") and _COUNTED.match(after) is not None)
    digits = max(PAIRS[name].digits * (not (is_count and PAIRS[name].may_count)) for name in names)
    return Watch(digits, Question(names, is_count, sign))


def fate_of(question: Question, value: str) -> Showing:
    value = question.sign + value
    digits = len(value) if value.isdigit() and int(value) else 0
    pairs = [PAIRS[name] for name in question.names]
    for pair in pairs:
        if digits <= pair.digits and not (question.is_count and pair.may_count) and is_one_of(pair.shown, value):
            return Showing.SHOWN
    is_failure = is_one_of(("negative",), value) and any("negative" in pair.failed for pair in pairs)
    return Showing.SIGN_SHOWN if is_failure and not question.sign else Showing.MASKED


def _around(before: str, after: str) -> str:
    return _HUMP.sub(" ", f"{before}{_HERE}{after}")


def _what_ratio_counts(text: str) -> str:
    found = (ratio for ratio in RATIOS.values() if any(_compiled(pattern).search(text) for pattern in ratio.patterns))
    return next((ratio.counts for ratio in found), "nothing")


def _key_at_end(text: str) -> str:
    """With the words of its phrase before it."""
    link = _LINK.search(text, max(len(text) - 16, 0))
    phrase = _KEY.match(text[: link.start()][::-1]) if link else None
    key = phrase[0][::-1] if phrase else ""
    return " ".join(key.split()[-3:]) if key[-1:].isalpha() else ""


def _entries_at(before: str, after: str) -> tuple[str, ...]:
    """The names of the entries that apply to the number between two texts."""
    names = [*entries_for(_key_at_end(before)), *_KEYLESS]
    if noun := _NEXT_WORD.match(after):
        names += (name for name in _WITH_NOUNS if (noun[1] or noun[2]).lower() in expanded(PAIRS[name].nouns))
    text = _around(before, after)
    return tuple(name for name in names if _fits(PAIRS[name], text))


def _fits(pair: Pair, text: str) -> bool:
    return bool(_compiled(pair.context).search(text)) and not (pair.unless and _compiled(pair.unless).search(text))


def _place_of(name: str, before: str, after: str) -> int:
    """How many bytes away the first other number is that an entry applies to, or 0."""
    text = before + _NUMBER + after
    for found in re.finditer(_NUMBER, text):
        if found.start() != len(before) and name in _entries_at(text[: found.start()], text[found.end() :]):
            return len(text[: found.start()].encode()) - len(before.encode())
    return 0
