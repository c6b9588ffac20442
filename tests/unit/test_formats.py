"""Records as shippers and loggers write them, and the events in them."""

import json
import random

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from logsim import Miner
from tests.support.events import TOPIC, Event, Reader, event_of

TIME = "2027-03-09T11:20:45.120Z"
LINE = "2027-03-09 11:20:45,120 WARN oven is cooling"
INNER = json.dumps({"level": "warn", "msg": "oven is cooling"})

SHIPPERS = {
    "filebeat": lambda text: {
        "@timestamp": TIME,
        "@metadata": {"beat": "filebeat"},
        "log": {"offset": 7, "file": {"path": "/var/log/a.log"}},
        "message": text,
        "kubernetes": {"container": {"name": "bakery"}, "pod": {"name": "bakery-0"}},
    },
    "logstash": lambda text: {"@version": "1", "event": {"original": text}, "message": text, "service": "bakery"},
    "fluent-bit": lambda text: {"@timestamp": 1.5, "log": text + "\n", "kubernetes": {"container_name": "bakery"}},
    "fluent-bit-cri": lambda text: {"log": f"{TIME} stderr F {text}", "kubernetes": {"container_name": "bakery"}},
    "fluentd": lambda text: {"message": text, "stream": "stdout", "kubernetes": {"container_name": "bakery"}},
    "vector": lambda text: {"message": text, "kubernetes": {"pod_namespace": "shop", "container_name": "bakery"}},
    "docker": lambda text: {"log": text + "\r\n", "stream": "stderr", "time": TIME, "container_name": "bakery"},
    "journald": lambda text: {"MESSAGE": text, "PRIORITY": "4", "SYSLOG_IDENTIFIER": "bakery"},
}
CONTENTS = [LINE, INNER, 'level=warn msg="oven is cooling"', "\x1b[1;33mWARN\x1b[0m oven is cooling"]


@pytest.mark.parametrize("content", CONTENTS)
@pytest.mark.parametrize("shipper", SHIPPERS)
def test_a_shipper_holds_any_format(shipper, content):
    assert event_of(json.dumps(SHIPPERS[shipper](content))) == Event("oven is cooling", "warn", "bakery")


@pytest.mark.parametrize(
    ("record", "level", "service"),
    [
        ("oven is cooling", "unknown", TOPIC),
        (f"{TIME} %{{host}} oven is cooling", "unknown", TOPIC),
        (f"{TIME} %{{host}} {LINE}", "warn", TOPIC),
        (f"{TIME} stdout F oven is cooling", "unknown", TOPIC),
        (f"{TIME} stderr F {INNER}", "warn", TOPIC),
        ("2027-03-09T11:20:45.120000+00:00 node-1 bakery[41]: oven is cooling\n", "unknown", "bakery"),
        ("<28>Mar  9 11:20:45 node-1 bakery[41]: oven is cooling", "warn", "bakery"),
        (f"<30>Mar  9 11:20:45 node-1 bakery: {INNER}", "warn", "bakery"),
        ("<30>Mar  9 11:20:45 node-1 bakery: #033[32moven is cooling#033[0m", "info", "bakery"),
        (f'<27>1 {TIME} node-1 bakery 41 - [meta a="b\\]"] \ufeffoven is cooling', "error", "bakery"),
        (f'ts={TIME} level=error app=bakery msg="oven is cooling" retry', "error", "bakery"),
        (f"\ufeff{INNER}", "warn", TOPIC),
        (f"{INNER}\0", "warn", TOPIC),
        (json.dumps(json.loads(INNER), indent=2), "warn", TOPIC),
    ],
)
def test_text_envelopes(record, level, service):
    assert event_of(record) == Event("oven is cooling", level, service)


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ({"level": "dpanic", "ts": 1.5, "caller": "a/b.go:3", "msg": "@@"}, "error"),  # zap
        ({"level": "warning", "msg": "@@", "time": TIME}, "warn"),  # logrus
        ({"time": TIME, "level": "DEBUG", "msg": "@@"}, "debug"),  # slog
        ({"level": 30, "pid": 4, "msg": "@@"}, "info"),  # pino
        ({"name": "api", "level": 60, "msg": "@@", "v": 0}, "fatal"),  # bunyan
        ({"@timestamp": TIME, "message": "@@", "level": "ERROR", "level_value": 40000}, "error"),  # logback
        ({"log.level": "warn", "message": "@@"}, "warn"),  # ECS
        ({"log": {"level": "error", "logger": "db"}, "message": "@@"}, "error"),
        ({"@t": TIME, "@mt": "@@"}, "info"),  # Serilog
        ({"@t": TIME, "@m": "@@", "@l": "Verbose"}, "debug"),
        ({"version": "1.1", "short_message": "@@", "level": 3}, "error"),  # GELF
        ({"short_message": "@@", "level": 0}, "fatal"),
        ({"event": "@@", "level": "critical"}, "fatal"),  # structlog
        ({"t": {"$date": TIME}, "s": "W", "c": "NETWORK", "msg": "@@"}, "warn"),  # MongoDB
        ({"s": "D2", "msg": "@@"}, "debug"),
        ({"message": "@@", "level": 400, "level_name": "ERROR"}, "error"),  # Monolog
        ({"text": f"{TIME} | @@\n", "record": {"message": "@@", "level": {"name": "INFO"}}}, "info"),  # Loguru
        ({"message": "@@", "status": "error"}, "error"),  # Datadog
        ({"level": "INFO", "fields": {"message": "@@"}}, "info"),
        ({"entry": {"msg": "@@", "level": "error"}}, "error"),
        ({"entry": {"msg": "@@"}, "about": {"severity": "warn"}}, "warn"),
        ({"message": "@@", "data": {"level": "error"}}, "error"),
        ({"msg": 7, "message": "@@", "level": None, "error": None}, "unknown"),
    ],
)
def test_loggers(fields, level):
    record = json.dumps(fields).replace("@@", "dough has risen")
    assert event_of(record) == Event("dough has risen", level)
    assert event_of(json.dumps({"log": record})) == Event("dough has risen", level)


def _attributes(pairs):
    return [{"key": key, "value": {"stringValue": value}} for key, value in pairs.items()]


OTLP = {
    "resourceLogs": [
        {
            "resource": {"attributes": _attributes({"service.name": "bakery", "k8s.namespace.name": "shop"})},
            "scopeLogs": [
                {
                    "logRecords": [
                        {"severityNumber": 9, "body": {"stringValue": "tray loaded"}, "timeUnixNano": "17"},
                        {"severityText": "Warning", "body": {"stringValue": "tray is hot"}, "spanId": "ab" * 8},
                        {
                            "severityNumber": 17,
                            "body": {"kvlistValue": {"values": _attributes({"msg": "tray fell"})}},
                            "attributes": _attributes({"exception.message": "belt jammed"}),
                        },
                    ]
                }
            ],
        },
        {"scopeLogs": [{"logRecords": [{"body": {"stringValue": INNER}}, {"body": {"stringValue": ""}}]}]},
    ]
}
OTLP_RECORDS = {"json": json.dumps(OTLP), "protobuf": ParseDict(OTLP, LogsData()).SerializeToString()}


@pytest.mark.parametrize("encoding", OTLP_RECORDS)
def test_an_otlp_request_holds_many_events(encoding):
    reader = Reader()
    assert reader.records("first", OTLP_RECORDS[encoding])[1:] == [
        Event("tray loaded", "info", "bakery"),
        Event("tray is hot", "warn", "bakery"),
        Event("tray fell | error: belt jammed", "error", "bakery"),
        Event("oven is cooling", "warn"),
    ]
    assert reader.origins == [0, 1, 1, 1, 1]
    assert reader.decoder.skipped == {"empty": 1}


@pytest.mark.parametrize("encoding", OTLP_RECORDS)
def test_the_service_field_can_be_a_resource_attribute(encoding):
    assert Reader(service_field="k8s.namespace.name").records(OTLP_RECORDS[encoding])[0].service == "shop"


def test_what_only_looks_like_otlp():
    reader = Reader()
    assert reader.records("\nafter a line end", '{"resourceLogs":[]}') == [Event("after a line end")]
    assert reader.decoder.skipped == {"empty": 1}


def test_json_lines_in_one_record_are_events_of_their_own():
    events = Reader().records('{"msg":"one","level":"warn","app":"a"}\r\n\n{"msg":"two"}\n')
    assert events == [Event("one", "warn", "a"), Event("two")]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_objects_holds_an_event_for_each(indent):
    text = json.dumps([{"msg": "one"}, {"msg": "two"}], indent=indent)
    assert Reader().records(text) == [Event("one"), Event("two")]
    assert [event.message for event in Reader().file(f"{text}\n[3, 4]\n")] == ["one", "two", "[3, 4]"]


def test_numbers_as_python_and_lua_write_them():
    assert event_of('{"msg":"done","ratio":NaN,"range":[-Infinity, 1],"status":503.0}') == Event(
        "done | status=503", "error"
    )


def test_json_without_a_message_groups_by_its_keys():
    miner = Miner()
    one = miner.learn('{"shelf":"top left","loaves":3,"by":{"text":"night shift"}}')
    two = miner.learn('{"loaves":null,"by":[1,2],"shelf":"a \\u0003 b"}')
    assert one.template == two.template == "by=<DATA> loaves=<DATA> shelf=<DATA>"
    assert one.params == ['{"text":"night shift"}', "3", "top left"]
    assert miner.learn('{"shelf":1}').template_id != one.template_id


@pytest.mark.parametrize("record", ['{"msg":"cut off in the mid', "{not json}", '{"msg":"a"} and more'])
def test_broken_json_is_a_plain_line(record):
    assert event_of(record) == Event(record)


@pytest.mark.parametrize(
    "record", ["size=4 colour=red", "type=LOGIN msg=audit(17.2:9): pid=4 res=failed", "set x=1 and then y=2"]
)
def test_pairs_without_a_message_stay_whole(record):
    assert event_of(record) == Event(record)


@pytest.mark.parametrize(("status", "level"), [(200, "info"), (302, "info"), (404, "warn"), (503, "error")])
@pytest.mark.parametrize(
    "record",
    [
        '192.0.2.1 - - [09/Mar/2027:11:20:45 +0000] "POST /rolls/3 HTTP/2.0" @@ 12 "-" "agent"',
        "INFO POST /rolls/3 @@ 4ms",
        '{"level":"info","msg":"done","method":"post","path":"/rolls/3","status":@@}',
        '{"request":"POST /rolls/3 HTTP/1.1","status":"@@"}',
        '{"msg":"done","req":{"method":"POST","url":"https://example.org/rolls/3"},"res":{"statusCode":@@}}',
        '{"message":"2027-03-09 11:20:45 INFO done","method":"POST","path":"/rolls/3","status":@@}',
        'at=info method=POST path="/rolls/3" status=@@',
    ],
)
def test_the_status_raises_the_level_and_the_route_is_kept(record, status, level):
    event = event_of(record.replace("@@", str(status)))
    assert event.level == level
    assert "POST /rolls/3" in event.message


def test_a_status_never_lowers_the_level():
    assert event_of('{"level":"error","msg":"done","status":200}').level == "error"


@pytest.mark.parametrize(
    "record",
    [
        '{"msg":"bake failed","err":"door open"}',
        '{"msg":"bake failed","reason":"\\u001b[31mdoor open\\u001b[0m"}',
        '{"msg":"bake failed","error":{"message":"door open\\nsince noon"}}',
        'msg="bake failed" error="door open"',
        json.dumps({"log": '{"msg":"bake failed","err":"door open"}', "err": "door open"}),
    ],
)
def test_the_cause_is_part_of_the_message(record):
    assert event_of(record).message == "bake failed | error: door open"


def test_a_cause_is_masked_and_capped():
    match = Miner().learn(json.dumps({"msg": "bake failed", "err": "dial 192.0.2.1 token=marzipan" + " and so" * 99}))
    assert match.template.startswith("bake failed | error: dial <IP> token=<SECRET> and so")
    assert len(match.template) < 200
    assert event_of('msg="baked" err=<nil>').message == "baked"


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        ("auto", ["a", "b", "c"]),
        ("json", ["a", "msg=b n=1", "c"]),
        ("logfmt", ['{"msg":"a"}', "b", "c"]),
        ("otlp", ['{"msg":"a"}', "msg=b n=1", "c"]),
    ],
)
def test_a_configured_format_is_the_only_one(name, messages):
    events = Reader(format=name).records('{"msg":"a"}', "msg=b n=1", f"{TIME} stdout F c")
    assert [event.message for event in events] == messages


def test_the_plain_format_opens_no_envelope():
    assert event_of(INNER, format="plain") == Event(INNER)


def test_configured_fields_come_before_the_usual_ones():
    reader = Reader(message_field="what.said", level_field="how", service_field="labels.app.example.org/name")
    fields = {"msg": "usual", "level": "info", "service": "usual"}
    chosen = {"how": "error", "labels": {"app.example.org/name": "till"}}
    said = ["chosen", "Mar  9 11:20:45 node-1 tag[4]: chosen", '{"msg":"chosen","service":"inner"}']
    records = [json.dumps(fields | chosen | {"what": {"said": text}}) for text in said]
    assert reader.records(*records, json.dumps(fields)) == [
        *[Event("chosen", "error", "till")] * 3,
        Event("usual", "info", "usual"),
    ]


def test_a_header_pattern():
    reader = Reader(header_pattern=r"^\s*(?P<service>\w+)~(?P<level>\w+) >> ")
    assert reader.records("till~warn >> drawer open", "ERROR no match") == [
        Event("drawer open", "warn", "till"),
        Event("no match", "error"),
    ]
    assert len(reader.file("till~info >> one\n  more of it\n  till~info >> two\n")) == 2


def test_dropped_events_are_counted():
    reader = Reader(drop=("GET /ping", "^noise"))
    request = '{"method":"GET","path":"/ping"}'
    assert reader.records("GET /ping 200", request, "INFO noise again", "kept") == [Event("kept")]
    assert reader.decoder.skipped == {"dropped": 3}


def test_services_past_the_cap_are_other_and_the_first_ones_stay():
    names = [f"s{number}" for number in range(100)] + ["s1"]
    events = Reader(max_services=3).records(*(json.dumps({"msg": "a", "service": name}) for name in names))
    assert [event.service for event in events] == ["s0", "s1", "s2", *["other"] * 97, "s1"]


@pytest.mark.parametrize(
    ("name", "label"), [("\x1b[1mtill\x1b[0m\n", "till"), ("a\u202eb", "ab"), ("长" * 900, "长" * 64), (7, "7")]
)
def test_a_service_is_cleaned(name, label):
    assert event_of(json.dumps({"msg": "a", "service": name})).service == label


def test_records_in_another_encoding():
    assert event_of('{"msg":"烤箱已就绪"}'.encode("gb18030"), encoding="gb18030").message == "烤箱已就绪"
    assert event_of("烤箱已就绪".encode("utf-16")).message == "烤箱已就绪"


def test_the_keys_that_earlier_records_had_change_no_result():
    draw, seasoned = random.Random(3), Reader()
    keys = ["msg", "message", "log", "level", "log.level", "service", "err", "data", "fields", 'a"b', "", "键"]

    def random_object(depth):
        chosen = draw.sample([*keys, f"k{draw.randrange(300)}"], draw.randint(1, 5))
        return {key: random_value(depth) for key in chosen}

    def random_value(depth):
        if depth and draw.random() < 0.4:
            return draw.choice([dict, json.dumps])(random_object(depth - 1))
        return draw.choice(["warn", "error", "oven 1", "", 30, 1.0, None, ["x"]])

    for _ in range(400):
        fields = random_object(2)
        record, backwards = json.dumps(fields), json.dumps(dict(reversed(fields.items())))
        expected = Reader(cached=False).records(record)
        assert seasoned.records(record) == expected, record
        if fields.get("msg") == "oven 1":
            assert seasoned.records(backwards) == expected, record


def test_a_field_name_that_json_would_escape_is_refused():
    with pytest.raises(ValueError, match="level_field: "):
        Reader(level_field='a"b')


def test_a_damaged_key_does_not_hide_the_message():
    reader = Reader()
    assert reader.records(*[b'{"msg":"hi there","new":1,"caf\xe9":1}'] * 40) == [Event("hi there")] * 40


@pytest.mark.parametrize("extra", [{}, {"stack_trace": "a.BError\n\tat a.B.c(B.java:1)"}, {"order": 5}])
def test_an_error_with_an_empty_message_is_an_event(extra):
    assert event_of(json.dumps({"message": "", "level": "error", **extra})).level == "error"


@pytest.mark.parametrize("envelope", [str, lambda text: json.dumps({"log": text + "\n"})])
def test_plain_and_json_lines_in_one_text_are_each_an_event(envelope):
    lines = ["2027-03-09 11:20:45 INFO one", '{"unknown": 1}', '{"msg":"two","level":"error"}', "WARN three"]
    lines += ["2027-03-09 11:20:45 ERROR four", "  more of it"]
    expected = [Event("one", "info"), Event("two", "error"), Event("three", "warn"), Event("four", "error")]
    assert Reader().records(envelope("\n".join(lines))) == expected
    assert Reader().records(envelope("\n".join(lines[2:]))) == expected[1:]


@pytest.mark.parametrize("prefix", ["web-1  | ", "web_12 | ", "[pod/shop-7c9d8-x2k4q/web] "])
def test_json_after_a_tools_prefix(prefix):
    assert Reader().file(prefix + '{"level":"error","msg":"pay failed"}\n\n') == [Event("pay failed", "error", "web")]


@pytest.mark.parametrize("key", ["log_processed", "json", "message"])
def test_a_line_that_the_shipper_has_parsed_is_read_as_if_it_had_not(key):
    for fields in ({"level": "error", "event": "pay failed"}, {"method": "GET", "path": "/a", "status": 503}, {"a": 1}):
        record = json.dumps({"container_name": "/web", key: fields})
        assert event_of(record) == event_of(json.dumps(fields))._replace(service="web")
