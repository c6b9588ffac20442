"""Records that hold several events, or are wrapped in something that is not text; and each event's size."""

import gzip
import json
import tracemalloc
import zlib

import pytest
from google.protobuf import json_format
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from logsim.reading.entries import MAX_EVENTS
from tests.support.events import Event, Reader, event_of, seconds

FIRST, SECOND = seconds("2027-01-04T10:00:00"), seconds("2027-01-04T10:00:07")
LINES = [(FIRST, "ERROR stone is worn"), (SECOND, "INFO sack filled")]
CLOUDWATCH = {
    "logGroup": "mill",
    "logEvents": [{"id": "1", "timestamp": int(time * 1000), "message": line} for time, line in LINES],
}
BATCHES = {
    "cloudwatch": json.dumps(CLOUDWATCH),
    "gzipped": gzip.compress(json.dumps(CLOUDWATCH).encode()),
    "framed": b"\0\0\0\0\x07" + json.dumps(CLOUDWATCH).encode(),
    "loki": json.dumps(
        {"streams": [{"stream": {"app": "mill"}, "values": [[f"{t * 1e9:.0f}", line] for t, line in LINES]}]}
    ),
    "azure": json.dumps(
        {
            "records": [
                {"time": "2027-01-04T10:00:00Z", "app": "mill", "level": "Error", "resultDescription": "stone is worn"},
                {
                    "time": "2027-01-04T10:00:07Z",
                    "app": "mill",
                    "level": "Informational",
                    "properties": {"message": "sack filled"},
                },
            ]
        }
    ),
    "otlp": json.dumps(
        {
            "resourceLogs": [
                {
                    "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "mill"}}]},
                    "scopeLogs": [
                        {
                            "logRecords": [
                                {
                                    "timeUnixNano": f"{FIRST * 1e9:.0f}",
                                    "severityNumber": 17,
                                    "body": {"stringValue": "stone is worn"},
                                    "attributes": [
                                        {"key": key, "value": {"stringValue": "debug"}}
                                        for key in ("msg", "service", "level")
                                    ],
                                },
                                {
                                    "observedTimeUnixNano": f"{SECOND * 1e9:.0f}",
                                    "severityText": "INFO",
                                    "eventName": "sack filled",
                                },
                            ]
                        }
                    ],
                }
            ]
        }
    ),
    "glued logfmt": f'ts={FIRST} app=mill level=error msg="stone is worn"\n'
    f'ts={SECOND} app=mill level=info msg="sack filled"',
    "glued json": "".join(json.dumps({"ts": time, "app": "mill", "log": line}) for time, line in LINES),
}


@pytest.mark.parametrize("name", BATCHES)
def test_each_entry_is_an_event_and_their_sizes_add_up(name):
    reader = Reader()
    assert reader.records(BATCHES[name]) == [
        Event("stone is worn", "error", "mill"),
        Event("sack filled", "info", "mill"),
    ]
    assert reader.times == [FIRST, SECOND]
    assert sum(reader.sizes) == len(BATCHES[name])
    assert min(reader.sizes) > 0


def test_an_applications_own_list_is_no_batch():
    assert event_of('{"time":"2027-01-04T10:00:00Z","records":[{"time":1},{"time":2}]}').message.startswith("records=")
    assert event_of('{"records":[{"id":1},{"id":2}]}').message.startswith("records=")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_glued_lines_that_start_with_a_level(line_end):
    text = line_end.join(["INFO:mill:sack filled", "ERROR:mill:stone is worn"])
    assert Reader().records(json.dumps({"message": text})) == [
        Event("sack filled", "info"),
        Event("stone is worn", "error"),
    ]


@pytest.mark.parametrize("first", ["starting", '{"a":1}'])
@pytest.mark.parametrize("fields", [{}, {"state": "failed"}])
def test_a_timed_line_is_an_event_whatever_it_is_glued_to(first, fields):
    text = f"{first}\n2027-01-04 10:00:00 ERROR b failed\n2027-01-04 10:00:01 WARN c failed"
    assert [event.level for event in Reader().records(json.dumps({"log": text, **fields}))] == [
        "unknown",
        "error",
        "warn",
    ]


def test_null_among_the_entries():
    assert Reader().records('[{"msg":"a"},null,{"msg":"b"}]') == [Event("a"), Event("b")]


def test_a_small_record_cannot_make_a_huge_batch():
    reader, record = Reader(), json.dumps({"err": "e" * 4000, "log": json.dumps([{"msg": "a"}] * 5000)})
    events = reader.records(record)
    assert len(events) == 5000
    assert sum(len(event.message) for event in events) < 40 * len(record)
    assert reader.cut == events.count(Event("a")) > 0


def test_a_level_inside_a_trace_starts_no_event():
    text = "2027-01-04 10:00:00 ERROR save failed\na.SqlException: bad\nERROR: duplicate key\n\tat a.B.c(B.java:1)"
    assert event_of(text).message == "save failed | cause: a.SqlException: bad"


def test_avro_and_protobuf_in_the_frame_are_skipped_with_one_line(caplog):
    reader = Reader()
    assert reader.records(b"\0\0\0\0\x07\x1astone is worn", b"\0\0\0\x01\0\0\x0a\x04mill", "next") == [Event("next")]
    assert reader.decoder.skipped == {"avro_or_protobuf": 2}
    assert [record.message.count("Schema Registry") for record in caplog.records] == [1]


def test_damaged_and_endless_gzip():
    reader = Reader()
    assert len(reader.records(gzip.compress(b"sack filled")[:-9], gzip.compress(b"a\n" + b" " * (17 << 20), 1))) == 1
    assert (reader.decoder.skipped, reader.decoder.altered) == ({"binary": 1}, {"cut": 1})


def test_the_sizes_of_a_files_events_add_up():
    text = '2027-01-04 10:00:00 ERROR 磨坊\r\n\tat a.B.c(B.java:1)\n{"msg":"a"}\nlast\n'
    reader = Reader()
    reader.file(text)
    assert reader.sizes == [54, 12, 5]
    assert sum(reader.sizes) == len(text.encode())


def test_a_part_of_a_batch_has_the_same_columns():
    batch = Reader().decoder.decode_records([BATCHES["cloudwatch"].encode(), b"third"], "t")
    part = batch.part(1, 9)
    for column in ("messages", "labels", "origins", "times", "sizes", "sources"):
        assert getattr(part, column)() == getattr(batch, column)()[1:]


def test_glues_frame_is_read_like_confluents():
    reader, schema = Reader(), bytes(range(65, 81))
    avro, zipped = b"\3\0" + schema + b"\x1astone is worn", b"\3\5" + schema + zlib.compress(b"\x1astone is worn")
    assert reader.records(avro, zipped, b"\3\0" + schema + b'{"msg":"sack filled"}') == [Event("sack filled")]
    assert reader.decoder.skipped == {"avro_or_protobuf": 2}


def test_cloudwatchs_check_of_its_destination_is_no_event():
    reader = Reader()
    assert reader.records(json.dumps(CLOUDWATCH | {"messageType": "CONTROL_MESSAGE"})) == []
    assert len(reader.records(json.dumps(CLOUDWATCH | {"messageType": "DATA_MESSAGE"}))) == 2
    assert reader.decoder.skipped == {"control": 1}


def otlp(*records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


def protobuf(request):
    return json_format.ParseDict(request, LogsData()).SerializeToString()


@pytest.mark.parametrize("encode", [protobuf, lambda request: json.dumps(request).encode()], ids=["protobuf", "json"])
def test_a_bad_byte_in_otlp_costs_one_character(encode):
    odd = {
        "body": {"stringValue": "torn XXXXXX"},
        "attributes": [{"key": "XXXXXX", "value": {"stringValue": "XXXXXX"}}],
    }
    record = encode(otlp(odd, {"body": {"stringValue": "whole"}}))
    reader = Reader()
    assert reader.records(record.replace(b"XXXXXX", b"<\xff>abc")) == [Event("torn <\ufffd>abc"), Event("whole")]
    assert reader.decoder.altered == {"undecodable": 1}


def test_a_lone_surrogate_in_otlp_costs_one_character():
    request = otlp({"body": {"stringValue": "torn \ud83d here"}}, {"body": {"stringValue": "whole"}})
    assert Reader().records(json.dumps(request)) == [Event("torn \ufffd here"), Event("whole")]


@pytest.mark.parametrize("encode", [protobuf, json.dumps])
def test_each_kind_of_otlp_value(encode):
    values = [{"intValue": "-7"}, {"doubleValue": 1.5}, {"boolValue": True}, {"bytesValue": "cnll"}, {}]
    values.append({"kvlistValue": {"values": [{"key": "a", "value": {"boolValue": False}}]}})
    request = otlp({"severityNumber": "SEVERITY_NUMBER_WARN2", "body": {"arrayValue": {"values": values}}})
    assert event_of(encode(request)) == Event("[-7, 1.5, True, 'rye', None, {'a': False}]", "warn")


def delimited(tag, content):
    length = bytes(len(content) >> shift & 127 | 128 for shift in (0, 7, 14, 21)) + b"\0"
    return bytes([tag]) + length + content


CROWDED = {
    "otlp": lambda n: delimited(10, delimited(18, b"\x12\0" * n)),
    "otlp as json": lambda n: b'{"resourceLogs":[{"scopeLogs":[{"logRecords":[%s]}]}]}' % (b"{}," * n),
    "loki": lambda n: b'{"streams":[{"values":[%s]}]}' % (b"[]," * n),
    "azure": lambda n: b'{"records":[{"time":1},%s]}' % (b"{}," * (n - 1)),
    "array": lambda n: b"[%s]" % (b"{}," * n),
    "lines": lambda n: b"INFO a\n" * n,
    "arrays in an array": lambda n: b"[%s]" % (b'{"log":"[%s]"},' % (b"{}," * 1000) * (n // 1000)),
}


@pytest.mark.parametrize("name", CROWDED)
def test_what_lies_past_the_limit_on_events_is_counted(name):
    decoder, count = Reader().decoder, MAX_EVENTS + 1000
    batch = decoder.decode_records([gzip.compress(CROWDED[name](count), 1), b'[{"msg":"next"}]'])
    assert len(batch) + decoder.skipped["empty"] == MAX_EVENTS + 1
    assert decoder.skipped["too_many"] == (1 if name == "arrays in an array" else 1000)
    assert batch.messages()[-1] == "next"


def test_millions_of_events_take_little_memory():
    decoder, record = Reader().decoder, gzip.compress(CROWDED["otlp"](2_000_000), 1)
    tracemalloc.start()
    try:
        assert len(decoder.decode_records([record])) == MAX_EVENTS
        assert tracemalloc.get_traced_memory()[1] < 80 << 20
    finally:
        tracemalloc.stop()
