"""What a stack trace adds to its event's message, and the messages that stand in for a trace's stray lines."""

import re
from functools import lru_cache

from logsim.kernel.reading import LineRole, role_of, root_line
from logsim.kernel.scan import key_kind
from logsim.rules.secrets import Kind
from logsim.rules.traces import TRACES, pattern_for

FRAME_MESSAGE = "(a stack frame in a record of its own)"
BASE64_MESSAGE = "(a line of base64 on its own)"

MAX_CAUSE_WORDS = 24  # in words, so that longer numbers do not move the cut
MAX_KEY_WORDS = 6  # from a key to its colon
LONGEST_CAUSE_LINE = 1000  # characters searched
LONGEST_FLAT_TRACE = 1 << 16
SHORTEST_QUOTATION = 12  # characters; fewer can stand in a line by chance

_EXCEPTIONS = [re.compile(pattern, re.ASCII) for pattern in TRACES.exceptions]
_BEFORE_CAUSE = re.compile(rf"(?:{TRACES.margin})?(?:{pattern_for('caused_by')}|\d+: )?", re.ASCII)
_CODE = re.compile(TRACES.source_code)
_BASE64_LINE = re.compile(r"(?=.*[G-Z])(?=.*[g-z])(?=.*[0-9])(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})")  # PEM, OpenSSH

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
    return BASE64_MESSAGE if len(message) <= 70 and _BASE64_LINE.fullmatch(message) else None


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


def _exception_in(line: str) -> tuple[str, str] | None:
    """Its type and its words."""
    found = next(filter(None, (pattern.search(line) for pattern in _EXCEPTIONS)), None)
    return (found["type"].replace("\\\\", "\\"), _first_words(found["words"] or "")) if found else None


def _first_words(text: str) -> str:
    """A bar would end the cause in the message."""
    return " ".join(text.replace("|", "/").split(maxsplit=MAX_CAUSE_WORDS)[:MAX_CAUSE_WORDS])


def _start_of(line: bytes) -> str:
    """Without the word that the cut falls in, since half a secret would not be recognised."""
    if len(line) > LONGEST_CAUSE_LINE:
        line = line[:LONGEST_CAUSE_LINE].rpartition(b" ")[0]
    return line.decode(errors="replace").rstrip()


@lru_cache(maxsize=1024)
def _cause_in(line: str) -> tuple[str, str]:
    """A line that names no type is all words."""
    if lead := _BEFORE_CAUSE.match(line):
        line = line[lead.start("cause") if lead["cause"] else lead.end() :].lstrip()
    return _exception_in(line) or ("", _first_words(line))


def _key_above(first: str) -> str:
    """The end of a line that announces something private. Repeated before it, it gets it masked as on one line."""
    words = first[-200:].split()[-MAX_KEY_WORDS:] if first.rstrip().endswith(":") else []
    keys = (place for place, word in enumerate(words) if key_kind(word.strip(":,\"'")) > Kind.FILLER)
    return " ".join(words[next(keys, len(words)) :]).removesuffix(":")


def root_cause(trace: str) -> str | None:
    """`Type: its words`, of the error that started it all."""
    first = trace.lstrip().partition("\n")[0]
    if line := root_line(trace.encode()):
        name, words = _cause_in(_start_of(line))
        return _shown(name or _key_above(first), words)
    found = _exception_in(_start_of(first.encode()))
    return _shown(*found) if found else None


def cause_below(event: str) -> str | None:
    """The root cause in the lines below an event's first, without the words that the first has already."""
    if not (line := root_line(event.encode())):
        return None
    first, (name, words) = event.lstrip().partition("\n")[0], _cause_in(_start_of(line))
    if len(words) >= SHORTEST_QUOTATION and words in first:
        return name or None
    return _shown(name or _key_above(first), words)


def _shown(name: str, words: str) -> str | None:
    return f"{name}: {words}" if name and words else name or words or None
