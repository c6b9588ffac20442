"""A term as a regex that RE2 and PCRE read alike. It finds the term in a raw line, also inside a JSON string.

Each piece matches a stretch in one way only, and slots with no word between them are one piece. Otherwise an engine
that backtracks could take minutes over a line.
"""

import json
import re
from typing import NamedTuple

from logsim.detection.search_terms import Term, TermKind
from logsim.rules.traces import TRACES
from logsim.rules.words import SLOT_PATTERN

ANYTHING = ".*?"

# A space may be of any kind, or a character that cannot be seen, or JSON's escape for one.
_SPACE, _SPACE_IN_CHINESE = r"(?:[^!-~]|\\+[nrt])", r"(?:[^!-~一-龥]|\\+[nrt])"
_START = r"(?:\b|\\[nt]|[\d\[]m)"  # an escape or a colour code can stand right before a word
_END = r"(?:$|[^\w ]| +(?:$|[^A-Za-z ]|[\w.-]+=|at |Traceback))"  # fields or a trace may follow, but no plain word
_QUERY = r"(?:[?#;]\S*)?"
_TO_VALUE = r"""[\\"\x27 ]*[=:][\\"\x27 ]*"""


class _Slot(NamedTuple):
    """One slot also takes a list of values, so only its start and its last word are known to look like a value."""

    whole: str
    end: str = ""


_UNIT = r"(?: ?[A-Za-zµμ]+| ?[^ -~]{1,2})?\)?"
_MARKED_WORD = r"[^\s\d./@]*[\d./@]\S*"
_SLOTS = {
    "<NUM>": _Slot(r"[-+]?\d(?:.*?\d)??[A-Za-z]*", r"\d[A-Za-z]*"),
    "<SOME>": _Slot(r"\d+", r"\d"),
    "<HEX>": _Slot(rf"(?:\S+|\S.*? (?:{_MARKED_WORD}|[A-Fa-f]{{2,}}\b))"),
    **dict.fromkeys(("<TIME>", "<SIZE>"), _Slot(rf"(?:[^\sa-z].*?)??\d{_UNIT}", rf"\d{_UNIT}")),
    **dict.fromkeys("<ID> <UUID> <IP> <MAC> <HOST> <URL> <PATH>".split(), _Slot(rf"(?:\S+|\S.*? {_MARKED_WORD})")),
}
_ANY_SLOT = _Slot(ANYTHING)

_TOKEN = re.compile(
    rf"(?P<slots>(?:{SLOT_PATTERN}\W*?)*(?P<last>{SLOT_PATTERN}))"
    r'|[A-Za-z0-9_]+(?:[.-][A-Za-z0-9_]+)*|[^\0-~\s]+|\\*"|\\+|(?P<rule>[.*#~=-])(?P=rule)*|\S'
)
_ROUTE = re.compile(r"(?<![^ >])/\S*")
# As JSON may write them. Quotes and dollars are given by their codes, so that no shell or query language acts on them.
_CHARACTERS = {
    '"': r'[\\"]*"',
    "\\": r"\\+",
    "/": r"\\*/",
    "`": r"\x60",
    "$": r"\x24",
    "'": r"(?:\x27|\\+u0027)",
    **{mark: rf"(?:{mark}|\\+u00{ord(mark):x})" for mark in "<>&"},
    **{mark: "\\" + mark for mark in ".^*+?()[]{}|"},
}


def regex_of(term: Term) -> str:
    if term.kind is TermKind.FRAME:
        starts = "|".join(_text(start.strip()) + " " * start.endswith(" ") for start in TRACES.frame_starts)
        return rf'(?:^|": ?"|std(?:out|err) [FP] )(?:\s|\\t|#\d|{starts}|[\w./*()-]+\(|\S+:\d|\d+[.:#) ]|\S+0x)'
    if term.kind is TermKind.BASE64:
        return r"(?:[A-Za-z0-9+]|\\*/){64}"
    if term.kind is TermKind.KEYS:
        return f"(?:{'|'.join(map(_key, term.text.split()))}){_TO_VALUE}"
    if term.kind is TermKind.METHOD:
        return f"(?i:{term.text})"
    if term.kind is TermKind.PAIR:
        key, _, value = term.text.partition("=")
        return _key(key) + _TO_VALUE + _ended(_text(value := value.strip("\"'")), value)
    # A logger may have cut a payload short, and its closing brackets with it.
    body = _START * _is_word(term.text) + _text(re.sub(r"(?<=<DATA>)\W+$", "", term.text), is_first=True)
    return body + _END if term.kind is TermKind.MESSAGE and not body.endswith(ANYTHING) else _ended(body, term.text)


def _is_word(token: str) -> bool:
    return token[:1].isascii() and token[:1].isalnum()


def _ended(regex: str, text: str) -> str:
    return regex.removesuffix(ANYTHING) + r"\b" * _is_word(text[-1:])


def _key(path: str) -> str:
    """A dotted name may stand for nested objects."""
    return _text(path.rpartition(".")[2], is_first=True)


def _text(text: str, is_first: bool = False) -> str:
    """Alignment pays no heed to spaces around a mark, so they are optional there."""
    route_ends = {route.end() for route in _ROUTE.finditer(text)}
    space = _SPACE if text.isascii() else _SPACE_IN_CHINESE
    regex, before = "", None
    for token in _TOKEN.finditer(text):
        piece = _slots(token, is_first and not before) if token["slots"] else _constant(token[0])
        if before and regex and not (regex.endswith(ANYTHING) or piece.startswith(ANYTHING)):
            if before.end() == token.start():
                regex += " *"
            else:
                regex += space + ("+" if _is_word(before[0]) and _is_word(token[0]) else "*")
        regex += piece + _QUERY * (token.end() in route_ends and not token["slots"])
        before = token
    return regex


def _slots(token: re.Match[str], is_first: bool) -> str:
    last = _SLOTS.get(token["last"], _ANY_SLOT)
    if is_first:
        return last.end
    return last.whole if token[0] == token["last"] else ANYTHING + last.end


def _constant(token: str) -> str:
    if not token.isascii():
        plain = "".join(character if character.isprintable() else "." for character in token)
        return "(?:{}|(?i:{}))".format(plain, json.dumps(token)[1:-1].replace("\\", r"\\+"))
    if token[0] in '\\"':
        return _CHARACTERS[token[-1]]
    return "".join(_CHARACTERS.get(c, c) if c.isprintable() else rf"\x{ord(c):02x}" for c in token)
