"""Records and files to events: the reader, set up by the `input` section."""

import logging
import math
from array import array
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import webencodings

from logsim.kernel.reading import EventBatch, Reader, read_records
from logsim.reading.batches import entries_of
from logsim.reading.cleaning import cleaned, is_binary, is_visible
from logsim.reading.fields import FieldRules
from logsim.reading.joining import joiner_for
from logsim.reading.labels import Labels
from logsim.reading.layouts import headers_for
from logsim.reading.records import UNREADABLE, Contents, Skip, contents_of
from logsim.reading.settings import InputSettings
from logsim.reading.traces import cause_places, key_above, stand_in, unflattened
from logsim.reading.unlisted import message_in
from logsim.rules.patterns import compile_pattern

SKIP_REASONS = ("tombstone", "empty", "binary", UNREADABLE, "control", "too_many", "dropped", "failed")
ALTER_REASONS = ("cut", "tail_masked", "undecodable", "future_time")


class OwnHeader(NamedTuple):
    message: str
    level: str
    service: str
    time: str


class Helpers:
    """What the reader asks of Python, for what is new or rare."""

    def __init__(self, settings: InputSettings) -> None:
        self.fields = FieldRules(settings)
        self.zone = settings.zone
        self.cleaned, self.is_binary, self.is_visible = cleaned, is_binary, is_visible
        self.cause_places, self.key_above = cause_places, key_above
        self.stand_in, self.unflattened = stand_in, unflattened
        self.entries_of, self.message_in = entries_of, message_in


class Decoder:
    """What it skips or alters, it counts by reason. `cached` changes its speed alone."""

    def __init__(
        self, settings: InputSettings, redact: Callable[[str], str], cached: bool = True, labels: Labels | None = None
    ) -> None:
        self.labels = labels or Labels(settings, redact)
        self.skipped: Counter[str] = Counter()
        self.altered: Counter[str] = Counter()
        self._encoding = webencodings.lookup(settings.encoding)
        self._reads_otlp = settings.format in ("auto", "otlp")
        self._has_explained = False
        self._header = compile_pattern(settings.header_pattern) if settings.header_pattern else None
        self._headers = headers_for(settings, cached)
        self.use(settings, redact)

    def use(self, settings: InputSettings, redact: Callable[[str], str]) -> None:
        """Takes new secrets, and settings that differ only in `drop`. Labels keep their numbers."""
        self.labels.use(redact)
        own_header = self._own_header if self._header else None
        self.reader = Reader(self, settings, self._headers, own_header, Helpers(settings))
        self.joiner = joiner_for(self.reader, settings)

    def decode_records(
        self,
        values: list[bytes | None],
        topic: str = "",
        times: "array[float] | None" = None,
        now: float = math.nan,
        frees_gil: bool = False,
    ) -> EventBatch:
        """An event's origin is its record's place in `values`. The topic stands in for an unknown service.

        An event with no time of its own gets its record's from `times`, where that is not NaN, or else `now`.
        """
        are_utf8 = self._encoding.name == "utf-8"
        return read_records(self.reader, values, topic, times, now, are_utf8, self._contents_of, frees_gil)

    def decode_text(self, text: str) -> EventBatch:
        """A record that is text already, whatever `input.encoding` says."""
        return read_records(
            self.reader, [text.encode(errors="surrogatepass")], "", None, math.nan, True, self._contents_of
        )

    def _contents_of(self, value: bytes, is_utf8: bool) -> Contents | None:
        """None for a record that is skipped."""
        try:
            contents = contents_of(value, webencodings.UTF8 if is_utf8 else self._encoding, self._reads_otlp)
        except Skip as skip:
            self.skipped[skip.reason] += 1
            if skip.reason == UNREADABLE and not self._has_explained:
                self._has_explained = True
                logging.getLogger("logsim").warning(
                    "skipping records that hold Avro or Protobuf for a Schema Registry; logsim reads only JSON there"
                )
            return None
        if contents.is_cut:
            self.altered["cut"] += 1
        return contents

    def _own_header(self, line: str) -> OwnHeader | None:
        if not (self._header and (found := self._header.match(line))):
            return None
        named = found.groupdict()
        message = named.get("message") or line[found.end() :]
        return OwnHeader(message.strip(), *(named.get(group) or "" for group in ("level", "service", "time")))
