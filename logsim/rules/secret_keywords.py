"""Works out, from a pattern of secrets.toml, the keywords without which the gate need not run it.

Keywords are written as the gate reads them: in lower case, with 0 for any digit and a space for any white space.
Whatever is not understood ends a keyword, so the answer errs only towards running the pattern.
"""

import re
from collections import deque
from functools import cache
from math import fsum

import msgspec

from logsim.rules.secrets import PART, Rule, part_source, unwrapped

MAX_LISTS = 3
MAX_SPELLINGS = 150  # of one run of the pattern
LONGEST = 12  # characters. More would rule out little, and make the gate larger.

Words = frozenset[str]
Tokens = deque[tuple[str, str]]  # each with the repeat after it

_ANY: Words = frozenset([""])
_TOKEN = re.compile(  # a choice of plain words, a run of literals, a group's start, a class, a part, or one character
    r"(\(\?:[\w |-]++\)|(?:[^\\\[(){|?*+.^$](?![?*+]|\{[\d,]))++|\(\?(?:P=)?\w+\)|\((?:\?(?:<?[=!]|P<\w+>|[a-z-]*:|>))?"
    r"|\[\^?(?:\\.|[^]])++\]|\{[a-z_]+\}|\\x..|\\u....|\\.|.)((?:[?*+]|\{[\d,]+\})[?+]?)?"
)
_KNOWN = {r"\d": "0", r"\s": " ", r"[\da-f]": "0abcdef", r"\b": [""], r"\Z": [""], "^": [""], "$": [""]}
_SHORT_CLASS = re.compile(r"\[(?!\^)(?:[^\\\d-]|\\[^\w\\]){1,8}-?\]")
_COMMON = b" 0abcdefghijklmnopqrstuvwxyz.:=/,_-"


class _Match(msgspec.Struct):
    """What is known of every match."""

    starts: Words = _ANY
    ends: Words = _ANY
    is_whole: bool = False  # then it is one of `starts`
    needs: tuple[Words, ...] = ()  # it holds a word of each


def keywords(rule: Rule) -> list[list[str]]:
    """Lists, the rarest first. A text in which the rule finds something holds a keyword of each."""
    match = _of_source(f"(?:{unwrapped(rule.preceded_by)})(?:{unwrapped(rule.pattern)})")
    return [sorted({word[-LONGEST:] for word in words}) for words in _rarest_needs(match)]


def _rarest_needs(match: _Match) -> list[Words]:
    needs = [words for words in dict.fromkeys((*match.needs, match.starts, match.ends)) if "" not in words]
    rarest: list[Words] = []
    for words in sorted(needs, key=lambda words: fsum(map(_share, words))) if len(needs) > 1 else needs:
        if len(rarest) < MAX_LISTS and not any(_implies(earlier, words) for earlier in rarest):
            rarest.append(words)
    return rarest


def _implies(known: Words, words: Words) -> bool:
    return all(any(map(one.__contains__, words)) for one in known)


@cache
def _share(word: str) -> float:
    """Roughly, how often a log has it."""
    common = len(data := word.encode()) - len(data.translate(None, _COMMON))
    return 2.0 ** (2 * common + word.count(" ") + word.count("0") - 6 * len(word))


def _joined(firsts: Words, lasts: Words) -> Words:
    if _ANY in (firsts, lasts):
        return lasts if firsts == _ANY else firsts
    return frozenset([(first + last).replace("  ", " ") for first in firsts for last in lasts])


@cache
def _of_source(source: str) -> _Match:
    """The gate also stands before the message itself, which can have anything in the place of an <ID>."""
    return _of_alternatives(deque(_TOKEN.findall(unwrapped(source).replace("<ID>", r"\S"))))[0]


def _of_alternatives(tokens: Tokens) -> tuple[_Match, str]:
    """Reads up to the end of the group. Also gives the repeat after it."""
    branches, (text, repeat) = [], ("|", "")
    while text == "|":
        branches.append(_of_sequence(tokens))
        text, repeat = tokens.popleft() if tokens else ("", "")
    if len(branches) == 1:
        return branches[0], repeat
    starts, ends = frozenset().union(*[b.starts for b in branches]), frozenset().union(*[b.ends for b in branches])
    if all(branch.is_whole and not branch.needs for branch in branches):
        return _Match(starts, ends, True), repeat
    lists = [_rarest_needs(branch) or [_ANY] for branch in branches]
    needs = tuple(frozenset().union(*(each[place % len(each)] for each in lists)) for place in range(2))
    return _Match(starts, ends, all(branch.is_whole for branch in branches), needs), repeat


def _of_sequence(tokens: Tokens) -> _Match:
    run, runs = _ANY, []
    needs: list[Words] = []
    while tokens and tokens[0][0] not in "|)":
        item = _of_item(tokens)
        needs += item.needs
        if item.is_whole and len(run) * len(item.starts) <= MAX_SPELLINGS:
            run = _joined(run, item.starts)
            continue
        starts = _ANY if "" in item.starts else item.starts
        while len(run) * len(starts) > MAX_SPELLINGS and starts != _ANY:
            starts = frozenset(word[: min(map(len, starts)) - 1] for word in starts)
        runs.append(_joined(run, starts))
        run = item.ends
    return _Match((*runs, run)[0], run, not runs, (*needs, *runs))


def _of_item(tokens: Tokens) -> _Match:
    text, repeat = tokens.popleft()
    if text.startswith(("(?!", "(?<")):
        _skip_group(tokens)
        return _Match(is_whole=True)
    if text[0] == "(" and text[-1] != ")":
        item, repeat = _of_alternatives(tokens)
        item = _Match(item.starts, needs=tuple(_rarest_needs(item))) if text == "(?=" else item
    else:
        item = _of_source(part_source(text[1:-1])) if PART.fullmatch(text) else _of_text(text)
    if repeat[:1] == "?" and item.is_whole:
        return _Match(item.starts | _ANY, item.ends | _ANY, True)
    if repeat.startswith(("?", "*", "{0", "{,")):
        return _Match()
    return _Match(item.starts, item.ends, False, item.needs) if repeat else item


def _skip_group(tokens: Tokens) -> None:
    while (text := tokens.popleft()[0]) != ")":
        if text[0] == "(" and text[-1] != ")":
            _skip_group(tokens)


@cache
def _of_text(token: str) -> _Match:
    if token in _KNOWN or _SHORT_CLASS.fullmatch(token):
        words = frozenset(_KNOWN.get(token) or token[1:-1].replace("\\", "").lower())
    elif token.startswith("(?:"):
        words = frozenset(token[3:-1].encode().lower().decode().split("|"))
    elif token[0] in ".([" or (token[0] == "\\" and token[1].isalnum()):
        return _Match()
    else:
        words = frozenset([token.removeprefix("\\").encode().lower().decode()])
    return _Match(words, words, True)
