"""Records that hold many entries: Azure's, CloudWatch's and CloudTrail's, Loki's push and OTLP."""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from logsim.kernel.reading import Form, items, members
from logsim.reading.entries import Entries
from logsim.reading.otlp import otlp_entries
from logsim.rules.fields import plays


def _of_form(form: Form, member: tuple[int, bytes] | None) -> bytes:
    return member[1] if member and member[0] == form else b""


def _listed(member: tuple[int, bytes] | None) -> Iterator[bytes]:
    return (text for _, text in items(_of_form(Form.ARRAY, member)) if text != b"null")


def _has_time(fields: Iterable[str]) -> bool:
    return any(plays(key, "time") for key in fields)


def _loki_entry(pair: bytes) -> bytes:
    time, line, extra, *_ = [text for _, text in islice(items(pair), 3)] + [b""] * 3
    entry = {key: value.decode(errors="replace") for key, value in (("timestamp", time), ("log", line))}
    return msgspec.json.encode(entry | {"meta": msgspec.Raw(extra if members(extra) else b"{}")})


def _loki_entries(streams: Iterator[bytes]) -> Entries | None:
    entries = Entries()
    for stream in map(members, entries.limited(streams)):
        if "values" not in stream:
            return None
        labels = _of_form(Form.OBJECT, stream.get("stream")) or b"{}"
        shared = b'{"labels":%s%s' % (labels, b"," + labels[1:] if members(labels) else b"}")
        entries.add(shared, _listed(stream["values"]), _loki_entry)
    return entries


def entries_of(text: bytes, reads_json: bool, reads_otlp: bool) -> Entries | None:
    """None for a record that only has a list under such a key."""
    fields = members(text)
    if "resourceLogs" in fields and reads_otlp:
        return otlp_entries(text)
    if not reads_json:
        return None
    if any(_listed(fields.get("streams"))) and (entries := _loki_entries(_listed(fields["streams"]))):
        return entries
    for key in sorted(key for key in fields if plays(key, "batch")):
        # Entries have a time of their own, and their batch has none.
        first = members(next(_listed(fields.get(key)), b""))
        is_batch = _has_time(first) and not _has_time(fields)
        if is_batch and all(entry.startswith(b"{") for entry in _listed(fields[key])):
            entries = Entries()
            entries.is_control = fields.get("messageType") == (Form.STRING, b"CONTROL_MESSAGE")  # CloudWatch's
            entries.add(text, _listed(fields[key]))
            return entries
    return None
