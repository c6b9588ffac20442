"""Finds the data in SQL statements and in markup. JSON and object dumps are the masker's."""

import re

from logsim.masking.edits import Edit
from logsim.vocabulary import BAD_STATES, ERROR_KEYS, FAILURES, STATE_KEYS, SUCCESS_KEYS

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
_STATE, _BAD, _SUCCESS, _ERROR = (
    "|".join(sorted(names)) for names in (STATE_KEYS | {"code"}, FAILURES | BAD_STATES, SUCCESS_KEYS, ERROR_KEYS)
)
_FAILED_ELEMENT = re.compile(
    rf"<[\w:.-]{{0,40}}?(?:(?:{_STATE})>\s*+(?:[45]\d\d|[a-z_]{{0,24}}?(?:{_BAD})[a-z_]{{0,24}}+)"
    rf"|(?:{_SUCCESS})>false|(?:{_ERROR})(?: [^<>]{{0,200}}+(?<!/))?>(?!</))"
    rf"""|(?<=\s)[\w:.-]{{0,40}}?(?:(?:{_STATE})=["'](?:[45]\d\d|[a-z_]{{0,24}}?(?:{_BAD})[a-z_]{{0,24}}+)"""
    rf"""|(?:{_SUCCESS})=["']false)["']""",
    re.I,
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


def _document(text: str, start: int, stop: int) -> list[Edit]:
    """One slot. An element or attribute that states a failure stays, as does the first tag if no other word does."""
    kept = _FAILED_ELEMENT.search(text, start, stop)
    if not kept and not re.search(r"(?<![<\w])[^\W\d]", text[:start] + text[stop:]):
        kept = re.compile(r"<[a-z][\w:.-]*+>?", re.I).search(text, start, stop)
    if not kept:
        return [(start, stop, DATA)]
    return [*([(start, kept.start(), DATA)] if kept.start() > start else []), (kept.end(), stop, DATA)]
