"""Finds the data in SQL statements and in markup. JSON and object dumps are the masker's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from logsim.mining.masking.edits import Edit, Span
from logsim.rules.outcomes import FAILURE_VALUES, Verdict, judge, roles_of

DATA = "<DATA>"


_STATEMENT = re.compile(  # `lead` ends where the table's name starts
    r"\b(?=[sSiImMrRuUdD])(?P<lead>select\s++(?P<columns>.{1,16000}?)\sfrom(?=\s)(?! (?:the|an?|this|your) )"
    r"|(?:insert|merge|replace)\s(?:\w+\s)?into(?=\s)"
    r"|update(?=\s\S+\s(?:\w+\s)?set\s)|delete\sfrom(?=\s))",
    re.I | re.S | re.A,
)
_STRING = r"""'(?:[^'\\]|''|\\.)*+'?"""
_VALUE = rf"(?:{_STRING}|\$?<[A-Z]+>|null|true|false|\?|%s)"
_ROW = rf"\((?:{_STRING}|[^()']|\([^()]*+\))*+\)?"
# Most logs have no SQL and no markup, so these are left for `re` to compile on first use.
_SQL_DATA = (
    rf"(?is)\bvalues\s*(?P<rows>{_ROW}(?:\s*,\s*{_ROW})*+)"
    rf"|\bin\s*\(\s*(?P<list>{_VALUE}(?:\s*,\s*{_VALUE})*+)"
    rf"""|(?<=[\s=(,<>])(?P<string>{_STRING}|<TEXT>)|(?:=|\blike)\s*(?P<quoted>"[^"]*+")(?!\.)"""
)
_ELEMENT = r"(?i)<(?:\?xml|[a-z][\w:.-]{0,64}+(?:\s[^<>]{0,512}+)?>)"
_PAIR = (
    r"<(?P<tag>[\w:.-]{1,64}+)(?=(?P<attributes>\s[^<>]{0,200}+(?<!/))?(?P<opened>>)\s*+(?:<!\[CDATA\[)?"
    r"(?P<content>(?:[^<>\]]|<(?:NUM|HEX|ID|TIME|SIZE|IP|HOST|UUID|PATH|URL)>){0,200}+)(?P<child><(?!/))?)"
    r"""|(?<=\s)(?P<name>[\w:.-]{1,64}+)=(?P<quote>["'])(?P<value>[^"']{0,48}+)(?P=quote)"""
)
_WORD = r"[A-Za-z]+|(?=([\u3400-\u9fff]{2}))"
_CLOSING_TAG = r"</[\w:.-]{1,64}>"
_MASKED_NUMBER = "2000000"  # the masker has shown zeros and codes, so any other number is a count and no bad code


def find_statement(text: str) -> re.Match[str] | None:
    lower = text.lower()
    return _STATEMENT.search(text) if "from" in lower or "into" in lower or "update" in lower else None


def sql_literals(text: str) -> list[Edit]:
    has_literal = "'" in text or "(" in text or '"' in text or "<TEXT>" in text
    if not (has_literal and (statement := find_statement(text))):
        return []
    literals = re.compile(_SQL_DATA).finditer(text, statement.start())
    return [(*found.span(found.lastgroup or 0), DATA) for found in literals]


def markup(text: str) -> list[Edit]:
    """An XML or HTML document: from the first tag that is closed to the last closing tag."""
    if "</" not in text:
        return []
    closing = {found[0][2:-1]: found.end() for found in re.finditer(_CLOSING_TAG, text)}
    for opening in re.finditer(_ELEMENT, text):
        name = opening[0][1:].rstrip(">").split()[0]
        if name == "?xml" or closing.get(name, 0) > opening.start():
            return _document(text, opening.start(), max(opening.end(), *closing.values(), 0))
    return []


class _Pair(NamedTuple):
    """An element or an attribute."""

    key: str
    value: str
    start: int
    value_start: int
    stop: int
    name_stop: int  # of what shows that it is there, without its value


def _pairs(text: str, start: int, stop: int) -> Iterator[_Pair]:
    for found in re.compile(_PAIR).finditer(text, start, stop):
        if found["name"]:
            yield _Pair(found["name"], found["value"], found.start(), found.start("value"), found.end(), found.end())
        elif not (found["tag"].isupper() and f"</{found['tag']}>" not in text):  # or it is a slot
            value, value_start = found["content"].rstrip(), found.start("content")
            name_stop = found.end("opened")
            yield _Pair(
                found["tag"],
                value or found["child"] or "",
                found.start(),
                value_start,
                value_start + len(value),
                name_stop,
            )


def _word_of_failure(pair: _Pair) -> Span | None:
    for found in re.finditer(_WORD, pair.value):
        if (word := found[0] or found[1]).lower() in FAILURE_VALUES:
            return pair.value_start + found.start(), pair.value_start + found.start() + len(word)
    return None


def _outcome(text: str, start: int, stop: int) -> list[Span]:
    """The first pair that states a failure, and in a reply its message's word of failure; or else a result of 0."""
    failure = word = zero = None
    is_reply = False
    for pair in _pairs(text, start, stop):
        roles = roles_of(pair.key)
        is_reply |= "reply" in roles
        if not roles.isdisjoint(("message", "detail")):
            word = word or _word_of_failure(pair)
        elif (verdict := judge(pair.key, pair.value.replace("<NUM>", _MASKED_NUMBER))) >= Verdict.FAILED:
            failure = failure or (pair.start, pair.name_stop if verdict == Verdict.CAUSE else pair.stop)
        elif "reply" in roles and set(pair.value) == {"0"}:
            zero = zero or (pair.start, pair.stop)
    return sorted(filter(None, (failure, word if is_reply else None))) or ([zero] if zero else [])


def _document(text: str, start: int, stop: int) -> list[Edit]:
    """One slot. Its outcome stays, as does the first tag if no other word does."""
    kept = _outcome(text, start, stop)
    if not kept and not re.search(r"(?<![<\w])[^\W\d]", text[:start] + text[stop:]):
        tag = re.compile(r"<[a-z][\w:.-]*+>?", re.I).search(text, start, stop)
        kept = [tag.span()] if tag else []
    edits = []
    for first, last in kept:
        if first > start:
            edits.append((start, first, DATA))
        start = max(start, last)
    return [*edits, (start, stop, DATA)]
