"""What may be shown of a record's events, as examples or as lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import msgspec
import webencodings

from logsim.display import printable, shortened
from logsim.kernel.mining import Shape, Template, covers, template_id
from logsim.kernel.reading import EventBatch
from logsim.mining.masking.edits import apply_edits, without_overlaps
from logsim.mining.miner import StoredTemplate
from logsim.mining.pipeline import ScratchPipeline
from logsim.mining.request_ids import RequestIds
from logsim.mining.settings import MiningSettings
from logsim.mining.shaping import with_rewrites
from logsim.mining.slicing import PartitionBatch
from logsim.reading.cleaning import without_colours
from logsim.reading.decoder import Decoder
from logsim.reading.settings import InputSettings
from logsim.reading.traces import unflattened
from logsim.rules.fields import Tier, field_roles

LONGEST_EXAMPLE = 4000
LONGEST_WHOLE_RECORD = 32_000  # characters; masking a longer one would hold up the consumer's thread
LONGEST_SEARCHED = 128_000  # for a stack trace
LONGEST_TRACE = 16_000
RECENT = 16  # records and batches whose division into events is remembered

_NOT_A_LINE = re.compile(r'[\x00-\x08\x0e-\x1a]|"resourceLogs"')  # binary, or OTLP's JSON
_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]++|\\.)*+")|\s+')  # the rest of JSON is shown as it was written
_PAIR = re.compile(r'(?<![\w.@])([\w.@]++)"?\s*+[:=]\s*+("(?:[^"\\]++|\\.)*+")')  # in JSON or logfmt
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_LINE = re.compile(r"(?:^|\n|\\n)((?:[^\n\\]++|\\[^n\n])*+)")  # its end may be escaped
_IN_QUOTES = re.compile(r'"((?:[^"\\]++|\\.)*+)"?')  # it may have been cut short
_MARKS = dict.fromkeys(b"\x02\x03")  # the reader puts a record's own values between them

Known = list[tuple[re.Pattern[str], str]]  # what is masked in the message, and its slot


class Event(NamedTuple):
    """Not yet masked."""

    message: str
    texts: list[bytes]  # its first line, and those that hold its fields
    logged: str  # its part of the record, or nothing if that cannot be told
    lines: str  # all of it, from the first line on, if it has several

    @property
    def size(self) -> int:
        return len(self.message) + sum(map(len, self.texts)) + len(self.logged) + len(self.lines)


def own_texts(batch: EventBatch, origins: Sequence[int], place: int) -> list[bytes]:
    """An event's first line and fields, without the text of its record's other events."""
    first, *fields = batch.texts(place, LONGEST_WHOLE_RECORD)
    beside = [
        other for other in (place - 1, place + 1) if 0 <= other < len(origins) and origins[other] == origins[place]
    ]
    others = [batch.texts(other, LONGEST_WHOLE_RECORD) for other in beside]
    if shared := {text for text in fields if any(text in texts for texts in others)}:
        own = [text for text in fields if text not in shared]
        fields = own or [_STRING.sub(lambda found: b'""' if b"\\n" in found[0] else found[0], fields[-1])]
    return [first, *fields]


class Excerpts:
    """Reads records as the daemon did. Its miner knows only the given templates, and learns nothing."""

    def __init__(
        self,
        templates: Iterable[str],
        input_settings: InputSettings,
        mining: MiningSettings,
        wanted: Collection[str] = (),
    ) -> None:
        """Takes texts. A `wanted` template also gets the events of a narrower one, which another replica may have."""
        self._pipeline = ScratchPipeline(input_settings, mining)
        self.decoder, self._miner = self._pipeline.decoder, self._pipeline.miner
        wide = [Shape(text) for text in wanted]
        others = (shape.text for shape in map(Shape, templates) if not any(covers(each, shape) for each in wide))
        self._miner.restore(StoredTemplate(template_id(text), text, 0, 0, 0) for text in {*others, *wanted})
        self._unknown = Template(Shape(""), 0)
        self._redactor, self._requests = self._miner.rules.redactor, RequestIds(input_settings.request_field)
        self._origins = lru_cache(RECENT)(EventBatch.origins)
        self._parts = lru_cache(RECENT)(partial(_parts, self.decoder, input_settings.encoding))

    def of(self, value: bytes, template: str) -> tuple[str, str] | None:
        """`shown`, for the template's first event in a record. None if the record has none."""
        ids = self.template_ids(batch := self.decoder.decode_records([value]))
        return self.shown(self.event([value], batch, ids.index(own))) if (own := template_id(template)) in ids else None

    def decoded(self, records: PartitionBatch) -> EventBatch:
        return self.decoder.decode_records(records.values, records.partition[0], records.times)

    def template_ids(self, batch: EventBatch) -> list[str | None]:
        templates = self._miner.rules.cache.assign(self, batch, 0)
        ids = {each: None if each is self._unknown else each.current.id for each in set(templates)}
        return list(map(ids.__getitem__, templates))

    def template_for(self, masked: str, label: int, now: float) -> tuple[Template, int]:
        """For the cache."""
        return self._miner.covering(with_rewrites(masked, [])) or self._unknown, 0

    def date_pin(self, pinned: Template, message: str, now: float) -> None:
        """For the cache."""
        pinned.first_seen = now

    def event(self, values: Sequence[bytes | None], batch: EventBatch, place: int) -> Event:
        """The one at a place in the records' batch."""
        origins = self._origins(batch)
        first, stop = bisect_left(origins, origins[place]), bisect_right(origins, origins[place])
        parts = self._parts(values[origins[place]] or b"", stop - first)
        logged = parts[place - first] if parts else ""
        lines = self._lines(logged, batch.texts(place, LONGEST_SEARCHED))[:LONGEST_SEARCHED]
        (message,) = batch.part(place, place + 1).messages()
        texts = own_texts(batch, origins, place)
        return Event(message, texts, logged if len(logged) <= LONGEST_WHOLE_RECORD else "", lines)

    def _lines(self, logged: str, texts: list[bytes]) -> str:
        """A stack trace follows the first line, is flattened onto it, or is in a field of its own."""
        first, *fields = (text.decode(errors="replace") for text in texts)
        strings = [(key, _unquoted(quoted)) for text in fields if "\\n" in text for key, quoted in _PAIR.findall(text)]
        for text in (*(text for _, text in reversed(strings)), *[logged] * (not logged.startswith(("{", "[{")))):
            if "\n" in text and first in text:
                entry = next((entry for entry in _entries(self.decoder, text) if first in entry), "")
                if "\n" in (lines := entry[entry.find(first) :].rstrip()):
                    return lines
        if traces := [text for key, text in strings if "\n" in text and "trace" in field_roles(key, Tier.LISTED)]:
            return f"{first}\n{traces[-1]}"
        return "" if fields else unflattened(first) or ""

    def shown(self, event: Event) -> tuple[str, str]:
        """The event's message and whole text, with secrets masked."""
        message = apply_edits(event.message, self._redactor.secrets(event.message))
        text = self._masked(event.logged or event.message, self._known(event))
        return _displayable(message.translate(_MARKS)), _displayable(text if event.logged else text.translate(_MARKS))

    def trace_of(self, event: Event) -> str:
        """The lines below its first, each after a line end, with secrets masked."""
        below = event.lines and self._masked(event.lines, self._known(event)).rstrip().partition("\n")[2]
        return below and "\n" + shortened(printable(below.replace("\r", "")), LONGEST_TRACE)

    def masked_texts(self, event: Event) -> list[str]:
        known = self._known(event)
        return [self._masked(text.decode(errors="replace"), known) for text in event.texts]

    def request_of(self, event: Event) -> str | None:
        """None also for an id that is masked as a secret."""
        request = self._requests.id_in(event.texts)
        return request if request and any(request in text for text in self.masked_texts(event)) else None

    def _known(self, event: Event) -> Known:
        secrets = self._redactor.secrets(message := event.message)
        return [(pattern, slot) for start, stop, slot in secrets if (pattern := _loose_pattern(message[start:stop]))]

    def _masked(self, text: str, known: Known) -> str:
        """Masks a record by its own look, and also wherever it repeats what is masked in its message.

        Escapes, or the text that follows, can hide a secret from the patterns. So each string and each line is also
        masked on its own.
        """
        head, brace, rest = text.partition("{")
        try:
            msgspec.json.decode(brace + rest, type=msgspec.Raw)
            text = head + _STRING_OR_SPACE.sub(lambda found: self._masked_string(found[1], known), brace + rest)
        except (ValueError, RecursionError):
            head = text
        pieces = {found.span(1) for pattern in (_LINE, _IN_QUOTES) for found in pattern.finditer(head)}
        edits = [(*found.span(), slot) for pattern, slot in known for found in pattern.finditer(text)]
        for at, end in pieces | {(0, len(text))}:
            edits += [(at + start, at + stop, slot) for start, stop, slot in self._redactor.secrets(text[at:end])]
        return apply_edits(text, without_overlaps(edits))

    def _masked_string(self, written: str | None, known: Known) -> str:
        if not written:
            return ""
        return msgspec.json.encode(self._masked(without_colours(msgspec.json.decode(written)), known)).decode()


def _parts(decoder: Decoder, encoding: str, value: bytes, count: int) -> list[str]:
    """A record's text for each of its events, if that can be told."""
    record = without_colours(webencodings.decode(value, encoding)[0]).strip().replace("\r\n", "\n")
    if _NOT_A_LINE.search(record):
        return []
    parts = _entries(decoder, record) if count > 1 else [record]
    return parts if len(parts) == count else []


def _entries(decoder: Decoder, text: str) -> list[str]:
    return [entry.decode(errors="replace") for entry in decoder.joiner.entries(text)]


def _unquoted(quoted: str) -> str:
    try:
        return without_colours(msgspec.json.decode(quoted, type=str))
    except msgspec.DecodeError:
        return ""


def _loose_pattern(secret: str) -> re.Pattern[str] | None:
    """Matches the secret's words, whatever spaces, quotes or escapes the record has between them."""
    words = re.findall(r"[^\W_]+", secret)
    if not words:
        return re.compile(re.escape(secret)) if secret.strip() else None
    pattern = r"(?:\\[nrt]|[\W_]){0,40}+".join(words)
    return re.compile(pattern if len(pattern) > 5 else rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])")


def _displayable(text: str) -> str:
    return shortened(printable(text), LONGEST_EXAMPLE)
