"""Which lines of a file belong to the event above them. `add_plain_lines` must stop at every one that may."""

import re
from collections.abc import Callable
from enum import Enum

from logsim.events.escapes import CRI_PREFIX
from logsim.events.traces import EXCEPTION, FRAME, OPENS_TRACE, PYTHON_CHAIN, TRACEBACK

MOST_MESSAGE_LINES = 50  # of an exception's own message, before its first frame

_GO_FUNCTION = re.compile(r"[A-Za-z][\w/-]*+\.[\w./-]*+(?:\(|$)", re.ASCII)
_GO_TRACE = re.compile(r"goroutine \d++ .*\[|\[signal SIG", re.ASCII)
_IN_TRACE = re.compile(r"runtime stack:|exit status \d++$|Node\.js v\d|\.\.\.\d* ?(?:additional )?frames elided")
_UNCAUGHT = ("Exception in thread", "Unhandled exception", "Unhandled Exception", "panic:", "fatal error:")
_CLOSING = re.compile(r"[)\]}]{1,4}[,;]?$")
_MEMBER = re.compile(r'[ \t]++"[^"]*+"(?: ?:|,?$)')  # of JSON spread over lines
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]++$|[\w-]++: |-----END ")


class Verdict(Enum):
    JOINS = 1  # and so do the undecided lines before it
    UNDECIDED = 2
    APART = 3  # and so are the undecided lines before it


JOINS, UNDECIDED, APART = Verdict


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs())


def _is_json(line: str) -> bool:
    return line.endswith(("}", "},")) and line.lstrip().startswith("{")


class Joiner:
    """Judges the lines after an event's first, one by one. Lines come without their trailing white space."""

    def __init__(self, first: str, has_header: Callable[[str], bool]) -> None:
        self._first, self._has_header = first, has_header
        self._in_trace = FRAME.match(first) is not None
        self._in_key = first.endswith("PRIVATE KEY-----") and "-----END " not in first
        self._in_message = OPENS_TRACE.match(first) is not None  # an exception's message can have several lines
        self._awaits_exception = first.startswith(TRACEBACK)  # Python names it after the frames
        self._awaits_traceback = False
        self._undecided = 0
        self._is_whole = _is_json(first)
        self._closers = (f"{first[:-1]}}}", f"{first[:-1]}}},") if first.lstrip() == "{" else ()

    def judge(self, line: str) -> Verdict:
        if self._is_whole or (self._first == "[" and line.lstrip().startswith("{")):  # each object is an event
            return APART
        if line in self._closers:
            self._is_whole = True
            return JOINS
        if not line:
            return UNDECIDED
        if self._in_key:
            self._in_key = not line.lstrip().startswith("-----END ")
            return JOINS if _KEY_LINE.match(line.lstrip()) else APART
        verdict = self._judge_indented(line) if line[0] in " \t" else self._judge_unindented(line)
        self._undecided = self._undecided + 1 if verdict is UNDECIDED else 0
        return APART if self._undecided > MOST_MESSAGE_LINES else verdict

    def _judge_indented(self, line: str) -> Verdict:
        if FRAME.match(line):
            self._in_trace, self._in_message = True, False
            return JOINS
        if _indent(line) <= _indent(self._first) or (self._has_header(line) and not _MEMBER.match(line)):
            return APART
        if _is_json(line) and not self._first.endswith(("{", "[", ":")):
            return APART
        return UNDECIDED if self._undecided else JOINS

    def _judge_unindented(self, line: str) -> Verdict:
        if line.startswith(TRACEBACK):
            if self._undecided or (self._in_trace and not self._awaits_traceback):
                return APART
            self._in_trace, self._awaits_exception, self._awaits_traceback = True, True, False
            return JOINS
        if line.startswith(PYTHON_CHAIN) and self._in_trace:
            self._awaits_traceback = True
            return JOINS
        if self._has_header(line) or line.startswith(_UNCAUGHT) or (_is_json(line) and not self._in_message):
            return APART
        if self._awaits_exception or (self._in_trace and line.startswith("Caused by:") and not self._undecided):
            self._awaits_exception, self._in_message = False, True
            return JOINS
        if not self._undecided and self._continues_trace(line):
            self._in_trace = True
            return JOINS
        if EXCEPTION.match(line):
            # It is this event's if frames follow. Node first quotes the source line that threw.
            is_first = not self._in_trace and (not self._undecided or self._first[-1:].isdigit())
            self._in_message = True
            return UNDECIDED if is_first else APART
        if _CLOSING.match(line) and not self._undecided:
            return JOINS
        return UNDECIDED if self._in_message or (_GO_FUNCTION.match(line) and not self._undecided) else APART

    def _continues_trace(self, line: str) -> bool:
        return bool(_GO_TRACE.match(line) or (self._in_trace and (FRAME.match(line) or _IN_TRACE.match(line))))


class CriJoiner:
    """Joins a container runtime's fragments, and judges the lines of one stream by what follows their prefix."""

    def __init__(self, first: re.Match[str], has_header: Callable[[str], bool]) -> None:
        self._stream, self._unfinished = first["stream"], first["mark"] == "P"
        text = first.string[first.end() :]
        self._joiner = Joiner(text + "}" if self._unfinished and text.startswith("{") else text, has_header)
        self._verdict = JOINS

    def judge(self, line: str) -> Verdict:
        if not line:
            return UNDECIDED
        if not (prefix := CRI_PREFIX.match(line)) or prefix["stream"] != self._stream:
            return APART
        if not self._unfinished:
            self._verdict = self._joiner.judge(line[prefix.end() :])
        self._unfinished = prefix["mark"] == "P"
        return self._verdict


def without_cri_prefixes(text: str) -> str:
    """The container's own text, from lines that a CriJoiner has joined."""
    prefixes = filter(None, (CRI_PREFIX.match(line.rstrip("\r")) for line in text.split("\n")))
    return "".join(prefix.string[prefix.end() :] + "\n" * (prefix["mark"] == "F") for prefix in prefixes)
