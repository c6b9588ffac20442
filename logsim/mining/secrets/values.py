"""Judges the value that a name announces: where it ends, and whether it is a secret or a person's."""

import re
from itertools import islice

from logsim.kernel.masking import Masker
from logsim.mining.masking.edits import Edit, Span, apply_edits
from logsim.rules import outcomes
from logsim.rules.secrets import NAMES, SECRET, TABLE, TEXT, WORDS, Kind, part, pattern
from logsim.rules.vocabulary import words_of

LONGEST_FIELD = 1000  # a text without quotes that has not ended by then takes all the rest
SECRETS = (Kind.SECRET, Kind.SECRET_IF_LAST)


_STATES = WORDS["states"] | outcomes.FAILURES
_PLAIN = _STATES | WORDS["function_words"]
_TECHNICAL = WORDS["nouns"] | outcomes.FAILURES | WORDS["function_words"]
_IN_AN_OUTCOME = _TECHNICAL | _STATES | outcomes.OUTCOME_WORDS | WORDS["access_words"]
_HARMLESS = {kind: [entry for entry in TABLE.harmless.values() if kind.name.lower() in entry.kinds] for kind in Kind}
_FIRST_WORD = re.compile(r"([A-Za-z']++(?:[_.:-][A-Za-z]++){0,5})(?:[.,;:!)\]}]*+$|[,}(])")
_CLOSERS = {"[": "]", "(": ")", "{": "}", "【": "】", "（": "）"}


def masks_of(text: str) -> list[Edit]:
    return Masker().edits_for(text if text.isascii() else text.encode(errors="replace").decode())


def _masked(value: str) -> str:
    return apply_edits(value[:200], masks_of(value[:200]))


def has_words(value: str) -> bool:
    """False for numbers, ids and addresses of machines."""
    return len(value) > 200 or bool(pattern("{word}|{han}").regex.search(_masked(value)))


def is_plain(word: str) -> bool:
    """Whether a word is more likely a part of the sentence than of a value."""
    return word.lower() in _PLAIN


def is_state(text: str, start: int, stop: int) -> bool:
    """Whether what follows a secret's name is empty, or says how things went: `expired`, `Login-Failure`."""
    scheme = part("scheme").regex.match(text, start, stop)
    start = scheme.end() if scheme else start
    value = text[start:stop]
    if (inside := value.strip("\\\"'[]{}\x02\x03")) != value and value[0] in "\\\"'[{\x02":
        is_word = not inside or inside.lower() in outcomes.FAILURES or inside.lower() in ("true", "false", "null")
        return is_word or _names_outcome(inside, text, start)
    if (word := _FIRST_WORD.match(value)) and (word[1].lower() in _STATES or _names_outcome(word[1], text, start)):
        return True
    return bool(part("state").regex.match(text, start))


def _names_outcome(name: str, text: str, start: int) -> bool:
    """A secret can hold any word, so every word must be a known one, unless the name is a mere topic such as `auth`."""
    words = words_of(name) if _FIRST_WORD.fullmatch(name) else []
    is_known = all(word in _IN_AN_OUTCOME or word.endswith("ed") for word in words)
    if len(words) > 1 and is_known and not outcomes.OUTCOME_WORDS.isdisjoint(words):
        return True
    is_likely = words and (
        _IN_AN_OUTCOME.issuperset(words) or words[-1] in outcomes.OUTCOME_WORDS or words[0] in outcomes.FAILURES
    )
    return bool(is_likely and part("topic_and_mark").before(text, start))


def is_harmless(text: str, kind: Kind, key_stop: int) -> bool:
    around = text, max(key_stop - 500, 0), key_stop + 500
    return any(
        pattern(entry.follows).regex.match(text, key_stop, key_stop + LONGEST_FIELD)
        and (not entry.key or pattern(entry.key).before(text, key_stop))
        and pattern(entry.near).regex.search(*around)
        and not (entry.far_from and pattern(entry.far_from).regex.search(*around))
        for entry in _HARMLESS[kind]
    )


def value_start(text: str, kind: Kind, key_stop: int) -> int | None:
    """None if the name announces nothing."""
    mark = part("assigned").regex.match(text, key_stop)
    if not mark and kind in SECRETS and part("flag").before(text, key_stop):
        mark = part("after_flag").regex.match(text, key_stop)
    is_sure = kind < Kind.TEXT_IF_PROSE and (kind != Kind.SECRET_IF_LAST or part("header_name").before(text, key_stop))
    if not mark and is_sure:
        mark = pattern("{listed}|{before_quotes}").regex.match(text, key_stop)
    return mark.end() if mark and mark.end() < len(text) else None


def value_edit(text: str, kind: Kind, start: int) -> Edit | None:
    names = NAMES[kind]
    if names.value:
        found = pattern(names.value).regex.match(text, start)
        return (*found.span("value"), SECRET) if found and not is_state(text, *found.span("value")) else None
    if enclosed := part("enclosed").regex.match(text, start):
        value = enclosed[0].strip("\\\"'`“”‘’「」『』【】\x02\x03[]() ")
        span = enclosed.span() if _without_failures(value, 0, len(value), is_quoted=True) else None
    else:
        span = _bare_text(text, kind, start)
        value = text[span[0] : span[1]] if span else ""
    # Anything can be searched for, also `none` or `created`.
    if not (span and value) or (value.lower() in WORDS["no_values"] and not part("search").before(text, start)):
        return None
    is_personal = (
        not (names.unlike and pattern(names.unlike).regex.match(value[:300]))
        and pattern(names.near).regex.search(text, max(start - 200, 0), min(span[1], start + 200) + 200)
        and (not names.like or pattern(names.like).regex.match(_masked(value.replace("+", " "))))
    )
    return (*span, TEXT) if is_personal else None


def _bare_text(text: str, kind: Kind, start: int) -> Span | None:
    stop = _field_end(text, start)
    if kind in (Kind.NAME, Kind.NAME_IF_FULL, Kind.PLACE) and (
        name := part("full_name").regex.match(text, start, stop)
    ):
        # A name ends with its capitals, unless only a word or two are left of the field and these say nothing else.
        rest = text[name.end() : stop].split(maxsplit=2)
        if len(rest) > 2 or any(
            not (word.isalpha() and word.isascii()) or is_plain(word) or word.endswith("ed") for word in rest
        ):
            stop = name.end()
    span = _without_failures(text, *_trimmed(text, start, stop), is_quoted=False)
    return span and _trimmed(text, *span)


def _field_end(text: str, start: int) -> int:
    """A value without quotes runs to the next field, or to the bracket or quote that closes around its key."""
    if text[start - 1] == "=" and part("key_in_a_url").before(text, start):
        found = pattern(r'[\s&"]').regex.search(text, start)
        return found.start() if found else len(text)
    found = part("end_of_text").regex.search(text, start, start + LONGEST_FIELD)
    stop, before = found.start() if found else len(text), text[max(start - 2000, 0) : start]
    if before.count('"') % 2 and (quote := text.find('"', start, stop)) >= 0:
        stop = quote
    for opener, closer in _CLOSERS.items():
        if opener in before and before.count(opener) > before.count(closer):
            depth = 0
            for bracket in re.finditer(f"[\\{opener}\\{closer}]", text[start:stop]):
                depth += 1 if bracket[0] == opener else -1
                if depth < 0:
                    stop = start + bracket.start()
                    break
    return stop


def _trimmed(text: str, start: int, stop: int) -> Span:
    value = text[start:stop]
    return stop - len(value.lstrip()), start + len(value.rstrip(" \n,;，；-\\"))


def _is_circumstance(text: str) -> bool:
    """`after 3 attempts`, but not `for my order`."""
    words = [word.lower() for word in pattern("{word}|{han}").regex.findall(text)]
    is_cut = text.rpartition(" ")[2].lower() in WORDS["function_words"]
    return bool(part("circumstance").regex.match(text)) and _TECHNICAL.issuperset(words) and not is_cut


def _without_failures(text: str, start: int, stop: int, is_quoted: bool) -> Span | None:
    """The part of a value that is a person's. A value in quotes is all theirs, unless it is only a failure."""
    value = text[start:stop]
    if value.lower().rstrip(".!") in outcomes.FAILURE_VALUES or (
        not is_quoted and part("diagnostic").regex.match(value)
    ):
        return None
    for found in islice(part("failure").regex.finditer(value), 8):
        subject = part("subject_of_a_failure").before(value, found.start())
        first, rest = found.start() - (len(subject[0]) if subject else 0), value[found.end() : found.end() + 200]
        ends_in_cause = _is_circumstance(rest) or (not is_quoted and part("opens_cause").regex.match(rest))
        if first == 0 and ends_in_cause:
            return None
        if is_quoted or (found["weak"] and not subject):
            continue
        if first == 0:
            start += found.end()
        elif ends_in_cause:
            return start, stop - len(value) + first
    return start, stop
