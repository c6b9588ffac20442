"""Folds: ways to write a message with a whole stretch as one slot, where no alignment of words would find one.

Each depends on the text alone. The messages that fold to one text are a family; `families.py` says when it is used.
"""

import re
from typing import NamedTuple

from logsim.masking.edits import Edit, apply_edits
from logsim.masking.payloads import DATA, STATEMENT
from logsim.mining import words
from logsim.mining._shape import Shape
from logsim.scan._requests import route_span
from logsim.vocabulary import ERROR_KEYS, FAILURES

PAIRS = "<PAIRS>"

_TABLE = re.compile(r"""\s*+(?:only\s++)?(?P<table>[^\s,;()]++)""", re.I)
_WORDS_AFTER_STATEMENT = re.compile(  # a failure told after it, not a column such as `error` in `SET error = ?`
    rf"""(?<=[ (\[])(?<!, )(?<!SET )(?<!set )(?<!BY )(?<!by )(?:{"|".join(sorted(FAILURES - {"not"}))})\b"""
    r"(?![.,_]| ?[=<>!]| (?:is|in|like)\b)|[A-Z]\w*(?:Error|Exception)\b|ORA-\d",
    re.I,
)
_CLOSERS = {'"': '"', "'": "'", "[": "]", "(": ")", "{": "}"}

_VALUE = r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\[[^\]]*+\]|(?:[^\s,;&，\])]|\)(?=\S))*+)"""
_SHORT_VALUE = r"""(?:"[^"]*+"|<[A-Z*]++>|[\w.-]++(?=[,;，]|$))(?![=:])"""
_PAIR = re.compile(rf"""(?<![\w.<>*-])(?P<key>[\w.<>*-]++)(?:=(?P<value>{_VALUE})|[:：] ?(?P<short>{_SHORT_VALUE}))""")
_SEPARATORS = frozenset((" ", ",", ", ", ";", "; ", "&", "，", " | ", " , "))
_NO_ERROR = frozenset(("", '""', "null", "nil", "<nil>", "none", "None", "-"))


class Fold(NamedTuple):
    text: str
    keys: tuple[str, ...] = ()  # of the pairs that were folded, in their order


def statement_edits(text: str) -> list[Edit]:
    """An SQL statement keeps its verb and its first table."""
    if not ((statement := STATEMENT.search(text)) and (table := _TABLE.match(text, statement.end("lead")))):
        return []
    start = statement.start()
    stop = text.rfind(_CLOSERS[text[start - 1]], table.end()) if text[start - 1 : start] in _CLOSERS else -1
    stop = min(place for place in (stop, text.find(" | ", table.end()), len(text)) if place >= 0)
    if failure := _WORDS_AFTER_STATEMENT.search(text, table.end(), stop):
        stop = failure.start() - 1
    columns = [(*statement.span("columns"), DATA)] if statement["columns"] else []
    return [*columns, (table.end(), max(stop, table.end()), f" {DATA}")]


def fold_statement(text: str) -> Fold | None:
    return Fold(apply_edits(text, edits)) if (edits := statement_edits(text)) else None


def _longest_run(text: str) -> list[re.Match[str]]:
    """Of pairs that follow each other. Of equals, the last."""
    best: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    stop = 0
    for pair in _PAIR.finditer(text) if "=" in text or ":" in text or "：" in text else ():
        if not (run and text[stop : pair.start()] in _SEPARATORS):
            run = []
        run.append(pair)
        stop = pair.end()
        if len(run) >= len(best):
            best = run
    return best


def pairs_span(text: str) -> tuple[int, int] | None:
    """Where the `key=value` pairs lie that follow a message's own words."""
    if PAIRS in text:
        return text.index(PAIRS), text.rindex(PAIRS) + len(PAIRS)
    run = _longest_run(text) if "=" in text else []
    return (run[0].start(), run[-1].end()) if run and run[0]["value"] is not None else None


def fold_pairs(text: str) -> Fold | None:
    """The longest run of pairs becomes a slot, but for those that say how things went or what kind of event it is."""
    best = _longest_run(text)
    if not best:
        return None
    head, tail = text[: best[0].start()], text[best[-1].end() :]
    kept = "".join(sorted(f" {pair[0]} {PAIRS}" for pair in best if _is_kept(pair)))
    return Fold(f"{head}{PAIRS}{kept}{'' if tail.endswith(' <MORE>') else tail}", tuple(pair[1] for pair in best))


def _is_kept(pair: re.Match[str]) -> bool:
    value = pair[2] or pair[3] or ""
    role = words.role_of_key(pair[1])
    if value[:1] == "<" and value.find(">") == len(value) - 1:
        return role in ERROR_KEYS and value not in _NO_ERROR
    if role and value not in _NO_ERROR:
        return True
    return bool(Shape(value).all_traits & (words.FAILURE | words.CODE))


def fold_route(shape: Shape) -> str | None:
    span = route_span(shape.text) if "/" in shape.text else None
    return apply_edits(shape.text, [(*span, "<PATH>")]) if span else None


def fold_codes(shape: Shape) -> str | None:
    """Success, which is 0, is left as it is."""
    if not shape.all_traits & words.CODE:
        return None
    tokens = enumerate(zip(shape.texts(), shape.traits(), strict=True))
    codes = [place for place, (text, traits) in tokens if traits & words.CODE and text.strip("0x")]
    return apply_edits(shape.text, [(*shape.span(place, place + 1), "<CODE>") for place in codes]) if codes else None
