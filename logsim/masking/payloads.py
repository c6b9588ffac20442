"""Finds the data in SQL statements and in markup. JSON and object dumps are the masker's."""

import re

from logsim.masking.edits import Edit
from logsim.vocabulary import BAD_STATES, CHINESE_FAILURES, ERROR_KEYS, FAILURES, STATE_KEYS, SUCCESS_KEYS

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
_SQL_DATA = re.compile(
    rf"\bvalues\s*(?P<rows>{_ROW}(?:\s*,\s*{_ROW})*+)"
    rf"|\bin\s*\(\s*(?P<list>{_VALUE}(?:\s*,\s*{_VALUE})*+)"
    rf"""|(?<=[\s=(,<>])(?P<string>{_STRING}|<TEXT>)|(?:=|\blike)\s*(?P<quoted>"[^"]*+")(?!\.)""",
    re.I | re.S,
)
_ELEMENT = re.compile(r"<(?:\?xml|[a-z][\w:.-]{0,64}+(?:\s[^<>]{0,512}+)?>)", re.I)
_STATE, _BAD, _SUCCESS, _ERROR, _FAILURE, _CHINESE_FAILURE = (
    "|".join(sorted(names))
    for names in (
        STATE_KEYS | {"code", "ret", "retval"},
        FAILURES | BAD_STATES,
        SUCCESS_KEYS,
        ERROR_KEYS,
        FAILURES - {"not"},
        CHINESE_FAILURES,
    )
)
_CONTENT = r">\s*+(?:<!\[CDATA\[)?"
# The masker has left only those numbers that are codes.
_BAD_VALUE = (
    rf"(?:-<NUM>|-?[0x]*+[1-9]\w{{0,24}}+|[a-z_]{{0,24}}?(?:{_BAD})[a-z_]{{0,24}}+|\w{{0,8}}?(?:{_CHINESE_FAILURE}))"
)
_FAILED_ELEMENT = re.compile(
    rf"<[\w:.-]{{0,40}}?(?:(?:{_STATE}){_CONTENT}{_BAD_VALUE}"
    rf"|(?:{_SUCCESS}){_CONTENT}false|(?:{_ERROR})(?: [^<>]{{0,200}}+(?<!/))?>(?!</))"
    rf"""|(?<=\s)[\w:.-]{{0,40}}?(?:(?:{_STATE})=["']{_BAD_VALUE}|(?:{_SUCCESS})=["']false)["']""",
    re.I,
)
_RESULT = re.compile(rf"<[\w:.-]{{0,40}}?(?:{_STATE}){_CONTENT}(?P<zero>0++(?=[\s<\]]))?", re.I)
_FAILED_MESSAGE = re.compile(
    rf"(?:msg|message){_CONTENT}[^<>]{{0,200}}?(?P<word>\b(?:{_FAILURE})\b|{_CHINESE_FAILURE})", re.I
)
_CLOSING_TAG = re.compile(r"</[\w:.-]{1,64}>")


def find_statement(text: str) -> re.Match[str] | None:
    lower = text.lower()
    return _STATEMENT.search(text) if "from" in lower or "into" in lower or "update" in lower else None


def sql_literals(text: str) -> list[Edit]:
    has_literal = "'" in text or "(" in text or '"' in text or "<TEXT>" in text
    if not (has_literal and (statement := find_statement(text))):
        return []
    return [(*found.span(found.lastgroup or 0), DATA) for found in _SQL_DATA.finditer(text, statement.start())]


def markup(text: str) -> list[Edit]:
    """An XML or HTML document: from the first tag that is closed to the last closing tag."""
    if "</" not in text:
        return []
    closing = {found[0][2:-1]: found.end() for found in _CLOSING_TAG.finditer(text)}
    for opening in _ELEMENT.finditer(text):
        name = opening[0][1:].rstrip(">").split()[0]
        if name == "?xml" or closing.get(name, 0) > opening.start():
            return _document(text, opening.start(), max(opening.end(), *closing.values(), 0))
    return []


def _outcome(text: str, start: int, stop: int) -> tuple[int, int] | None:
    """An element or attribute that states a failure; in a reply, its message's word of failure, or a result of 0."""
    if found := _FAILED_ELEMENT.search(text, start, stop):
        return found.span()
    results = list(_RESULT.finditer(text, start, stop))
    if results and (found := _FAILED_MESSAGE.search(text, start, stop)):
        return found.span("word")
    return next((result.span() for result in results if result["zero"]), None)


def _document(text: str, start: int, stop: int) -> list[Edit]:
    """One slot. Its outcome stays, as does the first tag if no other word does."""
    kept = _outcome(text, start, stop)
    if not kept and not re.search(r"(?<![<\w])[^\W\d]", text[:start] + text[stop:]):
        tag = re.compile(r"<[a-z][\w:.-]*+>?", re.I).search(text, start, stop)
        kept = tag.span() if tag else None
    if not kept:
        return [(start, stop, DATA)]
    return [*([(start, kept[0], DATA)] if kept[0] > start else []), (kept[1], stop, DATA)]
