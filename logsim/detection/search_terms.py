"""What a line must hold if a template took it.

A template is not simply its line with slots. The reader adds fields to the message under names of its own, and folding
sorts pairs. So a template gives several terms, which the line holds in any order.
"""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from logsim.mining.folding.folds import PAIRS
from logsim.reading.traces import BASE64_MESSAGE, FRAME_MESSAGE
from logsim.rules.vocabulary import HTTP_METHODS
from logsim.rules.words import SLOT_PATTERN


class TermKind(Enum):
    MESSAGE = 1  # no word of the same message follows it
    PIECE = 2
    METHOD = 3  # in either case
    PAIR = 4  # `key=value`, which may be a field
    KEYS = 5  # a space-separated list, of which one is a field's name
    FRAME = 6  # this and the next have no text: the reader describes such a line in its own words
    BASE64 = 7


class Term(NamedTuple):
    kind: TermKind
    text: str  # with slots


_DESCRIBED = {FRAME_MESSAGE: TermKind.FRAME, BASE64_MESSAGE: TermKind.BASE64}
_METHOD = "|".join(sorted(HTTP_METHODS))
_KEY = r"[\w.@-]+"
_DETAIL = rf"(?:(?:error|cause|reason): |{_KEY}=|(?:{_METHOD}) [/<])"
# A payload that is never closed takes in the bar before the first detail.
_DETAIL_START = re.compile(rf" \| (?={_DETAIL})|(?<=<DATA>)(?={_DETAIL}.*<CUT>$)")
_RENAMED = re.compile(r"(?:error|cause|reason): |(?:status|exit_code|grpc_code|error_code)=")
_PAIR = re.compile(rf"{_KEY}=")
_REQUEST = re.compile(rf"({_METHOD}) ([/<]\S*)(?: (\S+))?")
_ONLY_KEYS = re.compile(r"(?:(?:^| )[^=]+=<DATA>)+")


def terms_of(template: str) -> list[Term]:
    """The most telling come first. A term that is nothing but slots is left out, unless all are."""
    text = " ".join(template.split())
    if text in _DESCRIBED:
        return [Term(_DESCRIBED[text], "")]
    first, *details = _DETAIL_START.split(text)
    terms = [*_of_first(first, bool(details)), *(term for detail in details for term in _of_pieces(detail))]
    paired = {term.text.partition("=")[0] for term in terms if term.kind is TermKind.PAIR}
    telling = [
        term
        for term in dict.fromkeys(terms)
        if any(map(str.isalnum, re.sub(SLOT_PATTERN, "", term.text)))
        and not (term.kind is TermKind.KEYS and paired.intersection(term.text.split()))  # the line has it once
    ]
    return sorted(telling, key=lambda term: term.kind is TermKind.METHOD) or terms[:1]


def _of_first(text: str, has_details: bool) -> Iterator[Term]:
    """It is the message, or the keys of a record that has none, or such a record's first detail."""
    if text.startswith(f"{PAIRS} of "):
        yield Term(TermKind.KEYS, text.removeprefix(f"{PAIRS} of "))
    elif _ONLY_KEYS.fullmatch(text):
        for key in map(str.strip, text.split("=<DATA>")[:-1]):
            yield Term(TermKind.KEYS, key) if re.fullmatch(_KEY, key) else Term(TermKind.PAIR, f"{key}=<DATA>")
    elif has_details or PAIRS in text or _REQUEST.fullmatch(text):
        yield from _of_pieces(text)
    else:
        yield Term(TermKind.MESSAGE, text)


def _of_pieces(text: str) -> Iterator[Term]:
    for piece in map(str.strip, text.split(PAIRS)):
        if request := _REQUEST.fullmatch(piece):
            method, route, status = request.groups("")
            yield from (Term(TermKind.PIECE, route), Term(TermKind.PIECE, status), Term(TermKind.METHOD, method))
        elif renamed := _RENAMED.match(piece):
            yield Term(TermKind.PIECE, piece[renamed.end() :])
        else:
            yield Term(TermKind.PAIR if _PAIR.match(piece) else TermKind.PIECE, piece)
