"""Records that hold many entries: Azure's, CloudWatch's and CloudTrail's, Loki's push and OTLP."""

import msgspec

from logsim.events._syntax import Form, items, members
from logsim.events.fields import keys_of

Source = tuple[bytes, list[bytes]]  # JSON with what the entries share, and each entry's JSON

_LISTS = ("records", "Records", "logEvents")
_TIME_KEYS = keys_of("time")


def _of_form(form: Form, member: tuple[int, bytes] | None) -> bytes:
    return member[1] if member and member[0] == form else b""


def _loki_stream(stream: bytes) -> Source:
    fields, entries = members(stream), []
    for _, pair in items(_of_form(Form.ARRAY, fields.get("values"))):
        time, line, extra, *_ = [text for _, text in items(pair)] + [b""] * 3
        entry = {key: value.decode(errors="replace") for key, value in (("timestamp", time), ("log", line))}
        entries.append(msgspec.json.encode(entry | {"meta": msgspec.Raw(extra if members(extra) else b"{}")}))
    labels = _of_form(Form.OBJECT, fields.get("stream")) or b"{}"
    return b'{"labels":%s%s' % (labels, b"," + labels[1:] if members(labels) else b"}"), entries


def entries_of(text: bytes, reads_json: bool, reads_otlp: bool) -> list[Source] | None:
    """None for a record that only has a list under such a key."""
    fields = members(text)
    if "resourceLogs" in fields and reads_otlp:
        from logsim.events.otlp import otlp_sources  # protobuf is slow to import

        return otlp_sources(text)
    if not reads_json:
        return None
    streams = [stream for form, stream in items(_of_form(Form.ARRAY, fields.get("streams"))) if form == Form.OBJECT]
    if streams and all("values" in members(stream) for stream in streams):
        return list(map(_loki_stream, streams))
    for key in _LISTS:
        entries = [entry for entry in items(_of_form(Form.ARRAY, fields.get(key))) if entry[1] != b"null"]
        # Entries have a time of their own, and their batch has none.
        is_batch = entries and all(form == Form.OBJECT for form, _ in entries) and _TIME_KEYS.isdisjoint(fields)
        if is_batch and not _TIME_KEYS.isdisjoint(members(entries[0][1])):
            return [(text, [entry for _, entry in entries])]
    return None
