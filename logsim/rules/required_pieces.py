"""Works out, from an RE2 pattern's text, pieces of which every match must hold one.

A piece is a run of byte sets: `ord-\\d+` needs `o`, `r`, `d`, `-` and a digit in a row. Whatever is not understood
ends a piece, so the answer errs only towards letting more lines through.
"""

import math
import re
import string
from collections import deque

Piece = tuple[frozenset[int], ...]

LONGEST_PIECE = 32  # the prefilter has a bit for each place

_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
_TOKEN = (
    r"(?s)\\Q(?P<quoted>.*?)(?:\\E|\Z)|(?P<flags>\(\?[a-zA-Z-]*\))|\((?:\?P?<[^>]*>|\?[a-zA-Z-]*:)?"
    rf"|\[\^?(?:\[:\^?\w+:\]|{_ESCAPE}|.)(?:\[:\^?\w+:\]|{_ESCAPE}|[^]])*\]|{_ESCAPE}"
    r"|(?:[*+?]|\{(?:0|[1-9][0-9]{0,3})(?:,(?:0|[1-9][0-9]{0,3})?)?\})\??|."
)
_MEMBER = re.compile(r"([^\\\[])-([^\\\[])|(\\.|.)", re.S)
_CLASSES = {r"\d": string.digits, r"\w": string.ascii_letters + string.digits + "_", r"\s": " \t\n\f\r"}
_ASSERTIONS = ("^", "$", r"\b", r"\B", r"\A", r"\z")
_FOLDED_TO_ASCII = "\u212a\u017f"  # the Kelvin sign and the long s
_SHARES = {  # rough shares of a log's bytes
    **dict.fromkeys(string.ascii_lowercase, 0.012),
    **dict.fromkeys(string.digits + ".:/-=,_", 0.02),
    **dict.fromkeys("etaoinsr", 0.045),
    " ": 0.12,
}


def share(allowed: frozenset[int]) -> float:
    """How likely a byte of a log is to be in the set."""
    return sum(_SHARES.get(chr(byte), 0.05 if byte >= 0xE0 else 0.004) for byte in allowed)


def required_pieces(pattern: str) -> list[Piece] | None:
    """None if the pattern has no such pieces. RE2 must have accepted it."""
    tokens: deque[str] = deque()
    for found in re.finditer(_TOKEN, pattern):
        if found["quoted"] is not None:
            tokens += (f"\\{letter}" if letter in string.punctuation else letter for letter in found["quoted"])
        elif not found["flags"]:
            tokens.append(found[0])
    ignores_case = bool(re.search(r"\(\?[a-zA-Z]*i", pattern))
    pieces = _of_alternatives(tokens, ignores_case)
    if pieces and ignores_case:
        pieces += map(_piece_of, _FOLDED_TO_ASCII)
    return pieces


def _piece_of(text: str) -> Piece:
    return tuple(frozenset([byte]) for byte in text.encode())


def _of_alternatives(tokens: deque[str], ignores_case: bool) -> list[Piece] | None:
    """Reads up to the end of the group."""
    branches = [_of_sequence(tokens, ignores_case)]
    while tokens and tokens.popleft() == "|":
        branches.append(_of_sequence(tokens, ignores_case))
    return [piece for branch in branches for piece in branch or ()] if all(branches) else None


def _of_sequence(tokens: deque[str], ignores_case: bool) -> list[Piece] | None:
    choices: list[list[Piece]] = []
    runs: list[Piece] = [()]
    while tokens and tokens[0] not in ("|", ")"):
        token = tokens.popleft()
        group = _of_alternatives(tokens, ignores_case) if token[0] == "(" else None
        least, is_exact = _repeats(tokens)
        if token in _ASSERTIONS:
            continue
        if group and least:
            choices.append(group)
        piece = () if token[0] == "(" else _of_character(token, ignores_case) * min(least, LONGEST_PIECE)
        runs[-1] += piece
        if not (piece and is_exact and least <= LONGEST_PIECE):
            runs.append(piece)
    choices += ([run[:LONGEST_PIECE]] for run in runs if run)
    return min(choices, key=lambda pieces: sum(math.prod(map(share, piece)) for piece in pieces), default=None)


def _repeats(tokens: deque[str]) -> tuple[int, bool]:
    """The fewest repeats that the operators at the front allow, and whether they allow no more."""
    least, is_exact = 1, True
    while tokens and (tokens[0][0] in "*+?" or (tokens[0][0] == "{" and len(tokens[0]) > 1)):
        operator = tokens.popleft()
        least *= int(re.findall(r"\d+", operator)[0]) if operator[0] == "{" else operator[0] == "+"
        is_exact &= operator[0] == "{" and "," not in operator
    return least, is_exact


def _of_character(token: str, ignores_case: bool) -> Piece:
    """Empty for a token that can match characters of several lengths, or that is not understood."""
    if len(token) == 1 and not token.isascii():
        return () if ignores_case and token.lower() != token.upper() else _piece_of(token)
    if token == "." or token.startswith("[^") or "[:" in token or not token.isascii():
        return ()
    allowed = ""
    members = token[1:-1] if token[0] == "[" else token
    if re.search(r"\\.-.|.-[\\\[]|\[-", members, re.S):  # a range with an escape or a bracket at one end
        return ()
    for first, last, single in _MEMBER.findall(members):
        if first:
            allowed += "".join(map(chr, range(ord(first), ord(last) + 1)))
        elif len(single) == 1 or single[1] in string.punctuation + " ":
            allowed += single[-1]
        elif single in _CLASSES:
            allowed += _CLASSES[single]
        else:
            return ()
    return (frozenset((allowed + allowed.swapcase() if ignores_case else allowed).encode()),)
