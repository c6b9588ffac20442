"""A file's text as events, a chunk at a time. The events do not depend on where the chunks end."""

import math
import re
from collections.abc import Iterable, Iterator

from logsim.events._batch import EventBatch
from logsim.events._lines import LineReader
from logsim.events._reader import LONGEST_RECORD
from logsim.events.cleaning import without_colours
from logsim.events.containers import rewrapped, unwrapped
from logsim.events.decoder import Decoder
from logsim.events.joining import APART, JOINS, UNDECIDED, Verdict, judge_after
from logsim.events.splitting import EventStarts

_BLANK_LINES = re.compile(rb"(?:[ \t\r\f\v]*+\n)*+")


class _Event:
    """The search for an event's end, which can go on in the next chunk. Places count from the event's start."""

    def __init__(self, starts: EventStarts, text: bytes, start: int) -> None:
        first, stop = _line_at(text, start)
        self._starts, self._headers = starts, starts.headers
        self._last = unwrapped(first, self._headers)
        if self._last:
            is_open_json = self._last.is_fragment and self._last.text.startswith("{")
            first = self._last.text.rstrip() + "}" * is_open_json
        self._is_blank = not first and not (self._last and self._last.is_fragment)  # so nothing belongs to it
        self._judge_text = judge_after(first, starts)
        self._verdict = JOINS
        self.length = self._judged = self._first_length = stop - start

    def has_ended(self, text: bytes, start: int) -> bool:
        """Takes in the lines that belong to the event. False if the text runs out before one that does not."""
        while self._judged < LONGEST_RECORD:
            if (place := _after_blank_lines(text, start + self._judged)) == len(text):
                self._judged = place - start
                return False
            line, stop = _line_at(text, place)
            if (verdict := self._judge(line)) is APART:
                break
            self._judged = stop - start
            if verdict is JOINS:
                self.length = self._judged
        return True

    def text(self, text: bytes, start: int) -> bytes:
        lines = text[start : start + self.length]
        if not self._last or self.length == self._first_length:
            return lines
        return rewrapped(lines.decode().split("\n"), self._headers).encode()

    def _judge(self, line: str) -> Verdict:
        """Wrapped lines of one source are judged by what they hold, and a fragment goes where its line does."""
        if not self._last:
            return self._judge_text(line)
        if not line:
            return UNDECIDED
        if not (wrapped := unwrapped(line, self._headers)) or wrapped.source != self._last.source:
            return APART
        if self._is_blank:
            return APART
        if not self._last.is_fragment:
            self._verdict = self._judge_text(wrapped.text.rstrip())
        elif self._starts.has_header(wrapped.text) and not wrapped.text[0].isspace():  # the other fragments are lost
            return APART
        self._last = wrapped
        return self._verdict


def _line_at(text: bytes, start: int) -> tuple[str, int]:
    """The line without its trailing white space, and where the next one starts."""
    stop = text.index(b"\n", start) + 1
    return text[start:stop].rstrip().decode(), stop


def _after_blank_lines(text: bytes, start: int) -> int:
    blank = _BLANK_LINES.match(text, start)
    return blank.end() if blank else start


def _whole_lines(chunks: Iterable[str]) -> Iterator[bytes]:
    """The text again in pieces that end at a line's end, without colours, and with overlong lines cut."""
    partial = b""
    for chunk in map(_encoded, chunks):
        if stop := chunk.rfind(b"\n") + 1:
            yield _without_colours(partial + memoryview(chunk)[:stop])
            partial = chunk[stop:]
        elif len(partial) < LONGEST_RECORD:
            partial += chunk
    if partial:
        yield _without_colours(partial + b"\n")


def _encoded(text: str) -> bytes:
    """In slices, since one character outside ASCII makes the encoder several times slower for all the others."""
    if text.isascii():
        return text.encode()
    return b"".join([text[at : at + 2048].encode() for at in range(0, len(text), 2048)])


def _without_colours(lines: bytes) -> bytes:
    return without_colours(lines.decode()).encode() if b"\x1b" in lines else lines


def decode_lines(decoder: Decoder, chunks: Iterable[str], now: float = math.nan) -> Iterator[EventBatch]:
    """The events in one file's text. An event's origin is the number of its first line.

    `now` gives a year to the timestamps that have none.
    """
    lines, text = LineReader(decoder.reader, now), b""
    event: _Event | None = None
    pieces = _whole_lines(chunks)
    while (piece := next(pieces, b"")) or text:
        text += piece
        batch, start = lines.start_batch(), 0
        while start < len(text):
            if not event and not decoder.starts.own_start:
                start = lines.read_lone_lines(text, start)
                if piece and text.index(b"\n", start) == len(text) - 1:  # the next piece decides about the last line
                    break
            if event or (end := _after_blank_lines(text, start)) == start:
                event = event or _Event(decoder.starts, text, start)
                if not event.has_ended(text, start) and piece:
                    break
                lines.read_joined(event.text(text, start), event.length)
                end, event = start + event.length, None
            lines.number, start = lines.number + text.count(b"\n", start, end), end
        text = text[start:]
        yield batch
