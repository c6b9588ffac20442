"""Applies the table to one reading of a text."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from logsim.kernel.masking import long_numbers, names_in, open_rules, random_tokens
from logsim.kernel.scan import key_kind
from logsim.mining.masking.edits import Edit
from logsim.mining.secrets.readings import with_narrow_numbers
from logsim.mining.secrets.values import SECRETS, has_words, is_harmless, is_plain, is_state, value_edit, value_start
from logsim.rules.private_numbers import private_number_end
from logsim.rules.secrets import KINDS, SECRET, TABLE, TEXT, Kind, Rule, part, pattern

MAX_JUDGED = 100  # values in one text. What lies beyond is masked unread, which bounds the time.

_KINDS = list(KINDS.items())  # by their numbers
_SLOTS: dict[int, str] = dict.fromkeys((*SECRETS, Kind.PHONE), SECRET)
_SLOTS |= dict.fromkeys((Kind.TEXT, Kind.NAME, Kind.PERSONAL), TEXT)


def in_masked_text(text: str) -> Iterator[Edit]:
    """A random word becomes `<ID>`, as the masks make of one with a digit, so that the two share a template."""
    yield from _by_rules(text, [rule for rule in open_rules(text) if not rule.in_values_only])
    yield from ((*span, "<ID>") for span in random_tokens(text))


def by_patterns(text: str) -> Iterator[Edit]:
    return _by_rules(text, open_rules(text))


def in_raw_text(text: str) -> Iterator[Edit]:
    text = with_narrow_numbers(text)
    yield from by_patterns(text)
    for start, _ in long_numbers(text):
        if stop := private_number_end(text, start):
            yield start, stop, SECRET
    for start, stop in random_tokens(text):
        if not pattern(TABLE.random_tokens.not_preceded_by).before(text, start):
            yield start, stop, SECRET


def _by_rules(text: str, rules: list[Rule]) -> Iterator[Edit]:
    yield from _after_names(text, [rule for rule in rules if rule.after])
    for rule in rules:
        if not rule.after:
            matches = pattern(rule.pattern).regex.finditer(text)
            for found in islice(matches, MAX_JUDGED if rule.judge_as else None):
                yield from _edits(rule, found)
            if beyond := next(matches, None):
                yield beyond.end(), len(text), TEXT


def _after_names(text: str, rules: list[Rule]) -> Iterator[Edit]:
    done = judged = 0
    for key_stop, number, is_marked in names_in(text):
        if key_stop < done:  # inside what is already masked
            continue
        name, kind = _KINDS[number]
        start = value_start(text, kind, key_stop) if is_marked else None
        matches = [
            (rule, found)
            for rule in rules
            if name in rule.after and (found := pattern(rule.pattern).regex.match(text, key_stop))
        ]
        if start is None and not matches:
            continue
        if (judged := judged + 1) > MAX_JUDGED:
            yield start or key_stop, len(text), TEXT
            return
        edits = [edit for rule, found in matches for edit in _edits(rule, found)]
        if start is not None and (edit := value_edit(text, kind, start)):
            edits.append(edit)
        if edits and not is_harmless(text, kind, key_stop):
            yield from edits
            # A bare secret may end before the value of a key inside it does: `token=password="a b"`.
            done = max((stop for first, stop, slot in edits if slot == TEXT or text[first] in "[{"), default=done)


def _edits(rule: Rule, found: re.Match[str]) -> Iterable[Edit]:
    text, groups = found.string, found.groupdict()
    if rule.preceded_by and not pattern(rule.preceded_by).before(text, found.start()):
        return ()
    if rule.not_preceded_by and pattern(rule.not_preceded_by).before(text, found.start()):
        return ()
    if rule.judge_as:
        edit = found.end() < len(text) and value_edit(text, KINDS[rule.judge_as], found.end())
        return [edit] if edit and not _is_cause(text, found.start(), edit) else ()
    if "columns" in groups:
        return _by_column(found)
    if not (slot := _slot_by_key(found) if "key" in groups else rule.slot):
        return ()
    if rule.each:
        spans = [each.span("value") for each in pattern(rule.each).regex.finditer(text, *found.span("value"))]
    else:
        spans = [found.span(name) for name in groups if name.startswith("value")]
    return [(start, stop, slot) for start, stop in spans if start < stop and not _stays(rule, text, start, stop)]


def _stays(rule: Rule, text: str, start: int, stop: int) -> bool:
    if rule.unless and pattern(rule.unless).regex.match(text[start:stop]):
        return True
    if rule.keep == "no_words":
        return not has_words(text[start:stop])
    return bool(rule.keep) and (is_state(text, start, stop) or (rule.keep == "plain" and is_plain(text[start:stop])))


def _is_cause(text: str, start: int, value: Edit) -> bool:
    """What follows a phrase that speaks of a failure is its cause, unless it is in the first person."""
    clause = part("end_of_a_clause").regex.split(text[max(start - 40, 0) : start])[-1]
    is_failure = part("any_failure").regex.search(text, start - len(clause), value[0])
    return bool(is_failure) and not part("first_person").regex.search(text, value[0], value[1])


def _slot_by_key(found: re.Match[str]) -> str | None:
    before = part("end_of_a_field").regex.split(found.string[max(found.start() - 160, 0) : found.start()])[-1]
    names = [found["key"]] if found["key"] else part("field_name").regex.findall(before)
    return next(filter(None, (_SLOTS.get(key_kind(name)) for name in reversed(names))), None)


def _by_column(found: re.Match[str]) -> Iterator[Edit]:
    kinds = [key_kind(column.strip(' "`[]\\')) for column in found["columns"].split(",")]
    column = 0
    for cell in part("sql_cell").regex.finditer(found.string, *found.span("value")):
        if not cell["value"]:
            column = column + 1 if cell[0] == "," else 0 if cell[0] == "(" else len(kinds)
        elif column < len(kinds) and kinds[column] and cell["value"][0] == "'":
            yield *cell.span("value"), SECRET if kinds[column] in SECRETS else TEXT


def repeats(text: str, finds: Iterable[Edit]) -> Iterator[Edit]:
    """Where the text says one of the secrets again: whole, or the piece of it that a parser stopped at."""
    secrets = (
        text[start:stop].strip("\\\"'`\x02\x03[]().,")
        for start, stop, slot in islice(finds, MAX_JUDGED)
        if slot == SECRET and stop - start <= 200 and not pattern(TABLE.repeats.not_preceded_by).before(text, start)
    )
    words = {
        word
        for secret in secrets
        for word in (secret, *part("piece_of_a_secret").regex.findall(secret.partition(":")[2] or secret))
    }
    for word in words:
        if text.count(word) < 2 or not part("worth_a_search").regex.match(word) or is_plain(word):
            continue
        places = [found.span() for found in re.finditer(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])", text)]
        host = pattern(TABLE.repeats.place_of_a_host)
        if not any(text.startswith("://", stop) or host.before(text, start) for start, stop in places):
            yield from ((*place, SECRET) for place in places)
