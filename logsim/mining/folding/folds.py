"""Folds: ways to write a message with a whole stretch as one slot, where no alignment of words would find one.

Each depends on the text alone. The messages that fold to one text are a family; `families.py` says when it is used.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from logsim.kernel.mining import Shape, longest_run
from logsim.kernel.scan import route_span
from logsim.mining.masking.edits import Edit, apply_edits
from logsim.mining.masking.payloads import DATA, find_statement
from logsim.rules import outcomes, words
from logsim.rules.widening import WORDS

PAIRS, CAUSE = "<PAIRS>", "<CAUSE>"

_TABLE = re.compile(r"""\s*+(?:only\s++)?(?P<table>[^\s,;()]++)""", re.I)
_AS_COLUMN = re.compile(rf"(?:[,.(`\"=]|\b(?:{'|'.join(sorted(WORDS['before_columns']))})) ?$", re.I)
# As the reader adds one to a message: `| error: words`, `| cause: Type: words` or `| cause: some words`.
_CAUSE = re.compile(r" \| (?:error: |cause: \S+: |cause: (?=\S+ [^|]))((?:(?! \| ).)+)")
_CLOSERS = {'"': '"', "'": "'", "[": "]", "(": ")", "{": "}"}
_SUCCESS, _BAD_STATUS = re.compile(r"(?:0[xX])?0+|20[0-6]|2000+"), re.compile(r"[45]\d\d")
_NO_ERROR = WORDS["no_error"] | {"", '""'}


class Fold(NamedTuple):
    text: str
    keys: tuple[str, ...] = ()  # of the pairs that were folded, in their order
    statement: str = ""  # or the SQL that was


def statement_edits(text: str) -> list[Edit]:
    """An SQL statement keeps its verb and its first table."""
    if not ((statement := find_statement(text)) and (table := _TABLE.match(text, statement.end("lead")))):
        return []
    start = statement.start()
    stop = text.rfind(_CLOSERS[text[start - 1]], table.end()) if text[start - 1 : start] in _CLOSERS else -1
    stop = min(place for place in (stop, text.find(" | ", table.end()), len(text)) if place >= 0)
    stop = _failure_after(text, table.end(), stop) or stop
    columns = [(*statement.span("columns"), DATA)] if statement["columns"] else []
    return [*columns, (table.end(), max(stop, table.end()), f" {DATA}")]


def _failure_after(text: str, start: int, stop: int) -> int | None:
    """Where the message goes on to say that its statement failed."""
    rest = Shape(text[start:stop])
    for place in rest.places_with(words.FAILURE | words.CODE):
        [token], at = rest.texts(place, place + 1), start + rest.span(place, place + 1)[0]
        if "_" not in token and token.lower() != "not" and not _AS_COLUMN.search(text[max(at - 8, 0) : at]):
            return at - (text[at - 1] == " ")
    return None


def fold_statement(text: str) -> Fold | None:
    if not (edits := statement_edits(text)):
        return None
    return Fold(apply_edits(text, edits), statement=text[edits[0][0] : edits[-1][1]])


def pairs_span(text: str) -> tuple[int, int] | None:
    """Where the `key=value` pairs lie that follow a message's own words."""
    if PAIRS in text:
        return text.index(PAIRS), text.rindex(PAIRS) + len(PAIRS)
    run = longest_run(text) if "=" in text else []
    return (run[0][2], run[-1][3]) if run and text[run[0][2] + len(run[0][0])] == "=" else None


def fold_pairs(text: str) -> Fold | None:
    """The longest run of pairs becomes a slot, but for those that say how things went or what kind of event it is."""
    if not (run := longest_run(text)):
        return None
    head, tail = text[: run[0][2]], text[run[-1][3] :]
    kept = "".join(sorted([f" {text[start:stop]} {PAIRS}" for key, value, start, stop in run if _is_kept(key, value)]))
    return Fold(f"{head}{PAIRS}{kept}{tail}", tuple([pair[0] for pair in run]))


@lru_cache(maxsize=4096)
def _is_kept(key: str, value: str) -> bool:
    if value in _NO_ERROR:
        return False
    role = words.role_of_key(key)
    if outcomes.judge(key, value.strip('"')) == outcomes.Verdict.FAILED:
        return True
    if value[0] == "<" and value.find(">") == len(value) - 1:
        return role in outcomes.WORDS["error_keys"] or role in outcomes.FAILURES
    return bool(role) or any(place > 1 for place in Shape(f"{key}={value}").places_with(words.FAILURE | words.CODE))


def fold_causes(shape: Shape) -> str | None:
    """An error's own words become a slot. The type of an exception stays."""
    if " | " not in shape.text:
        return None
    edits = [(*found.span(1), CAUSE) for found in _CAUSE.finditer(shape.text) if found[1] != CAUSE]
    return apply_edits(shape.text, edits) if edits else None


def fold_route(shape: Shape) -> str | None:
    span = route_span(shape.text) if "/" in shape.text else None
    return apply_edits(shape.text, [(*span, "<PATH>")]) if span else None


def fold_codes(shape: Shape) -> str | None:
    """Codes of success stay, and so does the first 4xx or 5xx status. Both are few, so they cannot flood the index."""
    if not shape.all_traits & words.CODE:
        return None
    spans = [shape.span(place, place + 1) for place in shape.places_with(words.CODE)]
    status = next((span for span in spans if _BAD_STATUS.fullmatch(shape.text, *span)), None)
    edits = [(*span, "<CODE>") for span in spans if span != status and not _SUCCESS.fullmatch(shape.text, *span)]
    return apply_edits(shape.text, edits) if edits else None
