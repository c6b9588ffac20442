"""Records that are not UTF-8 text: gzip, a schema registry's frame, OTLP's protobuf, and other encodings."""

import gzip
import zlib
from io import BytesIO
from typing import NamedTuple

import webencodings

from logsim.kernel.reading import LONGEST_RECORD
from logsim.reading.entries import Entries
from logsim.reading.otlp import otlp_entries

UNREADABLE = "avro_or_protobuf"

_CONFLUENT_FRAME = 5  # bytes: a zero, and the schema's id in four
_GLUE_FRAME = 18  # bytes: a 3, a 0 or a 5 for zlib, and the schema's id in sixteen
_JSON_ENDS = (b"{}", b"[]", b'""')


class Skip(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


def _unzipped(value: bytes) -> bytes:
    try:
        return gzip.GzipFile(fileobj=BytesIO(value)).read(LONGEST_RECORD + 1)
    except (OSError, EOFError, zlib.error):
        raise Skip("binary") from None


def _frame_length(value: bytes) -> int:
    if value.startswith((b"\3\0", b"\3\5")):
        return _GLUE_FRAME
    # Confluent's ids count from 1, and stay far below 2^24. Five or more NULs only pad a text.
    return _CONFLUENT_FRAME if value.startswith(b"\0\0") and any(value[2:_CONFLUENT_FRAME]) else 0


class Contents(NamedTuple):
    text: bytes  # in UTF-8
    entries: Entries | None = None  # if the text is protobuf instead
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
    if 0 < (frame := _frame_length(value)) < len(value):
        value, encoding = value[frame:].strip(), webencodings.UTF8
        if value[:1] + value[-1:] not in _JSON_ENDS:
            raise Skip(UNREADABLE)
    elif value.startswith(b"\n") and reads_otlp and (entries := otlp_entries(value)):  # the tag of its first field
        return Contents(value, entries)
    try:
        return Contents(webencodings.decode(value[:LONGEST_RECORD], encoding, "strict")[0].encode(), is_cut=is_cut)
    except UnicodeError:
        return Contents(webencodings.decode(value[:LONGEST_RECORD], encoding)[0].encode(), None, True, is_cut)
