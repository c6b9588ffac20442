"""Which lines of a file belong to the event above them."""

import re
from collections.abc import Callable
from enum import Enum

from logsim.events.blocks import SLOW_QUERY_START, is_preamble, opens_csv_field
from logsim.events.splitting import LONGEST_LINE, EventStarts
from logsim.events.traces import EXCEPTION, FRAME, OPENS_TRACE, PHP_STARTS, PYTHON_CHAIN, TRACEBACK

MAX_MESSAGE_LINES = 50  # of an exception's own message, before its first frame
MAX_BLOCK_LINES = 1000  # of a statement or a quoted field

_GO_FUNCTION = re.compile(r"[A-Za-z][\w/-]*+\.[\w./-]*+(?:\(|$)", re.ASCII)
_GO_TRACE = re.compile(r"goroutine \d++ .*\[|\[signal SIG", re.ASCII)
_UNINDENTED_FRAME = re.compile(r"^#\d++ |:in [`']")  # PHP's and Ruby's
_IN_TRACE = re.compile(
    r"runtime stack:|--- .* ---$|Next [\w\\]++: "
    r"|exit status \d++$|Node\.js v\d|\.\.\.\d* ?(?:additional )?frames elided"
)
_UNCAUGHT = re.compile(
    r"Exception in thread|Unhandled [eE]xception|panic:|fatal error:|\S{1,500}:\d++:in [`'].*: .* \([A-Z][\w:]*+\)$"
)
_CLOSING = re.compile(r'[)\]}]{1,4}[,;]?$|"\}++(?: \[\]| \{.*+)?$')
_TAGS = re.compile(r"(?:\[[\w.:-]{1,64}+\](?: |$))++")  # Rails puts them before each line of a trace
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


Judge = Callable[[str], Verdict]


def judge_after(first: str, starts: EventStarts) -> Judge:
    """What judges the lines after an event's first, one by one. Lines come without their trailing white space."""
    if own_start := starts.own_start:
        return lambda line: UNDECIDED if not line else APART if own_start(line) else JOINS
    if SLOW_QUERY_START.match(first):
        return _SlowQuery(starts).judge
    if opens_csv_field(first):
        return _QuotedField(starts).judge
    return _Trace(first, starts).judge


class _SlowQuery:
    def __init__(self, starts: EventStarts) -> None:
        self._has_header = starts.has_header
        self._lines = 0  # of the statement

    def judge(self, line: str) -> Verdict:
        if not line:
            return UNDECIDED
        if not self._lines and is_preamble(line):
            return APART if line.startswith("# Time: ") else JOINS
        if self._lines >= MAX_BLOCK_LINES or SLOW_QUERY_START.match(line) or self._has_header(line):
            return APART
        self._lines = MAX_BLOCK_LINES if line.endswith(";") else self._lines + 1
        return JOINS


class _QuotedField:
    """Its lines join only once the quote closes, so that a stray one takes no events with it."""

    def __init__(self, starts: EventStarts) -> None:
        self._starts, self._lines_left = starts, MAX_BLOCK_LINES

    def judge(self, line: str) -> Verdict:
        if self._lines_left <= 0 or (line[:1].strip() and self._starts.has_header(line)):
            return APART
        self._lines_left = 0 if line.count('"') % 2 else self._lines_left - 1
        return JOINS if line.count('"') % 2 else UNDECIDED


class _Trace:
    """Also takes indented lines, JSON spread over lines, a private key, and the message below a bare header."""

    def __init__(self, first: str, starts: EventStarts) -> None:
        self._first, self._has_header, self._has_level = first, starts.has_header, starts.has_level
        header = starts.headers.of(first[:LONGEST_LINE])
        self._awaits_message = bool(first) and header.message == len(first) and bool(header.layout or header.is_timed)
        self._has_tags = self._awaits_message or first.startswith("[")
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
        if self._has_tags and (tags := _TAGS.match(line)):
            rest = line[tags.end() :].strip()
            line = rest if not rest or FRAME.match(rest) or EXCEPTION.match(rest) else line
        if not line:
            return UNDECIDED
        if self._awaits_message and not self._has_header(line):
            self._awaits_message, self._in_message = False, OPENS_TRACE.match(line) is not None
            return JOINS
        if self._in_key:
            self._in_key = not line.lstrip().startswith("-----END ")
            return JOINS if _KEY_LINE.match(line.lstrip()) else APART
        verdict = self._judge_indented(line) if line[0] in " \t" else self._judge_unindented(line)
        self._undecided = self._undecided + 1 if verdict is UNDECIDED else 0
        return APART if self._undecided > MAX_MESSAGE_LINES else verdict

    def _judge_indented(self, line: str) -> Verdict:
        if FRAME.match(line):
            self._in_trace, self._in_message = True, False
            return JOINS
        if _indent(line) <= _indent(self._first) or (self._has_header(line) and not _MEMBER.match(line)):
            return APART
        if self._has_level(line) and self._has_level(self._first):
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
        if self._has_header(line) or _UNCAUGHT.match(line) or (_is_json(line) and not self._in_message):
            return APART
        if self._awaits_exception or (self._in_trace and line.startswith("Caused by:") and not self._undecided):
            self._awaits_exception, self._in_message = False, True
            return JOINS
        if self._continues_trace(line):
            self._in_trace, self._in_message = True, False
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
        if line.startswith(PHP_STARTS) or (_UNINDENTED_FRAME.search(line) and FRAME.match(line)):
            return True
        if self._undecided:
            return False
        return bool(_GO_TRACE.match(line) or (self._in_trace and (FRAME.match(line) or _IN_TRACE.match(line))))
