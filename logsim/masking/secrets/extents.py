"""Where a person's text, name or address ends."""

import re

from logsim.masking.secrets._keys import LISTED
from logsim.masking.secrets.causes import follows_failure, without_failures
from logsim.masking.secrets.rules import Pattern
from logsim.masking.secrets.values import BRACKETED, CHINESE, QUOTED, SLOT, is_plain
from logsim.scan.secret_names import Kind

Extent = tuple[str, int, int]  # the value without its quotes, and the start and stop of what to mask

LONGEST_FIELD = 1000  # a bare value that has not ended by then takes the rest of the text

_ENCLOSED = Pattern(rf"{QUOTED}|(?={BRACKETED}(?! ?\w))\[.*?\]++|\([^()]*+\)(?! ?[^\W\d])|\([^()]*+\)(?= already| is )")
_IN_URL = Pattern(r"[?&][\w.\[\]-]{1,40}+=$")
_PAIR = Pattern(r"[\w.-]++=")
_URL_VALUE = Pattern(r"[^\s&\"]*+")
_AMOUNT = r"(?:\d|<NUM>|<TIME>)"
_FIELD_END = Pattern(
    r"(?=[\s\x03,;&|，；、])(?:\n|\x03| \| | -> | => "
    rf"""|[\s,;&|]["']?(?:[\w.-]{{1,40}}+|{SLOT})["']?(?:=|:(?=["'\d<]))|[,;|] ?["']?[\w.-]{{1,40}}+["']?:"""
    r"| (?:\w+_\w+|(?-i:[a-z]+[A-Z]\w*)|reason|cause|err|status|results?|user|page|took|hits|id|phone|email|city): "
    rf"|[\s，；,;、|](?:[{CHINESE}]{{1,6}}+(?:id)?|\w{{1,20}}+(?=：))[：:=]"
    rf"|[\s，,](?:耗时|用时|共|返回|命中) ?{_AMOUNT}"
    rf"|,? (?:returned|took|matched|found|yielded) (?:{_AMOUNT}|no results)|,? (?:\(|in )(?:[\d.]++ ?m?s\b|<TIME>)"
    rf"| \((?:{_AMOUNT}|\w++[=:])| (?:by|for|from) (?:(?:user|session|client|order) [\w-]*?[\d<]|<IP>|\d++\.\d++\.))"
)
_CLOSERS = {"[": "]", "(": ")", "{": "}", "【": "】", "（": "）"}
CAPITALISED = r"(?-i:[^\W\d_a-z]|[À-ÞĀ-ӿ])(?:[a-z'’.-]|[À-ӿ])*+"
_PARTICLE = "(?:van|von|de|der|den|del|da|di|du|dos|la|le|bin|al|el) "
FULL_NAME = Pattern(
    rf"{CAPITALISED}(?:,? (?:{_PARTICLE}){{0,2}}{CAPITALISED}(?![\w=:])){{0,5}}(?![\w=:])|[{CHINESE}·]++"
)
# These head the program's own remarks: `Note: the cache is cold`, `search: index rebuilt`.
_LABEL = Pattern(r"(?-i:(?<![a-z] ))(?:notes?|search)$")


def _field_end(text: str, start: int) -> int:
    """A value without quotes runs to the next field, or to the bracket or quote that closes around its key."""
    before = text[max(start - 2000, 0) : start]
    is_in_url = before.endswith("=") and _IN_URL.compiled.search(before[-42:])
    if is_in_url and (found := _URL_VALUE.compiled.match(text, start)):
        return found.end()
    stop = found.start() if (found := _FIELD_END.compiled.search(text, start, start + LONGEST_FIELD)) else len(text)
    if before.count('"') % 2 and (quote := text.find('"', start, stop)) >= 0:
        stop = quote
    for opener in _CLOSERS.keys() & before:
        closer = _CLOSERS[opener]
        if before.count(opener) > before.count(closer):
            place = start - 1
            while (place := text.find(closer, place + 1, stop)) >= 0:
                if text.count(closer, start, place) >= text.count(opener, start, place):
                    stop = place
    return stop


def _name_end(text: str, start: int, field_end: int) -> int:
    """A name ends with its capitals, unless only a word or two are left of the field and these say nothing else."""
    if not (name := FULL_NAME.compiled.match(text, start, field_end)):
        return field_end
    rest = text[name.end() : field_end].split(maxsplit=2)
    is_more = len(rest) <= 2 and all(word.isalpha() and word.isascii() and not is_plain(word) for word in rest)
    return field_end if is_more else name.end()


def _trimmed(text: str, start: int, stop: int) -> tuple[int, int]:
    value = text[start:stop]
    return stop - len(value.lstrip()), start + len(value.rstrip(" \n,;，；-\\"))


def _is_label(text: str, key_stop: int) -> bool:
    return text.startswith((":", " :"), key_stop) and bool(_LABEL.compiled.search(text, max(key_stop - 9, 0), key_stop))


def _opens_pair(text: str, key_stop: int) -> bool:
    """`("full_name", "Amy")` is a pair, and the end of `("id", "full_name", "age")` is not."""
    return bool(re.search(r"""[(\[]b?\\*["'][\w.-]+$""", text[max(key_stop - 60, 0) : key_stop]))


def _enclosed(text: str, form: int, key_stop: int, found: re.Match[str]) -> Extent | None:
    if form == LISTED and not (text.startswith((")", "]"), found.end()) and _opens_pair(text, key_stop)):
        return None
    value = found[0].strip("\\\"'`“”‘’「」『』【】\x02\x03[]() ")
    return (value, *found.span()) if without_failures(value, 0, len(value), is_quoted=True) else None


def _bare(text: str, kind: int, key_stop: int, start: int) -> Extent | None:
    mark = text[key_stop:start]
    if ":" in mark and kind in (Kind.TEXT, Kind.QUERY, Kind.TEXT_IF_PROSE) and follows_failure(text, key_stop):
        return None
    if _is_label(text, key_stop) or (mark == "= " and _PAIR.compiled.match(text, start)):  # `comment= user=7` is empty
        return None
    stop = _field_end(text, start)
    if kind in (Kind.NAME, Kind.NAME_IF_FULL, Kind.PLACE):
        stop = _name_end(text, start, stop)
    span = without_failures(text, *_trimmed(text, start, stop), is_quoted=False)
    if not span:
        return None
    start, stop = _trimmed(text, *span)
    return text[start:stop], start, stop


def extent_of(text: str, kind: int, form: int, key_stop: int, start: int) -> Extent | None:
    """None if what follows the key is a failure, or no value at all."""
    enclosed = _ENCLOSED.compiled.match(text, start)
    return _enclosed(text, form, key_stop, enclosed) if enclosed else _bare(text, kind, key_stop, start)
