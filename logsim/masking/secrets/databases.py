"""The contents of rows, as databases and their clients quote them in errors and traces."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.personal import has_words
from logsim.masking.secrets.rules import SECRET, TEXT, Rule
from logsim.masking.secrets.values import BRACKETED, QUOTED
from logsim.scan._secret_names import key_kind
from logsim.scan.secret_names import Kind

_ROW = r"\((?P<value>(?:[^()\n]|\([^()]*+\)|\)(?![.\s\"\\]|$))*+)"  # to its closing bracket, or to where it was cut
_LITERAL = re.compile(r"'(?:[^'\\]|\\.|'')*+'?")
_CELL = re.compile(rf"\s*+(?P<value>{_LITERAL.pattern}|[^,()'](?:[^,()']|\([^()]*+\))*+)|[,()]")


def _as_text(found: re.Match[str]) -> Iterable[Edit]:
    """Numbers and ids alone stay, since they lead an engineer to the row."""
    value = found["value"]
    return [(*found.span("value"), TEXT)] if has_words(value) or len(value) > 200 else ()


def _literals(found: re.Match[str]) -> Iterable[Edit]:
    literals = _LITERAL.finditer(found.string, *found.span("value"))
    return [(*literal.span(), TEXT) for literal in literals if has_words(literal[0])]


def _strings(found: re.Match[str]) -> Iterable[Edit]:
    cells = re.compile(r"(?:, |^|(?<=: ))((?:(?!\w\), ).)+?)\(String\)").finditer(found.string, *found.span("value"))
    return [(*cell.span(1), TEXT) for cell in cells if has_words(cell[1])]


def _by_column(found: re.Match[str]) -> Iterable[Edit]:
    kinds = [key_kind(column.strip(' "`[]\\')) for column in found["columns"].split(",")]
    column = 0
    for cell in _CELL.finditer(found.string, *found.span("value")):
        if not cell["value"]:
            column = column + 1 if cell[0] == "," else 0 if cell[0] == "(" else len(kinds)
        elif column < len(kinds) and kinds[column] and cell["value"][0] == "'":
            yield *cell.span("value"), SECRET if kinds[column] <= Kind.SECRET_IF_LAST else TEXT


RULES = [
    # PostgreSQL
    Rule(
        "failing row contains|失败, 行包含",
        r"(?:failing row contains|失败, 行包含) ?\((?P<value>[^\n]*(?=\)\.)|[^\n]*(?=\))|[^\n]+)",
        judge=_as_text,
    ),
    Rule(")=(", rf"(?:key|键值) ?\"?\([^=]{{1,200}}?\)={_ROW}", judge=_as_text),
    Rule("parameters: $", r"parameters: (?P<value>\$.*)", judge=_literals),
    Rule(
        "invalid input |copy ",
        rf"(?:invalid input (?:syntax|value) for [\w ]{{1,40}}|(?-i:COPY) \S++ line [^:\"]{{1,80}}): "
        rf"(?P<value>{QUOTED})",
        marks=': "|: \\',
        judge=_as_text,
    ),
    # MySQL, SQL Server, Oracle and MongoDB
    Rule("duplicate entry ", r"duplicate entry (?P<value>'.{0,400}?'(?= for key)|'.*)", judge=_as_text),
    Rule(
        "incorrect |truncated value",
        rf"(?:incorrect \w++|truncated) value: (?P<value>{QUOTED})",
        marks="value: ",
        judge=_as_text,
    ),
    Rule("key value is|with column values", rf"(?:key value is|with column values) {_ROW}", judge=_as_text),
    Rule("dup key: ", r"dup key: \{ ?[\w.]*+ ?: (?P<value>[^}]*[^}\s])", judge=_as_text),
    # Hibernate, MyBatis and SQLAlchemy
    Rule(
        "binding parameter|extracted value",
        r"(?:binding parameter|extracted value) .{1,120}? (?:-|<-|->) \[(?P<value>[^\n]*(?=\])|[^\n]+)",
        judge=_as_text,
    ),
    Rule("(string)", r"parameters: (?P<value>.*)", marks="parameters: ", judge=_strings),
    Rule("<== row: ", r"<== row: (?P<value>.+)", judge=_as_text),
    Rule("[parameters: ", rf"\[parameters: (?P<value>(?:{BRACKETED}|[^\]])*+)", judge=_literals),
    # Any SQL
    Rule(
        "insert |replace into",
        r"(?:insert|replace) (?:\w++ )?into \S+? ?\((?P<columns>[^()]{1,2000}+)\) ?values ?(?P<value>\(.*)",
        marks="'",
        judge=_by_column,
    ),
]
