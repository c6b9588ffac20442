"""Where a line names an exception, and the messages that stand in for a trace's stray lines."""

import re

from logsim.kernel.reading import LineRole, looks_like_base64, role_of
from logsim.kernel.scan import key_kind
from logsim.rules.secrets import Kind
from logsim.rules.traces import TRACES, pattern_for

FRAME_MESSAGE = "(a stack frame in a record of its own)"
BASE64_MESSAGE = "(a line of base64 on its own)"

MAX_KEY_WORDS = 6  # from a key to its colon
LONGEST_CAUSE_LINE = 1000  # characters searched
LONGEST_FLAT_TRACE = 1 << 16

_EXCEPTIONS = [re.compile(pattern, re.ASCII) for pattern in TRACES.exceptions]
_BEFORE_CAUSE = re.compile(rf"(?:{TRACES.margin})?(?:{pattern_for('caused_by')}|\d+: )?", re.ASCII)
_CODE = re.compile(TRACES.source_code)
_SYLLABLES = re.compile(TRACES.syllables)

# On one line, what was a line end is an escape that nobody undid, or else a space or a bar.
_ESCAPED_LINE_END = re.compile(r"(?:\\r)?\\n(?:\\t|\s)")
_WAS_LINE_END = r"(?:\s|\||#01[125]){1,40}+"
_FLAT_HEADING = re.compile(rf"{_WAS_LINE_END}(?={pattern_for('traceback', 'chain')}|{TRACES.flat_cause})", re.ASCII)
_FLAT_FRAME = re.compile(rf"{_WAS_LINE_END}(?={'|'.join(TRACES.flattened)}|{TRACES.flat_frame})", re.ASCII)
_FLAT_EXCEPTION = re.compile(rf"{_WAS_LINE_END}(?={pattern_for('exception', 'caught')})", re.ASCII)


def stand_in(message: str, is_indented: bool, has_more: bool) -> str | None:
    """The built-in message for a frame that has come without its trace, or for what may be a private key's line."""
    role = role_of(message)
    if role == LineRole.FRAME or (is_indented and _CODE.search(message)):
        return FRAME_MESSAGE
    if role in (LineRole.OUTERMOST, LineRole.HEADING, LineRole.TRACEBACK, LineRole.CHAIN) and not has_more:
        return FRAME_MESSAGE
    return BASE64_MESSAGE if looks_like_base64(message) and not _is_name(message) else None


def _is_name(word: str) -> bool:
    """`S3UploadDone` has an odd part, but mostly reads as words."""
    return 3 * sum(map(len, _SYLLABLES.findall(word))) >= 2 * len(word) and not word.endswith("==")


def unflattened(message: str) -> str | None:
    """A trace that has been flattened onto the message's line, on lines again."""
    text = message[:LONGEST_FLAT_TRACE]
    if _ESCAPED_LINE_END.search(text):
        return text.replace("\\r", "").replace("\\n", "\n").replace("\\t", "\t")
    lines = [line for part in _FLAT_HEADING.sub("\n", text).split("\n") for line in _frames_apart(part)]
    text, frames = "\n".join(lines), sum(line.startswith("\t") for line in lines)
    if not any(role_of(line) == LineRole.TRACEBACK for line in lines):
        return text if frames > 1 or (frames and _exception_in(lines[0][-LONGEST_CAUSE_LINE:])) else None
    lines = [_FLAT_EXCEPTION.sub("\n", line, count=1) if line.startswith("\t") else line for line in lines]
    return "\n".join(lines) if frames else None


def _frames_apart(text: str) -> list[str]:
    return _FLAT_FRAME.sub("\n\t", text).split("\n")


def _exception_in(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(line) for pattern in _EXCEPTIONS)), None)


def cause_places(layout: bytes, needs_type: bool) -> list[int]:
    """Where the exception's type starts and stops in a line, and then its words. One that names none is all words."""
    line = rest = layout.decode(errors="surrogateescape")
    if not needs_type and (lead := _BEFORE_CAUSE.match(line)):
        rest = line[lead.start("cause") if lead["cause"] else lead.end() :].lstrip()
    found = _exception_in(rest)
    places = (*found.span("type"), *found.span("words")) if found else (0, 0, 0, 0 if needs_type else len(rest))
    return [len(layout) - len(rest[max(place, 0) :].encode(errors="surrogateescape")) for place in places]


def key_above(first: str) -> str:
    """The end of a line that announces something private. Repeated before it, it gets it masked as on one line."""
    words = first[-200:].split()[-MAX_KEY_WORDS:]
    keys = (place for place, word in enumerate(words) if key_kind(word.strip(":,\"'")) > Kind.FILLER)
    return " ".join(words[next(keys, len(words)) :]).removesuffix(":")
