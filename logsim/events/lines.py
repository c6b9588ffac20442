"""A file's text as events, a chunk at a time. The events do not depend on where the chunks end."""

import re
from collections.abc import Iterable, Iterator

from logsim.events._batch import EventBatch
from logsim.events.decoder import LONGEST_RECORD, Decoder
from logsim.events.escapes import CRI_PREFIX, without_colours
from logsim.events.joining import APART, JOINS, CriJoiner, Joiner, without_cri_prefixes

_BLANK_LINES = re.compile(rb"(?:[ \t\r\f\v]*+\n)*+")


class _Event:
    """The search for an event's end, which can go on in the next chunk. Places count from the event's start."""

    def __init__(self, decoder: Decoder, text: bytes, start: int) -> None:
        first, stop = _line_at(text, start)
        prefix = CRI_PREFIX.match(first) if decoder.reads_cri else None
        self._joiner = CriJoiner(prefix, decoder.has_header) if prefix else Joiner(first, decoder.has_header)
        self.length = self._judged = stop - start

    def has_ended(self, text: bytes, start: int) -> bool:
        """Takes in the lines that belong to the event. False if the text runs out before one that does not."""
        while self._judged < LONGEST_RECORD:
            if (place := _after_blank_lines(text, start + self._judged)) == len(text):
                self._judged = place - start
                return False
            line, stop = _line_at(text, place)
            if (verdict := self._joiner.judge(line)) is APART:
                break
            self._judged = stop - start
            if verdict is JOINS:
                self.length = self._judged
        return True

    def text(self, text: bytes, start: int) -> str:
        lines = text[start : start + self.length].decode()
        return without_cri_prefixes(lines) if isinstance(self._joiner, CriJoiner) else lines


def _line_at(text: bytes, start: int) -> tuple[str, int]:
    """The line without its trailing white space, and where the next one starts."""
    stop = text.index(b"\n", start) + 1
    return text[start:stop].rstrip().decode(), stop


def _after_blank_lines(text: bytes, start: int) -> int:
    blank = _BLANK_LINES.match(text, start)
    return blank.end() if blank else start


def _whole_lines(chunks: Iterable[str]) -> Iterator[bytes]:
    """The text again in pieces that end at a line's end, without colours, and with overlong lines cut."""
    partial = ""
    for chunk in chunks:
        if stop := chunk.rfind("\n") + 1:
            yield without_colours(partial + chunk[:stop]).encode()
            partial = chunk[stop:]
        elif len(partial) < LONGEST_RECORD:
            partial += chunk
    if partial:
        yield without_colours(f"{partial}\n").encode()


def _add_json_lines(decoder: Decoder, batch: EventBatch, text: bytes, start: int) -> int:
    """Each is a whole event, whatever follows. Returns where they end."""
    while text.startswith(b"{", start):
        stop = text.index(b"\n", start) + 1
        if not text.endswith((b"}\n", b"}\r\n"), start, stop):
            break
        decoder.add_json_line(text[start:stop])
        batch.origin, start = batch.origin + 1, stop
    return start


def decode_lines(decoder: Decoder, chunks: Iterable[str]) -> Iterator[EventBatch]:
    """The events in one file's text. An event's origin is the number of its first line."""
    line_number, text = 1, b""
    event: _Event | None = None
    pieces = _whole_lines(chunks)
    while (piece := next(pieces, b"")) or text:
        text += piece
        batch = decoder.start_batch()
        batch.origin, start = line_number, 0
        while start < len(text):
            if not event and decoder.takes_plain_lines:
                start = batch.add_plain_lines(text, start)
                if (stop := _add_json_lines(decoder, batch, text, start)) > start:
                    start = stop
                    continue
                if piece and text.index(b"\n", start) == len(text) - 1:  # the next piece decides about the last line
                    break
            if event or (end := _after_blank_lines(text, start)) == start:
                event = event or _Event(decoder, text, start)
                if not event.has_ended(text, start) and piece:
                    break
                decoder.add_lines(event.text(text, start))
                end, event = start + event.length, None
            batch.origin, start = batch.origin + text.count(b"\n", start, end), end
        line_number, text = batch.origin, text[start:]
        yield batch
