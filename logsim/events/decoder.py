"""Takes the envelopes off a record, one inside another, until its events' messages are left."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import msgspec
import webencodings

from logsim.events._batch import EventBatch, split_header
from logsim.events.details import DETAIL_ROLES, details_of, implied_level, message_of_keys, request_of, status_level
from logsim.events.escapes import CRI_PREFIX, TOOL_PREFIX, without_colours, without_syslog_escapes
from logsim.events.fields import FieldReader, Roles, parsed_line
from logsim.events.labels import Labels
from logsim.events.levels import INFO, UNKNOWN, level_of
from logsim.events.parsing import json_objects, parse_json_object, parse_logfmt
from logsim.events.settings import InputSettings
from logsim.events.traces import FRAME, FRAME_MESSAGE, root_cause
from logsim.patterns import compile_pattern

LONGEST_RECORD = 16 << 20  # bytes; Kafka's default limit is 1 MiB
LONGEST_LINE = 1 << 20  # characters searched for a header and for logfmt's fields
MOST_ENVELOPES = 5
SKIP_REASONS = ("tombstone", "empty", "binary", "dropped", "failed")
ALTER_REASONS = ("cut", "tail_masked", "undecodable")
BASE64_MESSAGE = "(a line of base64 on its own)"

_BLANK = "".join(map(chr, range(33)))  # what the kernel trims
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_CODE = re.compile(r"[(=\[^]|\w\.\w|^(?:raise|return|yield|await|import|from|assert|del)\b")
_BASE64_LINE = re.compile(r"(?=.*[G-Z])(?=.*[g-z])(?=.*[0-9])(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})")  # PEM, OpenSSH


class _Context(msgspec.Struct, gc=False):
    """What the envelopes taken off so far say about the event inside them."""

    service: str
    level: int = UNKNOWN
    least_level: int = UNKNOWN  # a failed request's, which no inner header lowers
    keeps_service: bool = False  # it came from the configured field
    details: tuple[str, ...] = ()
    envelopes: int = 0
    in_file: bool = False


class Decoder:
    """Turns records into events. What it skips or alters, it counts by reason."""

    def __init__(self, settings: InputSettings, redact: Callable[[str], str]) -> None:
        self.labels = Labels(settings.max_services, redact)
        self.skipped: Counter[str] = Counter()
        self.altered: Counter[str] = Counter()
        self._encoding = webencodings.lookup(settings.encoding)
        self._formats = {"json", "logfmt", "otlp"} if settings.format == "auto" else {settings.format}
        self._fields = FieldReader(settings)
        self._header = compile_pattern(settings.header_pattern) if settings.header_pattern else None
        self._drop = [compile_pattern(pattern) for pattern in settings.drop]
        self.reads_cri = settings.format != "plain"
        self.takes_plain_lines = not (self._header or self._drop)  # whether the kernel may add events by itself
        self._batch = EventBatch(self.labels)

    def start_batch(self) -> EventBatch:
        self._batch = EventBatch(self.labels)
        return self._batch

    def decode_records(self, values: list[bytes | None], topics: list[str]) -> EventBatch:
        """An event's origin is its record's place in `values`. The topic stands in for an unknown service."""
        batch = self.start_batch()
        utf8 = self._encoding.name == "utf-8"
        quick_plain = utf8 and self.takes_plain_lines
        quick_json = quick_plain and "json" in self._formats
        while (place := batch.origin) < len(values):
            if quick_plain:
                batch.add_plain_records(values, topics)
            if quick_json and (roles := self._fields.json.add_plain_records(batch, values, topics)):
                self._add_roles(roles, _Context(topics[batch.origin]))
            elif batch.origin == place:
                self._add_record(values[place], topics[place])
            else:  # the other loop may take the next record
                continue
            batch.origin += 1
        return batch

    def add_lines(self, text: str) -> None:
        """Adds what a file's line and those that belong to it hold to the batch."""
        self._add_text(text, "", in_file=True)

    def add_json_line(self, line: bytes) -> None:
        """`add_lines` for a line in braces, and quicker. Only for a decoder that `takes_plain_lines`."""
        roles = self._fields.json.add_plain(self._batch, line, "") if "json" in self._formats else {}
        if roles is None:  # it has been added
            return
        if roles:
            self._add_roles(roles, _Context(""))
        else:
            self.add_lines(line.decode())

    def has_header(self, line: str) -> bool:
        """Whether the line starts as only the first line of an event does."""
        return self._split_header(line[:LONGEST_LINE], UNKNOWN)[3]

    def _add_record(self, value: bytes | None, topic: str) -> None:
        if value is None:
            self.skipped["tombstone"] += 1
            return
        if value.startswith(b"\n") and self._add_otlp(value, topic):  # the tag of protobuf's first field
            return
        try:
            text, undecodable = webencodings.decode(value[:LONGEST_RECORD], self._encoding, "strict")[0], False
        except UnicodeError:
            text, undecodable = webencodings.decode(value[:LONGEST_RECORD], self._encoding)[0], True
        if self._add_text(text, topic, in_file=False) and undecodable:
            self.altered["undecodable"] += 1

    def _add_text(self, text: str, service: str, in_file: bool) -> bool:
        """Returns False for binary data, which it skips."""
        if _is_binary(text):
            self.skipped["binary"] += 1
            return False
        for part in ("json" in self._formats and json_objects(text)) or ([text] if in_file else self._entries(text)):
            self._unwrap(part, _Context(service, in_file=in_file))
        return True

    def _entries(self, text: str) -> list[str]:
        """Some producers put several log lines in one text. Each then starts an entry, as a trace's lines do not."""
        lines = text.split("\n")
        if "\n" not in text.rstrip() or not self._starts_entry(lines[0]):
            return [text]
        starts = [n for n, line in enumerate(lines) if not n or (line[:1].strip() and self._starts_entry(line))]
        after_json = (n + 1 for n in starts if lines[n].startswith("{") and n + 1 < len(lines) and lines[n + 1].strip())
        starts = sorted({*starts, *after_json})
        return ["\n".join(lines[start:stop]) for start, stop in pairwise([*starts, len(lines)])]

    def _starts_entry(self, line: str) -> bool:
        if line.startswith("{"):
            return "json" in self._formats and bool(self._fields.json.known_roles(line))
        return self.has_header(without_colours(line))

    def _add_otlp(self, request: bytes | dict[str, Any], service: str) -> bool:
        if "otlp" not in self._formats:
            return False
        from logsim.events.otlp import otlp_sources  # protobuf is slow to import

        if (sources := otlp_sources(request)) is None:
            return False
        if not any(events for _, events in sources):
            self.skipped["empty"] += 1
        for resource, events in sources:
            context = _Context(service)
            _note_service(self._fields.roles(resource), context)
            for fields in events:
                self._add_fields(fields, msgspec.structs.replace(context))
        return True

    def _unwrap(self, text: str, context: _Context) -> None:
        """Adds the event in a record's text, or in an envelope's message."""
        text = without_colours(text).lstrip("\0\ufeff")
        if self.reads_cri and (prefix := CRI_PREFIX.match(text)):
            text = text[prefix.end() :]
        if prefix := TOOL_PREFIX.match(text):
            text = text[prefix.end() :]
            _note_service({"service": prefix["compose"] or prefix["container"]}, context)
        is_indented, text = text.startswith(("\t", "    ")), text.strip(_BLANK)
        if context.in_file and text in ("[", "]"):  # around an export's objects
            self.skipped["empty"] += 1
            return
        if text.startswith("{") and self._add_json(text.removesuffix(","), context):
            return
        text = without_syslog_escapes(text)
        line, _, rest = text.partition("\n")
        line = line[:LONGEST_LINE].rstrip(_BLANK)
        message, context.level, tag, timestamped = self._split_header(line, context.level)
        if tag and not context.keeps_service:
            context.service = tag
        if message.startswith("{") and message != line and self._add_json(f"{message}\n{rest}", context):
            return
        if rest and (root := root_cause(text)) and root not in message:
            context.details = (f"cause: {root}", *context.details)
        if "=" in message and self._add_logfmt(message, context):
            return
        # An indented line that comes alone is the source line of a Python frame, unless a file's lines all are so.
        is_source = is_indented and not (rest or timestamped or context.level or context.in_file)
        if (is_source and _CODE.search(line)) or (
            FRAME.match(message) and (not rest or message.startswith(("at ", "File ")))
        ):
            message, context.details = FRAME_MESSAGE, ()
        elif len(message) <= 70 and _BASE64_LINE.fullmatch(message):  # perhaps of a private key
            message = BASE64_MESSAGE
        self._add_event(line, message, context)

    def _split_header(self, line: str, level: int) -> tuple[str, int, str, bool]:
        if not (self._header and (found := self._header.match(line))):
            return split_header(line, level)
        named = found.groupdict()
        message = named.get("message") or line[found.end() :]
        return message.strip(), level_of(named.get("level")) or level, named.get("service") or "", True

    def _add_json(self, text: str, context: _Context) -> bool:
        if context.envelopes >= MOST_ENVELOPES:
            return False
        if "json" in self._formats and (roles := self._fields.json.known_roles(text)):
            self._add_roles(roles, context)
            return True
        fields = parse_json_object(text) if self._formats & {"json", "otlp"} else None
        # A request inside an envelope is not opened, since each one would be allowed as many envelopes again.
        if fields and "resourceLogs" in fields and not context.envelopes and self._add_otlp(fields, context.service):
            return True
        if fields is None or "json" not in self._formats:
            return False
        self._add_fields(fields, context)
        return True

    def _add_logfmt(self, line: str, context: _Context) -> bool:
        """Pairs with no message among them are their own message, and only give their level and service."""
        if "logfmt" not in self._formats or context.envelopes >= MOST_ENVELOPES or not (fields := parse_logfmt(line)):
            return False
        roles = self._fields.roles(fields)
        if "message" in roles or request_of(roles):
            self._add_roles(roles, context)
            return True
        _note_level_and_service(roles, context)
        _note_status(roles, context)
        return False

    def _add_fields(self, fields: dict[str, Any], context: _Context) -> None:
        roles = self._fields.roles(fields)
        if "message" not in roles and not request_of(roles):
            if (inner := parsed_line(fields)) and context.envelopes < MOST_ENVELOPES:
                context.envelopes += 1
                _note_level_and_service(roles, context)
                self._add_fields(inner, context)
                return
            if "" in (fields.get("log"), fields.get("message")) and not roles.keys() & {"cause", "trace", "level"}:
                self.skipped["empty"] += 1  # a shipper's blank line
                return
            context.details = (message_of_keys(fields), *context.details)
        self._add_roles(roles, context)

    def _add_roles(self, roles: Roles, context: _Context) -> None:
        message = roles.get("message", "")
        _note_level_and_service(roles, context)
        if not DETAIL_ROLES.isdisjoint(roles):
            _note_status(roles, context)
            context.details += details_of(roles)
        may_be_plain = self.takes_plain_lines and not (context.details or context.least_level)
        if not (may_be_plain and self._batch.add_plain(message, context.level, context.service, context.keeps_service)):
            context.envelopes += 1
            context.in_file = False
            for entry in [message] if context.details else self._entries(message):
                self._unwrap(entry, msgspec.structs.replace(context))

    def _add_event(self, line: str, message: str, context: _Context) -> None:
        message = message.replace("\x02", " ")  # only `message_of_keys` may mark a value for the masker
        message = " | ".join(dict.fromkeys(filter(None, (message, *context.details)))) or line
        if not any(map(str.isprintable, message.replace(" ", ""))):
            self.skipped["empty"] += 1
        elif any(pattern.search(line) or pattern.search(message) for pattern in self._drop):
            self.skipped["dropped"] += 1
        else:
            self._batch.add(message, max(context.level, context.least_level), context.service)


def _note_service(roles: Roles, context: _Context) -> None:
    if "own_service" in roles:
        context.service, context.keeps_service = str(roles["own_service"]), True
    elif "service" in roles and not context.keeps_service:
        context.service = str(roles["service"])


def _note_level_and_service(roles: Roles, context: _Context) -> None:
    context.level = roles.get("level", context.level)
    _note_service(roles, context)


def _note_status(roles: Roles, context: _Context) -> None:
    if (level := status_level(roles)) > INFO:
        context.least_level = max(level, context.least_level)
    context.level = context.level or level or implied_level(roles)


def _is_binary(text: str) -> bool:
    """Text may use a control character or two as separators, and NULs as padding."""
    start = (text.lstrip("\0").rstrip(_BLANK) or text)[:512]
    controls = _CONTROL.findall(start)
    return len(controls) > 2 + len(start) // 20 and ("\0" in controls or len(set(controls)) > 2)
