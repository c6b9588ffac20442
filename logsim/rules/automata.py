"""Turns the regexes of a table into a deterministic automaton, which the kernel runs at one look-up a byte.

They read bytes, and may use literals, classes, `.`, groups, `|`, `?`, `*`, `+`, `{n,m}` and `$`.
"""

import re
from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate, compress

DEAD, START = 1, 2  # states count from 1, which leaves 0 for a move that is not known yet

_TOKEN = re.compile(rb"\[(?:\\.|[^]\\])+\]|\\x..|\\.|\((?:\?P<\w+>)?|\{\d+,?\d*\}|.", re.DOTALL)
_REPEATS = {b"?": (0, 1), b"*": (0, None), b"+": (1, None)}
_BYTES = bytes(range(256)).replace(b"\n", b"")  # a line end stands for the end of the text, so only `$` matches it

Places = int  # a bit for each. A place is a literal, a class or a `.` in a pattern.
_Piece = tuple[Places, Places, bool]  # those that can match its first byte, and its last; whether it may be empty
_EMPTY: _Piece = (0, 0, True)


def _each(places: Places) -> list[int]:
    found = []
    while places:
        found.append(places.bit_length() - 1)
        places ^= 1 << found[-1]
    return found


@cache
def _matches_of(atom: bytes, flags: int) -> bytes:
    """For each byte, 1 if the atom matches it."""
    if len(atom) == 1 and atom != b".":
        matched = b"\n" if atom == b"$" else atom.lower() + atom.upper() if flags else atom
    else:
        matched = b"".join(re.findall(atom, _BYTES, flags))
    matches = bytearray(256)
    for byte in matched:
        matches[byte] = 1
    return bytes(matches)


class States:
    """Glushkov's construction. A state is the places in the patterns that the text so far can have reached.

    Of the patterns that match the start of a text the first wins, with its longest match. An empty match is none.
    A pattern may start with `(?i)`.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        self._places: dict[bytes, Places] = {bytes(256): 0}  # by what they match
        self._follow: list[Places] = [0]  # place 0 is before the text
        self._pattern_of: list[int] = [0]
        self._up_to_pattern: list[Places] = [-1]
        self._final: Places = 0
        for pattern in patterns:
            self._flags = re.IGNORECASE if pattern.startswith("(?i)") else 0
            self._tokens, self._at = [*_TOKEN.findall(pattern.removeprefix("(?i)").encode()), b")"], 0
            depths = list(accumulate([token.startswith(b"(") - (token == b")") for token in self._tokens]))
            if depths.count(-1) != 1 or depths[-1] != -1:
                raise ValueError(f"the brackets of {pattern!r} do not pair up")
            first, last, _ = self._choice()
            self._follow[0] |= first
            self._final |= last
            self._up_to_pattern.append((1 << len(self._follow)) - 1)

        matches = b"".join(self._places)
        kinds = [matches[byte::256] for byte in range(256)]  # bytes that match alike share a column
        columns = {kind: column for column, kind in enumerate(dict.fromkeys(kinds))}
        self.columns = bytes(map(columns.__getitem__, kinds))
        self._by_column = [sum(compress(self._places.values(), kind)) for kind in columns]
        self._states: list[Places] = [0, 0, 1]
        self._numbers = {self._states[DEAD]: DEAD, self._states[START]: START}
        self.matched = [0, 0, 0]  # for each state, the number of the pattern that has just matched, or 0

    def moves(self, state: int) -> list[int]:
        """The next state for each column. It may add states."""
        ahead = 0
        for place in _each(self._states[state]):
            ahead |= self._follow[place]
        ahead &= self._up_to_pattern[self.matched[state]]
        return [self._numbers.get(places := ahead & column) or self._add(places) for column in self._by_column]

    def _add(self, places: Places) -> int:
        self._numbers[places] = len(self._states)
        self._states.append(places)
        final = places & self._final
        self.matched.append(final and self._pattern_of[(final & -final).bit_length() - 1])  # by its lowest bit
        return self._numbers[places]

    def _choice(self) -> _Piece:
        """Up to and with the closing bracket."""
        first, last, may_be_empty = 0, 0, False
        while True:
            option = _EMPTY
            while (token := self._tokens[self._at]) not in b"|)":
                option = self._chain(option, self._repeated())
            self._at += 1
            first, last, may_be_empty = first | option[0], last | option[1], may_be_empty or option[2]
            if token == b")":
                return first, last, may_be_empty

    def _repeated(self) -> _Piece:
        start, copies = self._at, [self._atom()]
        mark, after = self._tokens[self._at], self._at + 1
        if mark in _REPEATS:
            fewest, most = _REPEATS[mark]
        elif len(mark) > 1 and mark.startswith(b"{"):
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
        rest = _EMPTY
        for optional in reversed(copies[fewest:]):
            first, last, _ = self._chain(optional, rest)
            rest = first, last, True
        return reduce(self._chain, [*copies[:fewest], rest])

    def _atom(self) -> _Piece:
        token, place = self._tokens[self._at], 1 << len(self._follow)
        self._at += 1
        if token.startswith(b"("):
            return self._choice()
        if token in _REPEATS or token in (b"^", rb"\b"):
            raise ValueError(f"an automaton cannot match this {token.decode()} in {b''.join(self._tokens[:-1])!r}")
        matches = _matches_of(token, self._flags)
        self._places[matches] = self._places.get(matches, 0) | place
        self._follow.append(0)
        self._pattern_of.append(len(self._up_to_pattern))
        return place, place, False

    def _chain(self, left: _Piece, right: _Piece) -> _Piece:
        (first, ends, may_skip_left), (starts, last, may_skip_right) = left, right
        for place in _each(ends):
            self._follow[place] |= starts
        return (
            first | starts if may_skip_left else first,
            ends | last if may_skip_right else last,
            may_skip_left and may_skip_right,
        )
