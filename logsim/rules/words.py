"""What a token means to the miner, as bits."""

import re
from functools import lru_cache

from logsim.rules.outcomes import CHINESE_FAILURES, FAILURES, PHRASES, WORDS
from logsim.rules.vocabulary import NAME_PART, NAMES_WITH_DIGITS, word_set, words_of

WORD = 1 << 0
SLOT = 1 << 1
WILDCARD = 1 << 2  # the slot <*>
OUTCOME = 1 << 3  # says how things went: no slot ever takes it
FAILURE = 1 << 4  # an outcome that a cause may follow
BOOLEAN = 1 << 5
STATE_KEY = 1 << 6  # its value is a state or a cause
FUNCTION_WORD = 1 << 7  # makes a run of words a clause, not a name
NUMBERED = 1 << 8  # a short word with a digit in it, which is as good as an id
CAPITALISED = 1 << 9
SEPARATOR = 1 << 10  # ends a value
COMMA = 1 << 11
ASSIGN = 1 << 12
QUOTE = 1 << 13
OPEN = 1 << 14
CLOSE = 1 << 15
CHINESE = 1 << 16
CODE = 1 << 17  # a status or an error code
FOLDED = 1 << 18  # a slot that can stand for a stretch of a message; see folding/
NAME_KEY = 1 << 19  # a name follows it
HYPHENATED = 1 << 20
SUCCESS_KEY = 1 << 21  # true or false after it says whether something worked
# These two depend on a token's place, so the tokeniser sets them.
SPACED = 1 << 22  # white space comes before it
CONTINUES = 1 << 23  # a Chinese character that is not the first of its word


SLOT_PATTERN = r"<(?:\*|[A-Z][A-Z0-9_]*)>"
# The masks put a number's sign in its slot, unless it is a result's: `ret=-<NUM>`. A hyphen is no sign: `<NUM>-<NUM>`.
NEGATIVE_RESULT = re.compile(r"(?<![A-Za-z0-9-])(?<![A-Z0-9_*]>)-<(?:NUM|SIZE)>")

NAME_KEYS, KIND_KEYS = WORDS["name_keys"], WORDS["kind_keys"]

_OTHER_OUTCOMES = WORDS["bad_states"] | WORDS["other_outcomes"]
_STATE_KEYS = WORDS["state_keys"] | WORDS["error_keys"] - {"errors", "fault", "failure"}
_TELLING_KEYS = WORDS["state_keys"] | WORDS["error_keys"] | WORDS["success_keys"] | KIND_KEYS | {"failed", "code"}
_FOLDED_SLOTS = word_set("data cut path text pairs code cause more")
_SLOT_OUTCOMES = {"code": OUTCOME | FAILURE, "some": OUTCOME}
_ADVERB_ENDINGS = tuple(WORDS["adverb_endings"])
_CHINESE_FAILURE = re.compile(f"{'|'.join(CHINESE_FAILURES)}|^(?!未来)(?:[不无]$|{'|'.join(WORDS['negations'])})")
_CHINESE_OUTCOME = re.compile("|".join(word for word in _OTHER_OUTCOMES if not word.isascii()))
_CODE = re.compile(r"0[xX][\da-fA-F]+|[A-Z]+[-_]?\d{3,}[A-Z]?|\d[\dA-Z]{4}")
_WORD_OR_CODE = re.compile(
    rf"(?<![\w<])(?:(?P<code>[A-Z]*-?[0-9]{{3,}}|0x\w++|[1-9][0-9]?)\b|(?P<phrase>{PHRASES['failures']})\b"
    rf"|[A-Za-z][\w'-]*+)|(?P<negative>{NEGATIVE_RESULT.pattern})|{'|'.join(CHINESE_FAILURES)}",
    re.A,
)
_SYSTEM_CODE = re.compile(PHRASES["system_codes"])
_UNREADABLE = re.compile(r"[A-Za-z]|[^aeiouyAEIOUY]*[^aeiouyA-Z]")  # one letter, or no vowel and no acronym
_MARKS = {
    **dict.fromkeys(";|；。！？", SEPARATOR),
    **dict.fromkeys(",，、", SEPARATOR | COMMA),
    **dict.fromkeys("\"'`“”‘’【】「」《》", QUOTE),
    **dict.fromkeys("([{（", OPEN),
    **dict.fromkeys(")]}）", CLOSE),
    "=": SEPARATOR | ASSIGN,
}
_WORD_TRAITS: dict[str, int] = {}
for _trait, _members in (
    (OUTCOME | FAILURE, FAILURES),
    (OUTCOME, _OTHER_OUTCOMES),
    (STATE_KEY, _STATE_KEYS),
    (NAME_KEY, NAME_KEYS),
    (SUCCESS_KEY, WORDS["successes"] | WORDS["attempts"] | WORDS["readiness"] | WORDS["effects"]),
    (BOOLEAN, WORDS["switches"]),
    (FUNCTION_WORD, WORDS["function_words"] | WORDS["adverbs"]),
):
    for _word in _members:
        _WORD_TRAITS[_word] = _WORD_TRAITS.get(_word, 0) | _trait


@lru_cache(maxsize=4096)
def role_of_key(key: str) -> str:
    """The last word of a key whose value says how things went or what kind of event it is; or nothing."""
    *earlier, last = (words_of(key) if key[-1:].isascii() else []) or [key[-2:]]
    if last in ("type", "kind", "name") and earlier:  # `event_type`
        last = earlier[-1] if earlier[-1] in KIND_KEYS | WORDS["error_keys"] else ""
    return last if last in _TELLING_KEYS else ""


def first_failure(text: str, start: int) -> tuple[int, int] | None:
    """The first word of failure from `start` on. People say "not" too often for it to count, unless it comes first."""
    for found in _WORD_OR_CODE.finditer(text, start):
        word = found[0]
        if word.islower() and word.isalpha():
            if word in FAILURES and (word != "not" or found.start() == start):
                return found.span()
        elif not word.isascii() or found.lastgroup or _SYSTEM_CODE.fullmatch(word):
            return found.span()
        else:
            for part in NAME_PART.finditer(word):
                if part[0].lower() in FAILURES and part[0].lower() != "not":
                    return (
                        found.span() if word.isalpha() else (found.start() + part.start(), found.start() + part.end())
                    )
    return None


def _names_failure(token: str, parts: list[str]) -> bool:
    """A random id spells `Err` or `not` by chance, so a short word does not count among parts that cannot be read."""
    if not (failures := FAILURES.intersection(parts)) or max(map(len, failures)) > 4:
        return bool(failures)
    unreadable = sum(1 for part in NAME_PART.findall(token) if _UNREADABLE.fullmatch(part))
    return unreadable + (3 * len(parts) > len(token) + 1) < 2 or len(parts) < 4 or token.islower()


def traits_of(token: str) -> int:
    if token.islower() and token.isalpha():  # the usual token that has not been seen before
        traits = WORD | _WORD_TRAITS.get(token, 0)
        return traits | FUNCTION_WORD if token.endswith(_ADVERB_ENDINGS) else traits
    if token.isdecimal():  # the masks leave no number but a code
        return WORD | OUTCOME | CODE
    first = token[0]
    if first == "<" and token[-1] == ">":
        name = token[1:-1].lower()
        traits = SLOT | FOLDED * (name in _FOLDED_SLOTS) | _SLOT_OUTCOMES.get(name, 0)
        return traits | (WILDCARD if name == "*" else _WORD_TRAITS.get(name, 0) & OUTCOME)
    if not (first.isalnum() or first == "_"):
        return _MARKS.get(token[-1], 0)
    lower = token.lower()
    traits = WORD | _WORD_TRAITS.get(lower, 0)
    if "\u3400" <= first <= "\u9fff":
        failure = OUTCOME | FAILURE if _CHINESE_FAILURE.search(token) else 0
        return traits | CHINESE | failure | (OUTCOME if _CHINESE_OUTCOME.search(token) else 0)
    if _CODE.fullmatch(token) and lower not in NAMES_WITH_DIGITS:
        return traits | OUTCOME | CODE
    parts = words_of(token)
    if (
        _names_failure(token, parts)
        or "timed" in parts
        or lower.endswith(("n't", "n’t"))
        or _SYSTEM_CODE.fullmatch(token)
    ):
        traits |= OUTCOME | FAILURE
    if parts and (parts[-1] in _STATE_KEYS or parts[-1] in _OTHER_OUTCOMES):
        traits |= STATE_KEY
    if parts:
        traits |= _WORD_TRAITS.get(parts[-1], 0) & (NAME_KEY | SUCCESS_KEY)
    if "-" in token and token.islower():
        traits |= HYPHENATED
    if len(parts) < 4 and any(map(str.isdigit, token)) and lower not in NAMES_WITH_DIGITS:
        traits |= NUMBERED
    return traits | (CAPITALISED if first.isupper() else 0)
