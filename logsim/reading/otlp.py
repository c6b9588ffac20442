"""OpenTelemetry's log requests, as protobuf or JSON: many events to a record.

They are read a field at a time. The protobuf library builds a whole request in memory, and refuses it for one bad byte.
"""

import base64
import json
import struct
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

from logsim.kernel.reading import Form, items, members, protobuf_fields
from logsim.reading.entries import Entries
from logsim.rules.fields import plays

MAX_ATTRIBUTES = 1000
LONGEST_VALUE = 1 << 20  # bytes; also of all the attributes of one event
DEEPEST_VALUE = 16

Fields = dict[str, Any]
Schema = dict[int, str]  # a protobuf tag, which is eight times the field's number plus its wire type; and JSON's key

_REQUEST: Schema = {10: "resourceLogs"}
_RESOURCE: Schema = {10: "resource"}
_RESOURCE_ATTRIBUTES: Schema = {10: "attributes"}
_SCOPES: Schema = {18: "scopeLogs"}
_RECORDS: Schema = {18: "logRecords"}
_RECORD: Schema = {
    9: "timeUnixNano",
    16: "severityNumber",
    26: "severityText",
    42: "body",
    74: "traceId",
    89: "observedTimeUnixNano",
    98: "eventName",
}
_RECORD_ATTRIBUTES: Schema = {50: "attributes"}
_PAIR: Schema = {10: "key", 18: "value"}
_LIST: Schema = {10: "values"}
_VALUE: Schema = {
    10: "stringValue",
    16: "boolValue",
    24: "intValue",
    33: "doubleValue",
    42: "arrayValue",
    50: "kvlistValue",
    58: "bytesValue",
}

_ENCODER = json.JSONEncoder(ensure_ascii=False)


def _text(value: bytes) -> str:
    """Bad bytes pass through `_as_json` as they came, so the reader replaces and counts them like any others."""
    return value[:LONGEST_VALUE].decode(errors="surrogateescape")


def _as_json(fields: Fields) -> bytes:
    return _ENCODER.encode(fields).encode(errors="surrogateescape")


def _json_fields(message: bytes, schema: Schema) -> Iterator[tuple[str, bytes]]:
    """As protobuf has them: each item of an array is a field."""
    for key, (form, text) in members(message).items():
        if key in schema.values() and (form, text) != (Form.LITERAL, b"null"):
            yield from ((key, item) for _, item in items(text)) if form == Form.ARRAY else [(key, text)]


class _Request:
    def __init__(self, is_json: bool) -> None:
        self._is_json = is_json
        self._read: Callable[[bytes, Schema], Iterator[tuple[str, Any]]] = _json_fields if is_json else protobuf_fields
        self._known_pairs: dict[bytes, tuple[str, Any]] = {}

    def entries(self, request: bytes) -> Entries | None:
        entries, has_scope = Entries(), False
        for source in entries.limited(self._each(request, _REQUEST)):
            resource = self._fields(next(self._each(source, _RESOURCE), b""), _RESOURCE_ATTRIBUTES)
            records = chain.from_iterable(self._each(scope, _RECORDS) for scope in self._each(source, _SCOPES) if scope)
            entries.add(_as_json(resource), records, partial(self._event, has_service="service.name" in resource))
            has_scope = has_scope or any(self._read(source, _SCOPES))
        # Text that starts with a line end can pass for protobuf with unknown fields.
        return entries if has_scope or self._is_json else None

    def _each(self, message: bytes, schema: Schema) -> Iterator[bytes]:
        return (value for _, value in self._read(message, schema))

    def _fields(self, message: bytes, schema: Schema, depth: int = 0) -> Fields:
        fields, size = {}, 0
        for text in filter(None, islice(self._each(message, schema), MAX_ATTRIBUTES)):
            key, value = self._known_pairs.get(text) or self._pair(text, depth)
            fields[key] = value
            if (size := size + len(text)) > LONGEST_VALUE:
                break
        return fields

    def _pair(self, text: bytes, depth: int) -> tuple[str, Any]:
        """A request's events mostly repeat their attributes."""
        pair = dict(self._read(text, _PAIR))
        found = _text(pair.get("key", b"")), self._plain(pair.get("value", b""), depth)
        if isinstance(found[1], str) and len(self._known_pairs) < MAX_ATTRIBUTES:
            self._known_pairs[text] = found
        return found

    def _plain(self, any_value: bytes, depth: int = 0) -> Any:
        if not (field := next(self._read(any_value, _VALUE), None)):
            return None
        kind, value = field
        match kind:
            case "stringValue":
                return _text(value)
            case "bytesValue":
                return _text(base64.urlsafe_b64decode(value + b"==") if self._is_json else value)
            case "boolValue":
                return value in (1, b"true")
            case "intValue":
                return int(value) if self._is_json else int.from_bytes(value.to_bytes(8), signed=True)
            case "doubleValue":
                return float(value) if self._is_json else struct.unpack(">d", value.to_bytes(8))[0]
            case _ if len(value) > LONGEST_VALUE or depth == DEEPEST_VALUE:
                return None
            case "kvlistValue":
                return self._fields(value, _LIST, depth + 1)
            case "arrayValue":
                return [self._plain(item, depth + 1) for item in islice(self._each(value, _LIST), MAX_ATTRIBUTES)]
        return None

    def _event(self, message: bytes, has_service: bool) -> bytes:
        """The fields that an application's JSON would have. An attribute never displaces the record's own."""
        record = dict(self._read(message, _RECORD))
        body = self._plain(record.get("body", b""))
        own: Fields = body if isinstance(body, dict) else {} if body is None else {"message": str(body)}
        displaced = ("message",) * bool(body) + ("service",) * has_service
        if level := _level(record):
            displaced += ("level",)
            own |= level
        if time := int(record.get("timeUnixNano", 0)) or int(record.get("observedTimeUnixNano", 0)):
            displaced += ("time",)
            own |= {"@timestamp": time}
        if trace := record.get("traceId"):
            own |= {"trace_id": _text(trace) if self._is_json else trace[:16].hex()}
        attributes = self._fields(message, _RECORD_ATTRIBUTES)
        fields = {key: value for key, value in attributes.items() if not _is_displaced(key[:100], displaced)} | own
        if record.get("eventName") and not any(plays(key, "message", vague=True) for key in fields if fields[key]):
            fields["message"] = _text(record["eventName"])
        return _as_json(fields)


@lru_cache(maxsize=1024)
def _is_displaced(key: str, roles: tuple[str, ...]) -> bool:
    """A vague key for the level or the time loses to the record's own anyway, and may play another role."""
    return any(plays(key, role, vague=role in ("message", "service")) for role in roles)


def _level(record: Fields) -> Fields:
    number, name = record.get("severityNumber", 0), record.get("severityText")
    if isinstance(number, bytes) and number.startswith(b"SEVERITY_NUMBER_"):  # JSON may name it: ..._ERROR2
        own_name = number.rpartition(b"_")[2].rstrip(b"234")
        number, name = 0, name if own_name == b"UNSPECIFIED" else own_name
    return {"severity_number": int(number)} if int(number) else {"level": _text(name)} if name else {}


def otlp_entries(request: bytes) -> Entries | None:
    """Each resource's attributes, with its events. None if the request is not OTLP."""
    try:
        return _Request(is_json=request.startswith(b"{")).entries(request)
    except ValueError:
        return None
