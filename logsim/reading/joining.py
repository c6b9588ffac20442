"""Which lines belong to the event above them. The kernel says what it sees in each, and remembers the answers."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import msgspec

from logsim.kernel.reading import LEVEL_SHIFT, SIGN_SHIFT, Joiner, Joining, LineSign, Reader, role_of
from logsim.kernel.reading import LineRole as Role
from logsim.reading.settings import InputSettings
from logsim.rules.levels import ERROR, WARN
from logsim.rules.patterns import compile_pattern
from logsim.rules.traces import pattern_for

MAX_MESSAGE_LINES = 50  # of an exception's own message, before its first frame
MAX_PREFIXED_LINES = 5  # the same, where each has a header and so may well be an event
MAX_QUOTED_LINES = 1000  # of a field in CSV

# An undecided line goes where the next decided one does.
JOINS, UNDECIDED, APART = Joining.JOINS, Joining.UNDECIDED, Joining.APART

_QUERY_TIME = re.compile(pattern_for("query_part"))


class Line(NamedTuple):
    role: Role
    level: int
    has_header: bool  # with a time
    has_level: bool  # as its header, with no time
    is_prefixed: bool  # it repeats the first line's header, and all else here is said of what follows that
    is_indented: bool  # more than the first line
    is_flush: bool
    is_object: bool  # of JSON, and whole
    is_record: bool  # JSON or logfmt
    is_one_word: bool
    is_opener: bool  # a bracket alone
    starts_payload: bool
    ends_in_colon: bool
    ends_statement: bool
    is_inside: bool  # a bracket or a quote is open above it
    closes: bool  # the last of those
    is_same_service: bool
    follows_undecided: bool
    is_row: bool  # these three are said of a first line: it is CSV, and ends inside a quoted field
    starts_key: bool
    is_troubled: bool

    @classmethod
    def of(cls, bits: int) -> "Line":
        signs = {name.lower(): bool(bits >> SIGN_SHIFT + sign & 1) for name, sign in LineSign.__members__.items()}
        return cls(Role(bits % (1 << LEVEL_SHIFT)), bits % (1 << SIGN_SHIFT) >> LEVEL_SHIFT, **signs)

    @property
    def is_logged(self) -> bool:
        return self.has_header or self.has_level

    @property
    def is_routine(self) -> bool:
        return self.level < WARN and not self.is_troubled and self.role is not Role.CRASH


class Phase(IntEnum):
    """How far an event has come."""

    FIRST_LINE = 0
    MESSAGE = 1  # no trace yet
    LISTING = 2  # of what a colon announced
    TRACEBACK = 3  # its first frame will show whether the event's logger printed it
    AWAITING = 4  # the exception, which Python names after the frames
    NAMED = 5  # an exception, whose words may go on
    FRAMES = 6
    CHAINED = 7  # another traceback follows
    STATEMENT = 8
    ENDED = 9


Move = tuple[Joining, Phase]
_BEFORE_TRACE = (Phase.FIRST_LINE, Phase.MESSAGE, Phase.LISTING)


def _phase_after(first: Line) -> Phase:
    if first.role in (Role.TRACEBACK, Role.OUTERMOST):
        return Phase.AWAITING
    if first.role in (Role.FRAME, Role.HEADING):
        return Phase.FRAMES
    if first.role in (Role.EXCEPTION, Role.CAUGHT) and not first.is_logged:
        return Phase.NAMED
    return Phase.ENDED if first.is_object else Phase.FIRST_LINE


def _in_file(first: Line, phase: Phase, line: Line) -> Move:
    if phase is Phase.ENDED:
        return APART, phase
    if first.is_row:
        if line.has_header and line.is_flush:
            return APART, phase
        return (JOINS, Phase.ENDED) if line.closes else (UNDECIDED, phase)  # so a stray quote takes no events with it
    if first.role is Role.QUERY_START:
        return _in_slow_query(phase, line)
    if line.role is Role.SEQUEL:
        return JOINS if line.is_same_service and not line.follows_undecided else APART, phase
    if line.has_header and not (line.role is Role.MEMBER and line.is_indented):
        return APART, phase
    if first.role is Role.BLANK and phase is Phase.FIRST_LINE:  # the message is on the line below its header
        has_message = first.is_logged and not line.is_prefixed
        return JOINS if has_message else APART, max(_phase_after(line), Phase.MESSAGE)
    if first.starts_key:
        if line.role is Role.KEY_END:
            return JOINS, Phase.ENDED
        return JOINS if line.is_one_word or line.role is Role.KEY_PART else APART, phase
    if line.has_level and (first.has_level or not line.is_indented):
        return APART, phase
    return _in_trace(first, phase, line) or _in_payload(first, phase, line) or _other(first, phase, line)


def _in_slow_query(phase: Phase, line: Line) -> Move:
    if line.role in (Role.QUERY_START, Role.QUERY_PART) and phase is Phase.FIRST_LINE:
        return JOINS, phase
    if line.has_header or line.role is Role.QUERY_START:
        return APART, phase
    return JOINS, Phase.ENDED if line.ends_statement else Phase.STATEMENT


def _in_trace(first: Line, phase: Phase, line: Line) -> Move | None:
    role, has_begun, is_crash = line.role, phase not in _BEFORE_TRACE, first.role is Role.CRASH
    if role is Role.TRACEBACK:
        if phase is Phase.CHAINED:
            return JOINS, Phase.AWAITING
        if has_begun or line.follows_undecided or first.is_routine:
            return APART, phase
        return (JOINS, Phase.AWAITING) if is_crash or first.level >= ERROR else (UNDECIDED, Phase.TRACEBACK)
    if role is Role.OUTERMOST and (phase is Phase.TRACEBACK or not has_begun):
        return APART, phase
    if role in (Role.FRAME, Role.OUTERMOST):
        return JOINS, Phase.AWAITING if phase in (Phase.TRACEBACK, Phase.AWAITING) else Phase.FRAMES
    if phase is Phase.TRACEBACK:
        return JOINS if line.is_indented else APART, Phase.AWAITING
    is_name = role in (Role.CAUSED_BY, Role.EXCEPTION) or not (line.is_indented or role is Role.REMARK)
    if phase is Phase.AWAITING and is_name:
        return APART if line.is_object or role is Role.CRASH else JOINS, Phase.NAMED
    if role is Role.CHAIN and has_begun:
        return JOINS, Phase.CHAINED
    if line.is_indented and not line.is_prefixed:
        return None
    if role is Role.CRASH and not line.is_indented:
        return APART, phase
    if role is Role.HEADING and (is_crash or not (line.is_prefixed and line.follows_undecided)):
        return JOINS, Phase.FRAMES
    if role in (Role.EXCEPTION, Role.CAUGHT) and not line.is_indented:
        return _exception(first, line) if not has_begun else APART, Phase.NAMED
    if line.follows_undecided and not is_crash:
        return None
    if role in (Role.CAUSED_BY, Role.NUMBERED_LINE):
        belongs = has_begun or is_crash or not (first.is_routine or line.is_prefixed)
        return (JOINS, Phase.NAMED if role is Role.CAUSED_BY else Phase.FRAMES) if belongs else None
    return (JOINS, phase) if role is Role.REMARK and (has_begun or is_crash) else None


def _exception(first: Line, line: Line) -> Joining:
    """Where it is unclear whose it is, it is this event's if frames follow."""
    if first.role is Role.CRASH:
        return UNDECIDED
    if line.follows_undecided or (first.is_routine and not (line.role is Role.CAUGHT and first.is_logged)):
        return APART
    return JOINS if first.is_logged and first.level >= WARN and not line.is_prefixed else UNDECIDED


def _in_payload(first: Line, phase: Phase, line: Line) -> Move | None:
    if line.is_prefixed and (phase in _BEFORE_TRACE or line.role is not Role.CLOSER):
        return None  # its logger has made an event of it
    if first.is_opener and line.starts_payload and phase is Phase.FIRST_LINE and (line.is_object or line.is_opener):
        return APART, phase  # in an array, each object is an event
    if line.closes and not line.is_object:
        return JOINS, Phase.ENDED if first.is_opener else phase
    if line.role is Role.CLOSER and (line.is_inside or not line.follows_undecided):
        return JOINS, phase
    if line.role is Role.MEMBER and (line.is_inside or (first.is_logged and not line.follows_undecided)):
        return JOINS, max(phase, Phase.MESSAGE)
    if line.is_opener and (line.is_inside or (first.is_logged and phase in _BEFORE_TRACE)):
        return JOINS, phase
    if first.ends_in_colon and first.is_logged and phase is Phase.FIRST_LINE and first.role is not Role.CRASH:
        return JOINS, Phase.LISTING
    return (JOINS, phase) if phase is Phase.LISTING and not line.is_record else None


def _other(first: Line, phase: Phase, line: Line) -> Move:
    is_crash, after = first.role is Role.CRASH, max(phase, Phase.MESSAGE)
    if is_crash and first.ends_in_colon and phase is Phase.FIRST_LINE:  # its reason
        return JOINS, Phase.NAMED
    if line.is_prefixed and phase in _BEFORE_TRACE and not is_crash:
        return APART, phase
    if line.is_indented:
        if line.is_object and not (line.is_inside or first.ends_in_colon):
            return APART, phase
        lists_details = phase is Phase.NAMED and first.is_logged  # as a validator does: a name, and its faults below it
        return UNDECIDED if line.follows_undecided and not lists_details else JOINS, after
    if line.is_record and not (line.is_inside and not line.is_object):
        return APART, phase
    may_go_on = phase is Phase.NAMED or (
        phase in _BEFORE_TRACE and (is_crash or (first.is_troubled and first.is_logged))
    )
    is_function = line.role is Role.MAYBE_FRAME and not line.follows_undecided
    return UNDECIDED if may_go_on or is_function or line.is_inside else APART, after


def _in_record(first: Line, phase: Phase, line: Line) -> Move:
    """A record is one event, unless a shipper has glued lines together. Each of those starts as an event does."""
    joining, after = _in_file(first, phase, line)
    if joining is not APART:
        return joining if line.is_prefixed or after is Phase.TRACEBACK else JOINS, after
    is_crash = line.role in (Role.TRACEBACK, Role.OUTERMOST, Role.EXCEPTION, Role.CRASH) and phase <= Phase.TRACEBACK
    starts_event = (
        first.is_object
        or line.is_prefixed
        or (line.is_flush and line.has_header)
        or (line.has_level and first.has_level)
        or (is_crash and first.is_logged and first.level < ERROR and (first.is_routine or phase is Phase.TRACEBACK))
    )
    return (APART if starts_event else JOINS), phase


def next_move(first_bits: int, phase_number: int, line_bits: int, in_record: bool) -> tuple[int, int, int]:
    """Where a line goes, the event's next phase, and how many lines may be undecided."""
    first, line = Line.of(first_bits), Line.of(line_bits)
    phase = Phase(phase_number) or _phase_after(first)
    joining, after = (_in_record if in_record else _in_file)(first, phase, line)
    patience = MAX_QUOTED_LINES if first.is_row else MAX_PREFIXED_LINES if line.is_prefixed else MAX_MESSAGE_LINES
    return joining, after, patience


def rewritten(lines: bytes, first_bits: int, docker_line: bytes | None) -> bytes:
    """A slow query's report or a row of CSV as one line that layouts.toml can read, and Docker's lines as one."""
    first, text = Line.of(first_bits), lines.decode(errors="replace")
    if first.role is Role.QUERY_START:
        text = _slow_query(text.split("\n")) or text
    elif first.is_row:
        text = text.replace("\n", " ")
    if docker_line:  # of two members with one key, the later counts
        return b'%s,"log":%s}' % (docker_line[:-1], msgspec.json.encode(text))
    return text.encode()


def _slow_query(lines: list[str]) -> str:
    preamble = (Role.QUERY_START, Role.QUERY_PART)
    statement = " ".join(line.strip() for line in lines if role_of(line) not in preamble and not line.startswith("#"))
    if not statement or lines[0].startswith("# Time: "):
        return statement and f"{lines[0]} {statement}"
    times = [found["time"] for found in map(_QUERY_TIME.match, lines) if found and found["time"]]
    return f"# Time: {times[0]} {statement}" if times else statement


def joiner_for(reader: Reader, settings: InputSettings) -> Joiner:
    own_header: Callable[[str], object] | None = None
    if settings.header_pattern:
        own_header = compile_pattern(settings.header_pattern).match
    own_start = compile_pattern(settings.event_start).search if settings.event_start else None
    return Joiner(reader, next_move, rewritten, own_header, own_start)
