"""Records that are not UTF-8 text: gzip, the Schema Registry's frame, OTLP's protobuf, and other encodings."""

import gzip
import zlib
from io import BytesIO
from typing import NamedTuple

import webencodings

from logsim.events._reader import LONGEST_RECORD
from logsim.events.batches import Source

UNREADABLE = "avro_or_protobuf"

FIRST_BYTES = b"\0\n\x1f\xfe\xff"  # of the frame, OTLP, gzip and UTF-16

_FRAME_LENGTH = 5  # a zero byte, and the schema's id in four
_JSON_ENDS = (b"{}", b"[]", b'""')


class Skip(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


def _unzipped(value: bytes) -> bytes:
    try:
        return gzip.GzipFile(fileobj=BytesIO(value)).read(LONGEST_RECORD + 1)
    except (OSError, EOFError, zlib.error):
        raise Skip("binary") from None


def _is_framed(value: bytes) -> bool:
    """Ids count from 1, and stay far below 2^24. Five or more NULs only pad a text."""
    return value.startswith(b"\0\0") and any(value[2:_FRAME_LENGTH]) and len(value) > _FRAME_LENGTH


class Contents(NamedTuple):
    text: bytes = b""  # in UTF-8
    sources: list[Source] | None = None  # in place of a text
    is_undecodable: bool = False
    is_cut: bool = False


def contents_of(value: bytes, encoding: webencodings.Encoding, reads_otlp: bool) -> Contents:
    """Raises Skip."""
    is_cut = False
    if value.startswith(b"\x1f\x8b"):
        value = _unzipped(value)
        is_cut = len(value) > LONGEST_RECORD
    if not value.strip(b"\0") and value:
        raise Skip("binary")
    if _is_framed(value):
        value, encoding = value[_FRAME_LENGTH:].strip(), webencodings.UTF8
        if value[:1] + value[-1:] not in _JSON_ENDS:
            raise Skip(UNREADABLE)
    elif value.startswith(b"\n") and reads_otlp:  # the tag of protobuf's first field
        from logsim.events.otlp import otlp_sources  # protobuf is slow to import

        if (sources := otlp_sources(value)) is not None:
            return Contents(sources=sources)
    try:
        return Contents(webencodings.decode(value[:LONGEST_RECORD], encoding, "strict")[0].encode(), is_cut=is_cut)
    except UnicodeError:
        return Contents(webencodings.decode(value[:LONGEST_RECORD], encoding)[0].encode(), None, True, is_cut)
