"""The contents of rows, as databases and their clients quote them in errors and traces."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.personal import has_words
from logsim.masking.secrets.rules import SECRET, TEXT, Rule, as_text
from logsim.masking.secrets.values import BRACKETED, QUOTED
from logsim.scan._secret_names import key_kind
from logsim.scan.secret_names import Kind

_ROW = r"\((?P<value>(?:[^()\n]|\([^()]*+\)|\)(?![.\s\"\\]|$))*+)"  # to its closing bracket, or to where it was cut
_LITERAL = re.compile(r"'(?:[^'\\]|\\.|'')*+'?")
_CELL = re.compile(rf"\s*+(?P<value>{_LITERAL.pattern}|[^,()'](?:[^,()']|\([^()]*+\))*+)|[,()]")
_TYPE = re.compile(r"\((\w++)\)(?:, )?")


def _if_words(found: re.Match[str]) -> Iterable[Edit]:
    """Numbers and ids alone stay, since they lead an engineer to the row."""
    value = found["value"]
    return [(*found.span("value"), TEXT)] if has_words(value) or len(value) > 200 else ()


def _literals(found: re.Match[str]) -> Iterable[Edit]:
    literals = _LITERAL.finditer(found.string, *found.span("value"))
    return [(*literal.span(), TEXT) for literal in literals if has_words(literal[0])]


def _strings(found: re.Match[str]) -> Iterable[Edit]:
    """MyBatis writes each parameter with its type: `7(Long), Amy(String)`."""
    start = found.start("value")
    for kind in _TYPE.finditer(found.string, start, found.end("value")):
        if kind[1] == "String" and has_words(found.string[start : kind.start()]):
            yield start, kind.start(), TEXT
        start = kind.end()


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
        judge=as_text,
    ),
    Rule(")=(", rf"(?:key|键值) ?\"?\([^=]{{1,200}}?\)={_ROW}", judge=_if_words),
    Rule("parameters: $", r"parameters: (?P<value>\$.*)", judge=_literals),
    Rule(
        "invalid input |copy ",
        rf"(?:invalid input (?:syntax|value) for [\w ]{{1,40}}|(?-i:COPY) \S++ line [^:\"]{{1,80}}): "
        rf"(?P<value>{QUOTED})",
        marks=': "|: \\',
        judge=_if_words,
    ),
    # MySQL, SQL Server, Oracle and MongoDB
    Rule("duplicate entry ", r"duplicate entry (?P<value>'.{0,400}?'(?= for key)|'.*)", judge=_if_words),
    Rule(
        "incorrect |truncated value",
        rf"(?:incorrect \w++|truncated) value: (?P<value>{QUOTED})",
        marks="value: ",
        judge=_if_words,
    ),
    Rule("key value is|with column values", rf"(?:key value is|with column values) {_ROW}", judge=_if_words),
    Rule("dup key: ", r"dup key: \{ ?[\w.]*+ ?: (?P<value>[^}]*[^}\s])", judge=_if_words),
    # Hibernate, Entity Framework, TypeORM, MyBatis and SQLAlchemy
    Rule("[parameters=[", r"\[parameters=\[(?P<value>.*?)(?:\], commandtype|$)", judge=_literals),
    Rule("-- parameters: ", r"-- parameters: \[(?P<value>[^\n]*(?=\])|[^\n]+)", judge=_if_words),
    Rule(
        "binding parameter|extracted value",
        r"(?:binding parameter|extracted value) .{1,120}? (?:-|<-|->) \[(?P<value>[^\n]*(?=\])|[^\n]+)",
        judge=_if_words,
    ),
    Rule("(string)", r"parameters: (?P<value>.*)", marks="parameters: ", judge=_strings),
    Rule("<== row: ", r"<== row: (?P<value>.+)", judge=_if_words),
    Rule("[parameters: ", rf"\[parameters: (?P<value>(?:{BRACKETED}|[^\]])*+)", judge=_literals),
    # Any SQL
    Rule(
        "insert |replace into",
        r"(?:insert|replace) (?:\w++ )?into \S+? ?\((?P<columns>[^()]{1,2000}+)\) ?values ?(?P<value>\(.*)",
        marks="'",
        judge=_by_column,
    ),
]
