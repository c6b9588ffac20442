"""A file's text as events, a chunk at a time. The events do not depend on where the chunks end."""

import math
from collections.abc import Iterable, Iterator

from logsim.kernel.reading import LONGEST_RECORD, EventBatch, LineReader
from logsim.reading.cleaning import without_colours
from logsim.reading.decoder import Decoder

SHORT_EVENT = 1 << 16  # bytes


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
    lines, held, length, wanted = LineReader(decoder.joiner, now), [], 0, 0
    for piece in _whole_lines(chunks):
        held.append(piece)
        if (length := length + len(piece)) > wanted:
            text = b"".join(held)
            batch, stop = lines.read(text, False)
            held, length = [text[stop:]], len(text) - stop
            wanted = 2 * length * (length > SHORT_EVENT)  # an unfinished event is read again from its start
            yield batch
    if length:
        yield lines.read(b"".join(held), True)[0]
