"""OpenTelemetry's log requests, as protobuf or JSON: many events to a record."""

from collections.abc import Iterable
from typing import Any

import msgspec
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord, LogsData

from logsim.events.fields import keys_of

Fields = dict[str, Any]

_MESSAGE_KEYS, _SERVICE_KEYS = keys_of("message", vague=True), keys_of("service", vague=True)
_LEVEL_KEYS, _TIME_KEYS = keys_of("level"), keys_of("time")


def _plain(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "kvlist_value":
            return _fields(value.kvlist_value.values)
        case "array_value":
            return [_plain(item) for item in value.array_value.values]
        case "bytes_value":
            return value.bytes_value.decode(errors="replace")
        case None:
            return None
        case kind:
            return getattr(value, kind)


def _fields(pairs: Iterable[KeyValue]) -> Fields:
    return {pair.key: _plain(pair.value) for pair in pairs}


def _event(record: LogRecord, has_service: bool) -> Fields:
    """The fields that an application's JSON would have. An attribute never displaces the record's own."""
    body, time = _plain(record.body), record.time_unix_nano or record.observed_time_unix_nano
    own: Fields = body if isinstance(body, dict) else {} if body is None else {"message": str(body)}
    displaced = (_MESSAGE_KEYS if body else frozenset()) | (_SERVICE_KEYS if has_service else frozenset())
    if record.severity_number or record.severity_text:
        displaced |= _LEVEL_KEYS
        own |= (
            {"severity_number": record.severity_number} if record.severity_number else {"level": record.severity_text}
        )
    if time:
        displaced |= _TIME_KEYS
        own |= {"@timestamp": time}
    fields = {key: value for key, value in _fields(record.attributes).items() if key not in displaced} | own
    return (
        fields | {"message": record.event_name}
        if record.event_name and not any(map(fields.get, _MESSAGE_KEYS))
        else fields
    )


def _sources(data: LogsData) -> list[tuple[Fields, list[Fields]]]:
    sources = []
    for source in data.resource_logs:
        resource = _fields(source.resource.attributes)
        logs = (log for scope in source.scope_logs for log in scope.log_records)
        sources.append((resource, [_event(log, "service.name" in resource) for log in logs]))
    return sources


def otlp_sources(request: bytes) -> list[tuple[bytes, list[bytes]]] | None:
    """Each resource's attributes, with its events, as JSON. None if the request is not OTLP."""
    try:
        if request.startswith(b"{"):
            data = json_format.Parse(request, LogsData(), ignore_unknown_fields=True)
        else:
            data = LogsData.FromString(request)
    except (DecodeError, json_format.ParseError, ValueError, RecursionError):
        return None
    if not request.startswith(b"{") and not any(source.scope_logs for source in data.resource_logs):
        return None  # text that starts with a line end can pass for protobuf with unknown fields
    return [
        (msgspec.json.encode(resource), list(map(msgspec.json.encode, events))) for resource, events in _sources(data)
    ]
