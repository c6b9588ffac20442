"""Turns the regexes of a table into a deterministic automaton, which the kernel runs at one look-up a byte.

They read bytes, and may use literals, classes, `.`, groups, `|`, `?`, `*`, `+`, `{n,m}` and `$`.
"""

import re
from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate
from typing import NamedTuple

DEAD, START = 1, 2  # states count from 1, which leaves 0 for a move that is not known yet

_TOKEN = re.compile(rb"\[(?:\\.|[^]\\])+\]|\\x..|\\.|\((?:\?P<\w+>)?|\{\d+,?\d*\}|.", re.DOTALL)
_REPEATS = {b"?": (0, 1), b"*": (0, None), b"+": (1, None)}
_LINE_END = ord("\n")  # it stands for the end of the text, so only `$` matches it
_BYTES = bytes(range(256))

Places = frozenset[int]


class _Piece(NamedTuple):
    """A part of a pattern, by the places that can match its first and its last byte."""

    first: Places = frozenset()
    last: Places = frozenset()
    may_be_empty: bool = True


@cache
def _bytes_of(atom: bytes, flags: int) -> frozenset[int]:
    if atom == b"$":
        return frozenset([_LINE_END])
    if len(atom) == 1 and atom != b".":
        return frozenset(atom.lower() + atom.upper() if flags else atom)
    return frozenset(b"".join(re.findall(atom, _BYTES, flags))) - {_LINE_END}


def _columns(places_by_bytes: dict[frozenset[int], set[int]]) -> tuple[bytes, list[Places]]:
    """Bytes that match alike share a column. Returns each byte's, and the places that each column matches."""
    kinds = [0] * 256
    for bit, matched in enumerate(places_by_bytes):
        for byte in matched:
            kinds[byte] |= 1 << bit
    columns = {kind: column for column, kind in enumerate(dict.fromkeys(kinds))}
    by_column: list[Places] = [frozenset()] * len(columns)
    for matched, places in places_by_bytes.items():
        for column in {columns[kinds[byte]] for byte in matched}:
            by_column[column] |= places
    return bytes(columns[kind] for kind in kinds), by_column


class States:
    """Glushkov's construction. A state is the places in the patterns that the text so far can have reached.

    Of the patterns that match the start of a text the first wins, with its longest match. An empty match is none.
    A pattern may start with `(?i)`.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        self._places: dict[frozenset[int], set[int]] = {}  # by the bytes that they match
        self._follow: list[set[int]] = [set()]  # place 0 is before the text
        self._pattern_of: list[int] = [0]
        self._final: set[int] = set()
        for self._number, pattern in enumerate(patterns, 1):
            self._flags = re.IGNORECASE if pattern.startswith("(?i)") else 0
            self._tokens, self._at = [*_TOKEN.findall(pattern.removeprefix("(?i)").encode()), b")"], 0
            depths = list(accumulate(token.startswith(b"(") - (token == b")") for token in self._tokens))
            if depths.count(-1) != 1 or depths[-1] != -1:
                raise ValueError(f"the brackets of {pattern!r} do not pair up")
            whole = self._choice()
            self._follow[0] |= whole.first
            self._final |= whole.last

        self.columns, self._by_column = _columns(self._places)
        self._states: list[Places] = [frozenset(), frozenset(), frozenset([0])]
        self._numbers = {self._states[DEAD]: DEAD, self._states[START]: START}
        self.matched = [0, 0, 0]  # for each state, the number of the pattern that has just matched, or 0

    def moves(self, state: int) -> list[int]:
        """The next state for each column. It may add states."""
        ahead = frozenset().union(*(self._follow[place] for place in self._states[state]))
        if best := self.matched[state]:
            ahead = frozenset(place for place in ahead if self._pattern_of[place] <= best)
        return [self._numbers.get(places := ahead & column) or self._add(places) for column in self._by_column]

    def _add(self, places: Places) -> int:
        self._numbers[places] = len(self._states)
        self._states.append(places)
        self.matched.append(min((self._pattern_of[place] for place in places & self._final), default=0))
        return self._numbers[places]

    def _choice(self) -> _Piece:
        """Up to and with the closing bracket."""
        options = [_Piece()]
        while (token := self._tokens[self._at]) != b")":
            if token == b"|":
                self._at += 1
                options.append(_Piece())
            else:
                options[-1] = self._chain(options[-1], self._repeated())
        self._at += 1
        firsts, lasts, empties = zip(*options, strict=True)
        return _Piece(frozenset().union(*firsts), frozenset().union(*lasts), any(empties))

    def _repeated(self) -> _Piece:
        start, copies = self._at, [self._atom()]
        mark, after = self._tokens[self._at], self._at + 1
        if mark in _REPEATS:
            fewest, most = _REPEATS[mark]
        elif mark.startswith(b"{") and len(mark) > 1:
            bounds = mark[1:-1].split(b",")
            fewest, most = int(bounds[0]), int(bounds[-1]) if bounds[-1] else None
        else:
            return copies[0]
        while len(copies) < (most or fewest):
            self._at = start
            copies.append(self._atom())
        self._at = after
        if most is None:
            self._chain(copies[-1], copies[-1])
        rest = _Piece()
        for optional in reversed(copies[fewest:]):
            rest = self._chain(optional, rest)._replace(may_be_empty=True)
        return reduce(self._chain, [*copies[:fewest], rest])

    def _atom(self) -> _Piece:
        token, place = self._tokens[self._at], len(self._follow)
        self._at += 1
        if token.startswith(b"("):
            return self._choice()
        if token in (*_REPEATS, b"^", rb"\b"):
            raise ValueError(f"an automaton cannot match this {token.decode()} in {b''.join(self._tokens[:-1])!r}")
        self._places.setdefault(_bytes_of(token, self._flags), set()).add(place)
        self._follow.append(set())
        self._pattern_of.append(self._number)
        return _Piece(frozenset([place]), frozenset([place]), False)

    def _chain(self, left: _Piece, right: _Piece) -> _Piece:
        for place in left.last:
            self._follow[place] |= right.first
        return _Piece(
            left.first | right.first if left.may_be_empty else left.first,
            left.last | right.last if right.may_be_empty else right.last,
            left.may_be_empty and right.may_be_empty,
        )
