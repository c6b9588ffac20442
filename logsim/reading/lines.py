"""A file's text as events, a chunk at a time. The events do not depend on where the chunks end."""

import math
from collections.abc import Iterable, Iterator

from logsim.kernel.reading import LONGEST_RECORD, EventBatch, LineReader
from logsim.reading.ahead import ReadAhead
from logsim.reading.cleaning import without_colours
from logsim.reading.decoder import Decoder

SHORT_EVENT = 1 << 16  # bytes


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The text again in pieces that end at a line's end, with overlong lines cut."""
    partial = b""
    for chunk in chunks:
        if stop := chunk.rfind(b"\n") + 1:
            yield partial + memoryview(chunk)[:stop] if partial else chunk[:stop]
            partial = chunk[stop:]
        elif len(partial) < LONGEST_RECORD:
            partial += chunk
    if partial:
        yield partial + b"\n"


def _plain(lines: bytes) -> bytes:
    """Colours and no-break spaces would hide a line's indent or its header, so they go before lines are joined."""
    if b"\xc2" in lines:  # one byte is found far sooner than two
        lines = lines.replace(b"\xc2\xa0", b" ")
    return without_colours(lines.decode()).encode() if b"\x1b" in lines else lines


def decode_lines(
    decoder: Decoder, chunks: Iterable[bytes], now: float = math.nan, threads: ReadAhead | None = None
) -> Iterator[EventBatch]:
    """The events in one file's text, which is in UTF-8. An event's origin is the number of its first line.

    `now` gives a year to the timestamps that have none. The batches are the same for any number of `threads`.
    """
    lines, length, wanted = LineReader(decoder.reader, now), 0, 0
    held: list[bytes | memoryview] = []
    pieces = map(_plain, whole_lines(chunks))
    for piece, ahead in threads.parts(pieces, lines, now) if threads else ((piece, None) for piece in pieces):
        held.append(piece)
        if length + len(piece) <= wanted:
            length += len(piece)
            continue
        if ahead and ahead.follows(length, lines):
            batch, rest = ahead.adopt(decoder, lines)
        else:
            batch, stop = lines.read(text := b"".join(held), False)
            rest = text[stop:]
        held, length = [rest], len(rest)
        wanted = 2 * length * (length > SHORT_EVENT)  # an unfinished event is read again from its start
        yield batch
    if length:
        yield lines.read(b"".join(held), True)[0]
